//! Writes results into the output folder, with all that is rendered from them.

use std::io::Write;
use std::path::Path;

use anyhow::Result;
use indexmap::IndexMap;
use itertools::Itertools;

use super::search::{Replay, place_replays};
use super::{checks, html, junit, markdown, step_summary};
use crate::launch::Log;
use crate::model::findings::DIFF_FILE;
use crate::model::report::Report;
use crate::report::archive;
use crate::report::folder::Folder;
use crate::report::history::{HISTORY_FILE, History};
use crate::report::merge::Merged;
use crate::report::store::{
    FAILED_TESTS_FILE, JUNIT_FILE, LOG_FOLDER, PAGE_FILE, REPORT_FILE, SUMMARY_FILE, keep, read_diff, rendered_files,
    side_file, write_logs,
};
use crate::report::view::View;
use crate::report::written::{Author, LIST_FILE};
use crate::support::files::{print_json, write_atomically};
use crate::support::text::printable;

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

/// The page also shows the findings and the history in `folder`, unless the view has its own.
pub fn write_page(view: View, folder: &Path, file: &mut dyn Write) -> Result<()> {
    let diff = view.diff.is_none().then(|| if_there(&folder.join(DIFF_FILE), read_diff)).flatten();
    let history = view.history.is_none().then(|| if_there(&folder.join(HISTORY_FILE), History::read)).flatten();
    html::write(View { diff: view.diff.or(diff.as_ref()), history: view.history.or(history.as_ref()), ..view }, file)
}

/// A file that nobody asked for must not cost a run its results.
pub fn if_there<T>(path: &Path, read: impl FnOnce(&Path) -> Result<T>) -> Option<T> {
    let read = path.is_file().then(|| read(path))?;
    read.inspect_err(|error| note!("Left out of the page: {}", printable(&format!("{error:#}"), 500))).ok()
}
