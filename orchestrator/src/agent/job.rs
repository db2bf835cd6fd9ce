//! One job: save the files, run the command, collect the artifacts.

use std::collections::{BTreeMap, HashSet};
use std::fs::{self, File, OpenOptions};
use std::io::{Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use itertools::Itertools;

use super::folder::Folder;
use super::protocol::{ARTIFACTS_LIMIT, Job, Processed, TIMED_OUT, status_number};
use super::settings::{self, AgentSettings};
use crate::launch::Log;
use crate::launch::process::Invocation;
use crate::support::clock;
use crate::support::inside::{Pattern, crosses_link, relative};

pub enum JobError {
    /// The request is at fault, and the command did not run.
    Refused(anyhow::Error),
    Failed(anyhow::Error),
}

pub struct Runner {
    command: Invocation,
    artifacts: Vec<Pattern>,
    timeout: Duration,
    /// No job may write one of these, since the next start would take its command from there.
    settings_files: Vec<PathBuf>,
    folder: Folder,
}

impl Runner {
    pub fn new(settings: &AgentSettings) -> Result<Self> {
        let (arguments, artifacts) = (settings.command_line()?, settings.artifacts()?);
        let folder = Folder::claim(settings.working_directory.as_deref())?;
        let command = Invocation { arguments, folder: Some(folder.root.clone()), ..Invocation::default() };
        Ok(Self { command, artifacts, timeout: settings.timeout(), settings_files: settings::files(), folder })
    }

    /// Exclusive, since jobs share the folder. Dropping the future ends the command, and then removes its files.
    pub async fn run(&mut self, job: Job) -> Result<Processed, JobError> {
        let _borrowed = self.folder.borrow_for_job(&self.artifacts).map_err(JobError::Failed)?;
        self.save(job).map_err(JobError::Refused)?;
        let (stdout, stderr) = (Log::default(), Log::default());
        let status = clock::timeout(self.timeout, self.command.status(&stdout, &stderr)).await;
        let status = status.ok().transpose().map_err(JobError::Failed)?;
        if status.is_none() {
            stderr.line(&format!("conformance agent: stopped after {}", humantime::format_duration(self.timeout)));
        }
        Ok(Processed {
            status: status.map_or(TIMED_OUT, status_number),
            artifacts: self.collect(&stderr),
            stdout: stdout.text(),
            stderr: stderr.text(),
            timed_out: status.is_none(),
        })
    }

    fn save(&self, Job { files, executable }: Job) -> Result<()> {
        let executable: HashSet<_> = executable.into_iter().collect();
        for (name, content) in files {
            let relative = relative(&name)?;
            let path = self.folder.root.join(&relative);
            ensure!(!crosses_link(&self.folder.root, &relative), "`{name}` goes through a link");
            ensure!(!path.exists(), "`{name}` is already in the working directory, and is not overwritten");
            ensure!(!self.settings_files.contains(&path), "`{name}` would hold the agent's settings");
            let content = BASE64_STANDARD.decode(content.split_ascii_whitespace().join(""));
            let content = content.with_context(|| format!("the content of `{name}` is not base64"))?;
            let mode = if executable.contains(&name) { 0o777 } else { 0o666 };
            fs::create_dir_all(path.with_file_name(""))
                .and_then(|()| OpenOptions::new().write(true).create_new(true).mode(mode).open(&path))
                .and_then(|mut file| file.write_all(&content))
                .with_context(|| format!("cannot save `{name}`"))?;
        }
        Ok(())
    }

    fn collect(&self, stderr: &Log) -> BTreeMap<String, Option<String>> {
        let (mut artifacts, mut room) = (BTreeMap::new(), ARTIFACTS_LIMIT);
        for pattern in &self.artifacts {
            let files = pattern.files_in(&self.folder.root);
            if files.is_empty() {
                artifacts.insert(pattern.text.clone(), None);
            }
            for file in files {
                let name = if pattern.is_glob() { file.to_string_lossy().into_owned() } else { pattern.text.clone() };
                let content = encode(&self.folder.root.join(file), &mut room);
                let content = content.inspect_err(|error| stderr.line(&format!("conformance agent: {name}: {error}")));
                artifacts.insert(name, content.ok());
            }
        }
        artifacts
    }
}

fn encode(file: &Path, room: &mut u64) -> Result<String> {
    let mut content = Vec::new();
    let length = File::open(file)?.take(*room + 1).read_to_end(&mut content)? as u64;
    ensure!(length <= *room, "the artifacts are larger than the limit of {} MB", ARTIFACTS_LIMIT >> 20);
    *room -= length;
    Ok(BASE64_STANDARD.encode(content))
}
