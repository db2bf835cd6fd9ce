//! `conformance record`.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::json;

use crate::support::scenarios::{array_scenario, peek, scenario, step, suite_text};
use crate::support::{Ran, Workspace};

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

#[test]
fn a_file_keeps_its_encoding_line_endings_mode_and_links() {
    let workspace = Workspace::new();
    let before = suite_text([scenario("één", [unfinished("treatment", "exp")])]);
    workspace.fakes(&[("a", "")]).write("suite.json", &before).run("record suite.json --sdk a").exits(0);
    let after = workspace.read("suite.json");
    assert!(after.lines().count() > before.lines().count() && after.ends_with('}'));

    let savings: [fn(&str) -> Vec<u8>; 4] = [
        |text| format!("{text}\n").replace('\n', "\r\n").into(),
        |text| format!("\u{feff}{text}").into(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ];
    let file = workspace.path("suite.json");
    symlink("suite.json", workspace.path("soft.json")).unwrap();
    fs::set_permissions(&file, Permissions::from_mode(0o666)).unwrap();
    for saved in savings {
        workspace.write("suite.json", saved(&before)).run("record soft.json --sdk a").exits(0);
        assert_eq!(fs::read(&file).unwrap(), saved(&after));
        assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o666);
    }
    fs::hard_link(&file, workspace.path("hard.json")).unwrap();
    workspace.write("suite.json", &before).run("record hard.json --sdk a").exits(0);
    assert_eq!(workspace.read("suite.json"), after);
}

#[test]
fn an_edit_that_is_saved_meanwhile_is_kept_and_gets_no_stale_answer() {
    let workspace = Workspace::new();
    let peeking = |id, experiment| scenario(id, [unfinished("peek", experiment)]);
    workspace.fakes(&[("a", "")]).suite([peeking("same", "exp"), peeking("changed", "exp")]);
    let edited = [peeking("new", "exp"), peeking("same", "exp"), peeking("changed", "other")];
    let path = workspace.write("edited.json", suite_text(edited.clone())).before_each_fake("cp edited.json suite.json");
    Ran::of(workspace.command("record suite.json --sdk a").env("PATH", path)).exits(3).says("Left out 1 scenario");
    let now = &workspace.json("suite.json")["scenarios"];
    assert_eq!((&now[0], &now[1]["steps"][1]["expect"]["result"], &now[2]), (&edited[0], &json!(1), &edited[2]));
}

#[test]
fn entries_without_steps_are_counted_and_left_as_they_are() {
    let (workspace, note) = (Workspace::new(), json!({"name": "by hand", "category": "c", "notes": [{"text": "t"}]}));
    let entries =
        [note.clone(), array_scenario("one", [unfinished("peek", "exp")]), json!({"name": "none", "steps": []})];
    workspace.fakes(&[("a", "")]).array_suite(entries);
    for command in ["record suite.json --sdk a", "check suite.json", "run"] {
        workspace.run(command).exits(0).says("left out 2 of 3 entries");
    }
    assert_eq!((&workspace.json("suite.json")[0], workspace.scenarios_run()), (&note, vec!["one".to_owned()]));
    for misspelt in [json!({"name": "bad", "Step": []}), json!({"name": "bad", "calls": [{"action": "peek"}]})] {
        workspace.array_suite([array_scenario("one", []), misspelt]).run("run").exits(2).says("missing field `steps`");
    }
    workspace.array_suite([note]).run("run").exits(2).says("missing field `steps`");
}

#[test]
fn an_array_file_may_require_asynchronous_creation_by_its_older_name() {
    let (workspace, mut scenario) = (Workspace::new(), array_scenario("one", [unfinished("peek", "exp")]));
    scenario["requires"] = json!(["asyncContext"]);
    workspace.array_suite([scenario]).run("record suite.json --sdk javascript").exits(0).says("filled in 1 gap");
}
