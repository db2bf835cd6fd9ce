use std::process::Command;

fn main() {
    // The embedding macro does not notice files that were added.
    println!("cargo::rerun-if-changed=scenarios");
    println!("cargo::rerun-if-changed=wrappers");
    println!("cargo::rerun-if-changed=orchestrator/src");

    // Naming the folder keeps git from finding a repository above an unpacked crate.
    let head = Command::new("git").args(["--git-dir=.git", "rev-parse", "HEAD"]).output();
    if let Some(output) = head.ok().filter(|output| output.status.success()) {
        println!("cargo::rustc-env=CONFORMANCE_COMMIT={}", String::from_utf8_lossy(&output.stdout).trim());
    }
}
