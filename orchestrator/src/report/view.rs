//! The results that one output shows: a run's, and any of `diff`, `unit` and `e2e`.

use itertools::Itertools;

use super::history::History;
use super::issues;
use crate::judge;
use crate::model::cell::Outcome;
use crate::model::findings::DiffReport;
use crate::model::left_out::LeftOut;
use crate::model::report::Report;
use crate::model::side::{SideReport, SideResult};
use crate::support::exit::Exit;
use crate::support::json::word;
use crate::support::text::counted;

#[derive(Clone, Copy, Default)]
pub struct View<'a> {
    pub report: Option<&'a Report>,
    pub diff: Option<&'a DiffReport>,
    /// At most one of each kind.
    pub sides: &'a [SideReport],
    /// What is missing, beyond what the parts say themselves.
    pub gaps: &'a [String],
    pub history: Option<&'a History>,
}

impl<'a> View<'a> {
    pub fn of(report: &'a Report) -> Self {
        Self { report: Some(report), ..Self::default() }
    }

    /// Each command whose results are here, and how it ended.
    pub fn endings(self) -> Vec<(String, Exit)> {
        let report = self.report.map(|report| ("run".to_owned(), judge::exit(report)));
        let diff = self.diff.map(|diff| ("diff".to_owned(), diff.exit()));
        let sides = self.sides.iter().map(|side| (word(side.kind), side_exit(side)));
        let gaps = self.gaps.first().map(|_| ("merge".to_owned(), Exit::Incomplete));
        report.into_iter().chain(diff).chain(sides).chain(gaps).collect()
    }

    pub fn exit(self) -> Exit {
        self.endings().into_iter().map(|(_, exit)| exit).max().unwrap_or(Exit::Incomplete)
    }

    /// Each reason for which the results are incomplete; at least one if they are.
    pub fn incompleteness(self) -> Vec<String> {
        let mut reasons = self.gaps.to_vec();
        let mut add = |command: &str, exit, found: Vec<String>| match exit {
            Exit::Incomplete if found.is_empty() => reasons.push(format!("not all of `{command}` ran")),
            _ => reasons.extend(found),
        };
        if let Some(report) = self.report {
            let gaps = [report.gaps.clone(), judge::unproven(report)].concat();
            add("run", judge::exit(report), issues::incompleteness(&gaps, &report.targets, ""));
        }
        if let Some(diff) = self.diff {
            add("diff", diff.exit(), issues::incompleteness(&diff.gaps, &diff.targets, "in `diff`, "));
        }
        self.sides.iter().for_each(|side| add(&word(side.kind), side_exit(side), Vec::new()));
        reasons
    }

    /// The default SDKs that some command left out.
    pub fn left_out(self) -> Vec<&'a LeftOut> {
        let report = self.report.map(|report| &report.run.left_out);
        let sides = self
            .sides
            .iter()
            .flat_map(|side| side.run.left_out.iter().filter(|left_out| !side.sdks.contains_key(&left_out.sdk)));
        let diff = self.diff.map(|diff| &diff.run.left_out);
        report.into_iter().chain(diff).flatten().chain(sides).unique().collect()
    }

    pub fn target_names(self) -> Vec<&'a str> {
        let report = self.report.into_iter().flat_map(|report| report.targets.keys());
        let diff = self.diff.into_iter().flat_map(|diff| diff.targets.keys());
        let sides = self.sides.iter().flat_map(|side| side.sdks.keys());
        report.chain(diff).chain(sides).map(String::as_str).unique().collect()
    }

    /// Such as `791 scenarios in 0.52 s`.
    pub fn extent(self) -> String {
        match self.report {
            Some(Report { total_scenarios, run, .. }) => {
                format!("{} in {:.2} s", counted(*total_scenarios, "scenario"), run.duration_ms as f64 / 1000.0)
            }
            None => format!("Results of {}", counted(self.target_names().len(), "SDK")),
        }
    }
}

pub fn side_exit(side: &SideReport) -> Exit {
    let any = |outcome| side.sdks.values().any(|result| result.outcome == outcome);
    let complete = side.complete && !side.sdks.is_empty() && !any(Outcome::Error) && !any(Outcome::NotRun);
    Exit::of(complete, !any(Outcome::Pass) || side.sdks.values().any(side_result_fails))
}

/// An unsupported SDK fails unless a known failure lists what it lacks.
pub fn side_result_fails(result: &SideResult) -> bool {
    result.outcome == Outcome::Fail || result.outcome == Outcome::Unsupported && result.details["known"] != true
}

pub fn describe_diff(diff: &DiffReport) -> String {
    let new = diff.findings.iter().filter(|finding| !finding.known).count();
    let assignments = diff.assignments.values().max().unwrap_or(&0);
    let (findings, cases) = (counted(diff.findings.len(), "finding"), counted(diff.cases, "case"));
    format!("{findings}, {new} of them new, in {cases} and {assignments} assignments from seed {}", diff.seed)
}

pub fn exit_word(exit: Exit) -> &'static str {
    match exit {
        Exit::Green => "nothing new",
        Exit::Failed => "failed",
        Exit::Usage | Exit::Incomplete => "incomplete",
    }
}
