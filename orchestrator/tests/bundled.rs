//! The bundled suite on the real SDKs.

use std::io::Write;

use serde_json::{Value, json};

use crate::support::Workspace;
use crate::support::planted::with_bug;

fn outcomes(report: &Value) -> Vec<Value> {
    let cells =
        report["results"].as_array().unwrap().iter().flat_map(|result| result["sdks"].as_object().unwrap().values());
    cells.map(|cell| json!([cell["outcome"], cell["failures"].as_array().unwrap().len(), cell["verdict"]])).collect()
}

#[test]
fn the_released_sdks_have_only_known_failures_and_the_diff_shows_them() {
    let workspace = Workspace::new();
    workspace.run("run --sdk javascript,python,rust,vue2").exits(0).says("assignment/emoji-id");
    let report = workspace.report();
    assert_eq!(report["complete"], true);
    assert!(report["total_scenarios"].as_u64().unwrap() >= 300);
    assert_eq!(report["targets"]["python"]["version"], "0.2.4");

    let divergences = report["divergences"].as_array().unwrap();
    let emoji = divergences
        .iter()
        .find(|found| found["scenario"].as_str().unwrap().starts_with("assignment/emoji-id"))
        .unwrap();
    assert_eq!(emoji["groups"][0]["sdks"], json!(["javascript", "vue2"]));
    assert_eq!(emoji["groups"][1]["sdks"], json!(["python", "rust"]));
    assert_eq!(emoji["blamed"], json!(["python", "rust"]));
}

#[test]
fn known_failures_hold_without_the_reference() {
    Workspace::new().run("run --sdk rust,vue2").exits(0);
}

#[test]
fn batches_and_single_steps_give_the_same_results() {
    let [batched, single] = ["", "--no-batch"].map(|flag| {
        let workspace = Workspace::new();
        workspace.run(&format!("run --sdk javascript,python,rust {flag}")).exits(0);
        workspace.report()
    });
    assert_eq!(outcomes(&batched), outcomes(&single));
    assert_eq!(batched["divergences"], single["divergences"]);
}

#[test]
fn an_older_release_shows_what_changed() {
    let workspace = Workspace::new();
    workspace.run("run --sdk javascript,javascript@1.11.5 --filter cache").exits(1).says("wrong: javascript@1.11.5");
    let report = workspace.report();
    assert_eq!(report["targets"]["javascript@1.11.5"]["version"], "1.11.5");
    assert_eq!(report["sdk_stats"]["javascript"]["new"], 0);
}

#[test]
fn an_exception_that_would_end_the_users_process_is_reported() {
    let workspace = with_bug("context.js", "() => this._refresh()", "() => this._refresh(() => missing())");
    workspace.run("run --sdk javascript@./sdk --filter timers/failed-refresh-is-contained").exits(1).says("crash");

    let workspace = with_bug("context.js", "this._goals.push(", "Promise.reject(new Error()), this._goals.push(");
    for flag in ["", "--no-batch"] {
        let run = format!("run --sdk javascript@./sdk --filter goals/need-no-experiment {flag}");
        workspace.run(&run).exits(1).says("(track), events").says("no crash");
    }
}

#[test]
fn the_bundled_wrappers_speak_the_protocol() {
    Workspace::new().run("check --sdk javascript,python,rust,vue2").exits(0);
}

/// Some registry mirrors lack these packages. `GO_SDK_SOURCE` and its like name a build to test instead.
fn passes_unless_its_package_is_lacking(sdk: &str) {
    let variable = format!("{}_SDK_SOURCE", sdk.to_uppercase());
    let target = std::env::var(&variable).map_or_else(|_| sdk.to_owned(), |path| format!("'{sdk}@{path}'"));
    let ran = Workspace::new().run(&format!("run --sdk javascript,{target}"));
    match ran.stdout.lines().find(|line| line.contains("the registry lacks it") || line.contains("is not on PATH")) {
        Some(reason) => {
            // Written past the test harness's capture, so that every run shows it.
            let notice = format!("SKIPPED the suite on {sdk} (set {variable} to run it): {reason}\n");
            std::io::stderr().write_all(notice.as_bytes()).unwrap();
            ran.exits(3)
        }
        None => ran.exits(0),
    };
}

#[test]
fn go_passes_where_it_can_be_installed() {
    passes_unless_its_package_is_lacking("go");
}

#[test]
fn java_passes_where_it_can_be_installed() {
    passes_unless_its_package_is_lacking("java");
}

#[test]
fn react_passes_where_it_can_be_installed() {
    passes_unless_its_package_is_lacking("react");
}

#[test]
fn the_page_of_bugs_is_up_to_date() {
    let page = Workspace::new().run("list bugs").exits(0).stdout;
    assert!(page == include_str!("../../docs/sdk-bugs.md"), "run: cargo run -- list bugs > docs/sdk-bugs.md");
}
