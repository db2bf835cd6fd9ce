//! An output folder, in which only what the tool wrote and nobody has changed is replaced or removed.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;

use super::archive;
use super::store::{LOG_FOLDER, read_diff};
use super::written::{Author, LIST_FILE, List, RENDERED_FILES, RESULT_FILES, Written, looks_like_ours, started};
use crate::model::findings::{DIFF_FILE, FINDINGS_FOLDER};
use crate::support::files::{INPUT_LIMIT, checksum, lock, read_text, remove, write_atomically, write_json};
use crate::support::inside::relative;
use crate::support::text::{counted, printable};

#[derive(Clone, Copy, PartialEq)]
pub enum Standing {
    /// Not there, or empty.
    Free,
    Ours,
    /// Like ours, with nothing to show that it is unchanged. A copy is set aside before it goes.
    Inherited,
    Changed,
    Foreign,
}

impl Standing {
    pub fn is_the_users(self) -> bool {
        matches!(self, Self::Changed | Self::Foreign)
    }
}

pub struct Folder {
    pub path: PathBuf,
    list: List,
    author: Option<Author>,
    /// What this command has written.
    pub fresh: Vec<String>,
    set_aside: Option<(PathBuf, usize)>,
    /// Keeps two commands from leaving a mixture.
    _lock: File,
}

impl Folder {
    pub async fn open(path: &Path) -> Result<Self> {
        let (_lock, file) = (lock(path).await?, path.join(LIST_FILE));
        let list =
            file.exists().then(|| anyhow::Ok(serde_json::from_str(&read_text(&file, INPUT_LIMIT)?)?)).transpose();
        let list = list.with_context(|| format!("{} is damaged; delete it", file.display()))?.unwrap_or_default();
        let mut folder = Self { path: path.to_owned(), list, author: None, fresh: Vec::new(), set_aside: None, _lock };
        folder.inherit()?;
        Ok(folder)
    }

    /// Lists the outputs of runs that the list does not know, such as those copied from another job.
    fn inherit(&mut self) -> Result<()> {
        let is_unknown = |name: &&str| {
            let listed = self.list.files.get(*name).and_then(|written| written.started.as_ref());
            started(&self.path, name).is_some_and(|started| Some(&started) != listed)
        };
        let unknown = RESULT_FILES.into_iter().filter(is_unknown).collect_vec();
        if unknown.is_empty() && (self.list.is_whole || !self.path.join(LIST_FILE).exists()) {
            return Ok(());
        }
        let rendered = RENDERED_FILES.iter().map(|(name, _)| *name).filter(|name| looks_like_ours(&self.path, name));
        let logs = fs::read_dir(self.path.join(LOG_FOLDER)).into_iter().flatten().flatten();
        let logs = logs.map(|log| format!("{LOG_FOLDER}/{}", log.file_name().to_string_lossy()));
        let findings = if unknown.contains(&DIFF_FILE) { self.unedited_findings() } else { Vec::new() };
        let names = unknown.into_iter().chain(rendered).map(String::from).chain(logs).chain(findings).collect_vec();
        for name in names {
            if self.path.join(&name).is_file() && self.standing(&name) != Standing::Ours {
                self.list.files.insert(name.clone(), Written::of(&self.path, &name, None)?);
            }
        }
        Ok(())
    }

    /// A search writes its findings before `diff.json`, so a newer one has been edited.
    fn unedited_findings(&self) -> Vec<String> {
        let saved = |name: &str| self.path.join(name).metadata().and_then(|file| file.modified()).ok();
        let files = read_diff(&self.path.join(DIFF_FILE))
            .into_iter()
            .flat_map(|diff| diff.findings)
            .map(|finding| finding.file);
        files.filter(|name| Path::new(name).starts_with(FINDINGS_FOLDER) && saved(name) <= saved(DIFF_FILE)).collect()
    }

    pub fn standing(&self, name: &str) -> Standing {
        let path = self.path.join(name);
        match (path.metadata(), self.list.files.get(name)) {
            (Err(_), _) if !path.is_symlink() => Standing::Free,
            _ if !path.is_file() => Standing::Foreign,
            (_, Some(written)) if checksum(&path).is_ok_and(|checksum| checksum == written.checksum) => {
                written.by.map_or(Standing::Inherited, |_| Standing::Ours)
            }
            (Ok(file), _) if file.len() == 0 => Standing::Free,
            (_, Some(_)) => Standing::Changed,
            _ if looks_like_ours(&self.path, name) => Standing::Inherited,
            _ => Standing::Foreign,
        }
    }

