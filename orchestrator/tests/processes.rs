//! However a command ends, it leaves no wrapper running and no half-written report.

use std::io::{BufRead, BufReader};
use std::process::Command;

use nix::sys::signal::Signal;
use serde_json::json;

use crate::support::processes::{Background, wait_until, wait_until_gone};
use crate::support::scenarios::{plain, trap};
use crate::support::{Ran, Workspace};

/// A run that has finished one scenario, and is stuck in the next.
fn stuck_run(switches: &str) -> (Workspace, Background) {
    let workspace = Workspace::new();
    workspace.fakes(&[("a", &format!("legacy,{switches}"))]).suite([plain("done"), trap("stuck", json!({}))]);
    let run = Background::start(&mut workspace.command("run --timeout 5m"));
    wait_until("the trap sprang", || workspace.journal("a").iter().any(|entry| entry["trapped"] == true));
    (workspace, run)
}

#[test]
fn a_signal_ends_the_wrapper_and_its_children_and_still_writes_the_report() {
    for signal in [Signal::SIGINT, Signal::SIGTERM, Signal::SIGHUP] {
        let (workspace, run) = stuck_run("hang,child");
        assert_eq!(run.signal(signal), Some(3));
        assert_eq!(workspace.outcomes("a"), ["pass", "not_run"]);
        assert_eq!(workspace.report()["gaps"], json!(["the run was interrupted"]));
        assert_eq!(workspace.started("a").len(), 2);
        wait_until_gone(&workspace.started("a"));
    }
}

#[test]
fn kill_9_ends_even_a_frozen_wrapper_and_its_children() {
    let (workspace, run) = stuck_run("freeze,child");
    assert_eq!(run.signal(Signal::SIGKILL), None);
    wait_until_gone(&workspace.started("a"));
    assert!(!workspace.path("test-results/report.json").exists());
}

#[test]
fn a_closed_stdout_costs_neither_the_report_nor_the_exit_code() {
    let workspace = Workspace::new();
    workspace.fakes(&[("a", "variant=7,child")]).suite([plain("one")]);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let status = workspace.command("run -v").stdout(writer.try_clone().unwrap()).stderr(writer).status().unwrap();
    assert_eq!((status.code(), workspace.outcomes("a")), (Some(1), vec!["fail".to_owned()]));
    wait_until_gone(&workspace.started("a"));
}

#[test]
fn an_output_folder_that_cannot_be_made_stops_the_run_before_it_starts() {
    let workspace = Workspace::new();
    workspace.fakes(&[("a", "")]).suite([plain("one")]).write("file", "");
    workspace.run("run --out file/results").exits(2).says("cannot write to file/results");
    assert!(workspace.started("a").is_empty());
}

#[test]
fn a_full_disk_leaves_the_last_report_whole() {
    let workspace = Workspace::new();
    let fake = workspace.start_fake("a", "");
    let arguments = format!("run --scenarios suite.json --url a={}", fake.url);
    workspace.suite([plain("old")]).run(&arguments).exits(0);
    let entries = || std::fs::read_dir(workspace.path("test-results")).unwrap().count();
    let (before, usual) = (entries(), workspace.suite([plain("new")]).command(&arguments));

    // A limit on file size fails a write in the middle, as a full disk does.
    let mut limited = Command::new("sh");
    limited
        .args(["-c", "trap '' XFSZ; ulimit -f 1; exec \"$@\"", "sh"])
        .arg(usual.get_program())
        .args(usual.get_args());
    limited.current_dir(workspace.path("")).env_clear().env("XDG_CONFIG_HOME", workspace.path(".config"));
    Ran::of(&mut limited).exits(3).says("cannot write test-results/");
    assert_eq!((workspace.scenarios_run(), entries()), (vec!["old".to_owned()], before));
}

#[test]
fn serve_prints_a_working_url_first_and_stops_on_a_signal() {
    let workspace = Workspace::new();
    workspace.fakes(&[("a", "child"), ("b", "crash-at-start")]).suite([plain("one")]);
    let mut server = Background::start(&mut workspace.command("serve --sdk a"));
    let url = BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    workspace.run(&format!("run --url served={url}")).exits(0);
    assert_eq!(server.signal(Signal::SIGTERM), Some(0));
    wait_until_gone(&workspace.started("a"));
    workspace.run("serve --sdk b").exits(3).says("the SDK cannot be loaded");
}

#[cfg(target_os = "linux")]
#[test]
fn a_child_in_a_session_of_its_own_ends_however_the_run_does() {
    for signal in [Signal::SIGINT, Signal::SIGKILL] {
        let (workspace, run) = stuck_run("hang,stray");
        run.signal(signal);
        assert_eq!(workspace.started("a").len(), 3);
        wait_until_gone(&workspace.started("a"));
    }
    let workspace = Workspace::new();
    workspace.fakes(&[("a", "stray"), ("b", "stray,die")]);
    workspace.suite([trap("one", json!({}))]).run("run").exits(3);
    ["a", "b"].iter().for_each(|name| wait_until_gone(&workspace.started(name)));
}

#[cfg(target_os = "linux")]
#[test]
fn a_builds_daemon_stays_and_a_tests_stray_does_not() {
    let workspace = Workspace::new();
    // Each lives until the workspace is removed.
    let script = r#"setsid sh -c 'echo $$ > "$AT/$0"; while [ -e "$AT" ]; do sleep 0.1; done' $1 >&- 2>&- &
        until [ -s "$AT/$1" ]; do sleep 0.01; done"#;
    let commands = "build = 'sh leave.sh daemon'\nunit = 'sh leave.sh stray; sh leave.sh GradleDaemon'";
    let config = format!("[sdk.a]\nsource = './sdk'\n{commands}\nenv.AT = {}", json!(workspace.path("")));
    workspace.write("conformance.toml", config).write("sdk/leave.sh", script);
    crate::sources::run(&workspace, "unit").exits(0);
    let is_alive = |name| {
        let stat = std::fs::read_to_string(format!("/proc/{}/stat", workspace.read(name).trim()));
        stat.is_ok_and(|stat| !stat.contains(") Z"))
    };
    assert_eq!(["daemon", "GradleDaemon", "stray"].map(is_alive), [true, true, false]);
}
