//! The table with a row for each SDK, which every renderer shares. The text is not yet escaped.

use serde::Serialize;

use crate::judge;
use crate::model::cell::Outcome;
use crate::model::report::{Report, Score, Stats};
use crate::model::side::{SideKind, SideResult};
use crate::report::view::{View, side_result_fails};
use crate::support::json::word;

const NOTHING: &str = "-";

/// Ordered so that the greater wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Standing {
    Passed,
    Conformant,
    #[serde(rename = "known failures")]
    KnownFailures,
    /// With another target, where nothing says which of them is wrong.
    Disagrees,
    Failed,
    Incomplete,
}

#[derive(Serialize)]
pub struct Row<'a> {
    pub name: &'a str,
    pub version: Option<&'a str>,
    pub stats: Option<&'a Stats>,
    /// One for each of the view's sides.
    pub sides: Vec<Option<&'a SideResult>>,
    pub standing: Standing,
}

pub fn rows(view: View<'_>) -> Vec<Row<'_>> {
    let rows = view.target_names().into_iter().map(|name| {
        let in_diff = view.diff.and_then(|diff| diff.targets.get(name));
        let info = view.report.and_then(|report| report.targets.get(name)).or(in_diff);
        let sides: Vec<_> = view.sides.iter().map(|side| side.sdks.get(name)).collect();
        let of_run = view.report.and_then(|report| standing_in_run(report, name));
        let of_sides = sides.iter().flatten().map(|side| match side.outcome {
            Outcome::Pass => Standing::Passed,
            Outcome::Error | Outcome::NotRun => Standing::Incomplete,
            _ if side_result_fails(side) => Standing::Failed,
            _ => Standing::KnownFailures,
        });
        // Findings have their own list; they stand in only where nothing else tested the SDK.
        let standing = of_sides.chain(of_run).max().unwrap_or_else(|| standing_in_diff(view, name));
        let stats = view.report.and_then(|report| report.sdk_stats.get(name));
        Row { name, version: info.and_then(|info| info.version.as_deref()), stats, sides, standing }
    });
    rows.collect()
}

fn standing_in_run(report: &Report, name: &str) -> Option<Standing> {
    let stats = report.sdk_stats.get(name)?;
    let is_unproven = judge::is_unproven(report, name);
    Some(if report.targets[name].problem.is_some() || is_unproven || stats.not_run > 0 || stats.total == 0 {
        Standing::Incomplete
    } else if stats.new > 0 || report.stale.iter().any(|stale| stale.target == name) {
        Standing::Failed
    } else if report.divergences.iter().any(|divergence| divergence.unlisted.iter().any(|sdk| sdk == name)) {
        Standing::Disagrees
    } else if stats.conformant && report.gaps.is_empty() && report.suite.unselected.is_empty() {
        Standing::Conformant
    } else if stats.known > 0 {
        Standing::KnownFailures
    } else {
        Standing::Passed
    })
}

fn standing_in_diff(view: View, name: &str) -> Standing {
    let findings = || view.diff.iter().flat_map(|diff| &diff.findings);
    if view.diff.is_none_or(|diff| !diff.complete) {
        Standing::Incomplete
    } else if findings().any(|finding| finding.unlisted.iter().any(|sdk| sdk == name)) {
        Standing::Failed
    } else if findings().any(|finding| finding.differing.iter().any(|sdk| sdk == name)) {
        Standing::KnownFailures
    } else {
        Standing::Passed
    }
}

/// The titles of `Row::cells`.
pub fn heading(view: View) -> Vec<&'static str> {
    let mut titles = vec!["SDK", "version"];
    titles.extend(view.report.iter().flat_map(|_| ["must", "should", "known", "new", "not run"]));
    titles.extend(view.sides.iter().map(|side| if side.kind == SideKind::Unit { "unit" } else { "e2e" }));
    titles
}

impl Row<'_> {
    pub fn cells(&self, view: View) -> Vec<String> {
        let score = |Score { passed, total }| format!("{passed}/{total}");
        let mut cells = vec![self.name.to_owned(), self.version.unwrap_or(NOTHING).to_owned()];
        if let Some(stats) = self.stats {
            cells.extend([stats.must, stats.should].map(score));
            cells.extend([stats.known, stats.new, stats.not_run].map(|count| count.to_string()));
        }
        cells.resize(heading(view).len() - self.sides.len(), NOTHING.to_owned());
        let describe = |side: &SideResult| format!("{}: {}", word(side.outcome), side.summary);
        cells.extend(self.sides.iter().map(|side| side.map_or_else(|| NOTHING.to_owned(), describe)));
        cells
    }
}
