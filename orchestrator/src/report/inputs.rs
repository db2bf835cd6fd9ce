//! Finds and reads saved results of any kind.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use serde::Deserialize;
use serde::de::IgnoredAny;
use walkdir::{DirEntry, WalkDir};

use super::store::{REPORT_LIMIT, parse_report, parse_versioned};
use super::written::RESULT_FILES;
use super::{archive, validate};
use crate::model::findings::DiffReport;
use crate::model::report::Report;
use crate::model::side::SideReport;
use crate::support::files::read_text;

pub struct Saved<T> {
    pub path: PathBuf,
    pub content: T,
}

#[derive(Default)]
pub struct Inputs {
    pub reports: Vec<Saved<Report>>,
    pub diffs: Vec<Saved<DiffReport>>,
    pub sides: Vec<Saved<SideReport>>,
}

impl Inputs {
    /// A folder stands for the results anywhere below it, but for earlier runs and those in `out`.
    pub fn read(paths: &[PathBuf], out: Option<&Path>) -> Result<Self> {
        let out = out.and_then(|out| out.canonicalize().ok());
        let mut inputs = Self::default();
        for path in paths {
            let files = if path.is_dir() { results_below(path, out.as_deref())? } else { vec![path.clone()] };
            files.into_iter().try_for_each(|file| inputs.add(file))?;
        }
        Ok(inputs)
    }

    /// A file's keys say what it is, whatever its name.
    fn add(&mut self, path: PathBuf) -> Result<()> {
        #[derive(Default, Deserialize)]
        struct Keys {
            findings: Option<IgnoredAny>,
            kind: Option<IgnoredAny>,
        }
        let text = read_text(&path, REPORT_LIMIT)?;
        let damaged = || format!("{} is damaged or was edited", path.display());
        match serde_json::from_str(&text).unwrap_or_default() {
            Keys { findings: Some(_), .. } => {
                let content: DiffReport = parse_versioned(&text, &path, "a `diff` result")?;
                validate::run(&content.run).with_context(damaged)?;
                self.diffs.push(Saved { content, path });
            }
            Keys { kind: Some(_), .. } => {
                let content: SideReport = parse_versioned(&text, &path, "a `unit` or `e2e` result")?;
                validate::run(&content.run).with_context(damaged)?;
                self.sides.push(Saved { content, path });
            }
            _ => self.reports.push(Saved { content: parse_report(&text, &path)?, path }),
        }
        Ok(())
    }
}

fn results_below(folder: &Path, out: Option<&Path>) -> Result<Vec<PathBuf>> {
    let is_passed_over = |entry: &DirEntry| {
        entry.file_type().is_dir()
            && (entry.depth() > 1 && archive::is_kept(entry.path())
                || entry.depth() > 0 && out.is_some() && entry.path().canonicalize().ok().as_deref() == out)
    };
    let entries = WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(|entry| !is_passed_over(entry));
    let results = entries.filter_ok(|entry| RESULT_FILES.iter().any(|name| entry.file_name() == *name));
    let files: Vec<_> = results.map_ok(DirEntry::into_path).try_collect()?;
    ensure!(
        !files.is_empty(),
        "{} holds none of {}; give the files themselves if they have other names",
        folder.display(),
        RESULT_FILES.join(", ")
    );
    Ok(files)
}
