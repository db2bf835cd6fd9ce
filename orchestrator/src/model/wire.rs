//! What a scenario can script for the backend, and the requests that the backend received.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Replies to use, in order, before the usual ones.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Script {
    pub get: Vec<ScriptedReply>,
    pub put: Vec<ScriptedReply>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct ScriptedReply {
    pub status: Option<u16>,
    pub body: Option<String>,
    /// Milliseconds.
    pub delay: u64,
    pub hold: bool,
    pub drop: bool,
    pub truncate: bool,
    pub times: Option<usize>,
}

impl Script {
    /// The reply to the request of this method that has `earlier` such requests before it.
    pub fn reply(&self, method: &str, mut earlier: usize) -> ScriptedReply {
        for reply in if method == "GET" { &self.get } else { &self.put } {
            match earlier.checked_sub(reply.times.unwrap_or(1)) {
                Some(rest) => earlier = rest,
                None => return reply.clone(),
            }
        }
        ScriptedReply::default()
    }
}

/// One request that the collector received.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Exchange {
    /// Milliseconds since the scenario began.
    pub at: u64,
    /// Milliseconds since the previous request of this method.
    pub gap: u64,
    pub method: String,
    pub path: String,
    pub query: BTreeMap<String, String>,
    pub headers: BTreeMap<String, String>,
    pub body: String,
    /// What the collector did, such as `503` or `dropped`.
    pub reply: String,
}
