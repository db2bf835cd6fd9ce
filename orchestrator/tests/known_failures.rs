//! Known failures keep the exit code at 0 only while they describe what happens.

use serde_json::json;

use crate::support::scenarios::{peek, plain, scenario, step, suite_text, texts, trap};
use crate::support::{Ran, Workspace, fake};

const FILE: &str = "known-failures/a.toml";

fn listing(keys: &str, scenario: &str) -> String {
    let case = format!("{{ scenario = '{scenario}', step = 1, path = 'result', seen = '7' }}");
    format!("version = 1\n[[known]]\nkind = 'sdk-bug'\nreason = 'It says seven.'\n{keys}\ncases = [{case}]\n")
}

/// One that any fake passes, since a target must pass something.
fn sound() -> serde_json::Value {
    scenario("sound", [])
}

fn stale(workspace: &Workspace) -> Vec<String> {
    texts(&workspace.report()["stale"], "why")
}

#[test]
fn after_accept_the_same_run_is_green_and_the_score_is_no_better() {
    let workspace = Workspace::new();
    workspace.suite([
        plain("wrong [*]"),
        scenario("open", [step("treatment", json!({"experimentName": "exp"}), json!({}))]),
        scenario("lacking", [step("getUnits", json!({}), json!({}))]),
        scenario("unsupported", [step("variableKeys", json!({}), json!({}))]),
        trap("hangs", json!({"result": 0})),
    ]);
    workspace.fakes(&[("a", "variant=7,omit-capability,hung"), ("b", "")]);
    for reference in ["--reference b", ""] {
        let _ = std::fs::remove_dir_all(workspace.path("known-failures"));
        workspace.run(&format!("run {reference}")).exits(1);
        workspace.run("accept").exits(0);
        workspace.run(&format!("run {reference}")).exits(0);
        assert_eq!(workspace.outcomes("a"), ["fail", "pass", "unsupported", "unsupported", "fail"]);
        assert_eq!(workspace.report()["sdk_stats"]["a"]["pass_rate"], 20.0);
        workspace.run("accept").exits(0).says("a.toml: nothing to change");
        workspace.run("run --sdk a").exits(0);
    }
}

#[test]
fn an_entry_that_passes_changes_or_names_nothing_fails_the_run_until_it_is_pruned() {
    let workspace = Workspace::new();
    workspace.suite([plain("one"), sound()]).write(FILE, format!("# Mine.\n{}", listing("", "one")));
    workspace.fakes(&[("a", "variant=7")]).run("run").exits(0);
    workspace.fakes(&[("a", "variant=9")]).run("run").exits(1).says("actual:   9");
    assert_eq!(stale(&workspace), ["it no longer fails in this way"]);
    workspace.fakes(&[("a", "")]).run("run").exits(1).says("STALE a");
    assert_eq!(stale(&workspace), ["it passes now"]);
    workspace.suite([plain("renamed"), sound()]).run("run").exits(1);
    assert_eq!(stale(&workspace), ["it names no scenario"]);

    workspace.run("accept").exits(0).says("0 added, 1 pruned");
    assert_eq!(workspace.read(FILE).trim(), "# Mine.\nversion = 1");
    workspace.run("run").exits(0);
}

#[test]
fn the_rest_of_a_listed_scenario_is_still_judged() {
    let workspace = Workspace::new();
    workspace.suite([scenario("one", [peek(json!({"result": 1})), peek(json!({"result": 1}))])]);
    workspace.fakes(&[("a", "variant=7")]).write(FILE, listing("", "one")).run("run").exits(1).says("step 2 (peek)");
}

#[test]
fn a_glob_covers_its_scenarios_and_what_is_not_selected_is_never_stale() {
    let workspace = Workspace::new();
    let passing = scenario("fine/one", [peek(json!({"result": 7}))]);
    workspace.fakes(&[("a", "variant=7")]).suite([plain("bad/one"), plain("bad/two"), passing]);
    workspace.write(FILE, listing("", "bad/*")).run("run").exits(0);
    assert_eq!(workspace.report()["sdk_stats"]["a"]["known"], 2);
    workspace.run("run --filter fine").exits(0);
    workspace.write(FILE, listing("", "bad/one")).run("run --filter fine").exits(0);
    workspace.write(FILE, listing("", "fine/*")).run("run --filter fine").exits(1);
}

#[test]
fn a_range_limits_an_entry_to_its_versions() {
    let workspace = Workspace::new();
    workspace.suite([plain("one"), sound()]).write(FILE, listing("versions = '>=1.2, <2'", "one"));
    for (switches, code) in [("variant=7,version=v1.4.0", 0), ("variant=7,version=2.0.0", 1), ("version=2.0.0", 0)] {
        workspace.fakes(&[("a", switches)]).run("run").exits(code);
    }
}

