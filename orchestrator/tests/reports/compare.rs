use serde_json::{Value, json};

use super::{BOTH, JAVASCRIPT, PYTHON, workspace};
use crate::support::Workspace;

fn changes(workspace: &Workspace, old: &str, new: &str, code: i32) -> Value {
    serde_json::from_str(&workspace.run(&format!("report compare {old} {new} --json")).exits(code).stdout).unwrap()
}

#[test]
fn new_failures_fixes_and_changed_values_are_listed() {
    let workspace = workspace();
    workspace.run(&format!("{JAVASCRIPT} --filter split --out old")).exits(0);
    workspace.run(&format!("{PYTHON} --filter split --out new")).exits(1);
    // Python's answers stand in for those of another JavaScript release.
    let renamed = workspace.read("new/report.json").replace(r#""python":"#, r#""javascript@2":"#);
    workspace.write("new/report.json", renamed.replace(r#""python""#, r#""javascript""#));

    let worse = changes(&workspace, "old", "new", 1);
    let change = |scenario, detail| json!([{"sdk": "javascript@2", "scenario": scenario, "details": [detail]}]);
    assert_eq!(worse["new_failures"], change("split/expected", "step 2 (peek), result: expected 0, got 1"));
    assert_eq!(worse["changed_values"], change("split/unasserted", "step 2 (peek), result: 0 -> 1"));
    assert_eq!(changes(&workspace, "new", "old", 0)["fixes"][0]["scenario"], "split/expected");
    workspace.run("report compare new new").exits(0).says("0 new failures, and coverage held");
}

#[test]
fn less_coverage_fails() {
    let workspace = workspace();
    workspace.run(&format!("{BOTH} --filter same --out both")).exits(0);
    workspace.run(&format!("{JAVASCRIPT} --filter same --out one-sdk")).exits(0);
    workspace.run(&format!("{JAVASCRIPT} --filter 'same/*/t*' --out fewer")).exits(0);
    workspace.run("report merge one-sdk --sdk python --out down").exits(3);

    assert_eq!(changes(&workspace, "both", "one-sdk", 1)["dropped_sdks"], json!(["python"]));
    let dropped = json!(["same/override/zero", "same/override/one"]);
    assert_eq!(changes(&workspace, "one-sdk", "fewer", 1)["dropped_scenarios"], dropped);
    assert_eq!(changes(&workspace, "fewer", "both", 0)["added_scenarios"], dropped);
    workspace.run("report compare both down").exits(3).says("No longer run (4)").says("coverage shrank");
}
