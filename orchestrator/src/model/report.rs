//! `report.json`: what was observed, and the verdicts on it. Every other output is rendered from it.

use std::collections::BTreeMap;
use std::sync::Arc;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::answer::{Answer, Group};
use super::cell::{Cell, Observation, Outcome};
use super::known::{Entry, Item};
use super::scenario::{Level, Scenario, Step};
use super::target::{RunInfo, TargetInfo};
use crate::support::json::{Raw, is_default};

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
