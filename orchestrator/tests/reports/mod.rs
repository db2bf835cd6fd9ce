//! Outputs, `report` and its subcommands, schemas, and the commands in the CI files.

mod compare;
mod generated;
mod history;
mod merge;
mod outputs;
mod workflows;

use serde_json::{Value, json};

use crate::support::Workspace;

const BOTH: &str = "run --sdk javascript,python --scenarios suite.json";
const JAVASCRIPT: &str = "run --sdk javascript --scenarios suite.json";
const PYTHON: &str = "run --sdk python --scenarios suite.json";

fn workspace() -> Workspace {
    let workspace = Workspace::new();
    workspace.write("suite.json", include_str!("suite.json"));
    workspace
}

/// Writes a changed copy of a JSON file.
fn edit(workspace: &Workspace, from: &str, to: &str, change: impl FnOnce(&mut Value)) {
    let mut value = workspace.json(from);
    change(&mut value);
    workspace.write(to, value.to_string());
}

fn run_info(shard: Value) -> Value {
    json!({"tool_version": "0.1.0", "arguments": [], "started": "2020-01-01T00:00:00.000Z", "duration_ms": 1, "shard": shard})
}

fn side_file(kind: &str, outcomes: &[(&str, &str)]) -> String {
    let result = |outcome| json!({"outcome": outcome, "summary": format!("{kind} says {outcome}"), "details": {}});
    let sdks: Value = outcomes.iter().map(|(sdk, outcome)| (*sdk, result(outcome))).collect();
    json!({"schema_version": 1, "kind": kind, "complete": true, "run": run_info(Value::Null), "sdks": sdks}).to_string()
}

fn diff_file(shard: Value, ids: &[&str]) -> String {
    let finding = |id| {
        json!({"id": id, "summary": format!("summary of {id}"), "impact": "variant", "malformed": false, "step": 1,
               "path": "result", "groups": [{"value": 0, "sdks": ["a"]}, {"value": 1, "sdks": ["b"]}], "differing": ["b"],
               "reference_alone": false, "varying": [], "occurrences": 2, "known": false, "unlisted": ["b"],
               "file": format!("findings/{id}.json")})
    };
    let target = |sdk| json!({"sdk": sdk, "source": "registry", "capabilities": []});
    let diff = json!({"schema_version": 1, "complete": true, "gaps": [], "run": run_info(shard), "seed": 7, "cases": 10,
        "targets": {"a": target("a"), "b": target("b")}, "reference": "a", "assignments": {"a": 100, "b": 100},
        "rebucketing": [{"sdks": ["a", "b"], "class": "uuid", "units": 100, "differing": ids.len(), "share": 0}],
        "findings": ids.iter().map(finding).collect::<Value>(), "unmet": {}, "notes": []});
    diff.to_string()
}
