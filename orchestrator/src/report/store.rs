//! Reads and writes reports in the output folder.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use indexmap::IndexMap;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::findings::{DIFF_FILE, DiffReport, FINDINGS_FOLDER};
use super::history::{HISTORY_FILE, History};
use super::{Report, SCHEMA_VERSION, archive, validate};
use crate::judge::judge;
use crate::launch::Log;
use crate::render::view::View;
use crate::render::{checks, html, junit, markdown, step_summary};
use crate::support::files::{lock, read_text, write_atomically, write_json, write_text};
use crate::support::json::word;
use crate::support::text::{file_name, printable};

pub const REPORT_FILE: &str = "report.json";
pub const PAGE_FILE: &str = "report.html";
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

/// Writes a run's files.
pub async fn save(out: &Path, report: &Report, logs: &IndexMap<String, Log>) -> Result<()> {
    save_view(out, View::of(report), logs).await
}

/// Writes the results and all that is rendered from them. The lock keeps two runs from leaving a mixture.
pub async fn save_view(out: &Path, view: View<'_>, logs: &IndexMap<String, Log>) -> Result<()> {
    let _lock = lock(out).await?;
    let mut written = Vec::new();
    let mut place = |name: &str| {
        written.push(PathBuf::from(name));
        out.join(name)
    };
    if let Some(report) = view.report {
        write_json(&place(REPORT_FILE), report)?;
    }
    if let Some(diff) = view.diff {
        write_json(&place(DIFF_FILE), diff)?;
    }
    for side in view.sides {
        write_json(&place(&format!("{}.json", word(side.kind))), side)?;
    }
    let summary = markdown::summary(view);
    write_text(&place("summary.md"), &summary)?;
    step_summary::append(&summary);
    let suites = checks::suites(view);
    write_atomically(&place("junit.xml"), |file| junit::write(&suites, file))?;
    write_json(&place("failed-tests.json"), &checks::failed_tests(view, &suites))?;
    drop(suites);
    write_atomically(&place(PAGE_FILE), |file| write_page(view, out, file))?;
    save_logs(out, logs)?;
    written.extend(logs.keys().map(|name| log_path(name)));
    archive::keep(out, &written)
}

/// Replaces the last search's files, and leaves any others in the folder alone.
pub fn save_diff(out: &Path, report: &DiffReport, files: &[String]) -> Result<()> {
    let earlier = read_versioned::<DiffReport>(&out.join(DIFF_FILE), "a diff")
        .map(|earlier| earlier.findings)
        .unwrap_or_default();
    for (finding, text) in report.findings.iter().zip(files) {
        write_text(&out.join(&finding.file), text)?;
    }
    write_json(&out.join(DIFF_FILE), report)?;
    let outdated = earlier.iter().filter(|old| report.findings.iter().all(|new| new.file != old.file));
    for name in outdated.filter_map(|old| Path::new(&old.file).file_name()) {
        let _ = std::fs::remove_file(out.join(FINDINGS_FOLDER).join(name));
    }
    Ok(())
}

pub fn save_logs(out: &Path, logs: &IndexMap<String, Log>) -> Result<()> {
    logs.iter().try_for_each(|(name, log)| write_text(&out.join(log_path(name)), &log.text()))
}

fn log_path(target: &str) -> PathBuf {
    Path::new(LOG_FOLDER).join(format!("{}.log", file_name(target)))
}

/// After `diff`: puts its findings in `report.html`, beside the last run's results if there are any, and in the CI
/// job's summary. The caller holds the folder's lock.
pub fn show_findings(out: &Path, diff: &DiffReport) -> Result<()> {
    let view = View { diff: Some(diff), ..View::default() };
    step_summary::append(&markdown::summary(view));
    let report = if_there(&out.join(REPORT_FILE), read);
    write_atomically(&out.join(PAGE_FILE), |file| write_page(View { report: report.as_ref(), ..view }, out, file))
}

/// The page also shows the findings and the history in `folder`, unless the view has its own.
pub fn write_page(view: View, folder: &Path, file: &mut dyn Write) -> Result<()> {
    let diff = view.diff.is_none().then(|| if_there(&folder.join(DIFF_FILE), read_diff)).flatten();
    let history = view.history.is_none().then(|| if_there(&folder.join(HISTORY_FILE), History::read)).flatten();
    html::write(View { diff: view.diff.or(diff.as_ref()), history: view.history.or(history.as_ref()), ..view }, file)
}

/// A file that nobody asked for must not cost a run its results.
fn if_there<T>(path: &Path, read: impl FnOnce(&Path) -> Result<T>) -> Option<T> {
    let read = path.is_file().then(|| read(path))?;
    read.inspect_err(|error| note!("Left out of the page: {}", printable(&format!("{error:#}"), 500))).ok()
}
