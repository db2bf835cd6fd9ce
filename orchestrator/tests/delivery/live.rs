//! `e2e --live`, with the real `abs` talking to a stand-in.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use nix::sys::signal::Signal;
use serde_json::{Value, json};

use super::edited_sdk;
use super::stand_in::{COLLECTOR_KEY, MANAGEMENT_KEY, StandIn};
use crate::support::processes::{Background, wait_until};
use crate::support::{Ran, Workspace};

/// Without install scripts its keychain module is not built, so it cannot reach one.
static ABS: LazyLock<PathBuf> = LazyLock::new(|| {
    let (folder, lock) = (Path::new(env!("CARGO_TARGET_TMPDIR")).join("abs"), include_str!("abs/package-lock.json"));
    fs::create_dir_all(&folder).unwrap();
    let guard = File::open(&folder).unwrap();
    guard.lock().unwrap();
    if fs::read_to_string(folder.join("installed")).ok().as_deref() != Some(lock) {
        fs::write(folder.join("package.json"), include_str!("abs/package.json")).unwrap();
        fs::write(folder.join("package-lock.json"), lock).unwrap();
        Ran::of(Command::new("npm").args(["ci", "--ignore-scripts", "--no-audit", "--no-fund"]).current_dir(&folder))
            .exits(0);
        fs::write(folder.join("installed"), lock).unwrap();
    }
    folder.join("node_modules/@absmartly/cli/dist/index.js")
});

struct Live {
    workspace: Workspace,
    stand_in: StandIn,
    /// Finds our `abs` first.
    path: String,
}

