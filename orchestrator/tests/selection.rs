//! Choosing scenarios by path, filter, last result and shard.

use serde_json::json;

use crate::support::scenarios::{peek, plain, scenario, suite_text, texts};
use crate::support::{Ran, Workspace};

#[test]
fn a_filter_takes_a_name_a_topic_a_tag_or_a_glob() {
    let mut tagged = plain("goals/[odd");
    tagged["tags"] = json!(["slow"]);
    let workspace = Workspace::new();
    workspace.fakes(&[("a", "")]).suite([plain("units/one"), plain("units/one-more"), tagged]);
    let selected = |filters: &str| {
        let listed = workspace.run(&format!("list scenarios --json {filters}")).exits(0).stdout;
        texts(&serde_json::from_str::<serde_json::Value>(&listed).unwrap()["scenarios"], "name")
    };
    assert_eq!(selected("--filter units/one"), ["units/one"]);
    assert_eq!(selected("--filter units"), ["units/one", "units/one-more"]);
    assert_eq!(selected("--filter '*more' --filter slow"), ["units/one-more", "goals/[odd"]);
    assert_eq!(selected("--filter goals/[odd"), ["goals/[odd"]);

    workspace.run("run --filter slow").exits(0);
    assert_eq!(workspace.scenarios_run(), ["goals/[odd"]);
}

#[test]
fn a_mistyped_filter_stops_the_command_before_anything_runs() {
    let workspace = Workspace::new();
    workspace.fakes(&[("a", "")]).suite([plain("units/one"), plain("goals/one")]);
    for command in ["run", "list", "record suite.json --sdk a"] {
        for filters in ["--filter goals --filter unist", "--filter unist"] {
            workspace.run(&format!("{command} {filters}")).exits(2).says("did you mean `units`?");
        }
    }
    assert!(workspace.started("a").is_empty());
}

#[test]
fn folders_and_files_add_up_without_repeats() {
    let workspace = Workspace::new();
    workspace.fakes(&[("a", "")]).write("my tests/b.json", suite_text([plain("b")])).write("my tests/notes.txt", "");
    workspace.write("my tests/deep/a.JSON", suite_text([plain("a")])).write("my tests/.hidden.json", "");
    workspace.run("run --scenarios 'my tests' --scenarios './my tests/b.json'").exits(0);
    assert_eq!(workspace.scenarios_run(), ["b", "a"]);
    Ran::of(workspace.command("run").env("TEST_SCENARIOS_PATH", "my tests/deep")).exits(0);
    assert_eq!(workspace.scenarios_run(), ["a"]);
}

#[test]
fn failed_repeats_the_last_runs_failures_and_divergences_on_its_targets() {
    let workspace = Workspace::new();
    let remote = workspace.start_fake("remote", "");
    let scenarios = [scenario("fine", []), plain("wrong"), scenario("differs", [peek(json!({}))])];
    workspace.fakes(&[("a", "variant=7"), ("unused", "")]).write("other.json", suite_text(scenarios));
    workspace.run(&format!("run --scenarios other.json --sdk a --url Remote={}", remote.url)).exits(1);
    workspace.run("run --failed").exits(1);
    assert_eq!(workspace.scenarios_run(), ["wrong", "differs"]);
    assert_eq!(workspace.report()["targets"].as_object().unwrap().keys().collect::<Vec<_>>(), ["a", "Remote"]);
    workspace.fakes(&[("a", "")]).run("run --failed").exits(0);
}

#[test]
fn shards_cover_every_scenario_once() {
    let names: Vec<_> = (10..40).map(|number| format!("s{number}")).collect();
    let workspace = Workspace::new();
    workspace.fakes(&[("a", "")]).suite(names.iter().map(|name| plain(name)));
    let mut covered = Vec::new();
    for shard in 1..=3 {
        workspace.run(&format!("run --shard {shard}/3")).exits(0);
        covered.extend(workspace.scenarios_run());
    }
    covered.sort();
    assert_eq!(covered, names);
    for shard in ["0/3", "4/3", "1/0", "2"] {
        workspace.run(&format!("run --shard {shard}")).exits(2).says("expected I/N");
    }
}
