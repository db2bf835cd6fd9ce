//! Habits of real wrappers that must not cost them a scenario.

use serde_json::{Value, json};

use crate::support::Workspace;
use crate::support::scenarios::{array_scenario, peek, plain, step};

fn tour(name: &str) -> Value {
    let next = json!({"newData": {"experiments": [{"name": "next", "split": [1, 0]}]}});
    let steps = [
        peek(json!({"result": 1, "events": []})),
        step("attribute", json!({"name": "a", "value": 1}), json!({"result": null})),
        step("refresh", next, json!({"events": [{"type": "refresh"}]})),
        step("experiments", json!({}), json!({"result": ["next"]})),
        json!({"action": "finalize", "expect": {"result": null, "events": [{"type": "finalize"}]}}),
        peek(json!({"error": "Context finalized"})),
    ];
    array_scenario(name, steps)
}

#[test]
fn every_quirk_passes_and_agrees_with_a_plain_wrapper() {
    let quirks = "fragile no-keep-alive never-fetches plain-errors html-errors omit-null closes-connections wants-json"
        .split(' ');
    let switches: Vec<_> = quirks.map(|quirk| (quirk, format!("legacy,{quirk}"))).collect();
    let fakes: Vec<_> = switches.iter().map(|(name, switches)| (*name, &**switches)).chain([("new", "")]).collect();
    let workspace = Workspace::new();
    workspace.fakes(&fakes).array_suite(["one", "two", "three"].map(tour)).run("run --jobs 8").exits(0);
    for (name, _) in fakes {
        assert_eq!(workspace.outcomes(name), ["pass"; 3], "{name}");
        assert_eq!(workspace.started(name).len(), 1, "{name}");
    }
    assert_eq!(workspace.report()["divergences"], json!([]));
}

#[test]
fn jobs_limits_a_wrapper_that_announces_more_than_it_can_take() {
    let workspace = Workspace::new();
    workspace.fakes_with(&["fragile"]).suite((0..12).map(|number| plain(&format!("s{number}"))));
    workspace.run("run --no-batch --jobs 1").exits(0);
    assert_eq!(workspace.sent("fragile", "/peek").len(), 12);
}

#[test]
fn batches_and_single_steps_give_the_same_cells() {
    let workspace = Workspace::new();
    workspace
        .fakes(&[("a", "negated")])
        .array_suite([tour("one"), array_scenario("two", [peek(json!({"result": 0}))])]);
    workspace.run("run").exits(1);
    let batched = workspace.cells("a");
    assert_eq!(workspace.sent("a", "/batch").len(), 1);
    workspace.run("run --no-batch").exits(1);
    assert_eq!(workspace.sent("a", "/batch").len(), 1);
    let verdicts = |cells: &[Value]| json!([cells[1]["failures"], cells[1]["transcript"], cells[0]["transcript"]]);
    assert_eq!(verdicts(&workspace.cells("a")), verdicts(&batched));
}
