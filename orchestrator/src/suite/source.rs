//! Finds scenario files, and says where in one an error lies.

use std::fmt::Display;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use itertools::Itertools;
use serde::Deserialize;
use walkdir::WalkDir;

use crate::support::bundled::Scenarios;
use crate::support::files::{INPUT_LIMIT, read_text};

/// Starts the file name of each bundled scenario.
pub const BUNDLED: &str = "bundled:";

pub struct SourceFile {
    pub name: String,
    pub text: String,
    line_ends: Vec<usize>,
}

pub fn read_files(paths: &[PathBuf]) -> Result<Vec<SourceFile>> {
    if paths.is_empty() {
        let files = Scenarios::iter().sorted().filter_map(|name| Some((Scenarios::get(&name)?.data, name)));
        return files
            .map(|(data, name)| Ok(SourceFile::new(format!("{BUNDLED}{name}"), String::from_utf8(data.into())?)))
            .collect();
    }
    let found: Vec<_> = paths.iter().map(|path| find_files(path)).flatten_ok().try_collect()?;
    found
        .iter()
        .unique_by(|path| path.canonicalize().unwrap_or_else(|_| path.into()))
        .map(|path| SourceFile::read(path))
        .collect()
}

/// The file itself, or the `.json` files below a folder.
pub fn find_files(path: &Path) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for entry in WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_visible) {
        let entry = entry.map_err(|error| error.into_io_error().map_or(anyhow!("its links form a loop"), Into::into));
        let entry = entry.with_context(|| format!("cannot read {}", path.display()))?;
        let is_json = entry.path().extension().is_some_and(|ending| ending.eq_ignore_ascii_case("json"));
        if !entry.file_type().is_dir() && (entry.depth() == 0 || is_json) {
            found.push(entry.into_path());
        }
    }
    ensure!(!found.is_empty(), "{} has no .json files", path.display());
    Ok(found)
}

pub fn is_visible(entry: &walkdir::DirEntry) -> bool {
    entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
}

impl SourceFile {
    pub fn new(name: String, text: String) -> Self {
        Self { line_ends: text.match_indices('\n').map(|(at, _)| at).collect(), name, text }
    }

    pub fn read(path: &Path) -> Result<Self> {
        Ok(Self::new(path.display().to_string(), read_text(path, INPUT_LIMIT)?))
    }

    pub fn stem(&self) -> String {
        let path = Path::new(self.name.trim_start_matches(BUNDLED));
        path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// Where a slice of the file's text lies in it.
    pub fn span(&self, part: &str) -> Range<usize> {
        let start = part.as_ptr() as usize - self.text.as_ptr() as usize;
        start..start + part.len()
    }

    pub fn line(&self, part: &str) -> usize {
        self.line_ends.partition_point(|&end| end < self.span(part).start) + 1
    }

    /// Parses text that starts on the given line of the file.
    pub fn parse<'a, T: Deserialize<'a>>(&self, text: &'a str, line: usize, subject: impl Display) -> Result<T> {
        serde_json::from_str(text).map_err(|error| {
            // Tracking the path is slow, so it is done only to explain a failure.
            let tracked = serde_path_to_error::deserialize::<_, T>(&mut serde_json::Deserializer::from_str(text));
            let path = tracked.err().map(|error| error.path().to_string()).filter(|path| !matches!(&**path, "." | "?"));
            let message = error.to_string();
            let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
            let path = path.map_or_else(String::new, |path| format!("{path}: "));
            anyhow!("{}:{}:{}: {subject}{path}{cause}", self.name, line + error.line().max(1) - 1, error.column())
        })
    }
}
