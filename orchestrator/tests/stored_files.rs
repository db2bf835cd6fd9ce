//! What a user stored with each release, in `released/COMMIT`, opens whole. Never edit those files.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::support::scenarios::texts;
use crate::support::{Workspace, files_below};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/orchestrator/tests/released");
const RELEASE: &str = "f4232b9";

/// Each check, and the files that it reads.
type Check = (fn(&Workspace), &'static [&'static str]);
const CHECKS: [Check; 4] = [
    (the_run_gives_what_it_gave, &["conformance.toml", "mine.json", "known-failures/python.toml"]),
    (the_results_lose_nothing, &["test-results/report.json", "test-results/diff.json", "test-results/e2e.json"]),
    (the_history_loses_nothing, &["test-results/history.json"]),
    (
        the_findings_replay,
        &[
            "test-results/findings/audience-string-against-boolean-2fc8e1.json",
            "test-results/findings/field-without-a-value-069d36.json",
            "test-results/findings/loosely-written-number-field-6c196d.json",
            "test-results/findings/number-beyond-2-53-dac090.json",
        ],
    ),
];

#[test]
fn every_stored_file_has_a_check() {
    let mut covered: Vec<_> =
        CHECKS.iter().flat_map(|(_, files)| *files).map(|file| format!("{RELEASE}/{file}")).collect();
    covered.sort();
    assert_eq!(files_below(Path::new(FOLDER)).into_keys().collect::<Vec<_>>(), covered);
}

#[test]
fn every_stored_file_opens_whole() {
    for (check, _) in CHECKS {
        let workspace = Workspace::new();
        for (name, content) in files_below(&Path::new(FOLDER).join(RELEASE)) {
            workspace.write(&name, content);
        }
        check(&workspace);
    }
}

fn stored(name: &str) -> Value {
    serde_json::from_slice(&fs::read(Path::new(FOLDER).join(RELEASE).join(name)).unwrap()).unwrap()
}

/// Later releases may add keys.
#[track_caller]
fn assert_holds(now: &Value, before: &Value, path: &str) {
    match (now, before) {
        (Value::Object(_), Value::Object(before)) => {
            before.iter().for_each(|(key, value)| assert_holds(&now[key], value, &format!("{path}.{key}")));
        }
        (Value::Array(now), Value::Array(before)) if now.len() == before.len() => {
            now.iter().zip(before).for_each(|(now, before)| assert_holds(now, before, &format!("{path}[]")));
        }
        _ => assert_eq!(now, before, "{path}"),
    }
}

fn the_run_gives_what_it_gave(workspace: &Workspace) {
    workspace.run("check").exits(0).says("4 scenarios");
    workspace.run("run").exits(0);
    let (now, before) = (workspace.report(), stored("test-results/report.json"));
    assert_holds(&now["sdk_stats"], &before["sdk_stats"], "sdk_stats");
    assert_eq!(now["suite"]["digest"], before["suite"]["digest"]);
    let own = |report: &Value| {
        let entries = report["known_failures"]["python"].as_array().unwrap();
        entries.iter().filter(|entry| entry["bundled"] != true).cloned().collect::<Value>()
    };
    assert_holds(&own(&now), &own(&before), "known_failures");
    workspace.write("before.json", before.to_string()).run("report compare before.json test-results").exits(0);
    workspace.run("diff --cases 40 --units 24").exits(0);
    assert_eq!(
        texts(&workspace.json("test-results/diff.json")["findings"], "id"),
        texts(&stored("test-results/diff.json")["findings"], "id")
    );
}

fn the_results_lose_nothing(workspace: &Workspace) {
    let known = workspace.read("known-failures/python.toml");
    for (file, shown) in [("report", "mine/blank-unit"), ("diff", "number beyond 2^53"), ("e2e", "5/5 exposures")] {
        workspace.run(&format!("report render test-results/{file}.json --format junit")).exits(0);
        workspace.run(&format!("report render test-results/{file}.json --format html")).exits(0).says(shown);
    }
    workspace.run("accept test-results/report.json").exits(0);
    workspace.run("accept test-results/diff.json").exits(0);
    assert_eq!(workspace.read("known-failures/python.toml"), known);
    for out in ["merged", "test-results"] {
        workspace.run(&format!("report merge test-results --out {out}")).exits(0);
        for file in ["report.json", "diff.json", "e2e.json"] {
            assert_holds(&workspace.json(&format!("{out}/{file}")), &stored(&format!("test-results/{file}")), file);
        }
        assert_eq!(files_below(&workspace.path(&format!("{out}/findings"))).len(), 4);
    }
}

fn the_history_loses_nothing(workspace: &Workspace) {
    workspace.run("report history").exits(0).says("Added 0 new runs");
    assert_holds(&workspace.json("test-results/history.json"), &stored("test-results/history.json"), "history");
}

fn the_findings_replay(workspace: &Workspace) {
    workspace.run("run --scenarios test-results/findings --out replay").exits(1);
    let stats = &workspace.json("replay/report.json")["sdk_stats"];
    assert_eq!((&stats["javascript"]["passed"], &stats["python"]["failed"]), (&json!(4), &json!(4)));
}
