//! Scenarios, as the later stages see them whichever format they were written in.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use super::wire::Script;
use crate::support::json::{RawMap, is_default, present};

#[derive(Debug)]
pub struct Scenario {
    pub name: String,
    pub description: String,
    pub topic: String,
    pub level: Level,
    pub tags: Vec<String>,
    pub file: String,
    pub line: usize,
    pub requires: Vec<String>,
    pub matching: Matching,
    pub payload: Arc<RawValue>,
    pub script: Script,
    pub steps: Arc<Vec<Step>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    /// A promise to users.
    #[default]
    Must,
    /// Particular to the reference.
    Should,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Matching {
    Exact,
    /// Objects match as subsets, and lists of scalars in any order.
    Partial,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Step {
    pub action: String,
    #[serde(default, skip_serializing_if = "RawMap::is_empty")]
    pub params: RawMap,
    pub expect: Expect,
    /// Whether a creation step lets the SDK fetch the payload.
    #[serde(skip)]
    pub fetch: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default, rename_all = "camelCase")]
pub struct Expect {
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub result: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub events: Option<Vec<ExpectedEvent>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error_contains: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub ordered_result: bool,
}

impl Expect {
    pub fn error_text(&self) -> Option<&str> {
        self.error_contains.as_deref().or(self.error.as_deref())
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ExpectedEvent {
    #[serde(rename = "type")]
    pub kind: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub data: Option<Value>,
}
