//! The files of a cached folder, to notice when some were lost or changed. It reads only those with another time.

use std::cmp::Ordering;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::time::SystemTime;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use crate::support::files::{checksum, write_text};

const FILE_NAME: &str = ".inventory.json";

#[derive(Serialize, Deserialize)]
struct Item {
    /// Below the folder.
    path: String,
    is_program: bool,
    /// None for a link, which may lead to a program of the system that an update replaces.
    content: Option<Content>,
}

#[derive(Serialize, Deserialize)]
struct Content {
    size: u64,
    modified: SystemTime,
    checksum: String,
}

fn is_program(data: &fs::Metadata) -> bool {
    data.permissions().mode() & 0o100 != 0
}

pub fn take(folder: &Path) -> Result<()> {
    let entries = WalkDir::new(folder).into_iter().flatten();
    let items =
        entries.filter(|entry| !entry.file_type().is_dir() && entry.file_name() != FILE_NAME).filter_map(|entry| {
            let (path, data) = (entry.path().strip_prefix(folder).ok()?.to_str()?, fs::metadata(entry.path()).ok()?);
            let content = || {
                Some(Content {
                    size: data.len(),
                    modified: data.modified().ok()?,
                    checksum: checksum(entry.path()).ok()?,
                })
            };
            let content = entry.file_type().is_file().then(content).flatten();
            Some(Item { path: path.to_owned(), is_program: is_program(&data), content })
        });
    write_text(&folder.join(FILE_NAME), &serde_json::to_string(&items.collect::<Vec<_>>())?)
}

/// Files may be added and may grow, since a wrapper can write where it runs.
pub fn is_whole(folder: &Path) -> bool {
    let holds = |item: &Item| {
        // Python makes its compiled files again.
        let (file, is_remade) = (folder.join(&item.path), item.path.contains("__pycache__"));
        let Ok(data) = fs::metadata(&file) else { return is_remade };
        let is_kept = |content: &Content| match data.len().cmp(&content.size) {
            Ordering::Equal if is_remade || data.modified().ok() == Some(content.modified) => true,
            Ordering::Equal => checksum(&file).is_ok_and(|now| now == content.checksum),
            other => other == Ordering::Greater,
        };
        is_program(&data) >= item.is_program && item.content.as_ref().is_none_or(is_kept)
    };
    let items = fs::read(folder.join(FILE_NAME)).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
    items.is_some_and(|items: Vec<Item>| items.iter().all(holds))
}
