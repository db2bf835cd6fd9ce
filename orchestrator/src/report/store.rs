//! Reads saved results, and names and claims the files of the output folder.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use indexmap::IndexMap;
use itertools::Itertools;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::folder::Folder;
use super::view::View;
use super::written::{Author, RENDERED_FILES};
use super::{archive, validate};
use crate::judge::judge;
use crate::launch::Log;
use crate::model::findings::{DIFF_FILE, DiffReport, FINDINGS_FOLDER};
use crate::model::report::{Report, SCHEMA_VERSION};
use crate::model::side::{SideKind, SideReport};
use crate::support::files::{ensure_writable, print_json, read_text};
use crate::support::json::word;
use crate::support::text::file_name;

pub const REPORT_FILE: &str = "report.json";
pub const PAGE_FILE: &str = "report.html";
pub const SUMMARY_FILE: &str = "summary.md";
pub const JUNIT_FILE: &str = "junit.xml";
pub const FAILED_TESTS_FILE: &str = "failed-tests.json";
pub const LOG_FOLDER: &str = "logs";
pub const REPORT_LIMIT: u64 = 1 << 30;

/// The verdicts are worked out again, so that none rests on the file's word.
pub fn read(path: &Path) -> Result<Report> {
    parse_report(&read_text(path, REPORT_LIMIT)?, path)
}

pub fn parse_report(text: &str, path: &Path) -> Result<Report> {
    let mut report = parse_versioned(text, path, "a report")?;
    validate::report(&report).with_context(|| format!("{} is damaged or was edited", path.display()))?;
    judge(&mut report);
    Ok(report)
}

/// Reads one of our JSON outputs, refusing a format that this release does not know.
pub fn read_versioned<T: DeserializeOwned>(path: &Path, what: &str) -> Result<T> {
    parse_versioned(&read_text(path, REPORT_LIMIT)?, path, what)
}

pub fn parse_versioned<T: DeserializeOwned>(text: &str, path: &Path, what: &str) -> Result<T> {
    #[derive(Deserialize)]
    #[serde(expecting = "an object with a `schema_version`")]
    struct Versioned {
        schema_version: u32,
    }
    let unreadable = || format!("{} is not {what} of this tool", path.display());
    let Versioned { schema_version } = serde_json::from_str(text).with_context(unreadable)?;
    ensure!(
        schema_version == SCHEMA_VERSION,
        "{} has schema version {schema_version}, and this release reads {SCHEMA_VERSION}",
        path.display()
    );
    serde_json::from_str(text).with_context(unreadable)
}

pub fn read_diff(path: &Path) -> Result<DiffReport> {
    read_versioned(path, "a `diff` result")
}

/// Fails before any work is done whose results could not be written, or would overwrite a file of the user's.
async fn claim(out: &Path, names: impl Iterator<Item = String>) -> Result<()> {
    ensure_writable(out)?;
    Folder::open(out).await?.ensure_replaceable(&names.collect_vec())
}

pub async fn claim_for_run(out: &Path, targets: impl Iterator<Item = &String>) -> Result<()> {
    let names = rendered_files().chain([REPORT_FILE.to_owned()]);
    claim(out, names.chain(targets.map(|name| log_path(name)))).await
}

pub async fn claim_for_diff(out: &Path, targets: impl Iterator<Item = &String>) -> Result<()> {
    let findings = out.join(FINDINGS_FOLDER);
    ensure!(!findings.is_file(), "{} is not a folder; move it, or choose another --out", findings.display());
    claim(out, [DIFF_FILE, PAGE_FILE].map(String::from).into_iter().chain(targets.map(|name| log_path(name)))).await
}

pub async fn claim_for_side(out: &Path, kind: SideKind, targets: impl Iterator<Item = &String>) -> Result<()> {
    claim(out, targets.map(|name| log_path(&side_log(kind, name))).chain([side_file(kind)])).await
}

pub async fn claim_for_merge(out: &Path, view: View<'_>) -> Result<()> {
    let results = view.report.map(|_| REPORT_FILE).into_iter().chain(view.diff.map(|_| DIFF_FILE)).map(String::from);
    claim(out, results.chain(view.sides.iter().map(|side| side_file(side.kind))).chain(rendered_files())).await
}

pub fn rendered_files() -> impl Iterator<Item = String> {
    RENDERED_FILES.iter().map(|(name, _)| (*name).to_owned())
}

pub fn side_file(kind: SideKind) -> String {
    format!("{}.json", word(kind))
}

/// The prefix keeps the logs of `run` in the same folder.
fn side_log(kind: SideKind, target: &str) -> String {
    format!("{}-{target}", word(kind))
}

pub fn log_path(target: &str) -> String {
    format!("{LOG_FOLDER}/{}.log", file_name(target))
}

pub async fn save_side(out: &Path, report: &SideReport, logs: IndexMap<String, Log>) -> Result<()> {
    Folder::open(out).await?.update(Author::Side, |folder| {
        folder.write(&side_file(report.kind), |file| print_json(file, report))?;
        write_logs(folder, &logs.into_iter().map(|(name, log)| (side_log(report.kind, &name), log)).collect())
    })
}

pub fn write_logs(folder: &mut Folder, logs: &IndexMap<String, Log>) -> Result<()> {
    logs.iter().try_for_each(|(name, log)| folder.write_text(&log_path(name), &log.text()))
}

/// Keeps a copy of what has been written so far.
pub fn keep(folder: &Folder, kind: &str) -> Result<()> {
    let copy = |kept: &Path| folder.fresh.iter().try_for_each(|name| archive::copy(&folder.path, kept, name));
    archive::keep(&folder.path, kind, copy).map(drop)
}
