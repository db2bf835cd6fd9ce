//! `conformance record`.

use serde_json::json;

use crate::support::Workspace;
use crate::support::scenarios::{array_scenario, peek, scenario, step, suite_text};

fn unfinished(action: &str, experiment: &str) -> serde_json::Value {
    json!({"action": action, "params": {"experimentName": experiment}})
}

#[test]
fn it_fills_gaps_from_the_reference_and_leaves_the_rest_as_written() {
    let steps = [unfinished("treatment", "exp"), peek(json!({"result": "<number>"})), json!({"action": "finalize"})];
    let mut table = scenario("table", [peek(json!({"result": "{{variant}}"}))]);
    table["cases"] = json!({"open": {}, "given": {"variant": "<any>"}});
    let raising = scenario("raises", [step("finalize", json!({}), json!({})), unfinished("peek", "exp")]);
    let workspace = Workspace::new();
    workspace.write("suite.json", suite_text([scenario("one", steps), table, raising]).replace("\"v-1\"", "1.50"));
    workspace.fakes(&[("a", ""), ("b", "variant=7")]);
    workspace.run("record suite.json --sdk b,a --reference a").exits(0).says("filled in 4 gaps");

    let (text, recorded) = (workspace.read("suite.json"), workspace.json("suite.json")["scenarios"].clone());
    let exposure = json!({"name": "exp", "variant": 1, "assigned": true, "exposedAt": "<time>", "unit": null});
    let expect = |scenario: usize, step: usize| &recorded[scenario]["steps"][step]["expect"];
    assert_eq!(*expect(0, 1), json!({"result": 1, "events": [{"type": "exposure", "data": exposure}]}));
    assert_eq!((expect(0, 2), expect(2, 2)), (&json!({"result": "<number>"}), &json!({"errorContains": ""})));
    assert_eq!(recorded[1]["cases"], json!({"open": {"variant": 1}, "given": {"variant": "<any>"}}));
    assert!(text.contains("\"visitor\": 1.50") && workspace.started("b").is_empty());

    workspace.run("run --sdk a").exits(0);
    workspace.run("run --sdk b").exits(1);
    workspace.run("record suite.json --sdk a").exits(0).says("filled in 0 gaps");
    assert_eq!(workspace.read("suite.json"), text);
}

#[test]
fn a_recorded_array_file_passes() {
    let workspace = Workspace::new();
    workspace.fakes(&[("a", "")]).array_suite([array_scenario("one", [unfinished("treatment", "exp")])]);
    workspace.run("record suite.json --sdk a").exits(0);
    assert_eq!(workspace.json("suite.json")[0]["steps"][1]["expect"]["result"], 1);
    workspace.run("run").exits(0);
}

#[test]
fn a_file_is_left_alone_unless_every_step_was_answered() {
    let workspace = Workspace::new();
    let scenarios = [scenario("one", [unfinished("peek", "exp")]), scenario("two", [unfinished("peek", "trap")])];
    let before = workspace.suite(scenarios).read("suite.json");
    for switch in ["die", "hung", "missing-route", "create-fails"] {
        workspace.fakes(&[("a", switch)]).run("record suite.json --sdk a").exits(3);
        assert_eq!(workspace.read("suite.json"), before, "{switch}");
    }
}

#[test]
fn a_case_that_cannot_be_filled_is_an_error() {
    let mut table = scenario("table", [step("finalize", json!({}), json!({})), peek(json!({"result": "{{variant}}"}))]);
    table["cases"] = json!({"open": {}});
    let workspace = Workspace::new();
    let before = workspace.fakes(&[("a", "")]).suite([table]).read("suite.json");
    workspace.run("record suite.json --sdk a").exits(3).says("`table/open`").says("the reference raised");
    assert_eq!(workspace.read("suite.json"), before);
}
