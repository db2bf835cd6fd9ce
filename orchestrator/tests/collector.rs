//! The embedded collector and its scripted faults, through the fake's real HTTP client.

use serde_json::{Value, json};

use crate::support::Workspace;
use crate::support::scenarios::{scenario, step};

fn wired(id: &str, script: Value, creation: Value, steps: impl IntoIterator<Item = Value>) -> Value {
    let mut scenario = scenario(id, steps);
    (scenario["collector"], scenario["steps"][0]) = (script, creation);
    scenario
}

fn publishing(id: &str, replies: Value, retries: u8, expect: Value, requests: usize) -> Value {
    let sent = json!({"method": "PUT", "path": "/context", "headers": {"x-api-key": "test-key"}});
    let steps = [
        step("track", json!({"goalName": id}), json!({})),
        step("publish", json!({}), expect),
        step("requests", json!({"method": "PUT"}), json!({"result": vec![sent; requests]})),
    ];
    let creation = json!({"action": "createContextWith", "params": {"client": {"retries": retries}}});
    wired(id, json!({"put": replies}), creation, steps)
}

#[test]
fn scripted_replies_are_used_in_order_and_belong_to_their_own_scenario() {
    let raises = |text| json!({"errorContains": text});
    let workspace = Workspace::new();
    workspace.fakes(&[("a", ""), ("b", "")]).suite([
        publishing("usual", json!([]), 0, json!({}), 1),
        publishing("recovers", json!([{"status": 503, "times": 2}, {"drop": true}]), 5, json!({}), 4),
        publishing("gives-up", json!([{"status": 503}, {"status": 418}]), 1, raises("HTTP Error 418"), 2),
        publishing("dropped", json!([{"drop": true}]), 0, raises("without response"), 1),
        publishing("truncated", json!([{"truncate": true}]), 0, raises(""), 1),
        publishing("garbled", json!([{"body": "<html>"}]), 0, raises("JSONDecodeError"), 1),
    ]);
    workspace.run("run").exits(0);
}

#[test]
fn a_held_reply_waits_for_its_release_and_a_delayed_one_for_its_time() {
    let bare = |action, result: Value| step(action, json!({}), json!({"result": result}));
    let arrived =
        step("requests", json!({"count": 1, "within": 60000, "quiet": 50}), json!({"result": [{"method": "GET"}]}));
    let ready = step("waitForReady", json!({"timeout": 60000}), json!({"result": true}));
    let held = [arrived, bare("isReady", json!(false)), json!({"action": "release"}), ready];
    let delayed = [
        json!({"action": "serve", "params": {"experiments": [{"name": "next"}]}}),
        bare("refresh", Value::Null),
        bare("experiments", json!(["next"])),
        bare("requests", json!([{"method": "GET"}, {"gap": {"<atLeast>": 60}}])),
    ];
    let create = |wait| step("createContext", json!({"client": {}, "wait": wait}), json!({}));
    let workspace = Workspace::new();
    workspace.fakes(&[("a", "")]).suite([
        wired("held", json!({"get": [{"hold": true}]}), create(false), held),
        wired("delayed", json!({"get": [{"delay": 70}]}), create(true), delayed),
    ]);
    workspace.run("run").exits(0);
}

#[test]
fn a_failure_shows_what_the_collector_received() {
    let workspace = Workspace::new();
    workspace.fakes(&[("a", "")]).suite([publishing("order", json!([{"status": 503}]), 1, json!({}), 1)]);
    workspace.run("run").exits(1).says("PUT /context -> 503").says("PUT /context -> 200");
    assert!(workspace.cells("a")[0]["wire"][0]["body"].as_str().unwrap().contains("\"order\""));
}
