//! Reads and writes reports in the output folder.

use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use indexmap::IndexMap;
use itertools::Itertools;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::findings::{DIFF_FILE, DiffReport, FINDINGS_FOLDER};
use super::folder::Folder;
use super::history::{HISTORY_FILE, History};
use super::merge::Merged;
use super::search::{Replay, place_replays};
use super::side::{SideKind, SideReport};
use super::written::{Author, LIST_FILE, RENDERED_FILES};
use super::{Report, SCHEMA_VERSION, archive, validate};
use crate::judge::judge;
use crate::launch::Log;
use crate::render::view::View;
use crate::render::{checks, html, junit, markdown, step_summary};
use crate::support::files::{ensure_writable, print_json, read_text, write_atomically};
use crate::support::json::word;
use crate::support::text::{file_name, printable};

pub const REPORT_FILE: &str = "report.json";
pub const PAGE_FILE: &str = "report.html";
pub(super) const SUMMARY_FILE: &str = "summary.md";
pub(super) const JUNIT_FILE: &str = "junit.xml";
pub(super) const FAILED_TESTS_FILE: &str = "failed-tests.json";
pub(super) const LOG_FOLDER: &str = "logs";
pub(super) const REPORT_LIMIT: u64 = 1 << 30;

/// The verdicts are worked out again, so that none rests on the file's word.
pub fn read(path: &Path) -> Result<Report> {
    parse_report(&read_text(path, REPORT_LIMIT)?, path)
}

pub(super) fn parse_report(text: &str, path: &Path) -> Result<Report> {
    let mut report = parse_versioned(text, path, "a report")?;
    validate::report(&report).with_context(|| format!("{} is damaged or was edited", path.display()))?;
    judge(&mut report);
    Ok(report)
}

/// Reads one of our JSON outputs, refusing a format that this release does not know.
pub fn read_versioned<T: DeserializeOwned>(path: &Path, what: &str) -> Result<T> {
    parse_versioned(&read_text(path, REPORT_LIMIT)?, path, what)
}

pub(super) fn parse_versioned<T: DeserializeOwned>(text: &str, path: &Path, what: &str) -> Result<T> {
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

fn rendered_files() -> impl Iterator<Item = String> {
    RENDERED_FILES.iter().map(|(name, _)| (*name).to_owned())
}

pub fn side_file(kind: SideKind) -> String {
    format!("{}.json", word(kind))
}

/// The prefix keeps the logs of `run` in the same folder.
fn side_log(kind: SideKind, target: &str) -> String {
    format!("{}-{target}", word(kind))
}

pub(super) fn log_path(target: &str) -> String {
    format!("{LOG_FOLDER}/{}.log", file_name(target))
}

/// Writes a run's files.
pub async fn save(out: &Path, report: &Report, logs: &IndexMap<String, Log>) -> Result<()> {
    Folder::open(out).await?.update(Author::Run, |folder| {
        write_view(folder, View::of(report))?;
        write_logs(folder, logs)?;
        // An earlier run's logs of other targets would pass for this run's. They stay in that run's folder.
        folder.remove_outdated(|name, by| Path::new(name).starts_with(LOG_FOLDER) && by == Some(Author::Run))?;
        keep(folder, archive::RUN)
    })
}

pub async fn save_merged(
    out: &Path,
    merged: &mut Merged,
    history: Option<&History>,
    replays: Vec<Replay>,
) -> Result<()> {
    Folder::open(out).await?.update(Author::Report, |folder| {
        merged.diff.as_mut().map(|diff| place_replays(folder, diff, replays)).transpose()?;
        write_view(folder, View { history, ..merged.view() })?;
        keep(folder, archive::RUN)
    })
}

pub async fn save_side(out: &Path, report: &SideReport, logs: IndexMap<String, Log>) -> Result<()> {
    Folder::open(out).await?.update(Author::Side, |folder| {
        folder.write(&side_file(report.kind), |file| print_json(file, report))?;
        write_logs(folder, &logs.into_iter().map(|(name, log)| (side_log(report.kind, &name), log)).collect())
    })
}

/// Overwrites a file that the user named. One of an output folder's own stays the tool's to replace.
pub async fn save_rendered(path: &Path, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let (out, name) =
        (Path::new(".").join(path.with_file_name("")), path.file_name().unwrap_or_default().to_string_lossy());
    if !out.join(LIST_FILE).is_file() || !rendered_files().contains(&*name) {
        return write_atomically(path, write);
    }
    let folder = Folder::open(&out).await?;
    folder.update(Author::Report, |folder| write_atomically(path, write).and_then(|()| folder.take_over(&name)))
}

/// Writes the results and all that is rendered from them.
fn write_view(folder: &mut Folder, view: View) -> Result<()> {
    if let Some(report) = view.report {
        folder.write(REPORT_FILE, |file| print_json(file, report))?;
    }
    if let Some(diff) = view.diff {
        folder.write(DIFF_FILE, |file| print_json(file, diff))?;
    }
    for side in view.sides {
        folder.write(&side_file(side.kind), |file| print_json(file, side))?;
    }
    let summary = markdown::summary(view);
    folder.write_text(SUMMARY_FILE, &summary)?;
    step_summary::append(&summary);
    let suites = checks::suites(view);
    folder.write(JUNIT_FILE, |file| junit::write(&suites, file))?;
    folder.write(FAILED_TESTS_FILE, |file| print_json(file, &checks::failed_tests(view, &suites)))?;
    drop(suites);
    let out = folder.path.clone();
    folder.write(PAGE_FILE, |file| write_page(view, &out, file))
}

pub(super) fn write_logs(folder: &mut Folder, logs: &IndexMap<String, Log>) -> Result<()> {
    logs.iter().try_for_each(|(name, log)| folder.write_text(&log_path(name), &log.text()))
}

/// Keeps a copy of what has been written so far.
pub(super) fn keep(folder: &Folder, kind: &str) -> Result<()> {
    let copy = |kept: &Path| folder.fresh.iter().try_for_each(|name| archive::copy(&folder.path, kept, name));
    archive::keep(&folder.path, kind, copy).map(drop)
}

/// The page also shows the findings and the history in `folder`, unless the view has its own.
pub fn write_page(view: View, folder: &Path, file: &mut dyn Write) -> Result<()> {
    let diff = view.diff.is_none().then(|| if_there(&folder.join(DIFF_FILE), read_diff)).flatten();
    let history = view.history.is_none().then(|| if_there(&folder.join(HISTORY_FILE), History::read)).flatten();
    html::write(View { diff: view.diff.or(diff.as_ref()), history: view.history.or(history.as_ref()), ..view }, file)
}

/// A file that nobody asked for must not cost a run its results.
pub(super) fn if_there<T>(path: &Path, read: impl FnOnce(&Path) -> Result<T>) -> Option<T> {
    let read = path.is_file().then(|| read(path))?;
    read.inspect_err(|error| note!("Left out of the page: {}", printable(&format!("{error:#}"), 500))).ok()
}
