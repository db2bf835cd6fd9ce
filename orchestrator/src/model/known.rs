//! Known failures, as files and reports hold them.

use schemars::JsonSchema;
use semver::VersionReq;
use serde::{Deserialize, Serialize};

use super::answer::Status;
use crate::support::json::is_default;

/// One cause, and everything that it breaks.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Entry {
    pub kind: Kind,
    #[serde(default)]
    pub impact: Impact,
    pub reason: String,
    /// A range such as `>=1.2, <2`.
    #[schemars(with = "Option<String>")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub versions: Option<VersionReq>,
    /// The one target that it holds for, as spelt, such as `javascript@./branch`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub cases: Vec<Case>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub capabilities: Vec<String>,
    /// Findings of `diff`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub findings: Vec<KnownFinding>,
    /// Set in reports, for an entry that comes with the tool.
    #[serde(default, skip_serializing_if = "is_default")]
    pub bundled: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    SdkBug,
    MissingFeature,
    SuiteAssumption,
    VersionDrift,
}

/// What it costs users, worst first.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Hash,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    JsonSchema,
    clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
pub enum Impact {
    /// A user gets another variant.
    Variant,
    /// Events are lost, repeated or wrong.
    Events,
    #[default]
    Other,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Case {
    /// A name, or a glob if it holds `*`.
    pub scenario: String,
    /// From 0. Left out, any step.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub step: Option<usize>,
    pub path: String,
    /// The wrong value, as JSON text.
    pub seen: String,
    /// The SDK's error, where `*` stands for any text. Left out, any error.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// Whether it differs from other SDKs where the scenario expects nothing.
    #[serde(default, skip_serializing_if = "is_default")]
    pub divergence: bool,
    /// Whether the SDK gives this value only by chance, so that passing does not make the case stale.
    #[serde(default, skip_serializing_if = "is_default")]
    pub varies: bool,
    /// The scenario's file, relative to the folder of this one, unless it is bundled.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
}

/// One thing that an entry lists.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Item {
    Case(Case),
    Capability(String),
    Finding(KnownFinding),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(
    untagged,
    expecting = "expected a finding's id, or a table with `id` and `seen` as `conformance accept` writes it"
)]
pub enum KnownFinding {
    /// Any finding with this id.
    Id(String),
    Exact(ExactFinding),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ExactFinding {
    pub id: String,
    /// How the SDK's call ended.
    pub seen: Status,
    /// Its error, where `*` stands for any text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// Stands for the inputs of the search that was accepted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub search: Option<String>,
    /// How many cases and units differed in that search.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub differences: Option<u64>,
    /// Stands for those inputs and their wrong answers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub answers: Option<String>,
    /// For a flaky finding, how many inputs there were for each that differed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub one_in: Option<u64>,
}