impl Live {
    /// An environment that no run has used, with an experiment of someone else's in it.
    fn new() -> Self {
        let (workspace, stand_in) = (Workspace::new(), StandIn::start());
        // Tests share the cache, in which the profile keeps their records apart.
        let profile = format!("test-{:x}", rand::random::<u64>());
        let profiles = json!({"profiles": {&profile: {"api": {"endpoint": format!("{}/v1", stand_in.url)}}}});
        workspace.write("home/.config/absmartly/config.yaml", profiles.to_string());
        let isolated = format!(r#"env -i PATH="$PATH" HOME="$PWD/home" ABSMARTLY_API_KEY={MANAGEMENT_KEY}"#);
        let abs = shlex::try_quote(ABS.to_str().unwrap()).unwrap();
        let path = workspace.stand_in("abs", &format!("echo \"$@\" >> abs-calls\nexec {isolated} node {abs} \"$@\""));
        let config = format!("{}ABSMARTLY_E2E_PROFILE={profile}\nABSMARTLY_E2E_UNITS=10\n", stand_in.config());
        workspace.write("e2e-config.env", config);
        stand_in.state().add("experiments", json!({"name": "e2e-checkout", "state": "running"}));
        Self { workspace, stand_in, path }
    }

    /// As an earlier run left it.
    fn provisioned() -> Self {
        let live = Self::new();
        let mut state = live.stand_in.state();
        state.add("applications", json!({"name": "e2e-tests"}));
        state.add("goals", json!({"name": "purchase"}));
        state.add("metrics", json!({"name": "e2e_purchase_events", "active": true}));
        state.add("metrics", json!({"name": "e2e_purchase_amount", "active": true, "value_source_property": "amount"}));
        drop(state);
        live
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = self.workspace.command(arguments);
        command.env("PATH", &self.path);
        command
    }

    fn run(&self, arguments: &str) -> Ran {
        Ran::of(&mut self.command(arguments))
    }

    /// A run that is waiting for metrics which never come.
    fn stuck_run(&self) -> Background {
        self.stand_in.state().withholds_metrics = true;
        let run = Background::start(&mut self.command("e2e --live --sdk javascript"));
        wait_until("the experiment was created", || self.stand_in.state().all("experiments").len() == 2);
        wait_until("the events arrived", || self.stand_in.state().batches.len() == 10);
        run
    }

    /// What was done to experiments, in order, such as `2/start`.
    fn changes(&self) -> Vec<String> {
        let requests = &self.stand_in.state().requests;
        requests.iter().filter_map(|line| line.strip_prefix("PUT /v1/experiments/")).map(Into::into).collect()
    }

    fn result(&self, sdk: &str) -> Value {
        self.workspace.json("test-results/e2e.json")["sdks"][sdk].clone()
    }
}

#[test]
fn a_first_run_provisions_sends_verifies_and_archives() {
    let live = Live::new();
    let mut state = live.stand_in.state();
    state.add("applications", json!({"name": "e2e-tests-old"}));
    state.add("experiment_custom_section_fields", json!({"title": "Hypothesis", "custom_section": {"type": "test"}}));
    state.requires_hypothesis = true;
    drop(state);
    let ran = live.run("e2e --live --sdk javascript,python --timeout 20").exits(0);

    assert_eq!(live.result("javascript")["summary"], "10/10 exposures, 5/5 goals");
    assert_eq!(live.result("python")["outcome"], "pass");
    assert_eq!(live.changes(), ["2/start", "2/stop", "2/archive"]);
    let state = live.stand_in.state();
    assert_eq!(state.batches.len(), 20);
    assert_eq!(state.all("applications")[1]["name"], "e2e-tests");
    assert_eq!(state.all("experiments")[1]["applications"][0]["application_id"], 2);
    drop(state);

    let files = ["abs-calls", "test-results/e2e.json", "test-results/logs/e2e-python.log"];
    for text in files.map(|file| live.workspace.read(file)).into_iter().chain([ran.stdout, ran.stderr]) {
        assert!(!text.contains(COLLECTOR_KEY) && !text.contains(MANAGEMENT_KEY), "{text}");
    }
    live.run("e2e --cleanup").exits(0).says("No run on this machine left an experiment");
}

#[test]
fn lost_and_doubled_goals_fail_and_the_experiment_is_still_archived() {
    let live = Live::provisioned();
    let drops = edited_sdk(&live.workspace, "drops", "delete batch.goals; console.error(process.env)");
    let doubles = edited_sdk(&live.workspace, "doubles", "batch.goals?.push(...batch.goals)");
    live.run(&format!("e2e --live --sdk {drops},{doubles} --timeout 1")).exits(1);
    assert_eq!(live.result(&drops)["summary"], "10/10 exposures, 0/5 goals: 5 goals lost");
    assert_eq!(live.result(&doubles)["summary"], "10/10 exposures, 10/5 goals: 5 goals duplicated");
    assert_eq!(live.changes(), ["2/start", "2/stop", "2/archive"]);

    let logs = fs::read_dir(live.workspace.path("test-results/logs")).unwrap();
    let logs: String = logs.map(|log| fs::read_to_string(log.unwrap().path()).unwrap()).collect();
    assert!(logs.contains("ABSMARTLY_E2E_API_KEY: '<redacted>'") && !logs.contains(COLLECTOR_KEY));
}

#[test]
fn counts_that_cannot_be_told_apart_are_not_a_pass() {
    let live = Live::provisioned();
    live.stand_in.state().ignores_filter = true;
    live.run("e2e --live --sdk javascript --timeout 1").exits(3).says("could not be verified");
    assert_eq!(live.result("javascript")["outcome"], "error");
    assert_eq!(live.changes(), ["2/start", "2/stop", "2/archive"]);
}

#[test]
fn an_experiment_that_cannot_start_is_archived() {
    let live = Live::provisioned();
    live.stand_in.state().refused = Some("/start");
    live.run("e2e --live --sdk javascript").exits(3).says("abs experiments start 2");
    assert_eq!(live.stand_in.state().all("experiments")[1]["archived"], true);
    assert_eq!(live.result("javascript")["outcome"], "not_run");
}

#[test]
fn an_interrupt_still_archives() {
    let live = Live::provisioned();
    assert_eq!(live.stuck_run().signal(Signal::SIGINT), Some(3));
    assert_eq!(live.changes(), ["2/start", "2/stop", "2/archive"]);
    assert_eq!(live.workspace.json("test-results/e2e.json")["complete"], false);
}

#[test]
fn an_experiment_whose_id_was_lost_is_found_by_its_exact_name() {
    let live = Live::provisioned();
    live.stand_in.state().loses_creation_answer = true;
    live.run("e2e --live --sdk javascript").exits(3);
    // The search lists `e2e-checkout` and `NAME-copy` first.
    assert_eq!(live.changes(), ["3/archive"]);
}

#[test]
fn cleanup_archives_only_what_an_ended_run_recorded() {
    let live = Live::provisioned();
    let run = live.stuck_run();
    live.run("e2e --cleanup").exits(0).says("No run on this machine left an experiment");
    run.signal(Signal::SIGKILL);
    live.run("e2e --cleanup --dry-run").exits(0).says("Would archive e2e-");
    live.run("e2e --cleanup --profile other").exits(0).says("No run on this machine left an experiment");

    let rename = |name| std::mem::replace(&mut live.stand_in.state().one("experiments", "2")["name"], name);
    let name = rename(json!("someone else's"));
    live.run("e2e --cleanup").exits(3).says("has another name");
    assert_eq!(live.changes(), ["2/start"]);

    rename(name);
    live.run("e2e --cleanup").exits(0).says("Archived e2e-");
    assert_eq!(live.changes(), ["2/start", "2/stop", "2/archive"]);
}

#[test]
fn a_dry_run_sends_nothing_and_reads_the_config_as_windows_saves_it() {
    let (workspace, stand_in) = (Workspace::new(), StandIn::start());
    let config = format!(
        "\u{feff}# Mine\n\n{}export ABSMARTLY_E2E_UNITS = 7 # a few\nABSMARTLY_E2E_ENVIRONMENT=\"our stage\"",
        stand_in.config()
    );
    let utf16: Vec<u8> = config.replace('\n', "\r\n").encode_utf16().flat_map(u16::to_le_bytes).collect();
    workspace.write("e2e-config.env", utf16);
    workspace.run("e2e --live --dry-run --sdk python").exits(0).says("7 exposures and 4 goals").says("our stage");
    Ran::of(workspace.command("e2e --live --dry-run --sdk python").env("ABSMARTLY_E2E_UNITS", "9")).says("9 exposures");
    workspace.run("e2e --dry-run --sdk python").exits(0).says("embedded collector").says("100 exposures");
    assert_eq!(stand_in.state().requests, Vec::<String>::new());
    assert!(!workspace.path("test-results").exists());
}

#[test]
fn bad_live_settings_are_refused_without_showing_the_key() {
    let workspace = Workspace::new();
    workspace.run("e2e --live --sdk python").exits(2).says("needs ABSMARTLY_E2E_ENDPOINT");
    workspace.write("e2e-config.env", "\nABSMARTLY_E2E_API_KEY=\"hunter2-unclosed");
    let ran = workspace.run("e2e --live --sdk python").exits(2).says("e2e-config.env:2");
    assert!(!ran.stderr.contains("hunter2"));
}
