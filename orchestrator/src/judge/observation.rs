//! Holds an attempt against its scenario's expectations.

use serde_json::Value;

use crate::compare::{self, Mismatch, Rules};
use crate::model::answer::Answer;
use crate::model::attempt::{Attempt, Fault};
use crate::model::cell::{Cell, Failure, Observation, Outcome, UNSUPPORTED_PATH};
use crate::model::scenario::{Matching, Scenario, Step};
use crate::model::wire::Exchange;
use crate::support::json::raw;
use crate::support::text::digest;

/// What a wrapper cannot show if its errors come without `events`.
const ERROR_EVENTS: &str = "errorEvents";
const TRACE_LENGTH: usize = 20;
const TRACE_BODY_LENGTH: usize = 4000;
/// More mismatches than this in one step are summed up in the last.
const FAILURES_IN_A_STEP: usize = 50;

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

fn summed_up(mut mismatches: Vec<Mismatch>) -> Vec<Mismatch> {
    if mismatches.len() > FAILURES_IN_A_STEP {
        let rest = mismatches.split_off(FAILURES_IN_A_STEP);
        let actual = format!("{} more mismatches, digest {}", rest.len(), digest(format!("{rest:?}")));
        mismatches.push(Mismatch { path: "more".to_owned(), expected: Value::Null, actual: actual.into() });
    }
    mismatches
}
