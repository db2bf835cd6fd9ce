//! The files of a cached folder, to notice when some were lost or cut short. It reads no content, so it is quick.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use crate::support::files::write_text;

const FILE_NAME: &str = ".inventory.json";

/// The path below the folder, the size, and whether it can be run.
#[derive(Serialize, Deserialize)]
struct Item(String, u64, bool);

fn is_program(data: &fs::Metadata) -> bool {
    data.permissions().mode() & 0o100 != 0
}

pub fn take(folder: &Path) -> Result<()> {
    let entries = WalkDir::new(folder).into_iter().flatten();
    let items =
        entries.filter(|entry| !entry.file_type().is_dir() && entry.file_name() != FILE_NAME).filter_map(|entry| {
            let (path, data) = (entry.path().strip_prefix(folder).ok()?.to_str()?, fs::metadata(entry.path()).ok()?);
            // A link may lead to a program of the system, which an update replaces.
            Some(Item(path.to_owned(), if entry.path_is_symlink() { 0 } else { data.len() }, is_program(&data)))
        });
    write_text(&folder.join(FILE_NAME), &serde_json::to_string(&items.collect::<Vec<_>>())?)
}

/// Files may be added and may grow, since a wrapper can write where it runs.
pub fn is_whole(folder: &Path) -> bool {
    let holds = |Item(path, size, was_program): &Item| match fs::metadata(folder.join(path)) {
        Ok(data) => data.len() >= *size && is_program(&data) >= *was_program,
        // Python makes these again.
        Err(_) => path.contains("__pycache__"),
    };
    let items = fs::read(folder.join(FILE_NAME)).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
    items.is_some_and(|items: Vec<Item>| items.iter().all(holds))
}
