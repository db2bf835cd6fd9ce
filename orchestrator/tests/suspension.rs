//! Ctrl-Z and `fg` change no result.

use std::time::Duration;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::json;

use crate::sources;
use crate::support::Workspace;
use crate::support::processes::{Background, wait_until};
use crate::support::scenarios::{fetching, plain};

const TIMEOUT: &str = "2s";
const LONGER_THAN_THE_TIMEOUT: Duration = Duration::from_secs(3);

/// Once `reached` appears, stops the command and these processes, and opens `gate` only after they have resumed.
fn suspend(workspace: &Workspace, run: Background, others: impl Fn() -> Vec<i32>) -> Option<i32> {
    wait_until("the gate was reached", || workspace.path("reached").exists());
    let ids = [vec![run.0.id() as i32], others()].concat();
    let send = |signal| ids.iter().for_each(|id| kill(Pid::from_raw(*id), signal).unwrap());
    send(Signal::SIGSTOP);
    std::thread::sleep(LONGER_THAN_THE_TIMEOUT);
    send(Signal::SIGCONT);
    workspace.write("gate", "");
    run.wait()
}

/// The fake `a` waits at the gate in its first request with this ending, and then answers that the call hung.
fn gated(ending: &str) -> Workspace {
    let workspace = Workspace::new();
    let switches = format!("gate={ending},gate-folder={}", workspace.path("").display());
    workspace.fakes(&[("b", ""), ("a", &switches)]).suite([plain("one"), fetching("two")]);
    workspace
}

#[test]
fn work_that_overlapped_a_suspension_is_done_again() {
    for (command, ending) in [
        ("run", "/context"),
        ("check --sdk a", "/context"),
        ("record suite.json --sdk a", "/batch"),
        ("run", "/capabilities"),
    ] {
        let workspace = gated(ending);
        let run = Background::start(&mut workspace.command(&format!("{command} --timeout {TIMEOUT}")));
        assert_eq!(suspend(&workspace, run, Vec::new), Some(0), "{command}");
    }
}

#[test]
fn a_delivery_starts_afresh() {
    let workspace = Workspace::new();
    let fake = workspace.start_fake("a", &format!("gate=/batch,gate-folder={}", workspace.path("").display()));
    let run = Background::start(&mut workspace.command(&format!("e2e --url a={} --timeout {TIMEOUT}", fake.url)));
    // The toy SDK has a hash of its own, so its variants are wrong.
    assert_eq!(suspend(&workspace, run, Vec::new), Some(1));
    assert_eq!(workspace.json("test-results/e2e.json")["sdks"]["a"]["details"]["failed_units"], 0);
}

#[test]
fn the_wrappers_may_be_stopped_too() {
    let workspace = gated("/batch");
    let run = Background::start(&mut workspace.command(&format!("run --timeout {TIMEOUT}")));
    assert_eq!(suspend(&workspace, run, || workspace.started("a")), Some(0));
    assert_eq!((workspace.outcomes("a"), workspace.started("a").len()), (vec!["pass".to_owned(); 2], 1));
}

#[test]
fn a_suspension_does_not_count_against_unit_tests() {
    let workspace = Workspace::new();
    let script = r#"touch "$AT/reached"; until [ -e "$AT/gate" ]; do sleep 0.02; done"#;
    let config = format!("[sdk.a]\nsource = './sdk'\nunit = {script:?}\nenv.AT = {}", json!(workspace.path("")));
    workspace.write("conformance.toml", config).write("sdk/file", "");
    let run = Background::start(&mut sources::command(&workspace, &format!("unit --timeout {TIMEOUT}")));
    assert_eq!(suspend(&workspace, run, Vec::new), Some(0));
}
