//! Ways in which a wrong SDK or wrapper could pass, none of which may.

use serde_json::{Value, json};

use crate::support::scenarios::{array_scenario, peek, plain, scenario, step, texts, trap};
use crate::support::{Workspace, fake};

fn first_failure(workspace: &Workspace, target: &str) -> Value {
    let cells = workspace.cells(target);
    let failure = &cells.iter().find(|cell| cell["outcome"] == "fail").expect(target)["failures"][0];
    json!([failure["field"], failure["actual"]])
}

#[test]
fn a_capability_that_is_left_out_fails_the_run() {
    let workspace = Workspace::new();
    workspace.suite([plain("one"), scenario("units", [step("getUnits", json!({}), json!({}))])]);
    for switch in ["omit-capability", "empty-capabilities"] {
        workspace.fakes_with(&[switch]).run("run").exits(1).says("does not announce getUnits");
        assert_eq!(workspace.outcomes(switch), ["pass", "unsupported"]);
        assert_eq!(workspace.report()["sdk_stats"][switch]["pass_rate"], 50.0);
    }
}

#[test]
fn a_wrapper_that_says_it_wraps_another_still_runs_everything() {
    let workspace = Workspace::new();
    workspace.fakes(&[("a", "wraps-itself,variant=7")]).suite([plain("one")]).run("run").exits(1);
    assert_eq!(first_failure(&workspace, "a"), json!(["result", 7]));
}

#[test]
fn a_malformed_200_is_an_error_even_where_null_is_expected() {
    let workspace = Workspace::new();
    let set = step("attribute", json!({"name": "a", "value": 1}), json!({"result": null, "events": []}));
    workspace.fakes_with(&["error-200", "events-text"]).suite([scenario("set", [set])]);
    for flags in ["", "--no-batch"] {
        workspace.run(&format!("run {flags}")).exits(1).says("carries an error").says("`events` is not an array");
        assert_eq!([workspace.outcomes("error-200"), workspace.outcomes("events-text")], [["error"], ["error"]]);
    }
}

#[test]
fn a_message_that_says_the_opposite_is_not_the_expected_error() {
    let workspace = Workspace::new();
    let finalized = [step("finalize", json!({}), json!({})), peek(json!({"error": "Context finalized"}))];
    let blank = step("setUnit", json!({"unitType": "a", "uid": ""}), json!({"error": "UID must not be blank"}));
    workspace.array_suite([array_scenario("finalized", finalized), array_scenario("blank", [blank])]);
    workspace.fakes_with(&["sound", "negated"]);
    for flags in ["", "--loose-error-match"] {
        workspace.run(&format!("run {flags}")).exits(1);
        assert_eq!([workspace.outcomes("sound"), workspace.outcomes("negated")], [["pass"; 2], ["fail"; 2]]);
    }
}

#[test]
fn only_the_sdk_can_give_an_expected_error() {
    let workspace = Workspace::new();
    let switches = ["missing-route", "wrapper-fault", "gateway", "drop", "not-json", "error-object", "hung"];
    workspace.fakes_with(&switches).suite([trap("raises", json!({"errorContains": ""})), plain("after")]);
    workspace.run("run --no-batch").exits(1);
    for switch in switches {
        assert_eq!(workspace.outcomes(switch), [if switch == "hung" { "fail" } else { "error" }, "pass"], "{switch}");
    }
    assert_eq!(first_failure(&workspace, "hung"), json!(["error", "hung"]));
}

const SLIPS: [&str; 6] = ["sound", "unhashed", "time-never", "wrong-exposure", "extra-keys", "reversed"];

fn exposing_steps(exposure: Value, batch: Value) -> [Value; 3] {
    [
        step(
            "treatment",
            json!({"experimentName": "exp"}),
            json!({"events": [{"type": "exposure", "data": exposure}]}),
        ),
        step("publish", json!({}), json!({"events": [{"type": "publish", "data": batch}]})),
        step("experiments", json!({}), json!({"result": ["exp", "other"]})),
    ]
}

