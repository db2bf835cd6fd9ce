//! Says what is wrong with a cell, in words that every output shares. The text is not yet escaped.

use std::collections::HashMap;

use itertools::Itertools;
use serde_json::Value;

use super::issues;
use crate::model::cell::{Failure, Outcome, UNSUPPORTED_PATH, Verdict};
use crate::model::report::{Divergence, Report, ScenarioResult};
use crate::support::text::printable;

const MOST_PROBLEMS: usize = 10;
const VALUE_LENGTH: usize = 300;

/// Says what is wrong with a cell.
pub struct Explainer<'a> {
    pub report: &'a Report,
    divergences: HashMap<&'a str, Vec<&'a Divergence>>,
}

impl<'a> Explainer<'a> {
    pub fn new(report: &'a Report) -> Self {
        Self { report, divergences: report.divergences.iter().into_group_map_by(|found| found.scenario.as_str()) }
    }

    pub fn divergences(&self, result: &ScenarioResult) -> &[&'a Divergence] {
        self.divergences.get(result.name.as_str()).map_or(&[], Vec::as_slice)
    }

    /// A line for each problem, with those that no known failure lists first.
    pub fn problems(&self, result: &ScenarioResult, target: &String) -> Vec<String> {
        let cell = &result.sdks[target];
        let failures = cell.failures.iter().sorted_by_key(|failure| failure.known.is_some()).map(describe_failure);
        let refusal = cell.reason.clone().or_else(|| cell.error.clone()).filter(|_| cell.failures.is_empty());
        let blames =
            |found: &&&Divergence| found.unlisted.contains(target) || cell.passed && found.blamed.contains(target);
        let divergences = self.divergences(result).iter().filter(blames).map(|found| describe_divergence(found));
        refusal.into_iter().chain(failures).chain(divergences).take(MOST_PROBLEMS).collect()
    }

    /// The command that shows a new failure again.
    pub fn rerun(&self, result: &ScenarioResult, target: &String) -> Option<String> {
        let cell = &result.sdks[target];
        // A divergence shows only beside the reference.
        let reference = self.report.reference.as_deref().filter(|name| cell.passed && *name != target);
        (cell.verdict == Verdict::New && cell.outcome != Outcome::NotRun)
            .then(|| issues::rerun_command(self.report, result, reference.into_iter().chain([target.as_str()])))
    }
}

pub fn describe_failure(failure: &Failure) -> String {
    let shown = |value: &Value| printable(&value.to_string(), VALUE_LENGTH);
    let values = (!matches!(&*failure.field, "" | UNSUPPORTED_PATH))
        .then(|| format!("expected {}, got {}", shown(&failure.expected), shown(&failure.actual)));
    let message = failure.error.as_ref().map(|message| printable(message, VALUE_LENGTH));
    format!("{}: {}", issues::place(failure), values.into_iter().chain(message).format("; "))
}

pub fn describe_divergence(Divergence { step, action, path, groups, .. }: &Divergence) -> String {
    format!("step {step} ({action}), {path}: {}", printable(&issues::describe_groups(groups), 3 * VALUE_LENGTH))
}
