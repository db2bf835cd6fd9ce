//! What `check` sends to a wrapper. It asks only for what every SDK does, so a miss is the wrapper's.

use serde_json::{Value, json};

use super::payload::from_experiments;
use crate::model::attempt::Attempt;
use crate::model::scenario::Scenario;
use crate::suite::{self, SourceFile};
use crate::support::json::{RawMap, raw};

pub const UNIT_TYPE: &str = "visitor";
pub const EXPERIMENTS: [&str; 2] = ["one", "two"];
pub const HELPERS: [&str; 6] = ["hashUnit", "base64UrlNoPadding", "utf8Bytes", "isObject", "isNumeric", "isPromise"];

/// The simplest come first, so that the first to fail names the cause.
pub fn cases() -> Vec<Scenario> {
    let file = SourceFile::new("probes.json".to_owned(), include_str!("probes.json").to_owned());
    suite::parse(&file, false).expect("a test reads these cases")
}

/// The plainest creation from data, and the plainest by fetching.
pub fn plain_creations() -> Vec<Scenario> {
    let scenarios = ["createContextWith", "createContext"].map(|action| {
        json!({"id": action, "experiments": [{}], "steps": [{"action": action, "params": {"units": {UNIT_TYPE: "a"}}}]})
    });
    let file = SourceFile::new("probes".to_owned(), json!({"version": 1, "scenarios": scenarios}).to_string());
    suite::parse(&file, false).expect("these scenarios are plain")
}

/// Some wrappers let `publishDelay: -1` publish at once, on another thread. That is for the suite to judge.
pub fn without_early_publishes(case: &Scenario, mut attempt: Attempt) -> Attempt {
    for (step, answer) in case.steps.iter().zip(&mut attempt.answers) {
        if !matches!(step.action.as_str(), "publish" | "finalize" | "events") {
            answer.events.retain(|event| event.kind != "publish");
        }
    }
    attempt
}

/// Experiments in which the variant depends on the unit.
pub fn payload() -> Value {
    let experiments = EXPERIMENTS
        .iter()
        .zip(1..)
        .map(|(name, seed)| RawMap::from([("name".to_owned(), raw(name)), ("seedLo".to_owned(), raw(&seed))]));
    json!(from_experiments(&experiments.collect::<Vec<_>>(), &RawMap::new()).expect("these experiments are plain"))
}
