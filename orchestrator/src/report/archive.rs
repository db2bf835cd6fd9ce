//! Keeps the last runs' files under `runs/TIMESTAMP/`.

use std::fs;
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};
use itertools::Itertools;

use super::store::LOG_FOLDER;

const FOLDER: &str = "runs";
const KEPT_RUNS: usize = 10;
/// Holds its folder's name, so that a run that the user renamed or copied is theirs to keep.
pub const MARKER: &str = ".conformance-run";

/// `files` are below `out`, and were just written.
pub fn keep(out: &Path, files: &[PathBuf]) -> Result<()> {
    let runs = out.join(FOLDER);
    let keep = || {
        fs::create_dir_all(&runs)?;
        let earlier = fs::read_dir(&runs)?.flatten().filter(is_ours).map(|entry| entry.path()).sorted().collect_vec();
        // A merge has no logs of its own, and those that are there may be of its parts.
        if files.iter().any(|file| file.starts_with(LOG_FOLDER)) {
            earlier.iter().for_each(|run| remove_leftover_logs(run, out));
        }
        let folder = create_folder(&runs)?;
        for file in files {
            let (from, to) = (out.join(file).canonicalize()?, folder.join(file));
            to.parent().map_or(Ok(()), fs::create_dir_all)?;
            // A link is safe, since outputs are replaced and never rewritten in place.
            fs::hard_link(&from, &to).or_else(|_| fs::copy(&from, &to).map(drop))?;
        }
        earlier.iter().rev().skip(KEPT_RUNS - 1).try_for_each(fs::remove_dir_all)
    };
    keep().with_context(|| format!("cannot keep this run in {}", runs.display()))
}

fn is_ours(entry: &fs::DirEntry) -> bool {
    entry.file_type().is_ok_and(|kind| kind.is_dir())
        && fs::read_to_string(entry.path().join(MARKER)).is_ok_and(|name| entry.file_name() == *name)
}

fn create_folder(runs: &Path) -> io::Result<PathBuf> {
    loop {
        let name = humantime::format_rfc3339_millis(SystemTime::now()).to_string().replace(':', "-");
        let folder = runs.join(&name);
        match fs::create_dir(&folder) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            created => return created.and_then(|()| fs::write(folder.join(MARKER), name)).map(|()| folder),
        }
    }
}

/// An earlier run's logs of other targets would pass for this run's. They stay in that run's folder.
fn remove_leftover_logs(run: &Path, out: &Path) {
    let identity = |path: &Path| fs::symlink_metadata(path).ok().map(|file| (file.dev(), file.ino()));
    for kept in fs::read_dir(run.join(LOG_FOLDER)).into_iter().flatten().flatten() {
        let current = out.join(LOG_FOLDER).join(kept.file_name());
        if identity(&current) == identity(&kept.path()) {
            let _ = fs::remove_file(current);
        }
    }
}
