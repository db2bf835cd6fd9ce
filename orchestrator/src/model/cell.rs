//! One scenario on one target.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::answer::{ERROR_PATH, Status};
use super::wire::Exchange;
use crate::support::json::{Raw, is_default};

/// The path of a step that the SDK's API cannot express.
pub const UNSUPPORTED_PATH: &str = "unsupported";

/// From the scenario's expectations alone.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Pass,
    Fail,
    Unsupported,
    Error,
    #[default]
    NotRun,
}

/// After known failures and divergences are taken into account.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Ok,
    Known,
    /// It fails the run, or leaves it incomplete.
    #[default]
    New,
}

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Cell {
    pub passed: bool,
    pub outcome: Outcome,
    pub verdict: Verdict,
    pub failures: Vec<Failure>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub skipped: bool,
    /// Why it is unsupported.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// Why it broke or did not run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// The capabilities that the wrapper lacks, and what it cannot show.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub missing: Vec<String>,
    /// The indices of the target's known failures that apply here.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub known: Vec<usize>,
    #[serde(default)]
    pub steps_run: usize,
    /// A key of the scenario's `transcripts`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub transcript: Option<String>,
    /// What the collector received, kept unless the scenario passed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub wire: Vec<Exchange>,
}

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Failure {
    /// From 0.
    pub step: usize,
    pub action: String,
    /// The path of the wrong value; empty when the step broke.
    pub field: String,
    pub expected: Value,
    pub actual: Value,
    /// The SDK's or the wrapper's message.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// The index of the target's known failure that lists it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub known: Option<usize>,
}

impl Failure {
    /// The value that a known failure lists. An error's words are matched apart, by a pattern.
    pub fn seen(&self) -> Value {
        if self.field == ERROR_PATH && self.error.is_some() { json!(Status::Raised) } else { self.actual.clone() }
    }
}

pub struct Observation {
    pub cell: Cell,
    pub answers: Option<Raw>,
}
