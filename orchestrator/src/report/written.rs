//! The list of what the tool wrote into a folder. It goes by content, so it holds for a copy of the folder too.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::store::{FAILED_TESTS_FILE, JUNIT_FILE, PAGE_FILE, REPORT_FILE, SUMMARY_FILE};
use crate::model::findings::DIFF_FILE;
use crate::support::files::checksum;

/// No dot starts its name, since CI artifacts leave out hidden files.
pub const LIST_FILE: &str = "conformance-files.json";
pub const RESULT_FILES: [&str; 4] = [REPORT_FILE, DIFF_FILE, "unit.json", "e2e.json"];
/// Each file that is rendered from the results, and a text near its start.
pub const RENDERED_FILES: [(&str, &str); 4] = [
    (SUMMARY_FILE, "## Conformance: "),
    (JUNIT_FILE, "<testsuites name=\"conformance\""),
    (FAILED_TESTS_FILE, "{\n  \"schema_version\": 1,\n  \"complete\": "),
    (PAGE_FILE, "<title>Conformance report</title>"),
];

#[derive(Default, Serialize, Deserialize)]
pub struct List {
    /// False while files are being written, and so after a command was killed at that.
    pub is_whole: bool,
    /// By their paths below the folder.
    pub files: BTreeMap<String, Written>,
}

#[derive(Serialize, Deserialize)]
pub struct Written {
    pub checksum: String,
    /// `None` for a file that was found here and looks like ours, but may have been edited.
    pub by: Option<Author>,
    /// When the run began, for a file of results.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub started: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Author {
    Run,
    Diff,
    /// `unit` or `e2e`.
    Side,
    Report,
}

impl Written {
    pub fn of(folder: &Path, name: &str, by: Option<Author>) -> Result<Self> {
        Ok(Self { checksum: checksum(&folder.join(name))?, by, started: started(folder, name) })
    }
}

fn head(path: &Path, length: u64) -> Option<String> {
    let mut bytes = Vec::new();
    path.is_file().then(|| File::open(path)?.take(length).read_to_end(&mut bytes))?.ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

/// When the run began, if this is one of our files of results.
pub fn started(folder: &Path, name: &str) -> Option<String> {
    let head = RESULT_FILES.contains(&name).then(|| head(&folder.join(name), 256 << 10))??;
    let keys = ["\"schema_version\"", "\"tool_version\"", "\"started\""];
    let rest = keys.iter().try_fold(&*head, |rest, key| Some(rest.split_once(key)?.1))?;
    rest.split('"').nth(1).map(Into::into)
}

pub fn looks_like_ours(folder: &Path, name: &str) -> bool {
    match RENDERED_FILES.iter().find(|(rendered, _)| *rendered == name) {
        Some((_, sign)) => head(&folder.join(name), 1024).is_some_and(|head| head.contains(sign)),
        None => started(folder, name).is_some(),
    }
}
