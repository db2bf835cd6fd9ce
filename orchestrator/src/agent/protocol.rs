//! The bodies of `POST /process`, and their limits.

use std::collections::BTreeMap;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use serde::{Deserialize, Serialize};

use crate::support::json::is_default;

pub const ROUTE: &str = "/process";
/// Of a request, in which base64 makes files a third larger.
pub const BODY_LIMIT: usize = 256 << 20;
/// Of all artifacts of one job together.
pub const ARTIFACTS_LIMIT: u64 = 64 << 20;
/// The status of a job that ran out of time, as `timeout(1)` gives it.
pub const TIMED_OUT: i32 = 124;

#[derive(Default, Serialize, Deserialize)]
pub struct Job {
    /// Names and their content in base64.
    pub files: BTreeMap<String, String>,
    /// The names among them to save with the executable bit.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub executable: Vec<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Processed {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
    /// Null for one that the command did not write.
    pub artifacts: BTreeMap<String, Option<String>>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub timed_out: bool,
}

/// The status as a shell reports it: 128 and the signal's number for a process that was killed.
pub fn status_number(status: ExitStatus) -> i32 {
    status.code().unwrap_or_else(|| 128 + status.signal().unwrap_or(0))
}
