//! The experiments that runs on this machine created and have not archived. Nothing else is ever touched.

use std::fs::{self, File};
use std::path::PathBuf;

use anyhow::{Context, Result};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::launch::cache;
use crate::support::files::{INPUT_LIMIT, read_text, try_lock, write_json};

const FILE: &str = "experiment.json";

#[derive(Serialize, Deserialize)]
pub struct Created {
    pub name: String,
    pub profile: String,
    /// Unknown until the creation has been answered.
    pub id: Option<u64>,
}

pub struct Record {
    pub created: Created,
    pub folder: PathBuf,
    /// Keeps `--cleanup` away from the experiment of a run that is still going.
    _lock: File,
}

fn root() -> Result<PathBuf> {
    Ok(cache::root()?.join("experiments"))
}

impl Record {
    /// Written before the experiment is created, so that not even a killed run loses track of it.
    pub fn open(name: &str, profile: &str) -> Result<Self> {
        let folder = root()?.join(name);
        let lock = try_lock(&folder)?.with_context(|| format!("{} is in use", folder.display()))?;
        let created = Created { name: name.to_owned(), profile: profile.to_owned(), id: None };
        write_json(&folder.join(FILE), &created)?;
        Ok(Self { created, folder, _lock: lock })
    }

    pub fn learn_id(&mut self, id: u64) -> Result<()> {
        self.created.id = Some(id);
        write_json(&self.folder.join(FILE), &self.created)
    }

    pub fn forget(self) -> Result<()> {
        fs::remove_dir_all(&self.folder).with_context(|| format!("cannot remove {}", self.folder.display()))
    }

    /// This profile's records whose runs have ended.
    pub fn left_behind(profile: &str) -> Result<Vec<Self>> {
        let folders = fs::read_dir(root()?).into_iter().flatten().flatten().map(|entry| entry.path()).sorted();
        let mut records = Vec::new();
        for folder in folders.filter(|folder| folder.join(FILE).exists()) {
            let Some(lock) = try_lock(&folder)? else { continue };
            let file = folder.join(FILE);
            let created: Created = serde_json::from_str(&read_text(&file, INPUT_LIMIT)?)
                .with_context(|| format!("{} is not the record of an experiment", file.display()))?;
            if created.profile == profile {
                records.push(Self { created, folder, _lock: lock });
            }
        }
        Ok(records)
    }
}
