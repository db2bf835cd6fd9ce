use std::fs;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use super::{BOTH, JAVASCRIPT, PYTHON, diff_file, edit, workspace};
use crate::support::{Ran, Workspace};

const RENDERED: [(&str, &str); 4] = [
    ("html", "report.html"),
    ("junit", "junit.xml"),
    ("markdown", "summary.md"),
    ("failed-tests", "failed-tests.json"),
];

fn names_in(workspace: &Workspace, folder: &str) -> Vec<String> {
    let entries = fs::read_dir(workspace.path(folder)).unwrap();
    let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

/// The tag inside a test case, or `passed`.
fn junit_state(workspace: &Workspace, sdk: &str, scenario: &str) -> String {
    let text = workspace.read("test-results/junit.xml");
    let xml = roxmltree::Document::parse(&text).unwrap();
    let mut cases = xml.descendants().filter(|node| node.attribute("classname") == Some(sdk));
    let case = cases.find(|case| case.attribute("name") == Some(scenario)).unwrap();
    case.first_element_child().map_or("passed", |child| child.tag_name().name()).to_owned()
}

#[test]
fn a_run_writes_what_render_makes_of_its_report() {
    let workspace = workspace();
    workspace.write("step.md", "earlier\n");
    Ran::of(workspace.command(BOTH).env("GITHUB_STEP_SUMMARY", "step.md")).exits(1);
    for (format, file) in RENDERED {
        let rendered = workspace.run(&format!("report render test-results/report.json --format {format}")).exits(0);
        assert_eq!(rendered.stdout, workspace.read(&format!("test-results/{file}")), "{format}");
    }
    assert_eq!(workspace.read("step.md"), format!("earlier\n{}\n", workspace.read("test-results/summary.md")));
    assert_eq!(names_in(&workspace, "test-results/logs"), ["javascript.log", "python.log"]);
    let failed = workspace.json("test-results/failed-tests.json");
    assert_eq!(failed["failed"].as_array().unwrap().len(), 6);
    assert_eq!(failed["failed"][0]["details"], json!(["step 2 (peek), result: expected 7, got 1"]));

    workspace.run("report render").exits(0).says("FAILED after 8 scenarios");
    workspace.run("report render --out notes.txt").exits(2).says("give --format");
    workspace.run("report render --out site/python.json --format badge --sdk python").exits(0);
    assert_eq!(
        workspace.json("site/python.json"),
        json!({"schemaVersion": 1, "label": "python conformance", "message": "4/7 must, failed", "color": "red"})
    );
    workspace.run("report render --format html --out test-results/report.json").exits(2).says("overwrite");
    Ran::of(Command::new("mkfifo").arg(workspace.path("pipe"))).exits(0);
    workspace.run("report render --format html --out pipe").exits(2).says("not a file");
    assert!(!workspace.path("pipe").is_file());
}

#[test]
fn junit_tells_wrong_answers_from_known_ones_and_from_a_broken_run() {
    let workspace = workspace();
    workspace.run(&format!("{BOTH} --filter split")).exits(1);
    assert_eq!(junit_state(&workspace, "javascript", "split/expected"), "passed");
    assert_eq!(junit_state(&workspace, "python", "split/expected"), "failure");
    assert_eq!(junit_state(&workspace, "python", "split/unasserted"), "failure");

    workspace.run("accept --reason 'It differs.'").exits(0);
    workspace.run(&format!("{BOTH} --filter split")).exits(0);
    assert_eq!(junit_state(&workspace, "python", "split/expected"), "skipped");
    assert_eq!(workspace.json("test-results/failed-tests.json")["failed"], json!([]));

    workspace.write("conformance.toml", "[sdk.javascript]\nsource = './unbuilt'").write("unbuilt/package.json", "{}");
    workspace.run(&format!("{JAVASCRIPT} --filter split")).exits(3);
    assert_eq!(junit_state(&workspace, "javascript", "split/expected"), "error");
    assert_eq!(workspace.json("test-results/failed-tests.json")["complete"], false);
}

#[test]
fn junit_has_the_attributes_that_viewers_accept_and_times_that_add_up() {
    let workspace = workspace();
    workspace.run(BOTH).exits(1);
    let text = workspace.read("test-results/junit.xml");
    let xml = roxmltree::Document::parse(&text).unwrap();
    let milliseconds = |node: roxmltree::Node| {
        let (whole, decimals) = node.attribute("time").unwrap().split_once('.').unwrap();
        assert_eq!(decimals.len(), 3);
        format!("{whole}{decimals}").parse::<u64>().unwrap()
    };
    for node in xml.descendants().filter(|node| node.is_element()) {
        let wanted = match node.tag_name().name() {
            "testsuites" => "name tests failures errors time",
            "testsuite" => "name tests failures errors time skipped",
            "testcase" => "classname name time",
            _ => "message",
        };
        assert_eq!(node.attributes().map(|attribute| attribute.name()).collect::<Vec<_>>().join(" "), wanted);
        if node.has_attribute("tests") {
            let parts = node.children().filter(|child| child.is_element());
            assert_eq!(parts.map(milliseconds).sum::<u64>(), milliseconds(node));
        }
    }
    assert_eq!(workspace.report()["run"]["duration_ms"], milliseconds(xml.root_element()));
}

#[test]
fn other_peoples_text_stays_text() {
    let workspace = workspace();
    let run = workspace.run(&format!("{BOTH} -v")).exits(1);
    let merge = workspace.run("report merge test-results --out merged -v").exits(1);
    workspace.run(&format!("{JAVASCRIPT} --filter same --out few")).exits(0);
    let compare = workspace.run("report compare few test-results").exits(1);
    let [page, xml, markdown, _] = RENDERED.map(|(_, file)| workspace.read(&format!("test-results/{file}")));

    for log in [&run.stdout, &merge.stdout, &compare.stdout, &xml, &markdown] {
        assert!(log.contains("alert"));
        assert!(!log.contains(['\u{1b}', '\r']) && !log.contains("##["), "{log}");
        assert!(!log.lines().any(|line| line.trim_start().starts_with("::")), "{log}");
    }
    for markup in [&page, &xml, &markdown] {
        assert!(!markup.contains("<img") && !markup.contains("<!--"));
    }
    assert!(!markdown.contains("a|b") && !markdown.contains("`c`"));
    assert_eq!(page.matches("</script>").count(), 3);
    let xml = roxmltree::Document::parse(&xml).unwrap();
    let mut messages = xml.descendants().filter_map(|node| node.attribute("message"));
    assert!(messages.any(|message| message.contains("<img src=x onerror=alert(3)> ]]> a|b `c`")));
}

#[test]
fn the_step_summary_stays_under_githubs_limit() {
    let workspace = workspace();
    workspace.write("step.md", "x".repeat((1 << 20) - 300));
    Ran::of(workspace.command(JAVASCRIPT).env("GITHUB_STEP_SUMMARY", "step.md")).exits(1);
    let summary = workspace.read("step.md");
    assert!(
        summary.len() <= 1 << 20 && summary.contains("Conformance: failed") && summary.ends_with("`report.html`.\n")
    );
    Ran::of(workspace.command(JAVASCRIPT).env("GITHUB_STEP_SUMMARY", "no/such")).exits(1).says("Cannot append");
}

#[test]
fn ten_runs_are_kept_and_other_folders_are_left_alone() {
    let workspace = workspace();
    workspace.run(&format!("{PYTHON} --filter same")).exits(0);
    let first = names_in(&workspace, "test-results/runs").remove(0);
    fs::rename(workspace.path(&format!("test-results/runs/{first}")), workspace.path("test-results/runs/1-renamed"))
        .unwrap();
    workspace.write("test-results/runs/2001-01-01T00-00-00.000Z/report.json", "mine");
    for _ in 0..12 {
        workspace.run("report merge test-results/report.json").exits(0);
    }
    let runs = names_in(&workspace, "test-results/runs");
    assert_eq!((runs.len(), &*runs[0], &*runs[1]), (12, "1-renamed", "2001-01-01T00-00-00.000Z"));
    assert_eq!(workspace.json(&format!("test-results/runs/{}/report.json", runs[11])), workspace.report());
    assert_eq!(workspace.json("test-results/runs/1-renamed/report.json")["merged_from"], Value::Null);
}

#[test]
fn two_runs_at_once_leave_the_files_of_one() {
    let workspace = workspace();
    let start = |arguments| workspace.command(arguments).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    for mut run in [JAVASCRIPT, PYTHON].map(start) {
        assert_eq!(run.wait().unwrap().code(), Some(1));
    }
    for (format, file) in RENDERED {
        let rendered = workspace.run(&format!("report render --format {format}")).exits(0);
        assert_eq!(rendered.stdout, workspace.read(&format!("test-results/{file}")), "{format}");
    }
    let winner = workspace.report()["targets"].as_object().unwrap().keys().next().unwrap().clone();
    assert_eq!(names_in(&workspace, "test-results/logs"), [format!("{winner}.log")]);
    assert_eq!(names_in(&workspace, "test-results/runs").len(), 2);
}

#[test]
fn the_page_takes_up_findings_beside_it_and_survives_broken_ones() {
    let workspace = workspace();
    workspace.write("test-results/diff.json", diff_file(Value::Null, &["x"])).write("test-results/history.json", "{");
    workspace.run(&format!("{JAVASCRIPT} --filter same")).exits(0).says("Left out of the page");
    assert!(workspace.read("test-results/report.html").contains("summary of x"));
    assert_eq!(workspace.read("test-results/history.json"), "{");
    workspace.run("report render test-results/diff.json --format markdown").exits(0).says("summary of x");
}

#[test]
fn a_damaged_report_is_refused_and_an_edited_verdict_is_not_believed() {
    let workspace = workspace();
    workspace.run(BOTH).exits(1);
    let text = workspace.read("test-results/report.json");
    workspace
        .write("cut.json", &text[..text.len() / 2])
        .run("report render cut.json")
        .exits(2)
        .says("cut.json is not a report");
    let edits = [
        ("/schema_version", json!(2), "schema version 2"),
        ("/results", json!([]), "counts 8 scenarios and holds 0"),
        ("/reference", json!("ruby"), "`ruby` is not among its targets"),
        ("/run/shard", json!({"index": 1, "count": 0}), "shard is out of range"),
        ("/results/1/name", json!("same/override/zero"), "is repeated"),
        ("/results/0/sdks", json!({}), "no result for `javascript`"),
        ("/results/0/transcripts", json!({}), "transcript is missing"),
        ("/results/4/sdks/python/passed", json!(true), "`passed` and `outcome` disagree"),
        ("/results/4/sdks/python/failures/0/step", json!(99), "step 99"),
    ];
    for (pointer, value, message) in edits {
        edit(&workspace, "test-results/report.json", "edited.json", |report| {
            *report.pointer_mut(pointer).unwrap() = value
        });
        workspace.run("report render edited.json --format html").exits(2).says(message);
    }

    edit(&workspace, "test-results/report.json", "edited.json", |report| {
        (report["divergences"], report["sdk_stats"]) = (json!([]), json!({}));
        report["results"][4]["sdks"]["python"]["verdict"] = "ok".into();
        report["results"][4]["sdks"]["python"]["known"] = json!([99]);
    });
    assert_eq!(
        workspace.run("report render edited.json --format junit").stdout,
        workspace.read("test-results/junit.xml")
    );
}
