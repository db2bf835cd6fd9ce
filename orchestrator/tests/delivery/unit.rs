//! `unit`, here and through an agent.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::{Value, json};

use super::agent::{Agent, TOKEN};
use crate::support::scenarios::plain;
use crate::support::{Ran, Workspace};

const REPORT: &str = r#"<?xml version="1.0"?><testsuites tests="99"><testsuite><testcase/><testcase/>
    <testsuite><testcase><skipped/></testcase></testsuite></testsuite></testsuites>"#;
const FAILURES: &str =
    "<testsuite><testcase><failure>\u{1b}[31m</failure></testcase><testcase><error/></testcase></testsuite>";

fn results(workspace: &Workspace) -> Value {
    workspace.json("test-results/unit.json")["sdks"].clone()
}

#[test]
fn the_verdict_is_the_exit_status_and_junit_files_give_the_counts() {
    let workspace = Workspace::new();
    workspace.write("sdk/good", REPORT).write("sdk/bad", FAILURES).write("sdk/stale.xml", REPORT);
    workspace.write(
        "conformance.toml",
        "[sdk.swift]
        source = './sdk'
        build = 'cp good built'
        unit = 'test $MODE = ci && mv built junit.xml'
        junit = 'junit.xml'
        env = { MODE = 'ci' }
        [sdk.java]
        source = './sdk'
        unit = 'mkdir out; cp good out/a.xml; cp bad out/b.xml; echo it broke; exit 7'
        junit = 'out/*.xml'
        [sdk.ruby]
        source = './sdk'
        unit = ['rm', 'good']
        junit = 'stale.xml'",
    );
    workspace.run("unit").exits(1).says("it broke");
    let results = results(&workspace);
    assert_eq!(results["swift"]["summary"], "2 passed, 0 failed, 1 skipped");
    assert_eq!(results["java"]["details"]["tests"], json!({"passed": 2, "failed": 2, "skipped": 1}));
    assert_eq!(results["ruby"]["summary"], "exit status 0; no counts from stale.xml: there is no such file");
    assert_eq!(["swift", "java", "ruby"].map(|sdk| results[sdk]["outcome"].clone()), ["pass", "fail", "pass"]);
    assert_eq!(fs::read_dir(workspace.path("sdk")).unwrap().count(), 3, "the source was written to");
    assert!(workspace.read("test-results/logs/unit-java.log").contains("it broke"));
    workspace.run("unit --exclude java").exits(0).says("2 of 2 passed");
}

#[test]
fn sdks_run_side_by_side() {
    let workspace = Workspace::new();
    let meeting = |own, other| {
        let unit = format!(r#"touch "$PLACE/{own}"; until [ -e "$PLACE/{other}" ]; do sleep 0.01; done"#);
        format!("[sdk.{own}]\nsource = './sdk'\nunit = '{unit}'\n")
    };
    workspace.write("sdk/file", "").write("conformance.toml", meeting("one", "two") + &meeting("two", "one"));
    Ran::of(workspace.command("unit --timeout 60").env("PLACE", workspace.path(""))).exits(0);
}

#[test]
fn tests_that_outlast_the_limit_leave_the_run_incomplete() {
    let workspace = Workspace::new();
    workspace.write("sdk/file", "").write("conformance.toml", "unit_timeout = '1h'\n[sdk.go]\nunit = 'sleep 600'");
    Ran::of(workspace.command("unit --sdk go@./sdk").env("UNIT_TEST_TIMEOUT", "0.2")).exits(3).says("within 200ms");
    assert_eq!(results(&workspace)["go@./sdk"]["outcome"], "error");
}

#[test]
fn nothing_to_test_is_bad_usage() {
    let workspace = Workspace::new();
    workspace.run("unit").exits(2).says("there is no SDK to test");
    workspace.write("conformance.toml", "[sdk.go]\nunit = 'true'");
    workspace.run("unit").exits(2).says("need its source");
    workspace.run("unit --sdk python").exits(2).says("set `unit` or `agent` under [sdk.python]");
}

#[test]
fn a_real_agent_runs_the_source_with_its_executable_bits() {
    let (workspace, elsewhere) = (Workspace::new(), Workspace::new());
    let script = "#!/bin/sh\nfind . -type f | sort; mkdir out; cp src/report out/a.xml; exit $(cat status)";
    fs::set_permissions(workspace.write("sdk/gradlew", script).path("sdk/gradlew"), Permissions::from_mode(0o755))
        .unwrap();
    workspace.write("sdk/src/report", REPORT).write("sdk/status", "0");
    workspace.write("sdk/.git/config", "").write("sdk/e2e-config.env", "").write("private", "");
    symlink("../private", workspace.path("sdk/link")).unwrap();
    let agent = Agent::start(&elsewhere, "--command ./gradlew --artifacts out/*.xml");
    let config = format!("[sdk.swift]\nsource = './sdk'\nagent = '{}'\njunit = 'out/*.xml'", agent.url);
    workspace.write("conformance.toml", config);
    let unit = |token| Ran::of(workspace.command("unit").env("CONFORMANCE_AGENT_TOKEN", token));

    unit(TOKEN).exits(0).says("2 passed, 0 failed, 1 skipped");
    let log = "-- not sent, as it is no file of the source: link\n./gradlew\n./src/report\n./status\n";
    assert_eq!(workspace.read("test-results/logs/unit-swift.log"), log);
    workspace.write("sdk/status", "5");
    unit(TOKEN).exits(1).says("exit status 5");
    unit("another-token").exits(3).says("HTTP 401");
    unit("").exits(2).says("CONFORMANCE_AGENT_TOKEN is not set");
}

#[test]
fn the_token_does_not_leave_the_machine_unencrypted() {
    // Without a source nothing could be sent, whatever the check did.
    let workspace = Workspace::new();
    workspace.write("conformance.toml", "[sdk.swift]\nagent = 'http://mac.invalid:8080'");
    let unit = |arguments| Ran::of(workspace.command(arguments).env("CONFORMANCE_AGENT_TOKEN", TOKEN));
    unit("unit").exits(2).says("unencrypted");
    unit("unit --allow-unencrypted-agent").exits(2).says("need its source");
}

#[test]
fn the_full_matrix_is_one_table() {
    let workspace = Workspace::new();
    let config = "sdks = ['javascript']\n[sdk.swift]\nsource = './sdk'\nunit = 'true'";
    workspace.write("sdk/file", "").write("conformance.toml", config);
    workspace.suite([plain("one")]);
    for command in ["unit", "run --scenarios suite.json", "e2e --units 4"] {
        workspace.run(command).exits(0);
    }
    let merged = workspace.run("report merge test-results/unit.json test-results/report.json test-results/e2e.json");
    merged.exits(0).says("swift").says("4/4 exposures, 2/2 goals");
}
