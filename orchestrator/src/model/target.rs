//! What is known of a target, and of the run that it took part in.

use std::time::SystemTime;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::left_out::LeftOut;
use super::shard::Shard;
use crate::support::secrets;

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
    /// The default SDKs that this machine cannot have, in a run that named none.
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