#[test]
fn entries_apply_to_every_build_of_their_sdk() {
    let workspace = Workspace::new();
    workspace.fakes(&[("a", "")]).suite([plain("one"), sound()]).write("sdk/lib/switches", "variant=7");
    workspace.write(FILE, listing("", "one")).run("run --sdk a@./sdk").exits(0);
    assert_eq!(workspace.cells("a@./sdk")[0]["verdict"], "known");
}

#[test]
fn a_listed_capability_is_stale_once_the_wrapper_has_it() {
    let workspace = Workspace::new();
    workspace.suite([scenario("units", [step("getUnits", json!({}), json!({}))]), sound()]);
    workspace
        .write(FILE, "version = 1\n[[known]]\nkind = 'missing-feature'\nreason = 'r'\ncapabilities = ['getUnits']");
    workspace.fakes(&[("a", "omit-capability")]).run("run").exits(0);
    workspace.fakes(&[("a", "")]).run("run").exits(1);
    assert_eq!(stale(&workspace), ["the wrapper has it now"]);
}

#[test]
fn an_error_is_never_excused() {
    let workspace = Workspace::new();
    workspace.fakes(&[("a", "wrapper-fault")]).suite([trap("one", json!({}))]).run("run").exits(1);
    workspace.run("accept").exits(1).says("no known failure can excuse");
    workspace.write(FILE, listing("", "one").replace("'result'", "''").replace("'7'", "'null'")).run("run").exits(1);
    assert_eq!(workspace.cells("a")[0]["verdict"], "new");
}

#[test]
fn the_users_file_is_laid_over_the_bundled_one_which_goes_with_the_bundled_suite() {
    let workspace = Workspace::new();
    // Under this name the fake inherits the reference's entries, and passes what one of them lists.
    workspace.write("conformance.toml", format!("[sdk.javascript]\nwrapper = {:?}", fake::FOLDER));
    let run = "run --sdk javascript --filter assignment/name-of-a-built-in";
    workspace.run(run).exits(1).says("STALE javascript  assignment/name-of-a-built-in");
    workspace.run("accept").exits(0);
    assert!(workspace.read("known-failures/javascript.toml").contains("[[fixed]]"));
    workspace.run(run).exits(0);

    workspace.suite([plain("one"), sound()]).run("run --sdk javascript --scenarios suite.json").exits(0);
    let entries = workspace.report()["known_failures"]["javascript"].clone();
    assert!(entries.as_array().unwrap().iter().all(|entry| entry["bundled"].is_null()), "{entries}");
}

#[test]
fn a_bad_file_stops_the_run_before_it_starts() {
    let workspace = Workspace::new();
    workspace.fakes(&[("a", "")]).suite([plain("one"), sound()]);
    for (from, to, cause) in [
        ("sdk-bug", "bug", "unknown variant `bug`"),
        ("It says seven.", " ", "every entry needs a reason"),
        ("'7'", "'seven'", "must be JSON text"),
        ("step", "stpe", "unknown field `stpe`"),
    ] {
        workspace.write(FILE, listing("", "one").replace(from, to)).run("run").exits(2).says(FILE).says(cause);
    }
    assert!(workspace.started("a").is_empty());
}

#[test]
fn a_failure_of_one_build_is_listed_for_that_build_alone() {
    let workspace = Workspace::new();
    let (release, branch) = (workspace.start_fake("release", ""), workspace.start_fake("branch", "variant=7"));
    let both = format!("run --scenarios suite.json --url a={} --url a@branch={}", release.url, branch.url);
    workspace.suite([plain("one"), sound()]).run(&both).exits(1);
    workspace.run("accept").exits(0);
    workspace.run(&both).exits(0);

    // An entry for every build is narrowed to the one that still fails.
    workspace.write(FILE, listing("", "one")).run(&both).exits(1).says("STALE");
    workspace.run("accept").exits(0);
    workspace.run(&both).exits(0);
    assert!(workspace.read(FILE).contains("It says seven.") && workspace.read(FILE).contains("a@branch"));
}

#[test]
fn a_case_of_another_file_is_kept_wherever_the_tool_is_run() {
    let workspace = Workspace::new();
    let fake = workspace.start_fake("a", "variant=7");
    workspace.suite([plain("one"), sound()]).run(&format!("run --scenarios suite.json --url a={}", fake.url)).exits(1);
    workspace.run("accept").exits(0);

    workspace.write("below/other.json", suite_text([scenario("other", [peek(json!({"result": 7}))])]));
    let mut command = workspace
        .command(&format!("run --scenarios other.json --known-failures ../known-failures --url a={}", fake.url));
    Ran::of(command.current_dir(workspace.path("below"))).exits(0);
}
