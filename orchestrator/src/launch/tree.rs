//! Reads a user's folder without ever writing to it.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use walkdir::{DirEntry, WalkDir};

use super::cache;
use crate::config::Settings;
use crate::support::text::digest;

const NEVER_COPIED: [&str; 3] = [".git", "__pycache__", ".gradle"];
/// Copied, since a build needs them, but too large to read on every run.
pub const DEPENDENCIES: [&str; 3] = ["node_modules", ".venv", "venv"];

pub struct Tree {
    pub root: PathBuf,
    /// Our own folders, which lie inside the tree when the tool is run from there.
    ours: Vec<PathBuf>,
}

impl Tree {
    pub fn new(root: &Path, settings: &Settings) -> Result<Self> {
        let root = root.canonicalize().with_context(|| format!("cannot read {}", root.display()))?;
        ensure!(root.is_dir(), "{} is not a folder", root.display());
        let ours = [settings.out(), settings.known_failures(), &cache::root()?].map(Path::canonicalize);
        Ok(Self { ours: ours.into_iter().flatten().filter(|path| *path != root).collect(), root })
    }

    /// Changes whenever a file does.
    pub fn digest(&self) -> Result<String> {
        let mut content = String::new();
        for entry in self.walk(&DEPENDENCIES) {
            let (entry, relative) = entry?;
            let bytes = match entry.path().is_file() {
                true => fs::read(entry.path()).with_context(|| format!("cannot read {}", entry.path().display()))?,
                false => Vec::new(),
            };
            content.push_str(&format!("{relative:?} {}\n", digest(bytes)));
        }
        Ok(digest(content))
    }

    pub fn copy_to(&self, destination: &Path) -> Result<()> {
        for entry in self.walk(&[]) {
            let (entry, relative) = entry?;
            let copy = || {
                let to = destination.join(&relative);
                if entry.file_type().is_dir() {
                    fs::create_dir_all(to)?;
                } else if entry.file_type().is_file() {
                    fs::copy(entry.path(), &to)?;
                    fs::set_permissions(
                        to,
                        fs::Permissions::from_mode(entry.metadata()?.permissions().mode() | 0o200),
                    )?;
                } else if let (true, Ok(linked)) = (entry.path_is_symlink(), entry.path().canonicalize()) {
                    // A link back into the original would let a build write there.
                    let up: PathBuf = relative.components().skip(1).map(|_| "..").collect();
                    symlink(
                        linked.strip_prefix(&self.root).map_or(linked.clone(), |inside| up.join(".").join(inside)),
                        to,
                    )?;
                }
                anyhow::Ok(())
            };
            copy().with_context(|| format!("cannot copy {}", entry.path().display()))?;
        }
        Ok(())
    }

    /// Whether a path that may hold globs names anything in the tree.
    pub fn contains(&self, pattern: &str) -> Result<bool> {
        if !pattern.contains(['*', '?', '{', '[']) {
            return Ok(self.root.join(pattern).exists());
        }
        let glob = globset::GlobBuilder::new(pattern).literal_separator(true).build()?.compile_matcher();
        Ok(self.walk(&DEPENDENCIES).flatten().any(|(_, relative)| glob.is_match(relative)))
    }

    /// Each entry with its path below the root.
    pub fn walk<'a>(&'a self, also_skipped: &'a [&str]) -> impl Iterator<Item = Result<(DirEntry, PathBuf)>> {
        let wanted = move |entry: &DirEntry| {
            let skipped = NEVER_COPIED.iter().chain(also_skipped).any(|name| entry.file_name() == *name)
                || self.ours.iter().any(|path| path == entry.path())
                // Build tools such as cargo mark their output this way.
                || entry.file_type().is_dir() && entry.path().join("CACHEDIR.TAG").exists();
            entry.depth() == 0 || !skipped
        };
        WalkDir::new(&self.root).sort_by_file_name().into_iter().filter_entry(wanted).map(|entry| {
            let entry = entry?;
            let relative = entry.path().strip_prefix(&self.root)?.to_owned();
            Ok((entry, relative))
        })
    }
}
