//! The experiments that runs on this machine created and have not archived. Nothing else is ever touched.

use std::fs::{self, File};
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::abs::Abs;
use crate::launch::cache;
use crate::support::files::{INPUT_LIMIT, read_text, state_folder, try_lock, write_json};

const FOLDER: &str = "experiments";
const FILE: &str = "experiment.json";

#[derive(Serialize, Deserialize)]
pub struct Created {
    pub name: String,
    pub profile: String,
    /// The management API that the profile named. Records in the cache have none.
    pub endpoint: Option<String>,
    /// Unknown until the creation has been answered.
    pub id: Option<u64>,
}

pub struct Record {
    pub created: Created,
    pub folder: PathBuf,
    /// Keeps `--cleanup` away from the experiment of a run that is still going.
    _lock: File,
}

impl Record {
    /// Written before the experiment is created, so that not even a killed run loses track of it.
    pub fn open(name: &str, abs: &Abs) -> Result<Self> {
        let folder = state_folder(FOLDER)?.join(name);
        let lock = try_lock(&folder)?.with_context(|| format!("{} is in use", folder.display()))?;
        let (profile, endpoint) = (abs.profile.clone(), Some(abs.endpoint.clone()));
        let created = Created { name: name.to_owned(), profile, endpoint, id: None };
        write_json(&folder.join(FILE), &created)?;
        Ok(Self { created, folder, _lock: lock })
    }

    pub fn learn_id(&mut self, id: u64) -> Result<()> {
        self.created.id = Some(id);
        write_json(&self.folder.join(FILE), &self.created)
    }

    /// Elsewhere its id is another experiment's, and not finding it would prove nothing.
    pub fn check_endpoint(&self, abs: &Abs) -> Result<()> {
        match &self.created.endpoint {
            Some(endpoint) if *endpoint != abs.endpoint => bail!(
                "it was created at {endpoint}; point the profile there again or, to forget it, delete {}",
                self.folder.display()
            ),
            _ => Ok(()),
        }
    }

    pub fn forget(self) -> Result<()> {
        fs::remove_dir_all(&self.folder).with_context(|| format!("cannot remove {}", self.folder.display()))
    }

    /// This profile's records whose runs have ended.
    pub fn left_behind(profile: &str) -> Result<Vec<Self>> {
        // Release 0.1.0 kept them in the cache.
        let roots = [state_folder(FOLDER)?, cache::root()?.join(FOLDER)];
        let folders = roots.iter().flat_map(fs::read_dir).flatten().flatten().map(|entry| entry.path()).sorted();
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
