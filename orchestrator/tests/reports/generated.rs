use std::fs;
use std::path::Path;
use std::process::Command;

use crate::support::{Ran, Workspace};

#[test]
fn the_schemas_in_the_repository_are_those_of_the_types() {
    let workspace = Workspace::new();
    workspace.run("schema --out schemas").exits(0);
    let committed = Path::new(env!("CARGO_MANIFEST_DIR")).join("wrapper-spec/schemas");
    assert_eq!(fs::read_dir(&committed).unwrap().count(), fs::read_dir(workspace.path("schemas")).unwrap().count());
    for file in fs::read_dir(committed).unwrap().map(Result::unwrap) {
        let name = file.file_name().into_string().unwrap();
        assert!(
            fs::read_to_string(file.path()).unwrap() == workspace.read(&format!("schemas/{name}")),
            "{name} is out of date; run `cargo run -- schema --out wrapper-spec/schemas`"
        );
    }
    assert_eq!(workspace.run("schema config").exits(0).stdout, workspace.read("schemas/config.json"));
}

#[test]
fn bash_completes_a_subcommand() {
    let workspace = Workspace::new();
    let script = workspace.run("completions bash").exits(0).stdout;
    let complete =
        "COMP_WORDS=(conformance report me); COMP_CWORD=2; _conformance conformance me report; echo $COMPREPLY";
    workspace.write("complete.sh", format!("{script}\n{complete}"));
    assert_eq!(Ran::of(Command::new("bash").arg(workspace.path("complete.sh"))).exits(0).stdout, "merge\n");
    workspace.run("completions zsh").exits(0).says("#compdef conformance");
}
