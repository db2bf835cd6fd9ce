//! Past a stated limit, a refusal that names it.

use std::process::Command;

use serde_json::json;

use crate::support::scenarios::{array_scenario, fetching, plain, scenario, step, suite_text, trap};
use crate::support::{Ran, Workspace};

#[test]
fn a_file_that_is_too_large_is_not_read() {
    let workspace = Workspace::new();
    for name in ["suite.json", "conformance.toml"] {
        std::fs::File::create(workspace.path(name)).unwrap().set_len(129 << 20).unwrap();
        workspace.run(&format!("check {name}")).exits(2).says("larger than the limit of 128 MB");
    }
}

#[test]
fn deep_nesting_in_a_file_is_refused_wherever_it_is() {
    let set = |params, expect| [step("attribute", json!({"name": "a", "value": params}), json!({"result": expect}))];
    let workspace = Workspace::new();
    for depth in [101, 100_000] {
        let deep = "[".repeat(depth) + &"]".repeat(depth);
        for text in [
            suite_text([scenario("params", set("DEEP", ""))]),
            suite_text([scenario("expectation", set("", "DEEP"))]),
            suite_text([plain("payload")]).replace("\"other\"", "\"DEEP\""),
            json!([array_scenario("payload", [])]).to_string().replace("\"other\"", "\"DEEP\""),
        ] {
            workspace
                .write("suite.json", text.replace("\"DEEP\"", &deep))
                .run("check suite.json")
                .exits(2)
                .says("limit");
        }
    }
}

#[test]
fn a_reply_past_a_limit_breaks_only_its_own_scenario_and_the_report_stays_readable() {
    let fakes = [("large", "oversize"), ("busy", "many-events"), ("deep", "deep=124"), ("deeper", "deep=100000")];
    let workspace = Workspace::new();
    workspace.fakes(&fakes).suite([trap("one", json!({"result": 0})), plain("two")]);
    let ran =
        workspace.run("run").exits(1).says("larger than the limit of 8 MB").says("more events than the limit of 10000");
    ran.says("nested deeper than the limit of 110 levels");
    for (name, _) in fakes {
        assert_eq!(workspace.outcomes(name), ["error", "pass"], "{name}");
    }
    workspace.run("accept").exits(1).says("4 results broke");
}

/// `run`, after `ulimit` with these arguments.
fn run_under(limit: &str, workspace: &Workspace) -> Ran {
    let usual = workspace.command("run");
    let mut limited = Command::new("sh");
    limited.args(["-c", &format!("ulimit {limit}; exec \"$0\" run")]).arg(usual.get_program());
    for (name, value) in usual.get_envs() {
        match value {
            Some(value) => limited.env(name, value),
            None => limited.env_remove(name),
        };
    }
    Ran::of(limited.current_dir(workspace.path("")))
}

#[test]
fn a_soft_limit_on_open_files_is_raised_and_a_hard_one_is_named() {
    let workspace = Workspace::new();
    workspace.fakes(&[("a", "hoards=55"), ("b", "hoards=55")]).suite([fetching("one")]);
    run_under("-S -n 40", &workspace).exits(0);
    run_under("-n 40", &workspace).exits(3).says("the limit on open files is 40; raise it");

    run_under("-n 68", &workspace).exits(3).says("Too many open files").says("the limit on open files is 68");
    let stats = &workspace.report()["sdk_stats"];
    assert_eq!([&stats["a"]["new"], &stats["b"]["new"]], [0, 0]);
}
