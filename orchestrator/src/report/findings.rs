//! `diff.json`: the disagreements that generated cases found.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{RunInfo, TargetInfo};
use crate::compare::divergence::Group;
use crate::judge::known::Impact;

pub const DIFF_FILE: &str = "diff.json";
pub const FINDINGS_FOLDER: &str = "findings";

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct DiffReport {
    pub schema_version: u32,
    pub complete: bool,
    /// Why it is incomplete, apart from the problems of single targets.
    pub gaps: Vec<String>,
    pub run: RunInfo,
    pub seed: u64,
    /// The number of behaviour cases.
    pub cases: usize,
    pub targets: IndexMap<String, TargetInfo>,
    pub reference: Option<String>,
    /// How many assignments were compared for each target.
    pub assignments: IndexMap<String, u64>,
    /// For each pair of targets and class of id, the units that got another variant.
    pub rebucketing: Vec<Rebucketing>,
    /// Known or not, worst first.
    pub findings: Vec<Finding>,
    /// The ids of the user's known findings that this run did not meet, by target.
    pub unmet: IndexMap<String, Vec<String>>,
    /// What limited the search, such as a wrapper that takes only single steps.
    pub notes: Vec<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Rebucketing {
    pub sdks: [String; 2],
    pub class: String,
    pub units: u64,
    pub differing: u64,
    /// `differing` in `units`, from 0 to 1.
    pub share: f64,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    /// Names the cause, and stays the same from seed to seed.
    pub id: String,
    pub summary: String,
    pub impact: Impact,
    /// Whether it takes input that production should never send.
    pub malformed: bool,
    pub step: usize,
    pub path: String,
    pub groups: Vec<Group>,
    /// The targets that differ from the reference; all of them when there is none.
    pub differing: Vec<String>,
    pub reference_alone: bool,
    /// The targets whose answer changed between replays.
    pub varying: Vec<String>,
    /// How many disagreements were folded into it.
    pub occurrences: usize,
    pub known: bool,
    /// The targets whose known failures do not list it.
    pub unlisted: Vec<String>,
    /// The scenario that replays it, below the output folder.
    pub file: String,
}