#[test]
fn exact_matching_finds_each_slip() {
    let exposure = json!({"name": "exp", "variant": 1, "assigned": true, "exposedAt": "<time>", "unit": null});
    let batch = json!({"units": [{"type": "visitor", "uid": "hash of v-1"}], "...": "<any>"});
    let workspace = Workspace::new();
    workspace.fakes_with(&SLIPS).suite([scenario("exact", exposing_steps(exposure, batch))]).run("run").exits(1);
    assert_eq!(workspace.outcomes("sound"), ["pass"]);
    let found: Vec<_> = SLIPS[1..].iter().map(|slip| first_failure(&workspace, slip)).collect();
    let wanted = json!([
        ["events[0].data.units[0].uid", "v-1"],
        ["events[0].data.exposedAt", "never"],
        ["events[0].data.assigned", false],
        ["events[0].data.extra", 1],
        ["result[0]", "other"]
    ]);
    assert_eq!(json!(found), wanted);
}

#[test]
fn the_consistency_diff_finds_what_a_partial_expectation_lets_through() {
    let workspace = Workspace::new();
    workspace.array_suite([array_scenario("partial", exposing_steps(json!({"name": "exp"}), json!({})))]);
    workspace.fakes_with(&SLIPS).run("run --reference sound").exits(1);
    let report = workspace.report();
    for slip in SLIPS {
        assert_eq!(workspace.outcomes(slip), ["pass"]);
        let blamed_in = if slip == "sound" { json!([]) } else { json!(["partial"]) };
        assert_eq!(report["sdk_stats"][slip]["consistency_failed"], blamed_in, "{slip}");
    }
    assert!(texts(&report["divergences"], "path").contains(&"events[0].data.units[0].uid".to_owned()));
}

#[test]
fn nothing_to_judge_is_never_green() {
    let workspace = Workspace::new();
    workspace.fakes(&[("a", "")]).array_suite([]);
    workspace.run("accept").exits(2).says("needs the report of an earlier run");
    workspace.run("run --failed").exits(2).says("needs the report of an earlier run");
    workspace.run("run").exits(3).says("no scenario was selected");
    assert_eq!(workspace.report()["complete"], false);
}

#[test]
fn a_wrapper_that_lacks_a_call_does_not_pass_for_refusing_it() {
    let workspace = Workspace::new();
    let run = "run --sdk a --filter lifecycle/refused-after-finalize/treatment";
    for (switches, outcome) in [("", "pass"), ("lacks=treatment", "fail")] {
        let config = format!("[sdk.a]\nwrapper = {:?}\nenv = {{ FAKE = {switches:?} }}", fake::FOLDER);
        workspace.write("conformance.toml", config).run(run);
        assert_eq!(workspace.outcomes("a"), [outcome]);
    }

    // Each bundled scenario that takes any error from a call shows that call working too.
    workspace.run("run --sdk javascript").exits(0);
    for result in workspace.report()["results"].as_array().unwrap() {
        let steps = result["steps"].as_array().unwrap();
        for step in steps[1..].iter().filter(|step| step["expect"] == json!({"errorContains": ""})) {
            let works = |other: &Value| other["action"] == step["action"] && other["expect"]["errorContains"].is_null();
            assert!(steps.iter().any(works), "{}", result["name"]);
        }
    }
}

#[test]
fn a_wrong_time_shows_its_value_and_differs_where_nothing_is_expected() {
    let workspace = Workspace::new();
    let exposure = json!({"exposedAt": "<time>", "...": "<any>"});
    let treatment = |expect| [step("treatment", json!({"experimentName": "exp"}), expect)];
    let expected = scenario("expected", treatment(json!({"events": [{"type": "exposure", "data": exposure}]})));
    workspace.suite([expected, scenario("open", treatment(json!({})))]);
    let run = |scale| workspace.fakes(&[("a", scale), ("b", "")]).run("run --reference b");
    run("time-scale=1").exits(1).says("which is the present in seconds");
    let message = workspace.cells("a")[0]["failures"][0]["error"].clone();
    assert!(message.as_str().unwrap().split([' ', ',']).any(|word| word.len() == 10 && word.parse::<u64>().is_ok()));
    assert_eq!(workspace.cells("a")[1]["verdict"], "new");
    workspace.run("accept").exits(0);
    run("time-scale=1").exits(0);
    run("time-scale=1000000").exits(1).says("in microseconds");
}
