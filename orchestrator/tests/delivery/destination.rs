//! Where `e2e --live` writes: only where the profile points.

use nix::sys::signal::Signal;
use serde_json::json;

use super::account::Live;
use super::serve;
use super::stand_in::{COLLECTOR_KEY, StandIn};
use crate::support::Ran;

#[test]
fn the_profile_beats_the_variables_of_abs_and_its_endpoint_is_shown_first() {
    let (live, production) = (Live::provisioned(), StandIn::start());
    for flags in ["--live --sdk javascript --timeout 1", "--live --sdk javascript --dry-run", "--cleanup"] {
        let mut command = live.command(&format!("e2e {flags}"));
        command.env("ABSMARTLY_API_ENDPOINT", format!("{}/v1", production.url));
        let ran = Ran::of(command.env("ABSMARTLY_API_KEY", "key-of-production")).exits(0);
        assert_eq!(ran.stdout.lines().next().unwrap(), format!("The profile `e2e` manages {}/v1.", live.stand_in.url));
    }
    assert_eq!(live.changes(), ["2/start", "2/stop", "2/archive"]);
    assert_eq!(production.state().requests, Vec::<String>::new());
}

#[test]
fn a_profile_that_is_missing_or_has_no_key_borrows_nothing() {
    let live = Live::provisioned();
    for (profile, diagnosis) in [("typo", "cannot read the profile `typo`"), ("keyless", "has no key")] {
        for flags in ["--live --sdk javascript", "--live --sdk javascript --dry-run", "--cleanup"] {
            let mut command = live.command(&format!("e2e {flags} --profile {profile}"));
            Ran::of(command.env("ABSMARTLY_API_KEY", "key-of-production")).exits(2).says(diagnosis);
        }
    }
    assert_eq!(live.stand_in.state().requests, Vec::<String>::new());
}

#[test]
fn a_profile_that_is_pointed_elsewhere_does_not_move_a_run() {
    let (live, production) = (Live::provisioned(), StandIn::start());
    let run = live.stuck_run();
    live.point_profiles_at(&production);
    assert_eq!(run.signal(Signal::SIGINT), Some(3));
    assert_eq!(live.changes(), ["2/start", "2/stop", "2/archive"]);
    assert_eq!(production.state().requests, Vec::<String>::new());
}

#[test]
fn a_record_outlasts_the_cache_and_a_profile_that_is_pointed_elsewhere() {
    let (live, production) = (Live::provisioned(), StandIn::start());
    live.stuck_run().signal(Signal::SIGKILL);
    let clean_up = |flags: &str| {
        Ran::of(live.command(&format!("e2e --cleanup {flags}")).env("CONFORMANCE_CACHE_DIR", "empty-cache"))
    };
    live.point_profiles_at(&production);
    for flags in ["--dry-run", ""] {
        clean_up(flags).exits(3).says(&format!("it was created at {}/v1", live.stand_in.url));
    }
    assert_eq!(production.state().requests, Vec::<String>::new());
    live.point_profiles_at(&live.stand_in);
    clean_up("").exits(0).says("Archived e2e-");
}

#[test]
fn a_record_in_the_cache_is_still_found() {
    let live = Live::provisioned();
    let record = json!({"name": "e2e-checkout", "profile": "e2e", "id": 1});
    live.workspace.write("cache/experiments/e2e-checkout/experiment.json", record.to_string());
    Ran::of(live.command("e2e --cleanup").env("CONFORMANCE_CACHE_DIR", "cache")).exits(0);
    assert_eq!(live.changes(), ["1/stop", "1/archive"]);
}

#[test]
fn nothing_is_sent_to_the_collector_of_another_account() {
    let (live, production) = (Live::provisioned(), StandIn::start());
    for name in ["checkout", "has-the-same-id"] {
        production.state().add("experiments", json!({"name": name, "state": "running"}));
    }
    let mut command = live.command("e2e --live --sdk javascript");
    Ran::of(command.env("ABSMARTLY_E2E_ENDPOINT", production.collector())).exits(3).says("is not the collector of");

    let wrapper = |service: &StandIn| {
        let mut command = live.command("serve --sdk javascript");
        serve(command.env("ABSMARTLY_E2E_ENDPOINT", service.collector()).env("ABSMARTLY_E2E_API_KEY", COLLECTOR_KEY))
    };
    let [(_ours, ours), (_astray, astray)] = [&live.stand_in, &production].map(wrapper);
    let ran = live.run(&format!("e2e --live --url ours={ours} --url astray={astray} --timeout 1"));
    ran.exits(3).says("does not see the experiment");
    assert_eq!([&live.result("ours")["outcome"], &live.result("astray")["outcome"]], ["pass", "error"]);
    assert!(production.state().requests.iter().all(|line| line == "GET /collector/context"));
}
