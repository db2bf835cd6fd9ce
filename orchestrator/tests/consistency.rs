//! The consistency diff, and who is blamed.

use serde_json::{Value, json};

use crate::support::Workspace;
use crate::support::scenarios::{peek, plain, scenario, step, texts};

fn only_divergence(workspace: &Workspace) -> Value {
    let divergences = workspace.report()["divergences"].clone();
    assert_eq!(divergences.as_array().unwrap().len(), 1, "{divergences:#}");
    divergences[0].clone()
}

#[test]
fn sdks_are_grouped_by_value_and_the_expectation_outranks_majority_and_reference() {
    let workspace = Workspace::new();
    workspace.fakes(&[("a", "variant=7"), ("b", "variant=9"), ("c", ""), ("d", "variant=7.0")]).suite([plain("one")]);
    workspace.run("run --reference a").exits(1).says("wrong: a, d, b");
    let divergence = only_divergence(&workspace);
    let groups = json!([{"value": 7, "sdks": ["a", "d"]}, {"value": 9, "sdks": ["b"]}, {"value": 1, "sdks": ["c"]}]);
    assert_eq!(divergence["groups"], groups);
    assert_eq!(json!([divergence["scenario"], divergence["step"], divergence["path"]]), json!(["one", 1, "result"]));
    assert_eq!(workspace.report()["sdk_stats"]["c"]["consistency_failed"], json!([]));
}

#[test]
fn without_an_expectation_the_reference_decides_and_without_either_nobody_is_blamed() {
    let workspace = Workspace::new();
    workspace.fakes(&[("a", "variant=7"), ("b", "variant=7"), ("c", "")]).suite([scenario("open", [peek(json!({}))])]);
    workspace.run("run --reference c").exits(1);
    assert_eq!(only_divergence(&workspace)["blamed"], json!(["a", "b"]));
    assert_eq!(workspace.outcomes("a"), ["pass"]);

    workspace.run("run").exits(1).says("No expectation or reference says who is wrong");
    assert_eq!(only_divergence(&workspace)["blamed"], json!([]));
    workspace.run("run --reference z").exits(2).says("the reference `z` is not among the targets");
}

#[test]
fn true_differs_from_one_and_assignments_come_first() {
    let workspace = Workspace::new();
    let list = scenario("list", [step("experiments", json!({}), json!({}))]);
    workspace.fakes(&[("a", ""), ("b", "reversed,variant=true")]).suite([list, scenario("open", [peek(json!({}))])]);
    workspace.run("run").exits(1);
    assert_eq!(texts(&workspace.report()["divergences"], "scenario"), ["open", "list", "list"]);
}

#[test]
fn ids_times_and_error_wording_are_not_compared() {
    let steps = [
        step("treatment", json!({"experimentName": "exp"}), json!({})),
        step("finalize", json!({}), json!({})),
        peek(json!({"errorContains": ""})),
    ];
    let workspace = Workspace::new();
    workspace.fakes(&[("a", ""), ("b", "negated,legacy")]).suite([plain("first"), scenario("second", steps)]);
    workspace.run("run").exits(0).says("the SDKs agree at every step");
}
