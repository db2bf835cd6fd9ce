//! `report.json`: what was observed, and the verdicts on it. Every other output is rendered from it.

mod archive;
pub mod board;
mod cell;
pub mod changes;
pub mod findings;
mod folder;
pub mod history;
pub mod inputs;
mod left_out;
pub mod merge;
pub mod search;
pub mod side;
pub mod store;
mod validate;
mod written;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::SystemTime;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::compare::Answer;
use crate::compare::divergence::Group;
use crate::config::source::Source;
use crate::config::targets::{Origin, Target};
use crate::judge::known::{Entry, Item};
use crate::suite::select::Shard;
use crate::suite::{Level, Scenario, Step};
use crate::support::json::{Raw, is_default};
use crate::support::secrets;
pub use cell::{Cell, Failure, Observation, Outcome, UNSUPPORTED_PATH, Verdict};
pub use left_out::LeftOut;

pub const SCHEMA_VERSION: u32 = 1;

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct Report {
    pub schema_version: u32,
    /// False if a target was down, died or hung, the run was interrupted, or nothing was selected.
    pub complete: bool,
    /// Why the run is incomplete, apart from the problems of single targets.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub gaps: Vec<String>,
    pub run: RunInfo,
    /// The runs that `report merge` joined.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub merged_from: Vec<RunInfo>,
    pub suite: SuiteInfo,
    pub targets: IndexMap<String, TargetInfo>,
    /// The target that decides blame where a scenario expects nothing.
    pub reference: Option<String>,
    /// The reference that the settings named, which a job for another SDK lacks and a merge needs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wanted_reference: Option<String>,
    pub total_scenarios: usize,
    pub sdk_stats: IndexMap<String, Stats>,
    pub results: Vec<ScenarioResult>,
    /// Every disagreement between targets, known or not, with assignments first.
    pub divergences: Vec<Divergence>,
    pub cross_sdk_consistency: Vec<Consistency>,
    /// The known failures that applied to each target.
    pub known_failures: IndexMap<String, Vec<Entry>>,
    pub stale: Vec<Stale>,
}

impl Report {
    /// Lets a merge of shards restore the suite's order.
    pub fn note_positions(&mut self, suite: &[Scenario]) {
        let mut places = suite.iter().enumerate();
        for result in &mut self.results {
            result.position = places.find(|(_, scenario)| scenario.name == result.name).map_or(0, |(place, _)| place);
        }
    }
}

/// What is needed to repeat a run.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct RunInfo {
    pub tool_version: String,
    pub tool_commit: Option<String>,
    pub arguments: Vec<String>,
    /// RFC 3339, in UTC.
    pub started: String,
    pub duration_ms: u64,
    pub shard: Option<Shard>,
    /// The usual SDKs that this machine cannot have, in a run that named none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub left_out: Vec<LeftOut>,
}

impl RunInfo {
    pub fn starting_now(shard: Option<Shard>) -> Self {
        Self {
            tool_version: env!("CARGO_PKG_VERSION").to_owned(),
            tool_commit: option_env!("CONFORMANCE_COMMIT").map(Into::into),
            arguments: std::env::args_os().skip(1).map(|word| secrets::redact(word.to_string_lossy().into())).collect(),
            started: humantime::format_rfc3339_millis(SystemTime::now()).to_string(),
            duration_ms: 0,
            shard,
            left_out: Vec::new(),
        }
    }
}

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct SuiteInfo {
    /// Stands for the content of every scenario that was loaded.
    pub digest: String,
    /// The files and folders; none for the bundled suite, whose commit is the tool's.
    pub paths: Vec<String>,
    /// The patterns of `--filter`.
    #[serde(default)]
    pub filters: Vec<String>,
    /// The scenarios that were loaded but left out by a filter or shard.
    pub unselected: Vec<String>,
}

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct TargetInfo {
    pub sdk: String,
    /// The version that ran, where it is known.
    pub version: Option<String>,
    /// `registry`, a path, `git+URL#COMMIT`, a URL or `compose:FILE`.
    pub source: String,
    pub commit: Option<String>,
    pub capabilities: Vec<String>,
    pub problem: Option<Problem>,
}

impl TargetInfo {
    pub fn url(&self) -> Option<&str> {
        self.source.starts_with("http").then_some(&self.source)
    }

    pub fn compose_file(&self) -> Option<&str> {
        self.source.strip_prefix("compose:")
    }

    pub fn planned(target: &Target) -> Self {
        let commit = match &target.origin {
            Origin::Launched { source: Source::Git { commit, .. }, .. } => Some(commit.clone()),
            _ => None,
        };
        Self { sdk: target.sdk.clone(), source: target.origin.describe(), commit, ..Self::default() }
    }
}

