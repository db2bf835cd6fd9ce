//! The working directory, which each job borrows and leaves as it found it.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use tempfile::TempDir;
use walkdir::WalkDir;

use crate::support::files::{ensure_writable, remove, state_folder, try_lock, write_atomically};
use crate::support::inside::Pattern;
use crate::support::text::{digest, printable};

/// Lists the operator's paths for as long as a job may have added others.
const INVENTORY: &str = "inventory";
/// Holds the operator's files that would be taken for a job's artifacts.
const SET_ASIDE: &str = "set-aside";

pub struct Folder {
    pub root: PathBuf,
    /// Outside the root, where jobs do not see it.
    state: PathBuf,
    _lock: File,
    _temporary: Option<TempDir>,
}

impl Folder {
    pub fn claim(chosen: Option<&Path>) -> Result<Self> {
        let (root, states, temporary) = match chosen {
            Some(root) => (root.to_owned(), state_folder("agent")?, None),
            None => {
                let folder = tempfile::Builder::new().prefix("conformance-agent-").tempdir()?;
                (folder.path().join("work"), folder.path().join("state"), Some(folder))
            }
        };
        ensure_writable(&root)?;
        ensure_writable(&states)?;
        let (root, states) = (root.canonicalize()?, states.canonicalize()?);
        ensure!(
            !states.starts_with(&root),
            "{} holds {}; give the agent a folder of its own",
            root.display(),
            states.display()
        );
        let lock = try_lock(&root)?.with_context(|| format!("another agent works in {}", root.display()))?;
        let state = states.join(digest(root.as_os_str().as_bytes()));
        let folder = Self { root, state, _lock: lock, _temporary: temporary };
        folder.recover()?;
        Ok(folder)
    }

    /// Whatever appears in the folder from now on is removed when the result is dropped.
    pub fn borrow_for_job(&self, artifacts: &[Pattern]) -> Result<Borrowed<'_>> {
        self.recover()?;
        let entries = WalkDir::new(&self.root).min_depth(1).into_iter();
        let paths = entries.map(|entry| anyhow::Ok(entry?.path().strip_prefix(&self.root)?.to_owned()));
        let inventory: HashSet<_> = paths.try_collect()?;
        write_atomically(&self.state.join(INVENTORY), |file| {
            Ok(inventory.iter().try_for_each(|path| file.write_all(&[path.as_os_str().as_bytes(), b"\0"].concat()))?)
        })?;
        let borrowed = Borrowed { folder: self, inventory };
        for stale in artifacts.iter().flat_map(|pattern| pattern.files_in(&self.root)) {
            move_path(&self.root.join(&stale), &self.state.join(SET_ASIDE).join(stale))?;
        }
        Ok(borrowed)
    }

    /// Clears up after an agent that was killed in a job. The operator may have added files since, so none is deleted.
    fn recover(&self) -> Result<()> {
        let Ok(listing) = fs::read(self.state.join(INVENTORY)) else { return Ok(()) };
        let inventory = listing.split(|&byte| byte == 0).map(|path| OsStr::from_bytes(path).into()).collect();
        let leftovers = self.state.with_extension(format!("leftovers-{:08x}", rand::random::<u32>()));
        self.restore(&inventory, |path| move_path(&self.root.join(path), &leftovers.join(path)))?;
        if leftovers.exists() {
            note!("Moved what an unfinished job left to {}.", printable(&leftovers.display().to_string(), 500));
        }
        Ok(())
    }

    fn restore(&self, inventory: &HashSet<PathBuf>, discard: impl Fn(&Path) -> Result<()>) -> Result<()> {
        let mut entries = WalkDir::new(&self.root).min_depth(1).into_iter();
        while let Some(entry) = entries.next() {
            let entry = entry?;
            let path = entry.path().strip_prefix(&self.root)?;
            if !inventory.contains(path) {
                if entry.file_type().is_dir() {
                    entries.skip_current_dir();
                }
                discard(path)?;
            }
        }
        let set_aside = self.state.join(SET_ASIDE);
        for entry in WalkDir::new(&set_aside).into_iter().flatten().filter(|entry| entry.file_type().is_file()) {
            let path = entry.path().strip_prefix(&set_aside)?;
            if self.root.join(path).symlink_metadata().is_ok() {
                discard(path)?;
            }
            move_path(entry.path(), &self.root.join(path))?;
        }
        remove(&self.state)
    }
}

pub struct Borrowed<'a> {
    folder: &'a Folder,
    inventory: HashSet<PathBuf>,
}

impl Drop for Borrowed<'_> {
    fn drop(&mut self) {
        let Folder { root, .. } = self.folder;
        // The inventory stays after a failure, so the next job begins with another attempt.
        if let Err(error) = self.folder.restore(&self.inventory, |path| remove(&root.join(path))) {
            note!("The job's files are not all removed yet: {}", printable(&format!("{error:#}"), 500));
        }
    }
}

fn move_path(from: &Path, to: &Path) -> Result<()> {
    fs::create_dir_all(to.with_file_name(""))?;
    // Only `mv` crosses file systems.
    let moved = fs::rename(from, to).is_ok() || Command::new("mv").args([from, to]).output()?.status.success();
    ensure!(moved, "cannot move {} to {}", from.display(), to.display());
    Ok(())
}
