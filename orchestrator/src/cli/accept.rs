//! `conformance accept`: makes the known failures describe the last report.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Args;
use itertools::Itertools;

use super::flags::FolderFlags;
use crate::config::Settings;
use crate::judge::accept::{Changes, Unlisted, changes_for_diff, changes_for_run};
use crate::judge::editor::{Editor, UNREVIEWED};
use crate::judge::known::{self, BUNDLED_FILE, KnownFile};
use crate::judge::passed_nothing;
use crate::launch::targets::{is_meant, sdk_of};
use crate::model::cell::Outcome;
use crate::model::findings::DIFF_FILE;
use crate::model::known::{Case, Impact, Item, Kind};
use crate::report::store::{self, REPORT_FILE};
use crate::suite::select::Filter;
use crate::support::exit::{Ending, Exit};
use crate::support::files::ensure_writable;
use crate::support::text::{counted, file_name, printable, suggestion};

#[derive(Args)]
pub struct Arguments {
    /// The report to accept [default: report.json or diff.json in the output folder, whichever is newer]
    report: Option<PathBuf>,
    /// Only these targets
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    sdk: Vec<String>,
    /// Only the scenarios with this name or topic; names may be globs
    #[arg(long, value_name = "GLOB")]
    filter: Vec<String>,
    /// Why these fail
    #[arg(long, value_name = "TEXT", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    reason: Option<String>,
    /// [default: missing-feature for what is unsupported, and sdk-bug for the rest]
    #[arg(long)]
    kind: Option<Kind>,
    /// What it costs users [default: judged from each failure]
    #[arg(long)]
    impact: Option<Impact>,
    /// Also remove the known findings that this `diff` did not meet; another seed may still meet them
    #[arg(long)]
    prune: bool,
    /// Edit DIR/SDK/known-failures.toml, the files that are bundled into the tool
    #[arg(long, value_name = "DIR")]
    bundled: Option<PathBuf>,
    #[command(flatten)]
    folders: FolderFlags,
}

pub fn main(arguments: Arguments) -> Ending {
    let settings = arguments.folders.settings()?;
    let written = |path: &PathBuf| path.metadata().and_then(|data| data.modified()).ok();
    let latest = [DIFF_FILE, REPORT_FILE].map(|name| settings.out().join(name)).into_iter().max_by_key(written);
    let path = arguments.report.clone().or(latest).unwrap_or_default();
    let filter_among = |names: Vec<&String>| {
        Filter::checked_among(&arguments.filter, names.iter().map(|name| (name.as_str(), &[][..])))
    };
    if let Ok(diff) = store::read_diff(&path) {
        let filter = filter_among(diff.findings.iter().flat_map(|finding| [&finding.id, &finding.file]).collect())?;
        for (file, targets) in arguments.files(&settings, diff.targets.keys())? {
            let known = if file.exists() { KnownFile::read(&file)?.known } else { Vec::new() };
            let listed = known.iter().flat_map(|entry| &entry.findings).collect_vec();
            arguments.apply(changes_for_diff(&diff, &targets, &filter, arguments.prune, &listed), &file)?;
        }
        return Ok(Exit::of(diff.complete, false));
    }
    let report = store::read(&path).context("`accept` needs the report of an earlier run")?;
    let stale = report.stale.iter().filter_map(|stale| match &stale.item {
        Item::Case(case) => Some(&case.scenario),
        _ => None,
    });
    let filter = filter_among(report.results.iter().map(|result| &result.name).chain(stale).collect())?;
    let mut has_refused = false;
    for (file, mut targets) in arguments.files(&settings, report.targets.keys())? {
        for name in targets.extract_if(.., |name| passed_nothing(&report, name)) {
            note!("{} passed no scenario, so nothing is listed for it. Check its wrapper.", printable(name, 200));
            has_refused = true;
        }
        if !targets.is_empty() {
            arguments.apply(changes_for_run(&report, &targets, &filter, arguments.bundled.is_some()), &file)?;
        }
    }

    let cells = report.results.iter().flat_map(|result| result.sdks.values());
    let errors = cells.filter(|cell| matches!(cell.outcome, Outcome::Error | Outcome::NotRun)).count();
    if errors > 0 {
        note!("{} broke or did not run, which no known failure can excuse.", counted(errors, "result"));
    }
    Ok(Exit::of(report.complete, errors > 0 || has_refused))
}

impl Arguments {
    /// The file of each chosen SDK, with that SDK's targets.
    fn files<'a>(
        &self,
        settings: &Settings,
        targets: impl Iterator<Item = &'a String> + Clone,
    ) -> Result<BTreeMap<PathBuf, Vec<&'a String>>> {
        let file = |target: &&String| match &self.bundled {
            Some(wrappers) => wrappers.join(file_name(&sdk_of(target))).join(BUNDLED_FILE),
            None => known::local_path(settings.known_failures(), &sdk_of(target)),
        };
        Ok(self.chosen(targets)?.into_iter().into_group_map_by(file).into_iter().collect())
    }

    fn chosen<'a>(&self, targets: impl Iterator<Item = &'a String> + Clone) -> Result<Vec<&'a String>> {
        if let Some(wanted) = self.sdk.iter().find(|wanted| !targets.clone().any(|target| is_meant(wanted, target))) {
            anyhow::bail!("the report has no target `{wanted}`{}", suggestion(wanted, targets));
        }
        Ok(targets
            .filter(|target| self.sdk.is_empty() || self.sdk.iter().any(|wanted| is_meant(wanted, target)))
            .collect())
    }

    fn apply(&self, changes: Changes, file: &Path) -> Result<()> {
        let (mut editor, mut added, mut pruned) = (Editor::open(file)?, 0, 0);
        for (item, scope) in &changes.remove {
            pruned += usize::from(editor.remove(item, scope.as_ref())?);
        }
        for (item, mut scope) in changes.switch_off {
            if let Some(path) = scope.source.as_mut().filter(|source| source.starts_with(['.', '/'])) {
                *path = as_seen_from(file, path)?;
            }
            pruned += usize::from(editor.mark_fixed(&item, &scope)?);
        }
        // One reason is one cause, so its entry takes the worst impact.
        let worst = changes.add.iter().map(|(unlisted, _)| unlisted.impact).min().filter(|_| self.reason.is_some());
        for (Unlisted { mut item, mut kind, mut impact, reason }, scope) in changes.add {
            if reason.is_none() {
                (kind, impact) = (self.kind.unwrap_or(kind), self.impact.or(worst).unwrap_or(impact));
                if let Item::Case(Case { file: Some(scenarios), .. }) = &mut item {
                    *scenarios = as_seen_from(file, scenarios)?;
                }
            }
            let reason = reason.as_deref().or(self.reason.as_deref()).unwrap_or(UNREVIEWED);
            added += usize::from(editor.add(&item, kind, impact, reason, &scope)?);
        }
        let name = printable(&file.display().to_string(), 500);
        match editor.save(file)? {
            true => say!("{name}: {added} added, {pruned} pruned"),
            false => say!("{name}: nothing to change"),
        }
        Ok(())
    }
}

/// The path relative to a file's folder, so that it holds wherever the tool is run.
fn as_seen_from(file: &Path, path: &str) -> Result<String> {
    let folder = std::path::absolute(file)?.with_file_name("");
    ensure_writable(&folder)?;
    let relative =
        Path::new(path).canonicalize().ok().and_then(|path| pathdiff::diff_paths(path, folder.canonicalize().ok()?));
    Ok(relative.map_or_else(|| path.to_owned(), |relative| relative.display().to_string()))
}
