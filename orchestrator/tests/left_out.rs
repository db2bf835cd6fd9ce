//! A run that names no SDK says which of the usual ones it left out.

use serde_json::json;

use crate::support::scenarios::plain;
use crate::support::{Ran, Workspace};

const GO: &str = "go (`go` is not on PATH)";

/// On a machine with no toolchain, where these SDKs are already running.
fn run_with(sdks: &[&str], workspace: &Workspace, arguments: &str) -> Ran {
    let fake = workspace.start_fake("running", "");
    let urls: String = sdks.iter().map(|sdk| format!("sdk.{sdk}.url = '{}'\n", fake.url)).collect();
    workspace.write("conformance.toml", format!("scenarios = ['suite.json']\n{urls}")).suite([plain("one")]);
    Ran::of(workspace.command(arguments).env("PATH", workspace.path("nothing")))
}

fn closing_line(ran: &Ran) -> &str {
    ran.stdout.lines().rfind(|line| line.starts_with("OK") || line.starts_with("INCOMPLETE")).unwrap()
}

#[test]
fn the_closing_line_and_every_report_name_them() {
    let workspace = Workspace::new();
    let ran = run_with(&["javascript", "python"], &workspace, "run --exclude java").exits(0);
    assert!(closing_line(&ran).ends_with(&format!("Left out: {GO}, rust (`cargo` is not on PATH).")));
    assert_eq!(workspace.report()["run"]["left_out"][0], json!({"sdk": "go", "reason": "`go` is not on PATH"}));
    for file in ["summary.md", "report.html", "junit.xml", "failed-tests.json"] {
        let text = workspace.read(&format!("test-results/{file}"));
        assert!(text.contains("cargo") && text.contains("is not on PATH"), "{file}");
    }
    let ran = run_with(&["javascript", "python"], &workspace, "diff --cases 0 --units 50").exits(0);
    assert!(closing_line(&ran).contains(GO));
    assert_eq!(workspace.json("test-results/diff.json")["run"]["left_out"][0]["sdk"], "go");
}

#[test]
fn fewer_than_two_are_incomplete() {
    for sdks in [&["javascript"][..], &[]] {
        for command in ["run", "diff --cases 0 --units 50", "e2e --units 1"] {
            let ran = run_with(sdks, &Workspace::new(), command).exits(3).says("fewer than two");
            assert!(closing_line(&ran).contains(GO), "{command}");
        }
    }
}

#[test]
fn a_merge_names_only_those_that_no_job_ran() {
    let workspace = Workspace::new();
    run_with(&["javascript"], &workspace, "run --out first").exits(3);
    run_with(&["python"], &workspace, "run --out second").exits(3);
    let ran = workspace.run("report merge first second").exits(0);
    assert!(closing_line(&ran).contains(&format!("Left out: {GO}, rust")), "{}", ran.stdout);
    assert_eq!(workspace.report()["run"]["left_out"].as_array().unwrap().len(), 3);
}
