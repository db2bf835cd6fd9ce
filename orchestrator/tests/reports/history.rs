use serde_json::{Value, json};

use super::{PYTHON, diff_file, edit, workspace};

#[test]
fn the_history_rolls_and_holds_verdicts_without_steps() {
    let workspace = workspace();
    workspace.run(&format!("{PYTHON} --filter split")).exits(1);
    let time = |minute| format!("2020-01-01T01:{minute:02}:00.000Z");
    for minute in 0..52 {
        let copy = format!("old/{minute}/report.json");
        edit(&workspace, "test-results/report.json", &copy, |report| report["run"]["started"] = time(minute).into());
    }
    workspace.run("report history old").exits(0).says("holds 50 runs");
    let runs = workspace.json("test-results/history.json")["runs"].clone();
    assert_eq!((&runs[0]["started"], &runs[49]["started"]), (&json!(time(2)), &json!(time(51))));
    let failures = json!({"new": {"split/expected": "step 2 (peek), result: expected 0, got 1"}, "known": {}});
    assert_eq!(runs[0]["sdks"]["python"]["failures"], failures);
    assert!(!runs.to_string().contains("createContextWith"));

    workspace.run("report history --keep 3").exits(0).says("Added 1 new run").says("holds 3 runs");
    workspace.run("report history").exits(0).says("Added 0 new runs");
    workspace.run("report render --format html").exits(0).says(&time(51));

    workspace.write("diff.json", diff_file(Value::Null, &["x"]));
    workspace.run("report history diff.json --history nightly.json").exits(0);
    assert_eq!(workspace.json("nightly.json")["runs"][0]["diff"]["findings"]["new"], json!({"x": "summary of x"}));
}

#[test]
fn nothing_is_written_over_a_history_that_cannot_be_read_or_from_a_bad_report() {
    let workspace = workspace();
    workspace.run(&format!("{PYTHON} --filter same")).exits(0);
    let report = workspace.read("test-results/report.json");
    for content in [r#"{"schema_version": 1, "runs": [{"#, r#"{"schema_version": 2, "runs": []}"#, "[]", &report] {
        workspace.write("kept.json", content).run("report history --history kept.json").exits(2).says("left as it is");
        assert_eq!(workspace.read("kept.json"), content);
    }
    workspace.write("bad.json", "{}").run("report history test-results bad.json --history new.json").exits(2);
    assert!(!workspace.path("new.json").exists());
}
