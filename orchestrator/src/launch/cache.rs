//! The cache: folders that are made once, become visible only when they are whole, and are made again if damaged.

use std::cmp::Reverse;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use itertools::Itertools;

use super::inventory;
use crate::support::files::{lock, write_text};

const POINTER: &str = "ready";

pub fn root() -> Result<PathBuf> {
    let chosen = std::env::var_os("CONFORMANCE_CACHE_DIR").filter(|folder| !folder.is_empty()).map(PathBuf::from);
    let folder = chosen.or_else(|| Some(dirs::cache_dir()?.join("conformance")));
    Ok(std::path::absolute(folder.context("there is no cache folder; set CONFORMANCE_CACHE_DIR")?)?)
}

/// A family of entries, such as the installs of one wrapper.
pub struct CacheFolder {
    folder: PathBuf,
    capacity: usize,
}

impl CacheFolder {
    pub fn new(family: &str, name: &str) -> Result<Self> {
        Ok(Self { folder: root()?.join(family).join(name), capacity: usize::MAX })
    }

    /// For entries that follow a user's edits: only the latest few stay.
    pub fn keeping_latest(self) -> Self {
        Self { capacity: 4, ..self }
    }

    /// Entries are made in place, since installs record their own path, and published by a pointer file.
    pub async fn get_or_make(&self, key: &str, make: impl AsyncFnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
        let pointer = self.folder.join(format!("{key}.{POINTER}"));
        if let Some(entry) = whole_entry(&pointer).await? {
            return Ok(entry);
        }
        let _lock = lock(&self.folder).await?;
        if let Some(entry) = whole_entry(&pointer).await? {
            return Ok(entry);
        }
        // Without its pointer, a damaged entry is swept away.
        let _ = fs::remove_file(&pointer);
        self.sweep()?;
        // A name of its own keeps the stray installer of a killed run out of this attempt.
        let attempt = tempfile::Builder::new().prefix(&format!("{key}-")).tempdir_in(&self.folder);
        let attempt = attempt.with_context(|| format!("cannot write to {}", self.folder.display()))?;
        make(attempt.path()).await?;
        inventory::take(attempt.path())?;
        write_text(&pointer, &attempt.path().file_name().unwrap_or_default().to_string_lossy())?;
        Ok(attempt.keep())
    }

    /// Removes unfinished attempts, and entries beyond the capacity.
    fn sweep(&self) -> Result<()> {
        let paths = fs::read_dir(&self.folder)?.flatten().map(|entry| entry.path()).collect_vec();
        let pointers = paths.iter().filter(|path| path.extension().is_some_and(|ending| ending == POINTER));
        let newest = pointers.sorted_by_key(|path| Reverse(path.metadata().and_then(|data| data.modified()).ok()));
        let kept =
            newest.take(self.capacity - 1).flat_map(|pointer| [Some(pointer.clone()), follow(pointer)]).collect_vec();
        for path in paths.into_iter().filter(|path| !kept.iter().flatten().contains(path)) {
            let _ = if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) };
        }
        Ok(())
    }
}

/// On a thread of its own, so that other wrappers start meanwhile.
async fn whole_entry(pointer: &Path) -> Result<Option<PathBuf>> {
    let entry = follow(pointer);
    Ok(tokio::task::spawn_blocking(|| entry.filter(|entry| inventory::is_whole(entry))).await?)
}

fn follow(pointer: &Path) -> Option<PathBuf> {
    let name = fs::read_to_string(pointer).ok().filter(|name| !name.is_empty())?;
    Some(pointer.with_file_name(name)).filter(|entry| entry.is_dir())
}
