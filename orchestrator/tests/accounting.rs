//! `diff` accounts for every case and unit, whatever way a difference shows.

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::{Value, json};

use crate::support::{Ran, Workspace};

const CASES: u64 = 300;
const UNITS: u64 = 120;

/// Compares a sound fake with one that has these differences, and checks that the totals add up.
fn search(workspace: &Workspace, switches: &str, seed: u64) -> Ran {
    let _ = std::fs::remove_file(workspace.path("odd.journal"));
    workspace.fakes(&[("sound", "planted"), ("odd", &format!("planted,{switches}"))]);
    let ran = workspace.run(&format!("diff --reference sound --cases {CASES} --units {UNITS} --seed {seed}"));
    for totals in diff(workspace)["totals"].as_object().unwrap().values() {
        let sum =
            |counts: &Value| counts.as_object().unwrap().values().map(|count| count.as_u64().unwrap()).sum::<u64>();
        assert_eq!([sum(&totals["cases"]), sum(&totals["units"])], [CASES, UNITS], "{switches}");
    }
    ran
}

fn diff(workspace: &Workspace) -> Value {
    workspace.json("test-results/diff.json")
}

fn was_served(workspace: &Workspace, switch: &str) -> bool {
    let name = switch.split('=').next().unwrap();
    workspace.journal("odd").iter().any(|entry| entry["planted"] == name)
}

fn plant(dice: &mut ChaCha8Rng, number: usize) -> String {
    let action = ["track", "override", "variableValue", "customFieldValue", "finalize"].choose(dice).unwrap();
    let rarity = dice.random_range(20..300);
    let kinds = [
        format!("constant{number}={action}"),
        format!("rare{number}={rarity}"),
        format!("raises{number}={rarity}"),
        format!("slow{number}={action},wrong-when-slow"),
        format!("astral{number}"),
        format!("chance{number}={rarity}"),
        format!("once{number}={}", dice.random_range(1..2000)),
    ];
    // What is accepted first must show in the same way each time.
    kinds[..if number == 1 { 5 } else { kinds.len() }].choose(dice).unwrap().clone()
}

#[test]
fn a_search_is_never_green_while_an_unexplained_difference_was_seen() {
    let mut tried = 0;
    for seed in 0..8 {
        let (workspace, dice) = (Workspace::new(), &mut ChaCha8Rng::seed_from_u64(seed));
        let (known, new) = (if seed % 4 == 0 { String::new() } else { plant(dice, 1) }, plant(dice, 2));
        if !known.is_empty() {
            search(&workspace, &known, seed).exits(1);
            workspace.run("accept").exits(0);
            search(&workspace, &known, seed).exits(0);
        }
        let ran = search(&workspace, &format!("{known},{new}"), seed);
        if was_served(&workspace, &new) {
            assert_eq!(ran.code, 1, "{known} hid {new} on seed {seed}:\n{}", ran.stdout);
            tried += 1;
        }
    }
    assert!(tried >= 6, "only {tried} plants showed");
}

#[test]
fn totals_move_from_new_to_known_and_leave_the_rest() {
    let workspace = Workspace::new();
    search(&workspace, "astral", 1).exits(1).says("not compared");
    let before = diff(&workspace)["totals"]["odd"]["units"].clone();
    let new = before["new"].as_u64().unwrap();
    let rebucketed = diff(&workspace)["rebucketing"]
        .as_array()
        .unwrap()
        .iter()
        .map(|row| row["differing"].as_u64().unwrap())
        .sum::<u64>();
    assert!(new > 0 && new == rebucketed && before["agreed"] == UNITS - new, "{before}");
    workspace.run("accept").exits(0);
    search(&workspace, "astral", 1).exits(0);
    let after = json!({"agreed": UNITS - new, "known": new, "new": 0, "not_compared": 0});
    assert_eq!(diff(&workspace)["totals"]["odd"]["units"], after);
    search(&workspace, "astral", 2).exits(0);
}

#[test]
fn a_difference_that_never_shows_again_is_a_flaky_finding_with_its_rate() {
    let workspace = Workspace::new();
    search(&workspace, "once=500", 1).exits(1).says("flaky: it showed in 1 input, 0.8% of those compared");
    let findings = diff(&workspace)["findings"].clone();
    assert_eq!(findings.as_array().unwrap().len(), 1);
    assert_eq!((&findings[0]["id"], &findings[0]["rate"]), (&json!("another variant by chance"), &json!(1.0 / 120.0)));
}

#[test]
fn an_exception_is_an_answer_and_its_kind_is_pinned() {
    let workspace = Workspace::new();
    search(&workspace, "astral", 1).exits(1);
    workspace.run("accept").exits(0);
    search(&workspace, "astral-raises", 1).exits(1).says("now the call raised ValueError: *");
    workspace.run("accept").exits(0);
    search(&workspace, "astral-raises", 2).exits(0);
    search(&workspace, "astral-raises,error=NameError", 1).exits(1).says("NameError: cannot assign");

    let id = diff(&workspace)["findings"][0]["id"].clone();
    let listing = format!("version = 1\n[[known]]\nkind = 'sdk-bug'\nreason = 'r'\nfindings = [{id}]");
    search(workspace.write("known-failures/odd.toml", listing), "astral-raises,error=NameError", 1).exits(0);
}

#[test]
fn a_finding_with_other_wrong_answers_in_the_same_search_is_new() {
    let workspace = Workspace::new();
    search(&workspace, "astral", 1).exits(1);
    workspace.run("accept").exits(0);
    search(&workspace, "astral,wrong=8", 1).exits(1).says("is listed with other wrong answers in this search");
    workspace.run("accept").exits(0);
    workspace.run("accept").exits(0).says("nothing to change");
    search(&workspace, "astral,wrong=8", 1).exits(0);
    search(&workspace, "astral", 1).exits(0);
}

#[test]
fn a_flaky_finding_is_known_only_near_its_rate() {
    let workspace = Workspace::new();
    search(&workspace, "chance=701", 1).exits(1);
    workspace.run("accept").exits(0);
    search(&workspace, "chance=677", 2).exits(0);
    search(&workspace, "chance=53", 1).exits(1).says("is listed as differing on one input in");
}

#[test]
fn a_deadlock_by_chance_is_a_flaky_finding() {
    let workspace = Workspace::new();
    search(&workspace, "hangs-by-chance=7,hanging=track", 1).exits(1).says("track hangs");
    search(&workspace, "hangs-by-chance=2111", 1).exits(1).says("assigning hangs by chance");
}

#[test]
fn a_bulk_request_without_an_answer_is_a_hang_unless_the_sdk_is_slow() {
    let workspace = Workspace::new();
    search(&workspace, "silent-once", 1).exits(1).says("assigning hangs by chance");
    search(&workspace, "seconds-a-unit=0.1", 1).exits(0);
}

#[test]
fn a_stalled_case_gets_the_whole_time_out() {
    let workspace = Workspace::new();
    search(&workspace, "", 1).exits(0);
    let totals = diff(&workspace)["totals"].clone();
    search(&workspace, "slow=track", 1).exits(0);
    assert_eq!(diff(&workspace)["totals"], totals);

    search(&workspace, "slow=track,wrong-when-slow", 1).exits(1).says("another result of track");
    search(&workspace, "hangs=customFieldValueType", 1).exits(1).says("hangs");
    search(&workspace, "hangs=peek", 1).exits(3).says("odd hung on 32 cases");
}
