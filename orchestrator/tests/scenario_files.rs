//! Both scenario formats: what reaches the wrapper, what matches, and what is refused.

use serde_json::{Value, json};

use crate::support::Workspace;
use crate::support::scenarios::{array_scenario, peek, plain, scenario, step, suite_text};

const NUMBERS: &str = "[1.0,-0.0,9007199254740993,1e2,1]";

/// Sets an attribute to `value`, and expects to read `expected`.
fn echo(value: Value, expected: Value) -> [Value; 2] {
    [
        step("attribute", json!({"name": "a", "value": value}), json!({})),
        step("getAttribute", json!({"name": "a"}), json!({"result": expected})),
    ]
}

#[test]
fn numbers_and_unknown_keys_reach_the_wrapper_as_written() {
    let data = format!(r#""contextData": {{"experiments": [], "holdouts": {NUMBERS}}}"#);
    let steps = |value: &str| {
        format!(
            r#""steps": [{{"action": "createContextWith", "params": {{"units": {{"visitor": 1.0}}}}, "expect": {{}}}},
                {{"action": "attribute", "params": {{"name": "a", "value": {value}}}, "expect": {{}}}}]"#
        )
    };
    let (whole, template) = (steps(NUMBERS), steps(r#""{{v}}""#));
    for text in [
        format!(r#"[{{"name": "a", "unknown": 1, {data}, {whole}}}]"#),
        format!(r#"{{"version": 1, "scenarios": [{{"id": "a", {data}, {whole}}}]}}"#),
        format!(
            r#"{{"version": 1, "scenarios": [{{"id": "a", {data}, {template}, "cases": {{"c": {{"v": {NUMBERS}}}}}}}]}}"#
        ),
    ] {
        let workspace = Workspace::new();
        workspace.fakes(&[("old", "legacy")]).write("suite.json", &text).run("run").exits(0);
        let sent = workspace.sent("old", "").concat();
        for part in [&format!(r#""value":{NUMBERS}"#), &format!(r#""holdouts":{NUMBERS}"#), r#""visitor":1.0"#] {
            assert!(sent.contains(part), "no {part} in {sent}");
        }
    }
}

#[test]
fn the_array_format_creates_through_a_fetch_except_in_its_first_scenario() {
    let workspace = Workspace::new();
    workspace.array_suite([
        array_scenario("01 - Context Creation - Ready with Data", []),
        array_scenario("01 - Another", []),
        json!({"name": "left out", "steps": []}),
    ]);
    workspace.fakes(&[("old", "legacy")]).run("run").exits(0);
    let bodies: Vec<Value> =
        workspace.sent("old", "/context").iter().flat_map(|body| serde_json::from_str(body)).collect();
    assert!(bodies[0]["data"].is_object() && bodies[0]["endpoint"].is_null());
    assert!(bodies[1]["data"].is_null() && bodies[1]["endpoint"].as_str().unwrap().contains("/context_payload/"));
    assert_eq!(workspace.scenarios_run().len(), 2);
}

#[test]
fn our_format_matches_exactly_apart_from_placeholders() {
    let cases = [
        (json!(1.0), json!(1), "pass"),
        (json!(true), json!(1), "fail"),
        (json!("1"), json!(1), "fail"),
        (json!(9007199254740993u64), json!(9007199254740992u64), "fail"),
        (json!([2, 1]), json!([1, 2]), "fail"),
        (json!({"a": 1, "b": 2}), json!({"a": 1}), "fail"),
        (json!({"a": 1, "b": 2}), json!({"a": 1, "...": "<any>"}), "pass"),
        (json!({}), json!({"a": null}), "fail"),
        (json!({}), json!({"a": "<any>"}), "pass"),
        (json!(["x", 2.5]), json!(["<string>", "<number>"]), "pass"),
        (json!(""), json!("<string>"), "fail"),
        (json!("2"), json!("<number>"), "fail"),
        (json!("a long text"), json!({"<contains>": "long"}), "pass"),
        (json!("a long text"), json!({"<contains>": "short"}), "fail"),
        (json!(12), json!({"<contains>": "1"}), "fail"),
        (json!({"a": 1}), json!({"a": 1, "b": "<absent>"}), "pass"),
        (json!({"b": null}), json!({"b": "<absent>"}), "fail"),
    ];
    let workspace = Workspace::new();
    let named = cases.iter().enumerate();
    workspace.suite(named.map(|(index, case)| scenario(&format!("s{index}"), echo(case.0.clone(), case.1.clone()))));
    workspace.fakes(&[("a", "")]).run("run").exits(1);
    assert_eq!(workspace.outcomes("a"), cases.map(|(_, _, outcome)| outcome));
}

#[test]
fn the_array_format_matches_in_part() {
    let mut ordered = echo(json!([2, 1]), json!([1, 2]));
    ordered[1]["expect"]["orderedResult"] = json!(true);
    let goal = json!({"events": [{"type": "goal", "data": {"name": "order", "properties": null}}]});
    let workspace = Workspace::new();
    workspace.array_suite([
        array_scenario("subset", echo(json!({"a": 1, "b": 2}), json!({"a": 1}))),
        array_scenario("any order", echo(json!([2, 1]), json!([1, 2]))),
        array_scenario("missing is null", [step("track", json!({"goalName": "order"}), goal)]),
        array_scenario("ordered", ordered),
        array_scenario("longer", echo(json!([1, 1, 2]), json!([1, 2]))),
        array_scenario("no placeholders", echo(json!(1), json!("<any>"))),
        array_scenario("true is not one", echo(json!([true]), json!([1]))),
    ]);
    workspace.fakes(&[("a", "")]).run("run").exits(1);
    assert_eq!(workspace.outcomes("a"), ["pass", "pass", "pass", "fail", "fail", "fail", "fail"]);
}

#[test]
fn a_step_without_expect_must_do_nothing_and_a_table_makes_one_scenario_for_each_case() {
    let mut table = scenario("table", echo(json!("{{given}}"), json!("{{read}}")));
    table["cases"] = json!({"same": {"given": [1], "read": [1]}, "other": {"given": 1, "read": 2, "level": "should"}});
    let silent = scenario("silent", [json!({"action": "track", "params": {"goalName": "order"}})]);
    let workspace = Workspace::new();
    workspace.fakes(&[("a", "")]).suite([table, silent]).run("run").exits(1);
    assert_eq!(workspace.scenarios_run(), ["table/same", "table/other", "silent"]);
    assert_eq!(workspace.outcomes("a"), ["pass", "fail", "fail"]);
    assert_eq!(workspace.report()["sdk_stats"]["a"]["should"], json!({"passed": 0, "total": 1}));
}

#[test]
fn a_bad_file_stops_the_run_with_file_place_and_cause() {
    let ours = |step| suite_text([scenario("bad", [step])]);
    let theirs = |scenarios: &[Value]| format!("{:#}", json!(scenarios));
    let create = |params| step("createContextWith", params, json!({}));
    let mut table = scenario("bad", [peek(json!({"result": "{{variant}}"}))]);
    table["cases"] = json!({"one": {"varaint": 1}});
    let workspace = Workspace::new();
    workspace.fakes(&[("a", "")]);
    for (text, place, cause) in [
        (ours(peek(json!({"resutl": 1}))), "steps[1].expect", "unknown field `resutl`"),
        (theirs(&[array_scenario("bad", [peek(json!({"resutl": 1}))])]), "steps[1].expect", "unknown field `resutl`"),
        (suite_text([plain("twice"), plain("twice")]), "first used at suite.json:9", "`twice` is repeated"),
        (theirs(&[array_scenario("twice", []), array_scenario("twice", [])]), "suite.json:2", "`twice` is repeated"),
        (theirs(&[array_scenario("bad", [json!({"action": "pending"})])]), "steps[1]", "has no `expect`"),
        (theirs(&[json!({"name": "bad", "step": []})]), "scenario \"bad\"", "missing field `steps`"),
        (ours(json!({"action": "treatmnet"})), "steps[1]", "did you mean `treatment`?"),
        (ours(json!({"action": "peek", "params": {"experiment": "a"}})), "steps[1]", "did you mean `experimentName`?"),
        (ours(peek(json!({"result": 1, "error": "x"}))), "scenario `bad`", "both an error and a result"),
        (ours(create(json!({"options": {"logger": "off"}}))), "steps[1]", "`options.logger` can only be"),
        (ours(create(json!({"preset": {"override": {}}}))), "steps[1]", "did you mean `overrides`?"),
        (suite_text([table]), "scenario `bad/one`", "no value for `variant`"),
        ("{\"version\": 1,\n \"scenarios\": [1,]}".to_owned(), "suite.json:2:", "expected value"),
        (r#"{"version": 2, "scenarios": []}"#.to_owned(), "suite.json", "reads version 1, not 2"),
        ("- name: yaml".to_owned(), "suite.json:1", "a scenario file is JSON"),
    ] {
        workspace.write("suite.json", text).run("run").exits(2).says("error: suite.json:").says(place).says(cause);
    }
    assert!(workspace.started("a").is_empty() && !workspace.path("test-results").exists());
}

#[test]
fn files_give_the_same_run_however_they_were_saved() {
    let workspace = Workspace::new();
    workspace.fakes(&[("a", "variant=7")]).suite([plain("größe"), scenario("sound", [])]).run("run").exits(1);
    workspace.run("accept --reason 'é'").exits(0);
    let digest = workspace.report()["suite"]["digest"].clone();
    let files = ["suite.json", "conformance.toml", "known-failures/a.toml"].map(|name| (name, workspace.read(name)));
    let ways: [fn(&str) -> Vec<u8>; 3] = [
        |text| format!("\u{feff}\r\n{}", text.replace('\n', "\r\n")).into(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ];
    for save in ways {
        for (name, text) in &files {
            workspace.write(name, save(text));
        }
        workspace.run("run").exits(0);
        assert_eq!(workspace.report()["suite"]["digest"], digest);
        assert_eq!(workspace.report()["known_failures"]["a"][0]["reason"], "é");
    }
    workspace.write("suite.json", b"[\"gr\xf6\xdfe\"]").run("run").exits(2).says("save it as UTF-8");
}