    pub fn ensure_replaceable(&self, names: &[String]) -> Result<()> {
        for folder in names.iter().filter_map(|name| Some(name.split_once('/')?.0)).chain([archive::FOLDER]).unique() {
            let path = self.path.join(folder);
            ensure!(
                path.is_dir() || !path.exists(),
                "{} is not a folder; move it, or choose another --out",
                path.display()
            );
        }
        let obstacle = |name: &String| match self.standing(name) {
            Standing::Changed => {
                Some(format!("{} was changed after this tool wrote it", self.path.join(name).display()))
            }
            Standing::Foreign => Some(format!("{} was not written by this tool", self.path.join(name).display())),
            _ => None,
        };
        match &names.iter().filter_map(obstacle).collect_vec()[..] {
            [] => Ok(()),
            [one] => bail!("{one}, and is not overwritten; move or delete it, or choose another --out"),
            all => {
                bail!("these are not overwritten; move or delete them, or choose another --out:\n{}", all.join("\n"))
            }
        }
    }

    /// Lists what `change` wrote, even if it then failed.
    pub fn update<T>(mut self, author: Author, change: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.author = Some(author);
        self.save_list(false)?;
        let result = change(&mut self);
        if let Some((folder, count)) = &self.set_aside {
            let (files, folder) = (counted(*count, "earlier file"), printable(&folder.display().to_string(), 500));
            note!("Kept {files} that may hold your changes in {folder}.");
        }
        let saved = self.save_list(true);
        result.and_then(|value| saved.map(|()| value))
    }

    fn save_list(&mut self, is_whole: bool) -> Result<()> {
        self.list.is_whole = is_whole;
        write_json(&self.path.join(LIST_FILE), &self.list)
    }

    /// A file that the user saved here while the command ran is set aside, so that neither it nor the results are lost.
    pub fn write(&mut self, name: &str, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
        if !matches!(self.standing(name), Standing::Free | Standing::Ours) {
            self.set_aside(name)?;
        }
        write_atomically(&self.path.join(name), write)?;
        self.take_over(name)
    }

    pub fn write_text(&mut self, name: &str, text: &str) -> Result<()> {
        self.write(name, |file| Ok(file.write_all(text.as_bytes())?))
    }

    /// Lists the file as this command's own.
    pub fn take_over(&mut self, name: &str) -> Result<()> {
        self.list.files.insert(name.to_owned(), Written::of(&self.path, name, self.author)?);
        self.fresh.push(name.to_owned());
        Ok(())
    }

    /// Removes the chosen files of earlier commands. One that was changed stays, and is the user's from then on.
    pub fn remove_outdated(&mut self, is_chosen: impl Fn(&str, Option<Author>) -> bool) -> Result<()> {
        let earlier = self.list.files.iter().filter(|(name, _)| !self.fresh.contains(name) && relative(name).is_ok());
        for name in
            earlier.filter(|(name, written)| is_chosen(name, written.by)).map(|(name, _)| name.clone()).collect_vec()
        {
            let standing = self.standing(&name);
            if standing == Standing::Inherited {
                self.set_aside(&name)?;
            }
            match standing {
                Standing::Ours | Standing::Inherited => remove(&self.path.join(&name))?,
                Standing::Changed => {
                    note!(
                        "Left {} as it is, since it was changed.",
                        printable(&self.path.join(&name).display().to_string(), 500)
                    )
                }
                Standing::Free | Standing::Foreign => {}
            }
            self.list.files.remove(&name);
        }
        Ok(())
    }

    fn set_aside(&mut self, name: &str) -> Result<()> {
        let (folder, count) = match self.set_aside.take() {
            Some(begun) => begun,
            None => (archive::create_folder(&self.path, archive::SET_ASIDE)?, 0),
        };
        archive::copy(&self.path, &folder, name)?;
        self.set_aside = Some((folder, count + 1));
        Ok(())
    }
}
