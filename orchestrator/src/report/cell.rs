//! One scenario on one target.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::absmartly::wire::Exchange;
use crate::compare::{self, Answer, ERROR_PATH, Mismatch, Rules, Status};
use crate::execute::{Attempt, Fault};
use crate::suite::{Matching, Scenario, Step};
use crate::support::json::{Raw, is_default, raw};
use crate::support::text::digest;

/// The path of a step that the SDK's API cannot express.
pub const UNSUPPORTED_PATH: &str = "unsupported";
/// What a wrapper cannot show if its errors come without `events`.
const ERROR_EVENTS: &str = "errorEvents";
const TRACE_LENGTH: usize = 20;
const TRACE_BODY_LENGTH: usize = 4000;
/// More mismatches than this in one step are summed up in the last.
const FAILURES_IN_A_STEP: usize = 50;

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

impl Cell {
    /// A wrong answer before that still fails.
    fn cannot_show(&mut self, name: &'static str) {
        self.missing.push(name.to_owned());
        self.reason = Some(Fault::Hidden(name).to_string());
        if self.outcome == Outcome::Pass {
            (self.outcome, self.skipped) = (Outcome::Unsupported, true);
        }
    }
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

impl Observation {
    pub fn lacking(missing: Vec<String>) -> Self {
        let reason = Some(format!("the wrapper does not announce {}", missing.join(", ")));
        Self {
            cell: Cell { outcome: Outcome::Unsupported, skipped: true, reason, missing, ..Cell::default() },
            answers: None,
        }
    }

    pub fn of(scenario: &Scenario, mut attempt: Attempt, loose_errors: bool) -> Self {
        let rules = Rules { matching: scenario.matching, loose_errors };
        let mut cell = Cell { steps_run: attempt.answers.len(), ..Cell::default() };
        for (index, (step, answer)) in scenario.steps.iter().zip(&mut attempt.answers).enumerate() {
            for mismatch in summed_up(compare::check(step, answer, rules)) {
                let (error, Mismatch { path, expected, actual }) = (mismatch.message(answer), mismatch);
                cell.failures.push(Failure {
                    step: index,
                    action: step.action.clone(),
                    field: path,
                    expected,
                    actual,
                    error,
                    known: None,
                });
            }
        }
        cell.outcome = if cell.failures.is_empty() { Outcome::Pass } else { Outcome::Fail };

        let hides_events = |(step, answer): (&Step, &Answer)| {
            rules.matching == Matching::Exact
                && answer.hides_events
                && step.expect.events.is_some()
                && step.expect.error_text().is_some()
        };
        if scenario.steps.iter().zip(&attempt.answers).any(hides_events) {
            cell.cannot_show(ERROR_EVENTS);
        }
        if let Some(Fault::Hidden(name)) = attempt.fault {
            cell.cannot_show(name);
        } else if let Some(fault) = attempt.fault {
            let (step, error) = (cell.steps_run, Some(fault.to_string()));
            let mut failure =
                Failure { step, action: scenario.steps[step].action.clone(), error, ..Failure::default() };
            if let Fault::Unsupported(_) = fault {
                (failure.field, failure.expected, failure.actual) =
                    (UNSUPPORTED_PATH.to_owned(), false.into(), true.into());
                if cell.outcome == Outcome::Pass {
                    (cell.outcome, cell.skipped, cell.reason) = (Outcome::Unsupported, true, failure.error.clone());
                }
            } else {
                (cell.outcome, cell.error) = (Outcome::Error, failure.error.clone());
            }
            cell.failures.push(failure);
        }

        cell.passed = cell.outcome == Outcome::Pass;
        if !cell.passed {
            let shorten = |request: Exchange| Exchange {
                body: request.body.chars().take(TRACE_BODY_LENGTH).collect(),
                ..request
            };
            cell.wire = attempt.wire.into_iter().take(TRACE_LENGTH).map(shorten).collect();
        }
        let answers = (!attempt.answers.is_empty()).then(|| raw(&attempt.answers));
        cell.transcript = answers.as_ref().map(|answers| digest(answers.get()));
        Self { cell, answers }
    }
}

fn summed_up(mut mismatches: Vec<Mismatch>) -> Vec<Mismatch> {
    if mismatches.len() > FAILURES_IN_A_STEP {
        let rest = mismatches.split_off(FAILURES_IN_A_STEP);
        let actual = format!("{} more mismatches, digest {}", rest.len(), digest(format!("{rest:?}")));
        mismatches.push(Mismatch { path: "more".to_owned(), expected: Value::Null, actual: actual.into() });
    }
    mismatches
}
