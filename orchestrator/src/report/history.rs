//! `history.json`: a rolling list of verdicts, without steps.

use std::path::Path;

use anyhow::Result;
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::explainer::Explainer;
use super::store::{REPORT_LIMIT, parse_versioned};
use crate::model::cell::{Outcome, Verdict};
use crate::model::findings::DiffReport;
use crate::model::report::{Report, SCHEMA_VERSION, Score};
use crate::model::target::RunInfo;
use crate::support::files::read_text;
use crate::support::json::raw;
use crate::support::text::printable;

pub const HISTORY_FILE: &str = "history.json";
const DETAIL_LENGTH: usize = 300;

// Unknown keys are refused, since writing the file back would lose them.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct History {
    schema_version: u32,
    /// Oldest first.
    pub runs: Vec<Entry>,
}

/// One `run`, or one `diff`.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Entry {
    pub started: String,
    tool_version: String,
    tool_commit: Option<String>,
    pub complete: bool,
    /// The suite's digest.
    #[serde(skip_serializing_if = "Option::is_none")]
    suite: Option<String>,
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub sdks: IndexMap<String, SdkEntry>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diff: Option<DiffEntry>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SdkEntry {
    version: Option<String>,
    commit: Option<String>,
    pub must: Score,
    pub should: Score,
    not_run: usize,
    pub failures: Verdicts,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DiffEntry {
    seed: u64,
    pub findings: Verdicts,
}

/// What went wrong, by scenario or by finding.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct Verdicts {
    pub new: IndexMap<String, String>,
    pub known: IndexMap<String, String>,
}

impl Verdicts {
    fn add(&mut self, known: bool, name: &str, detail: &str) {
        if known { &mut self.known } else { &mut self.new }.insert(name.to_owned(), printable(detail, DETAIL_LENGTH));
    }
}

impl Entry {
    pub fn of_report(report: &Report) -> Self {
        let explainer = Explainer::new(report);
        let sdks = report.sdk_stats.iter().map(|(name, stats)| {
            let mut failures = Verdicts::default();
            for result in &report.results {
                let cell = &result.sdks[name];
                if cell.verdict != Verdict::Ok && cell.outcome != Outcome::NotRun {
                    let detail = explainer.problems(result, name).join("; ");
                    failures.add(cell.verdict == Verdict::Known, &result.name, &detail);
                }
            }
            let (version, commit) = (report.targets[name].version.clone(), report.targets[name].commit.clone());
            let (must, should, not_run) = (stats.must, stats.should, stats.not_run);
            (name.clone(), SdkEntry { version, commit, must, should, not_run, failures })
        });
        Self {
            suite: Some(report.suite.digest.clone()),
            sdks: sdks.collect(),
            ..Self::of(&report.run, report.complete)
        }
    }

    pub fn of_diff(diff: &DiffReport) -> Self {
        let mut findings = Verdicts::default();
        diff.findings.iter().for_each(|finding| findings.add(finding.known, &finding.id, &finding.summary));
        Self { diff: Some(DiffEntry { seed: diff.seed, findings }), ..Self::of(&diff.run, diff.complete) }
    }

    fn of(run: &RunInfo, complete: bool) -> Self {
        let RunInfo { started, tool_version, tool_commit, .. } = run.clone();
        Self { started, tool_version, tool_commit, complete, suite: None, sdks: IndexMap::new(), diff: None }
    }
}

impl Default for History {
    fn default() -> Self {
        Self { schema_version: SCHEMA_VERSION, runs: Vec::new() }
    }
}

impl History {
    /// An empty file is an empty history.
    pub fn read(path: &Path) -> Result<Self> {
        let text = read_text(path, REPORT_LIMIT)?;
        if text.trim().is_empty() { Ok(Self::default()) } else { parse_versioned(&text, path, "a history") }
    }

    pub fn holds(&self, entry: &Entry) -> bool {
        self.runs.iter().any(|run| run.started == entry.started && raw(run).get() == raw(entry).get())
    }

    /// Returns how many were new: a CI job that is retried does not count twice.
    pub fn append(&mut self, entries: impl Iterator<Item = Entry>, keep: usize) -> usize {
        let before = self.runs.len();
        for entry in entries {
            if !self.holds(&entry) {
                self.runs.push(entry);
            }
        }
        let added = self.runs.len() - before;
        self.runs.sort_by(|a, b| a.started.cmp(&b.started));
        self.runs.drain(..self.runs.len().saturating_sub(keep));
        added
    }
}
