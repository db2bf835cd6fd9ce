//! Writes the files of a `diff`: its results, and a scenario for each finding.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use indexmap::IndexMap;

use super::outputs::{if_there, write_page};
use super::{markdown, step_summary};
use crate::launch::Log;
use crate::model::findings::{DIFF_FILE, DiffReport, FINDINGS_FOLDER};
use crate::report::archive::{self, INCOMPLETE_SEARCH, SEARCH};
use crate::report::folder::Folder;
use crate::report::store::{self, PAGE_FILE, REPORT_FILE, log_path, read_diff};
use crate::report::view::View;
use crate::report::written::Author;
use crate::support::files::{print_json, write_json, write_text};
use crate::support::text::printable;

/// The scenario that replays a finding.
pub struct Replay {
    /// Its path below the output folder.
    pub name: String,
    pub text: String,
}

/// Returns the folder that holds the files. A search that came to nothing, or was cut short, goes only among the kept
/// runs if it would take the place of earlier findings.
pub async fn save(
    out: &Path,
    report: &mut DiffReport,
    texts: Vec<String>,
    logs: &IndexMap<String, Log>,
    was_cut_short: bool,
) -> Result<PathBuf> {
    let replays = report.findings.iter().zip(texts).map(|(finding, text)| Replay { name: finding.file.clone(), text });
    let (replays, folder): (Vec<_>, _) = (replays.collect(), Folder::open(out).await?);
    let has_failed = was_cut_short || !report.complete && report.findings.is_empty();
    let spares_earlier =
        has_failed && read_diff(&out.join(DIFF_FILE)).is_ok_and(|earlier| !earlier.findings.is_empty());
    let home = if spares_earlier {
        save_among_runs(out, report, &replays, logs)
    } else {
        folder.update(Author::Diff, |folder| replace_last(folder, report, replays, logs)).map(|()| out.to_owned())
    };
    step_summary::append(&markdown::summary(View { diff: Some(report), ..View::default() }));
    home
}

fn save_among_runs(
    out: &Path,
    report: &DiffReport,
    replays: &[Replay],
    logs: &IndexMap<String, Log>,
) -> Result<PathBuf> {
    let kept = archive::keep(out, INCOMPLETE_SEARCH, |folder| {
        replays.iter().try_for_each(|replay| write_text(&folder.join(&replay.name), &replay.text))?;
        logs.iter().try_for_each(|(target, log)| write_text(&folder.join(log_path(target)), &log.text()))?;
        write_json(&folder.join(DIFF_FILE), report)
    })?;
    let [out, shown] = [out, &kept].map(|folder| printable(&folder.display().to_string(), 500));
    note!("{out} still holds the findings of the search before. This one is in {shown}.");
    Ok(kept)
}

fn replace_last(
    folder: &mut Folder,
    report: &mut DiffReport,
    replays: Vec<Replay>,
    logs: &IndexMap<String, Log>,
) -> Result<()> {
    let out = folder.path.clone();
    place_replays(folder, report, replays)?;
    folder.write(DIFF_FILE, |file| print_json(file, report))?;
    store::write_logs(folder, logs)?;
    store::keep(folder, if report.complete { SEARCH } else { INCOMPLETE_SEARCH })?;
    // The page is not kept with the search, since it also shows the last run's results.
    let run = if_there(&out.join(REPORT_FILE), store::read);
    let view = View { report: run.as_ref(), diff: Some(report), ..View::default() };
    folder.write(PAGE_FILE, |file| write_page(view, &out, file))
}

/// Writes each scenario, under another name if the user's file has its own. Only a complete search removes earlier ones.
pub(super) fn place_replays(folder: &mut Folder, report: &mut DiffReport, replays: Vec<Replay>) -> Result<()> {
    let mut taken: HashSet<_> = report.findings.iter().map(|finding| finding.file.clone()).collect();
    for Replay { name: wanted, text } in replays {
        let stem = wanted.trim_end_matches(".json");
        let (mut name, mut renamed) = (wanted.clone(), text.clone());
        for number in 2.. {
            let is_free = name == wanted || !taken.contains(&name);
            if is_free && fs::read(folder.path.join(&name)).is_ok_and(|there| there == renamed.as_bytes()) {
                folder.take_over(&name)?;
                break;
            }
            if is_free && !folder.standing(&name).is_the_users() {
                folder.write_text(&name, &renamed)?;
                break;
            }
            // The scenario's id follows its file's name, so that the folder can be run as a whole.
            name = format!("{stem}-{number}.json");
            renamed = text.replacen(&format!("\"{stem}\""), &format!("\"{stem}-{number}\""), 1);
        }
        report
            .findings
            .iter_mut()
            .filter(|finding| finding.file == wanted)
            .for_each(|finding| finding.file = name.clone());
        taken.insert(name);
    }
    let is_current = |name: &str| report.findings.iter().any(|finding| finding.file == name);
    folder
        .remove_outdated(|name, _| report.complete && Path::new(name).starts_with(FINDINGS_FOLDER) && !is_current(name))
}
