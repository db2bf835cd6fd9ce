//! Short ways to write scenarios and to read their outcomes.

use serde_json::{Value, json};

use super::Workspace;

/// Creates a context in which `exp` gives variant 1, and takes the steps.
pub fn scenario(id: &str, steps: impl IntoIterator<Item = Value>) -> Value {
    let steps: Vec<_> = [json!({"action": "createContextWith"})].into_iter().chain(steps).collect();
    json!({"id": id, "experiments": [{"split": [0, 1]}, {"name": "other"}], "steps": steps})
}

pub fn step(action: &str, params: Value, expect: Value) -> Value {
    json!({"action": action, "params": params, "expect": expect})
}

pub fn peek(expect: Value) -> Value {
    step("peek", json!({"experimentName": "exp"}), expect)
}

/// One that a sound fake passes.
pub fn plain(id: &str) -> Value {
    scenario(id, [peek(json!({"result": 1}))])
}

/// One in which the SDK's own client calls the collector.
pub fn fetching(id: &str) -> Value {
    let seen = step("requests", json!({"count": 1}), json!({"result": [{"path": "/context"}]}));
    json!({"id": id, "experiments": [{}], "steps": [{"action": "createContext", "params": {"client": {}}}, seen]})
}

/// One whose second step springs the fake's fault.
pub fn trap(id: &str, expect: Value) -> Value {
    scenario(id, [step("peek", json!({"experimentName": "trap"}), expect)])
}

/// The same as `scenario`, in the format of cross-sdk-tests.
pub fn array_scenario(name: &str, steps: impl IntoIterator<Item = Value>) -> Value {
    let create = step("createContextWith", json!({"units": {"visitor": "v-1"}}), json!({"result": {"ready": true}}));
    let experiments = json!([{"name": "exp", "split": [0, 1]}, {"name": "other", "split": [1, 0]}]);
    let steps: Vec<_> = [create].into_iter().chain(steps).collect();
    json!({"name": name, "contextData": {"experiments": experiments}, "steps": steps})
}

pub fn suite_text(scenarios: impl IntoIterator<Item = Value>) -> String {
    let scenarios: Vec<_> = scenarios.into_iter().collect();
    format!("{:#}", json!({"version": 1, "defaults": {"units": {"visitor": "v-1"}}, "scenarios": scenarios}))
}

impl Workspace {
    pub fn suite(&self, scenarios: impl IntoIterator<Item = Value>) -> &Self {
        self.write("suite.json", suite_text(scenarios))
    }

    pub fn array_suite(&self, scenarios: impl IntoIterator<Item = Value>) -> &Self {
        self.write("suite.json", format!("{:#}", Value::from_iter(scenarios)))
    }

    /// What the last report says of each scenario on this target.
    pub fn cells(&self, target: &str) -> Vec<Value> {
        self.report()["results"].as_array().unwrap().iter().map(|result| result["sdks"][target].clone()).collect()
    }

    pub fn outcomes(&self, target: &str) -> Vec<String> {
        self.cells(target).iter().map(|cell| cell["outcome"].as_str().unwrap().to_owned()).collect()
    }

    pub fn scenarios_run(&self) -> Vec<String> {
        texts(&self.report()["results"], "name")
    }
}

/// The text under this key of each item.
pub fn texts(list: &Value, key: &str) -> Vec<String> {
    list.as_array().unwrap().iter().map(|item| item[key].as_str().unwrap().to_owned()).collect()
}
