//! A wrapper that is down, dies, hangs or babbles costs its own part of the run, and no more.

use serde_json::{Value, json};

use crate::support::Workspace;
use crate::support::processes::wait_until_gone;
use crate::support::scenarios::{plain, scenario, step, trap};

/// The first is still in flight when the trap springs.
fn trap_among_innocents() -> Vec<Value> {
    let wait = step("requests", json!({"quiet": 300}), json!({}));
    let mut scenarios = vec![scenario("slow", [wait, step("pending", json!({}), json!({"result": 0}))])];
    scenarios.extend([plain("before"), trap("guilty", json!({"result": 0})), plain("after")]);
    scenarios
}

fn problem(workspace: &Workspace, target: &str) -> String {
    workspace.report()["targets"][target]["problem"]["message"].as_str().unwrap().to_owned()
}

#[test]
fn a_silence_is_blamed_on_its_own_scenario_and_the_rest_still_run() {
    let workspace = Workspace::new();
    let fakes = [("die", "die"), ("hang", "hang"), ("drip", "drip"), ("freeze", "freeze,no-batch"), ("sound", "")];
    workspace.fakes(&fakes).suite(trap_among_innocents()).run("run --timeout 2s").exits(3);
    assert_eq!(workspace.report()["complete"], false);
    assert_eq!(workspace.outcomes("sound"), ["pass"; 4]);
    for (name, _) in &fakes[..4] {
        assert_eq!(workspace.outcomes(name), ["pass", "pass", "error", "pass"], "{name}");
        assert!(problem(&workspace, name).contains("at step 1 of `guilty`"), "{}", problem(&workspace, name));
        assert_eq!(workspace.report()["sdk_stats"][name]["service_failed"], true);
        wait_until_gone(&workspace.started(name));
    }
}

#[test]
fn restarts_are_bounded() {
    let workspace = Workspace::new();
    let traps = (0..20).map(|number| trap(&format!("trap-{number}"), json!({})));
    workspace.fakes_with(&["die"]).suite(traps).run("run").exits(3).says("die died or hung");
    assert_eq!(workspace.started("die").len(), 4);
    let outcomes = workspace.outcomes("die");
    assert!(outcomes.iter().all(|outcome| outcome == "error" || outcome == "not_run"), "{outcomes:?}");
    assert!(outcomes.iter().filter(|outcome| *outcome == "not_run").count() >= 16, "{outcomes:?}");
}

#[test]
fn a_running_wrapper_that_dies_is_called_down_and_takes_no_innocent_with_it() {
    let workspace = Workspace::new();
    let fake = workspace.start_fake("a", "die,no-batch");
    workspace.suite(trap_among_innocents());
    workspace.run(&format!("run --scenarios suite.json --url a={}", fake.url)).exits(3).says("a died or hung");
    let outcomes = workspace.outcomes("a");
    assert!([0, 1, 3].iter().all(|&index| matches!(&*outcomes[index], "pass" | "not_run")), "{outcomes:?}");
    assert_ne!(outcomes[2], "pass");
}

#[test]
fn a_wrapper_that_never_starts_holds_up_nobody() {
    let workspace = Workspace::new();
    let switches = ["crash-at-start", "capabilities-list", "sound"];
    workspace.fakes_with(&switches).suite([plain("one")]).run("run").exits(3).says("the SDK cannot be loaded");
    assert_eq!(switches.map(|name| workspace.outcomes(name)), [["not_run"], ["not_run"], ["pass"]]);
    assert_eq!(workspace.report()["sdk_stats"]["capabilities-list"]["capabilities_failed"], true);
    assert!(workspace.read("test-results/logs/crash-at-start.log").contains("the SDK cannot be loaded"));

    workspace.fakes_with(&["never-starts"]).run("run --timeout 100ms").exits(3).says("printed no URL within 600ms");
}

#[test]
fn a_url_that_never_answers_is_down() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let (workspace, address) = (Workspace::new(), listener.local_addr().unwrap());
    workspace.suite([plain("one")]);
    let ran = workspace.run(&format!("run --scenarios suite.json --timeout 100ms --url a=http://{address}"));
    ran.exits(3).says("did not become healthy");
    assert_eq!(workspace.outcomes("a"), ["not_run"]);
}

#[test]
fn a_delete_that_hangs_is_waited_for_only_once() {
    let workspace = Workspace::new();
    workspace.fakes(&[("a", "legacy,hang-delete")]).suite(["one", "two", "three"].map(plain));
    workspace.run("run --timeout 2s").exits(0);
    assert_eq!(workspace.journal("a").iter().filter(|entry| entry["method"] == "DELETE").count(), 1);
}

#[test]
fn no_step_follows_a_creation_that_failed() {
    let workspace = Workspace::new();
    workspace.fakes_with(&["create-fails", "no-id"]).suite([plain("one")]);
    workspace.run("run --no-batch").exits(1).says("cannot create a context").says("has no `contextId`");
    assert_eq!([workspace.outcomes("create-fails"), workspace.outcomes("no-id")], [["error"], ["error"]]);
    assert!(workspace.sent("create-fails", "/peek").is_empty() && workspace.sent("no-id", "/peek").is_empty());
}

#[test]
fn an_event_without_data_is_an_ordinary_failure() {
    let goal = json!({"events": [{"type": "goal", "data": {"name": "order", "...": "<any>"}}]});
    let workspace = Workspace::new();
    workspace.fakes_with(&["null-data"]).suite([scenario("goal", [step("track", json!({"goalName": "order"}), goal)])]);
    workspace.run("run").exits(1).says("step 1 (track), events[0].data").says("actual:   null");
}

#[test]
fn a_wrappers_text_is_escaped_and_capped() {
    let workspace = Workspace::new();
    workspace.fakes_with(&["huge", "escapes"]).suite([trap("one", json!({"result": 0}))]);
    let ran = workspace.run("run -v").exits(1).says("\\u{1b}[2K");
    assert!(ran.stdout.len() < 10_000 && workspace.read("test-results/report.json").len() < 50_000);
    assert!(!ran.stdout.contains(['\u{1b}', '\r']) && !ran.stdout.lines().any(|line| line.trim().starts_with("::")));
}

#[test]
fn a_failure_names_its_place_and_values_and_a_command_that_repeats_it() {
    let workspace = Workspace::new();
    workspace.fakes(&[("a", "variant=7")]).suite([plain("it's one"), plain("two")]);
    let ran = workspace.run("run").exits(1).says("FAIL a  it's one").says("step 1 (peek), result");
    let ran = ran.says("expected: 1").says("actual:   7");
    let rerun = ran.stdout.lines().find_map(|line| line.split_once("rerun: conformance ")).unwrap().1;
    workspace.run(rerun).exits(1);
    assert_eq!(workspace.scenarios_run(), ["it's one"]);
}

#[test]
fn a_wrapper_that_dies_behind_a_proxy_is_down() {
    let workspace = Workspace::new();
    let fake = workspace.start_fake("a", "proxy-only");
    workspace.suite([trap("first", json!({"result": 0})), plain("second")]);
    workspace.run(&format!("run --scenarios suite.json --jobs 1 --no-batch --url a={}", fake.url)).exits(3);
    assert_eq!(workspace.outcomes("a"), ["error", "not_run"]);
}
