use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::{Value, json};

use super::{BOTH, JAVASCRIPT, PYTHON, diff_file, edit, side_file, workspace};
use crate::support::Workspace;

/// All but what depends on the time and on ports.
fn verdicts(mut report: Value) -> Value {
    for key in ["run", "merged_from"] {
        report.as_object_mut().unwrap().remove(key);
    }
    for result in report["results"].as_array_mut().unwrap() {
        result["sdks"].as_object_mut().unwrap().values_mut().for_each(|cell| cell["wire"] = Value::Null);
    }
    report
}

#[test]
fn per_sdk_and_per_shard_runs_add_up_to_the_joint_run() {
    let workspace = workspace();
    workspace.run(&format!("{BOTH} --out joint")).exits(1);
    let joint = verdicts(workspace.json("joint/report.json"));
    assert_eq!(joint["divergences"].as_array().unwrap().len(), 2);

    workspace.run(&format!("{JAVASCRIPT} --out sdks/javascript")).exits(1);
    workspace.run(&format!("{PYTHON} --out sdks/python")).exits(1);
    assert_eq!(workspace.json("sdks/python/report.json")["divergences"], json!([]));
    workspace.run("report merge sdks").exits(1).says("the SDKs disagree in 2 scenarios");
    assert_eq!(verdicts(workspace.report()), joint);

    // There are more shards than scenarios, so some are empty.
    let codes: Vec<_> =
        (1..=9).map(|i| workspace.run(&format!("{BOTH} --shard {i}/9 --out shards/{i}")).code).collect();
    assert!(codes.contains(&3));
    workspace.run("report merge shards").exits(1);
    assert_eq!(verdicts(workspace.report()), joint);
    assert_eq!(workspace.report()["merged_from"].as_array().unwrap().len(), 9);
}

#[test]
fn any_split_of_the_cells_merges_back() {
    let workspace = workspace();
    workspace.run(&format!("{BOTH} --out joint")).exits(1);
    let joint = workspace.json("joint/report.json");
    for seed in 0..12 {
        let mut dice = ChaCha8Rng::seed_from_u64(seed);
        for (sdk, other) in [("javascript", "python"), ("python", "javascript")] {
            let homes: Vec<_> = joint["results"].as_array().unwrap().iter().map(|_| dice.random_range(0..3)).collect();
            for part in 0..3 {
                edit(&workspace, "joint/report.json", &format!("{seed}/{part}-{sdk}/report.json"), |report| {
                    let mut homes = homes.iter();
                    let results = report["results"].as_array_mut().unwrap();
                    results.retain(|_| homes.next() == Some(&part));
                    for result in &mut *results {
                        result["sdks"].as_object_mut().unwrap().remove(other);
                    }
                    report["total_scenarios"] = results.len().into();
                    report["targets"].as_object_mut().unwrap().remove(other);
                    report["reference"] = Value::Null;
                });
            }
        }
        workspace.run(&format!("report merge {seed}")).exits(1);
        assert_eq!(verdicts(workspace.report()), verdicts(joint.clone()), "seed {seed}");
    }
}

#[test]
fn known_failures_and_a_configured_reference_survive_a_merge() {
    let workspace = workspace();
    workspace.write("conformance.toml", "reference = 'python'");
    workspace.run(&format!("{BOTH} --filter split")).exits(1);
    workspace.run("accept --reason 'It differs.'").exits(0);
    workspace.run(&format!("{BOTH} --filter split --out joint")).exits(0);
    workspace.run(&format!("{JAVASCRIPT} --filter split --out sdks/javascript")).exits(0);
    workspace.run(&format!("{PYTHON} --filter split --out sdks/python")).exits(0);

    workspace.write("conformance.toml", "");
    workspace.run("report merge sdks").exits(0);
    assert_eq!(workspace.report()["reference"], "python");
    assert_eq!(verdicts(workspace.report()), verdicts(workspace.json("joint/report.json")));
    workspace.run("report merge sdks --reference ruby").exits(2).says("not among the targets");
}

