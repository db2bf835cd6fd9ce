//! `unit.json` and `e2e.json`: one result for each SDK, to stand beside its conformance score.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::cell::Outcome;
use super::target::RunInfo;

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct SideReport {
    pub schema_version: u32,
    pub kind: SideKind,
    pub complete: bool,
    pub run: RunInfo,
    pub sdks: IndexMap<String, SideResult>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum SideKind {
    Unit,
    E2e,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct SideResult {
    pub outcome: Outcome,
    /// One line for people, such as `41 passed, 1 failed`.
    pub summary: String,
    /// The counts behind the summary.
    pub details: Value,
}
