//! `diff.json`: the disagreements that generated cases found.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::answer::Group;
use super::known::{Impact, KnownFinding};
use super::target::{RunInfo, TargetInfo};
use crate::support::exit::Exit;
use crate::support::text::{counted, percent};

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
    /// What became of each case and unit on each target.
    #[serde(default)]
    pub totals: IndexMap<String, Totals>,
    /// For each pair of targets and class of id, the units that got another variant, or an error on one side only.
    pub rebucketing: Vec<Rebucketing>,
    /// Known or not, worst first.
    pub findings: Vec<Finding>,
    /// The ids of the user's known findings that this run did not meet, by target.
    pub unmet: IndexMap<String, Vec<String>>,
    /// What limited the search, such as a wrapper that takes only single steps.
    pub notes: Vec<String>,
}

/// The titles of `DiffReport::total_rows`.
pub const TOTALS_HEADING: [&str; 6] = ["SDK", "inputs", "agreed", "known", "new", "not compared"];

impl DiffReport {
    /// Each target's cases and units, where the search had any.
    pub fn total_rows(&self) -> impl Iterator<Item = (&str, &'static str, Counts)> {
        let rows =
            self.totals.iter().flat_map(|(name, all)| [(&**name, "cases", all.cases), (name, "units", all.units)]);
        rows.filter(|(.., counts)| counts.sum() > 0)
    }

    pub fn exit(&self) -> Exit {
        let is_new = |totals: &Totals| totals.cases.new > 0 || totals.units.new > 0;
        Exit::of(self.complete, self.findings.iter().any(|finding| !finding.known) || self.totals.values().any(is_new))
    }
}

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
pub struct Totals {
    pub cases: Counts,
    pub units: Counts,
}

/// Each case or unit is in exactly one of these.
#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
pub struct Counts {
    pub agreed: u64,
    /// All its differences are in known findings.
    pub known: u64,
    /// Some difference is in a new finding.
    pub new: u64,
    /// The target, or every other, could not take all of it.
    pub not_compared: u64,
}

impl Counts {
    pub fn parts(self) -> [u64; 4] {
        [self.agreed, self.known, self.new, self.not_compared]
    }

    pub fn sum(self) -> u64 {
        self.parts().into_iter().fold(0, u64::saturating_add)
    }

    pub fn add(&mut self, other: Self) {
        let own = [&mut self.agreed, &mut self.known, &mut self.new, &mut self.not_compared];
        own.into_iter().zip(other.parts()).for_each(|(own, other)| *own = own.saturating_add(other));
    }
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
    /// The SDK's error, or the wrong time that it gave.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    /// The targets that differ from the reference; all of them when there is none.
    pub differing: Vec<String>,
    pub reference_alone: bool,
    /// For a flaky finding, the target whose difference did not show in every replay.
    pub varying: Vec<String>,
    /// For a flaky finding, the share of the compared cases or units in which it showed, from 0 to 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rate: Option<f64>,
    /// How many cases and units it holds, on all its targets.
    pub occurrences: usize,
    pub known: bool,
    /// The targets whose known failures do not list it.
    pub unlisted: Vec<String>,
    /// How it departs from the known failures that list its id.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub changes: Vec<String>,
    /// What `accept` would write for those targets.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub listings: Vec<Listing>,
    /// The scenario that replays it, below the output folder.
    pub file: String,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Listing {
    pub target: String,
    pub finding: KnownFinding,
}

impl Finding {
    /// What a reader needs beyond the summary and the values.
    pub fn remarks(&self) -> Vec<String> {
        let flakiness = self.rate.map(|rate| {
            format!("flaky: it showed in {}, {} of those compared", counted(self.occurrences, "input"), percent(rate))
        });
        self.message.iter().cloned().chain(flakiness).chain(self.changes.clone()).collect()
    }
}
