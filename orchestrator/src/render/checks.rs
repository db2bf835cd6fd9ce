//! The results as a flat list of checks, for test viewers and scripts. The text is not yet escaped.

use std::borrow::Cow;

use itertools::Itertools;
use serde::Serialize;

use crate::model::cell::{Outcome, Verdict};
use crate::model::left_out::LeftOut;
use crate::model::report::{Report, SCHEMA_VERSION, ScenarioResult};
use crate::model::side::SideReport;
use crate::report::explainer::{Explainer, describe_divergence};
use crate::report::issues;
use crate::report::view::{View, side_result_fails};
use crate::support::exit::Exit;
use crate::support::json::word;

/// A target's scenarios, or checks of another kind.
pub struct Suite<'a> {
    pub name: String,
    pub checks: Vec<Check<'a>>,
    /// Its share of the time that its command took.
    pub duration_ms: u64,
}

#[derive(Serialize)]
pub struct Check<'a> {
    pub name: Cow<'a, str>,
    pub state: State,
    pub details: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rerun: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Passed,
    /// It did not pass, and does not fail the run.
    Excused,
    /// A wrong answer.
    Failure,
    /// A broken run.
    Error,
}

impl<'a> Check<'a> {
    fn new(name: impl Into<Cow<'a, str>>, state: State, detail: String) -> Self {
        Self { name: name.into(), state, details: vec![detail], rerun: None }
    }
}

/// Some check is a failure or an error just when the exit code is not 0.
pub fn suites(view: View<'_>) -> Vec<Suite<'_>> {
    let mut suites = Vec::new();
    let mut add =
        |name: &str, duration_ms, checks: Vec<_>| suites.push(Suite { name: name.to_owned(), checks, duration_ms });
    if let Some(report) = view.report {
        let explainer = Explainer::new(report);
        for (target, share) in report.targets.keys().zip(shares(report.run.duration_ms, report.targets.len())) {
            add(target, share, report.results.iter().map(|result| explainer.check(result, target)).collect());
        }
        add("cross-sdk-consistency", 0, unblamed(report));
        let stale = report.stale.iter().map(|stale| format!("{}: {}", stale.target, issues::describe_stale(stale)));
        add("stale-known-failures", 0, stale.map(|text| Check::new(text.clone(), State::Failure, text)).collect());
    }
    let findings = view.diff.into_iter().flat_map(|diff| &diff.findings).map(|finding| {
        let state = if finding.known { State::Excused } else { State::Failure };
        Check::new(&finding.id, state, format!("{}: {}", finding.summary, issues::describe_groups(&finding.groups)))
    });
    add("diff", view.diff.map_or(0, |diff| diff.run.duration_ms), findings.collect());
    view.sides.iter().for_each(|side| add(&word(side.kind), side.run.duration_ms, side_checks(side)));
    let left_out = view.left_out().into_iter().map(|out| Check::new(&out.sdk, State::Excused, out.reason.clone()));
    add("left-out", 0, left_out.collect());
    let reasons = view.incompleteness().into_iter().zip(1..);
    add(
        "completeness",
        0,
        reasons.map(|(reason, number)| Check::new(format!("gap {number}"), State::Error, reason)).collect(),
    );
    suites.retain(|suite| !suite.checks.is_empty());
    suites
}

/// Checks run in batches and side by side, so only a command is timed. The shares are even, and add up exactly.
pub fn shares(duration_ms: u64, count: usize) -> impl Iterator<Item = u64> {
    let count = count as u64;
    (0..count).map(move |index| duration_ms / count + u64::from(index < duration_ms % count))
}

/// The disagreements that fail the run through no target's cell.
fn unblamed(report: &Report) -> Vec<Check<'_>> {
    let unblamed =
        report.divergences.iter().filter(|found| found.unlisted.iter().any(|name| !found.blamed.contains(name)));
    let first_of_each = unblamed.unique_by(|found| &found.scenario);
    first_of_each.map(|found| Check::new(&found.scenario, State::Failure, describe_divergence(found))).collect()
}

fn side_checks(side: &SideReport) -> Vec<Check<'_>> {
    let none_passed = side.sdks.values().all(|result| result.outcome != Outcome::Pass);
    let checks = side.sdks.iter().map(|(name, result)| {
        let state = match result.outcome {
            Outcome::Pass => State::Passed,
            Outcome::Error | Outcome::NotRun => State::Error,
            _ if side_result_fails(result) || none_passed => State::Failure,
            _ => State::Excused,
        };
        Check::new(name, state, result.summary.clone())
    });
    checks.collect()
}

/// `failed-tests.json`.
pub fn failed_tests<'a>(view: View, suites: &'a [Suite]) -> impl Serialize + 'a {
    #[derive(Serialize)]
    struct FailedTests<'a> {
        schema_version: u32,
        complete: bool,
        failed: Vec<Failed<'a>>,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        left_out: Vec<LeftOut>,
    }
    #[derive(Serialize)]
    struct Failed<'a> {
        suite: &'a str,
        #[serde(flatten)]
        check: &'a Check<'a>,
    }
    let all = suites.iter().flat_map(|suite| suite.checks.iter().map(|check| Failed { suite: &suite.name, check }));
    let failed = all.filter(|failed| matches!(failed.check.state, State::Failure | State::Error)).collect();
    let left_out = view.left_out().into_iter().cloned().collect();
    FailedTests { schema_version: SCHEMA_VERSION, complete: view.exit() != Exit::Incomplete, failed, left_out }
}

impl<'a> Explainer<'a> {
    fn check(&self, result: &'a ScenarioResult, target: &String) -> Check<'a> {
        let (cell, name) = (&result.sdks[target], Cow::from(&result.name));
        let reasons = cell.known.iter().map(|&entry| &self.report.known_failures[target][entry].reason);
        let (state, details) = match (cell.verdict, cell.outcome) {
            (Verdict::Ok, _) => (State::Passed, Vec::new()),
            (Verdict::Known, _) => (State::Excused, reasons.map(|reason| format!("known failure: {reason}")).collect()),
            (Verdict::New, Outcome::Error | Outcome::NotRun) => (State::Error, self.problems(result, target)),
            (Verdict::New, _) => (State::Failure, self.problems(result, target)),
        };
        Check { name, state, details, rerun: self.rerun(result, target) }
    }
}
