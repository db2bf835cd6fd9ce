//! `e2e --live`, with the real `abs` talking to a stand-in.

use std::fs;

use nix::sys::signal::Signal;
use serde_json::json;

use super::account::Live;
use super::edited_sdk;
use super::stand_in::{COLLECTOR_KEY, Filtering, MANAGEMENT_KEY};
use crate::support::{Ran, Workspace};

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
fn totals_are_compared_when_the_filter_does_not_work() {
    for filtering in [Filtering::Ignored, Filtering::Refused, Filtering::FindsNothing] {
        let live = Live::provisioned();
        live.stand_in.state().filtering = filtering;
        live.run("e2e --live --sdk javascript,python --timeout 1").exits(0).says("totals are compared");
        assert_eq!(live.result("python")["summary"], "10/10 exposures, 5/5 goals");
    }
}

#[test]
fn wrong_totals_blame_an_sdk_only_when_it_is_alone_and_never_pass() {
    let live = Live::provisioned();
    live.stand_in.state().filtering = Filtering::Ignored;
    // With one goal each, only the amounts show the faults whenever both units get the same variant.
    let drops = edited_sdk(&live.workspace, "drops", "delete batch.goals");
    let doubles = edited_sdk(&live.workspace, "doubles", "batch.goals.push(...batch.goals)");
    live.run(&format!("e2e --live --sdk {drops},{doubles} --units 1 --timeout 1")).exits(3).says("run each alone");
    live.run(&format!("e2e --live --sdk {doubles} --units 1 --timeout 1")).exits(1).says("1 goal duplicated");
}

#[test]
fn a_service_that_counts_nothing_is_not_the_sdks_fault() {
    let live = Live::provisioned();
    live.stand_in.state().withholds_metrics = true;
    live.run("e2e --live --sdk javascript --timeout 1").exits(3).says("counted no event of any SDK");
}

#[test]
fn archived_metrics_of_the_same_name_are_passed_over() {
    let live = Live::new();
    for name in ["e2e_purchase_events", "e2e_purchase_amount"] {
        live.stand_in.state().add("metrics", json!({"name": name, "active": true, "archived": true}));
    }
    live.run("e2e --live --sdk javascript --timeout 1").exits(0);
    assert_eq!(live.stand_in.state().all("experiments")[1]["secondary_metrics"][0]["metric_id"], 4);
}

#[test]
fn a_set_up_that_would_record_nothing_is_refused_before_anything_is_created() {
    let live = Live::new();
    live.stand_in.state().add("environments", json!({"name": "stage", "type": "development"}));
    for (name, diagnosis) in [("stage", "has the type `development`"), ("prod", "there is no environment `prod`")] {
        let mut command = live.command("e2e --live --sdk javascript");
        Ran::of(command.env("ABSMARTLY_E2E_ENVIRONMENT", name)).exits(3).says(diagnosis);
    }
    assert_eq!(live.stand_in.state().requests, ["GET /v1/environments"; 2]);

    let live = Live::provisioned();
    live.stand_in.state().one("metrics", "1")["goal_id"] = json!(9);
    live.run("e2e --live --sdk javascript").exits(3).says("counts another goal");
    assert_eq!(live.stand_in.state().all("experiments").len(), 1);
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
    let live = Live::new();
    let Live { workspace, stand_in, .. } = &live;
    let config = format!(
        "\u{feff}# Mine\n\n{}export ABSMARTLY_E2E_UNITS = 7 # a few\nABSMARTLY_E2E_ENVIRONMENT=\"our stage\"",
        stand_in.config()
    );
    let utf16: Vec<u8> = config.replace('\n', "\r\n").encode_utf16().flat_map(u16::to_le_bytes).collect();
    workspace.write("e2e-config.env", utf16);
    live.run("e2e --live --dry-run --sdk python").exits(0).says("7 exposures and 4 goals").says("our stage");
    Ran::of(live.command("e2e --live --dry-run --sdk python").env("ABSMARTLY_E2E_UNITS", "9")).says("9 exposures");
    Ran::of(live.command("e2e --live --dry-run --sdk python").env("PATH", "")).exits(0).says("`abs` is not on PATH");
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
