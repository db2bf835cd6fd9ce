//! Keeps the files of the last runs and searches under `runs/TIMESTAMP/`.

use std::collections::BTreeMap;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use crate::support::files::{checksum, remove, write_json};

pub const FOLDER: &str = "runs";
/// These end the folders' names. Each kind is counted alone, so that one does not push out another.
pub const RUN: &str = "";
pub const SEARCH: &str = "-diff";
pub const INCOMPLETE_SEARCH: &str = "-incomplete-diff";
/// Never removed.
pub const SET_ASIDE: &str = "-set-aside";
const KEPT_OF_A_KIND: usize = 10;
const SEAL_FILE: &str = "kept-files.json";

/// What a folder was when it was kept. One that has been renamed, changed or added to is the user's.
#[derive(PartialEq, Serialize, Deserialize)]
struct Seal {
    folder: String,
    checksums: BTreeMap<String, String>,
}

impl Seal {
    fn of(folder: &Path) -> Result<Self> {
        let mut checksums = BTreeMap::new();
        for entry in
            WalkDir::new(folder).follow_root_links(false).into_iter().filter_ok(|entry| !entry.file_type().is_dir())
        {
            let entry = entry?;
            ensure!(entry.file_type().is_file(), "{} is not a plain file", entry.path().display());
            let name = entry.path().strip_prefix(folder)?.to_string_lossy();
            if name != SEAL_FILE {
                checksums.insert(name.into_owned(), checksum(entry.path())?);
            }
        }
        Ok(Self { folder: name_of(folder), checksums })
    }

    fn read(folder: &Path) -> Option<Self> {
        let seal: Self = serde_json::from_slice(&fs::read(folder.join(SEAL_FILE)).ok()?).ok()?;
        (seal.folder == name_of(folder)).then_some(seal)
    }
}

fn name_of(folder: &Path) -> String {
    folder.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// What follows the time in the name of a folder that was made here.
fn kind_of(folder: &Path) -> Option<String> {
    let name = name_of(folder);
    let (time, kind) = name.split_once('Z')?;
    let shape = time.replace(|c: char| c.is_ascii_digit(), "0");
    (shape == "0000-00-00T00-00-00.000").then(|| kind.to_owned())
}

/// Whether it holds earlier results, under the name that it was given or another.
pub fn is_kept(folder: &Path) -> bool {
    let is_among_runs = folder.parent().is_some_and(|parent| parent.ends_with(FOLDER));
    is_among_runs && kind_of(folder).is_some()
        || [SEAL_FILE, ".conformance-run"].iter().any(|sign| folder.join(sign).exists())
}

/// `fill` puts the files into the new folder, which is returned.
pub fn keep(out: &Path, kind: &str, fill: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    let runs = out.join(FOLDER);
    let keep = || {
        let folder = create_folder(out, kind)?;
        fill(&folder)?;
        write_json(&folder.join(SEAL_FILE), &Seal::of(&folder)?)?;
        let others = fs::read_dir(&runs)?.flatten().map(|entry| entry.path()).filter(|other| *other != folder);
        let alike = others.filter(|other| kind_of(other).as_deref() == Some(kind)).sorted().rev();
        for (old, seal) in alike.filter_map(|old| Seal::read(&old).map(|seal| (old, seal))).skip(KEPT_OF_A_KIND - 1) {
            if Seal::of(&old).is_ok_and(|now| now == seal) {
                remove(&old)?;
            }
        }
        anyhow::Ok(folder)
    };
    keep().with_context(|| format!("cannot keep this run in {}", runs.display()))
}

/// Not a hard link, through which an edit of one would change the other.
pub fn copy(out: &Path, folder: &Path, name: &str) -> Result<()> {
    let (from, to) = (out.join(name), folder.join(name));
    let copied = fs::create_dir_all(to.with_file_name("")).and_then(|()| fs::copy(&from, &to));
    copied.map(drop).with_context(|| format!("cannot copy {} to {}", from.display(), to.display()))
}

pub fn create_folder(out: &Path, kind: &str) -> Result<PathBuf> {
    loop {
        let time = humantime::format_rfc3339_millis(SystemTime::now()).to_string().replace(':', "-");
        let folder = out.join(FOLDER).join(time + kind);
        match fs::create_dir_all(out.join(FOLDER)).map(|()| fs::create_dir(&folder)) {
            Ok(Err(error)) if error.kind() == ErrorKind::AlreadyExists => {}
            created => {
                created.flatten().with_context(|| format!("cannot write to {}", folder.display()))?;
                return Ok(folder);
            }
        }
    }
}
