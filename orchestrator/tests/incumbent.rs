//! What a wrapper of cross-sdk-tests cannot show is unsupported, and never its SDK's failure.

use serde_json::{Value, json};

use crate::support::Workspace;
use crate::support::scenarios::{array_scenario, plain, scenario, step};

fn call(action: &str, expect: Value) -> Value {
    let params = match action {
        "treatment" | "peek" => json!({"experimentName": "exp"}),
        "override" => json!({"experimentName": "exp", "variant": 1}),
        _ => json!({}),
    };
    step(action, params, expect)
}

fn created(id: &str, creation: Value, steps: &[Value]) -> Value {
    let mut scenario = scenario(id, steps.to_vec());
    scenario["steps"][0] = creation;
    scenario
}

#[test]
fn its_own_answers_are_unsupported_and_the_rest_is_translated() {
    let (raises, finalize) = (json!({"errorContains": ""}), call("finalize", json!({})));
    let loading = step(
        "createContextWith",
        json!({"options": {"payloadThrottle": 60_000}}),
        json!({"result": {"ready": false, "...": "<any>"}}),
    );
    let failed =
        step("createContextFailed", json!({}), json!({"result": {"ready": true, "failed": true, "finalized": false}}));
    let blank = |expect| step("setUnit", json!({"unitType": "a", "uid": ""}), expect);
    let workspace = Workspace::new();
    workspace.fakes(&[("a", "legacy,stands-in")]).suite([
        created("loading", loading.clone(), &[]),
        created("failed", failed, &[]),
        scenario("refresh", [call("refresh", json!({}))]),
        scenario("page", [blank(json!({"errorContains": "must not be blank"}))]),
        created("early", loading, &[finalize.clone(), call("treatment", raises.clone())]),
        scenario("swallowed", [finalize.clone(), call("refresh", raises)]),
        scenario("guarded", [finalize.clone(), call("override", json!({}))]),
        scenario("shielded", [finalize, call("override", json!({"errorContains": ""}))]),
        scenario("silent", [blank(json!({"errorContains": "", "events": [{"type": "error"}]}))]),
        scenario("lacking", [call("readyError", json!({"result": null}))]),
    ]);
    workspace.run("run").exits(1);
    assert_eq!(workspace.outcomes("a"), [&["pass"; 4][..], &["unsupported"; 6]].concat());
    let hidden: Value = workspace.cells("a")[4..].iter().map(|cell| cell["missing"][0].clone()).collect();
    assert_eq!(
        hidden,
        json!([
            "readsBeforeReady",
            "refreshErrors",
            "errorsAfterFinalize",
            "errorsAfterFinalize",
            "errorEvents",
            "readyError"
        ])
    );
    workspace.run("accept").exits(0);
    workspace.run("run").exits(0);
}

#[test]
fn its_sdk_still_fails_where_the_wrapper_has_no_part() {
    let (raises, finalize) = (json!({"errorContains": ""}), call("finalize", json!({})));
    let wrong_words =
        step("setUnit", json!({"unitType": "a", "uid": ""}), json!({"errorContains": "margin", "events": []}));
    let workspace = Workspace::new();
    workspace.fakes(&[("a", "legacy,stands-in")]).suite([
        plain("sound"),
        scenario("allowed", [finalize, step("track", json!({"goalName": "late"}), raises)]),
        scenario("words", [wrong_words]),
    ]);
    workspace.run("run").exits(1).says("UID must not be blank");
    assert_eq!(workspace.outcomes("a"), ["pass", "fail", "fail"]);
}

#[test]
fn its_own_scenarios_are_judged_as_its_runner_judges_them() {
    let guarded = [call("finalize", json!({})), call("override", json!({"error": "Context finalized"}))];
    let workspace = Workspace::new();
    workspace.fakes(&[("a", "legacy,stands-in")]).array_suite([array_scenario("guarded", guarded)]).run("run").exits(0);
}