/// Why a target's part of a run is incomplete.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema, thiserror::Error)]
#[serde(tag = "kind", content = "message", rename_all = "lowercase")]
pub enum Problem {
    #[error("could not be started: {0}")]
    Down(String),
    #[error("gave no usable capabilities: {0}")]
    Capabilities(String),
    #[error("died or hung: {0}")]
    Silent(String),
    /// This machine or the network is at fault.
    #[error("could not be tested in full: {0}")]
    Host(String),
}

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Stats {
    pub passed: usize,
    pub failed: usize,
    /// Includes `not_run`.
    pub errors: usize,
    /// Unsupported scenarios.
    pub skipped: usize,
    pub not_run: usize,
    pub tested: usize,
    pub total: usize,
    /// Passes in a hundred planned scenarios. Known failures and unsupported ones count against it.
    pub pass_rate: f64,
    /// Scenarios that failed or are unsupported for a listed reason.
    pub known: usize,
    /// Scenarios that fail the run.
    pub new: usize,
    pub must: Score,
    pub should: Score,
    /// Whether every `must` scenario passed.
    pub conformant: bool,
    /// The scenarios in which this target is blamed for a divergence.
    pub consistency_failed: Vec<String>,
    pub capabilities_failed: bool,
    pub capabilities_error: Option<String>,
    pub no_tests_run: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub service_failed: bool,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
pub struct Score {
    pub passed: usize,
    pub total: usize,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ScenarioResult {
    pub name: String,
    pub description: String,
    pub topic: String,
    pub level: Level,
    pub file: String,
    pub line: usize,
    /// Its place in the whole suite, from 0.
    #[serde(default)]
    pub position: usize,
    pub sdks: IndexMap<String, Cell>,
    #[schemars(with = "serde_json::Value")]
    pub payload: Arc<RawValue>,
    #[serde(serialize_with = "on_one_line")]
    pub steps: Arc<Vec<Step>>,
    /// The distinct lists of answers, in the form that is compared. A cell names its own.
    #[schemars(with = "BTreeMap<String, Vec<Answer>>")]
    pub transcripts: BTreeMap<String, Raw>,
}

fn on_one_line<S: serde::Serializer>(value: &impl Serialize, serializer: S) -> Result<S::Ok, S::Error> {
    crate::support::json::raw(value).serialize(serializer)
}

impl ScenarioResult {
    /// Every cell starts as not run.
    pub fn planned<'a>(scenario: &Scenario, targets: impl Iterator<Item = &'a String>) -> Self {
        Self {
            name: scenario.name.clone(),
            description: scenario.description.clone(),
            topic: scenario.topic.clone(),
            level: scenario.level,
            file: scenario.file.clone(),
            line: scenario.line,
            position: 0,
            sdks: targets.map(|name| (name.clone(), Cell::default())).collect(),
            payload: scenario.payload.clone(),
            steps: scenario.steps.clone(),
            transcripts: BTreeMap::new(),
        }
    }

    pub fn record(&mut self, target: &str, Observation { cell, answers }: Observation) {
        self.transcripts.extend(cell.transcript.clone().zip(answers));
        self.sdks[target] = cell;
    }

    pub fn parsed_transcripts(&self) -> BTreeMap<&str, Vec<Answer>> {
        self.transcripts
            .iter()
            .map(|(id, text)| (id.as_str(), serde_json::from_str(text.get()).unwrap_or_default()))
            .collect()
    }

    pub fn action(&self, step: usize) -> &str {
        self.steps.get(step).map_or("", |step| &step.action)
    }
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Divergence {
    pub scenario: String,
    pub step: usize,
    pub action: String,
    pub path: String,
    pub groups: Vec<Group>,
    /// Who is wrong, by the expectation or else by the reference. Empty when neither can say.
    pub blamed: Vec<String>,
    /// Whether known failures explain all of it.
    pub known: bool,
    /// The reasons of the known failures that explain some of it.
    pub reasons: Vec<String>,
    /// The targets that need an entry for it, beyond any for their failed expectations.
    pub unlisted: Vec<String>,
}

/// A scenario with a divergence, in the shape that absmartly/cross-sdk-tests reports.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Consistency {
    pub scenario: String,
    pub outcomes: IndexMap<String, Outcome>,
    pub majority: Option<Outcome>,
    pub disagreeing: Vec<String>,
}

/// A known failure that no longer describes what happens.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Stale {
    pub target: String,
    /// Its entry's index in the target's `known_failures`.
    pub entry: usize,
    pub item: Item,
    pub why: String,
}
