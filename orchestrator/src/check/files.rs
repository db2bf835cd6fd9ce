//! Validates input files with the readers that a run uses, and goes on after a bad one.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use itertools::Itertools;
use walkdir::WalkDir;

use crate::config::{self, Settings};
use crate::judge::known::{BUNDLED_FILE, KnownFile};
use crate::launch::{MANIFEST, Wrapper};
use crate::model::scenario::Scenario;
use crate::suite::{self, SourceFile};
use crate::support::files::{INPUT_LIMIT, parse_toml, read_text};

#[derive(Default)]
pub struct Findings {
    pub files: usize,
    pub scenarios: Vec<Scenario>,
    pub errors: Vec<anyhow::Error>,
    seen: Vec<PathBuf>,
}

#[derive(Clone, Copy)]
enum Toml {
    Config,
    Manifest,
    KnownFailures,
}

impl Findings {
    pub fn config_files(&mut self) {
        config::files().for_each(|file| self.toml(&file, Some(Toml::Config)));
    }

    pub fn known_failures(&mut self, folder: &Path) {
        toml_files(folder, 1).for_each(|file| self.toml(&file, Some(Toml::KnownFailures)));
    }

    /// With no paths, the bundled suite.
    pub fn suite(&mut self, paths: &[PathBuf]) {
        if paths.is_empty() {
            match suite::read_files(&[]) {
                Ok(files) => files.into_iter().for_each(|file| self.scenario_file(Ok(file))),
                Err(error) => self.errors.push(error),
            }
        }
        for path in paths {
            match suite::find_files(path) {
                Ok(files) => self.scenario_files(files),
                Err(error) => self.errors.push(error),
            }
        }
    }

    /// A file of any kind, or a folder of them.
    pub fn path(&mut self, path: &Path) {
        let is_wrapper = path.join(MANIFEST).is_file();
        // A wrapper's other JSON and TOML files belong to its toolchain.
        let tomls = match is_wrapper {
            true => [MANIFEST, BUNDLED_FILE].iter().map(|name| path.join(name)).filter(|file| file.exists()).collect(),
            false => toml_files(path, usize::MAX).collect_vec(),
        };
        tomls.iter().for_each(|file| self.toml(file, None));
        if tomls.is_empty() {
            self.suite(&[path.to_owned()]);
        } else if path.is_dir() && !is_wrapper {
            self.scenario_files(suite::find_files(path).unwrap_or_default());
        }
    }

    pub fn repeated_names(&mut self) {
        self.errors.extend(suite::ensure_distinct(&self.scenarios).err());
    }

    fn scenario_files(&mut self, files: Vec<PathBuf>) {
        for file in files {
            if self.is_new(&file) {
                self.scenario_file(SourceFile::read(&file));
            }
        }
    }

    fn scenario_file(&mut self, file: Result<SourceFile>) {
        self.files += 1;
        match file.and_then(|file| suite::parse(&file, false)) {
            Ok(scenarios) => self.scenarios.extend(scenarios),
            Err(error) => self.errors.push(error),
        }
    }

    fn toml(&mut self, file: &Path, kind: Option<Toml>) {
        if self.is_new(file) {
            self.files += 1;
            let checked = kind.map_or_else(|| recognize(file), Ok).and_then(|kind| match kind {
                Toml::Config => self.config(file),
                Toml::Manifest => Wrapper::read("", file).map(drop),
                Toml::KnownFailures => KnownFile::read(file).map(drop),
            });
            self.errors.extend(checked.err());
        }
    }

    fn config(&mut self, file: &Path) -> Result<()> {
        for (sdk, settings) in Settings::read(file)?.sdk {
            let Some(wrapper) = settings.wrapper else { continue };
            let manifest = Wrapper::manifest_of(&sdk, wrapper).with_context(|| file.display().to_string())?;
            self.toml(&manifest, Some(Toml::Manifest));
        }
        Ok(())
    }

    fn is_new(&mut self, file: &Path) -> bool {
        let file = file.canonicalize().unwrap_or_else(|_| file.to_owned());
        let is_new = !self.seen.contains(&file);
        self.seen.push(file);
        is_new
    }
}

fn toml_files(path: &Path, depth: usize) -> impl Iterator<Item = PathBuf> {
    let entries = WalkDir::new(path).max_depth(depth).sort_by_file_name().into_iter().filter_entry(suite::is_visible);
    let paths = entries.flatten().map(walkdir::DirEntry::into_path);
    paths.filter(|path| path.is_file() && path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("toml")))
}

/// Known-failure files are named after their SDK, so the keys decide where the name does not.
fn recognize(file: &Path) -> Result<Toml> {
    let table: toml::Table = parse_toml(&read_text(file, INPUT_LIMIT)?, &file.display().to_string())?;
    let has = |keys: &[&str]| keys.iter().any(|key| table.contains_key(*key));
    Ok(match file.file_name().and_then(|name| name.to_str()) {
        Some(config::FILE_NAME) => Toml::Config,
        Some(MANIFEST) => Toml::Manifest,
        _ if has(&["start"]) => Toml::Manifest,
        _ if has(&["version", "known", "fixed"]) => Toml::KnownFailures,
        _ => Toml::Config,
    })
}
