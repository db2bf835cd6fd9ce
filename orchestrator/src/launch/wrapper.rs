//! A wrapper's folder and its `wrapper.toml`.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use serde::Deserialize;

use super::tree::Tree;
use crate::config::Settings;
use crate::support::bundled::{self, Wrappers};
use crate::support::files::{INPUT_LIMIT, parse_toml, read_text};
use crate::support::text::digest;

pub const MANIFEST: &str = "wrapper.toml";

pub type Arguments = Vec<String>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    pub package: Option<String>,
    pub version: Option<String>,
    #[serde(default)]
    pub toolchain: Vec<String>,
    #[serde(default)]
    pub install: Vec<Arguments>,
    #[serde(default)]
    pub release: Vec<Arguments>,
    pub locked: Option<bool>,
    pub start: Arguments,
    /// Slow, and able to use only one core, so that long work is shared among several processes.
    #[serde(default)]
    pub copies: bool,
    #[serde(default)]
    uses: Vec<String>,
    #[serde(default)]
    rename: BTreeMap<String, String>,
    #[serde(default)]
    pub env: BTreeMap<String, String>,
    /// Variables of the user's that would break the install or the wrapper.
    #[serde(default)]
    pub unset: Vec<String>,
    pub source: Option<SourceRules>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct SourceRules {
    pub built: Vec<String>,
    /// Succeeds for a source that is built, where no path can tell.
    pub check: Option<Arguments>,
    pub install: Vec<Arguments>,
    pub env: BTreeMap<String, String>,
    pub start: Option<Arguments>,
}

pub struct Wrapper {
    pub sdk: String,
    pub manifest: Manifest,
    /// Where a user's wrapper lies; a bundled one has no folder.
    pub folder: Option<PathBuf>,
}

impl Wrapper {
    /// The user's wrapper for this SDK, or else the bundled one.
    pub fn find(sdk: &str, settings: &Settings) -> Result<Option<Self>> {
        if let Some(path) = settings.of_sdk(sdk).wrapper {
            return Self::read(sdk, &Self::manifest_of(sdk, path)?).map(Some);
        }
        let text = bundled::wrapper_text(sdk, MANIFEST);
        let manifest = text.map(|text| parse_toml(&text, &format!("{sdk}/{MANIFEST}"))).transpose()?;
        Ok(manifest.map(|manifest| Self { sdk: sdk.to_owned(), manifest, folder: None }))
    }

    /// The setting names the file or its folder.
    pub fn manifest_of(sdk: &str, setting: PathBuf) -> Result<PathBuf> {
        let file = if setting.is_dir() { setting.join(MANIFEST) } else { setting };
        ensure!(file.is_file(), "the wrapper of [sdk.{sdk}] is missing: there is no file `{}`", file.display());
        Ok(file)
    }

    pub fn read(sdk: &str, file: &Path) -> Result<Self> {
        let manifest: Manifest = parse_toml(&read_text(file, INPUT_LIMIT)?, &file.display().to_string())?;
        ensure!(!manifest.start.is_empty(), "{}: `start` is empty", file.display());
        let mut names = manifest.uses.iter().chain(manifest.rename.keys()).chain(manifest.rename.values());
        ensure!(
            names.all(|name| !name.starts_with('/') && !name.contains("..")),
            "{}: `uses` and `rename` cannot leave the wrapper's folder",
            file.display()
        );
        Ok(Self { sdk: sdk.to_owned(), manifest, folder: file.canonicalize()?.parent().map(Into::into) })
    }

    pub fn missing_tool(&self) -> Option<String> {
        self.manifest.toolchain.iter().find(|tool| which::which(tool).is_err()).cloned()
    }

    /// Changes when the files or the toolchain do.
    pub fn digest(&self, settings: &Settings) -> Result<String> {
        let tools = self
            .manifest
            .toolchain
            .iter()
            .map(|tool| which::which(tool).ok().and_then(|path| path.canonicalize().ok()));
        let mut content = format!("{:?}", tools.collect_vec());
        for (name, folder) in self.parts() {
            match folder {
                Some(folder) => content.push_str(&Tree::new(&folder, settings)?.digest()?),
                None => bundled_files(name).for_each(|(path, file)| {
                    content.push_str(&format!("{path} {}", hex::encode(file.metadata.sha256_hash())))
                }),
            }
        }
        Ok(digest(content))
    }

    /// Copies the wrapper, beside those that it uses, and returns its own folder.
    pub fn unpack(&self, root: &Path, settings: &Settings) -> Result<PathBuf> {
        for (name, folder) in self.parts() {
            match folder {
                Some(folder) => Tree::new(&folder, settings)?.copy_to(&root.join(name))?,
                None => bundled_files(name).try_for_each(|(path, file)| {
                    fs::create_dir_all(root.join(&path).with_file_name(""))?;
                    fs::write(root.join(path), file.data)
                })?,
            }
        }
        let folder = root.join(&self.sdk);
        for (from, to) in &self.manifest.rename {
            fs::rename(folder.join(from), folder.join(to)).with_context(|| format!("cannot rename {from}"))?;
        }
        Ok(folder)
    }

    /// A user's wrapper with nothing to install runs where it is.
    pub fn in_place(&self) -> Option<&Path> {
        let Manifest { install, uses, rename, .. } = &self.manifest;
        self.folder.as_deref().filter(|_| install.is_empty() && uses.is_empty() && rename.is_empty())
    }

    /// Each folder to copy, with its place on disk unless it is bundled.
    fn parts(&self) -> impl Iterator<Item = (&str, Option<PathBuf>)> {
        let sibling =
            |name| self.folder.as_ref().map(|folder| folder.with_file_name(name)).filter(|path| path.is_dir());
        let used = self.manifest.uses.iter().map(move |name| (name.as_str(), sibling(name)));
        [(self.sdk.as_str(), self.folder.clone())].into_iter().chain(used)
    }
}

fn bundled_files(sdk: &str) -> impl Iterator<Item = (String, rust_embed::EmbeddedFile)> {
    let paths =
        Wrappers::iter().filter(|path| Path::new(&**path).starts_with(sdk) && !path.ends_with("known-failures.toml"));
    paths.sorted().filter_map(|path| Some((path.to_string(), Wrappers::get(&path)?)))
}