#[test]
fn what_is_missing_leaves_a_merge_incomplete() {
    let workspace = workspace();
    workspace.run(&format!("{JAVASCRIPT} --filter same --out all")).exits(0);
    workspace.run(&format!("{JAVASCRIPT} --filter same --shard 1/2 --out half"));
    workspace.run(&format!("{PYTHON} --filter same/override/one --out one")).exits(0);

    workspace.run("report merge all --sdk javascript").exits(0);
    workspace.run("report merge all --sdk javascript,python").exits(3).says("there are no results for python");
    assert_eq!(workspace.report()["sdk_stats"]["python"]["not_run"], 4);
    workspace.run("report merge half").exits(3).says("javascript lacks shard 2/2");
    workspace.run(&format!("{JAVASCRIPT} --filter same/override/one --shard 2/2 --out narrow"));
    workspace.run("report merge half narrow").exits(3).says("different filters");
    workspace.run("report merge all one").exits(3);
    assert_eq!(workspace.report()["sdk_stats"]["python"]["not_run"], 3);
    assert_eq!(workspace.report()["complete"], false);
    assert!(workspace.read("test-results/junit.xml").contains("<error"));
}

#[test]
fn parts_that_do_not_belong_together_are_refused() {
    let workspace = workspace();
    workspace.run(&format!("{JAVASCRIPT} --filter same --out a")).exits(0);
    workspace.run(&format!("{JAVASCRIPT} --filter split --out b")).exits(0);
    edit(&workspace, "b/report.json", "suite-2.json", |report| report["suite"]["digest"] = "other".into());
    edit(&workspace, "b/report.json", "build-2.json", |report| report["targets"]["javascript"]["version"] = "9".into());

    workspace.run("report merge a a/report.json").exits(2).says("`same/override/zero` on javascript is repeated");
    workspace.run("report merge a suite-2.json").exits(2).says("different suites");
    workspace.run("report merge a build-2.json").exits(2).says("different builds of javascript");
    workspace.run("report merge a/logs").exits(2).says("holds none of report.json");
    assert!(!workspace.path("test-results").exists());

    // Neither the kept runs nor the last merge count as parts.
    workspace.run("report merge .").exits(0);
    workspace.run("report merge .").exits(0).says("6 scenarios");
}

#[test]
fn unit_and_e2e_results_share_the_table_and_the_exit_code() {
    let workspace = workspace();
    workspace.run(&format!("{JAVASCRIPT} --filter same")).exits(0);
    workspace.write("test-results/unit.json", side_file("unit", &[("javascript", "pass")]));
    workspace.write("e2e.json", side_file("e2e", &[("javascript", "pass"), ("go", "fail")]));
    workspace.write("broken.json", side_file("unit", &[("go", "error")]));

    workspace.run("report merge test-results").exits(0).says("pass: unit says pass");
    assert!(workspace.path("test-results/logs/javascript.log").exists());
    workspace.run("report merge test-results e2e.json --out all").exits(1).says("fail: e2e says fail");
    let summary = workspace.read("all/summary.md");
    assert!(
        summary.contains("| 4/4 | 0/0 | 0 | 0 | 0 | `pass: unit says pass` | `pass: e2e says pass` |"),
        "{summary}"
    );
    assert!(summary.contains("| `go` | - | - | - | - | - | - | - | `fail: e2e says fail` | **failed** |"), "{summary}");
    assert!(workspace.read("all/report.html").contains("e2e says fail"));
    workspace.run("report merge e2e.json broken.json --out sides").exits(3);
    workspace.run("report merge test-results/unit.json --sdk rust --out sides").exits(3).says("no results for rust");
    workspace.run("report merge e2e.json e2e.json").exits(2).says("repeated");
}

#[test]
fn shards_of_diff_are_joined() {
    let workspace = Workspace::new();
    workspace.write("1/diff.json", diff_file(json!({"index": 1, "count": 2}), &["x"]));
    workspace.write("2/diff.json", diff_file(json!({"index": 2, "count": 2}), &["x", "y"]));
    workspace.write("2/findings/y.json", "the scenario");

    workspace.run("report merge 1 2").exits(1).says("summary of y");
    let diff = workspace.json("test-results/diff.json");
    assert_eq!((&diff["cases"], &diff["assignments"]["b"]), (&json!(20), &json!(200)));
    assert_eq!((&diff["findings"][0]["occurrences"], &diff["findings"][1]["occurrences"]), (&json!(4), &json!(2)));
    assert_eq!(diff["rebucketing"][0]["share"], 0.015);
    assert_eq!(workspace.read("test-results/findings/y.json"), "the scenario");

    workspace.run("report merge 1").exits(3).says("lacks shard 2/2");
    workspace.run("report merge 1 1").exits(2).says("repeated cases");
    edit(&workspace, "2/diff.json", "seed.json", |diff| diff["seed"] = 8.into());
    workspace.run("report merge 1 seed.json").exits(2).says("different seeds");
    edit(&workspace, "2/diff.json", "outside.json", |diff| diff["findings"][0]["file"] = "findings/../../x".into());
    workspace.run("report merge 1 outside.json").exits(2).says("not below findings/");
}
