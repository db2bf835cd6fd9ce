//! Which known failures apply to a target: the user's file for its SDK, over the bundled one.

use std::cell::LazyCell;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use indexmap::IndexMap;
use itertools::Itertools;
use semver::{Version, VersionReq};

use super::known::{KnownFile, local_path};
use crate::config::Settings;
use crate::model::known::{Case, Entry};
use crate::model::target::TargetInfo;
use crate::suite::Suite;

pub const REGISTRY: &str = "registry";

pub struct Layers {
    /// Where the user's file lies.
    folder: PathBuf,
    local: KnownFile,
    bundled: KnownFile,
}

/// The entries of each target, given its layers in the same order.
pub fn entries_by_target(targets: &IndexMap<String, TargetInfo>, layers: &[Layers]) -> IndexMap<String, Vec<Entry>> {
    let pairs = targets.iter().zip(layers);
    pairs.map(|((name, info), layers)| (name.clone(), layers.entries_for(name, info))).collect()
}

impl Layers {
    pub fn read(sdk: &str, folder: &Path, bundled_suite: bool) -> Result<Self> {
        let path = local_path(folder, sdk);
        Ok(Self {
            folder: folder.to_owned(),
            local: if path.exists() { KnownFile::read(&path)? } else { KnownFile::default() },
            bundled: if bundled_suite { KnownFile::bundled(sdk)? } else { KnownFile::default() },
        })
    }

    /// A case about another suite was merely not selected. One about no suite at all is kept, and will be stale.
    pub fn for_suite(sdk: &str, suite: &Suite, settings: &Settings) -> Result<Self> {
        let (folder, bundled_suite) = (settings.known_failures(), settings.scenarios().is_empty());
        let mut layers = Self::read(sdk, folder, bundled_suite)?;
        let names =
            LazyCell::new(|| suite.scenarios.iter().map(|scenario| scenario.name.as_str()).collect::<HashSet<_>>());
        let files = LazyCell::new(|| {
            let files = suite.scenarios.iter().map(|scenario| &scenario.file).dedup();
            files.filter_map(|file| Path::new(file).canonicalize().ok()).collect::<HashSet<_>>()
        });
        let bundled = LazyCell::new(|| Suite::load(&[]).map(|suite| suite.scenarios).unwrap_or_default());
        let is_about_another_suite = |case: &Case| {
            let glob = case.glob();
            let is_named = |name: &str| name == case.scenario || glob.as_ref().is_some_and(|glob| glob.is_match(name));
            !names.contains(&*case.scenario)
                && match &case.file {
                    Some(file) => folder.join(file).canonicalize().is_ok_and(|file| !files.contains(&file)),
                    None => {
                        !bundled_suite
                            && !names.iter().any(|name| is_named(name))
                            && bundled.iter().any(|scenario| is_named(&scenario.name))
                    }
                }
        };
        layers.local.known.iter_mut().for_each(|entry| entry.cases.retain(|case| !is_about_another_suite(case)));
        Ok(layers)
    }

    /// An entry with a range applies unless the version is known to be outside it.
    pub fn entries_for(&self, target: &str, info: &TargetInfo) -> Vec<Entry> {
        let version = info.version.as_ref().and_then(|text| Version::parse(text.split(['-', '+']).next()?).ok());
        let applies = |range: &Option<VersionReq>, only: &Option<String>| {
            range.as_ref().zip(version.as_ref()).is_none_or(|(range, version)| range.matches(version))
                && only.as_ref().is_none_or(|only| only == target)
        };
        let local = || self.local.known.iter().filter(|entry| applies(&entry.versions, &entry.target));
        let fixed = self.local.fixed.iter().filter(|fixed| {
            applies(&fixed.versions, &fixed.target)
                && fixed.source.as_ref().is_none_or(|source| is_source_of(source, &self.folder, info))
        });
        // An entry that names no build is about the user's own, so a release may still fail its cases.
        let (doubtful, fixed): (Vec<_>, Vec<_>) = fixed.partition(|fixed| {
            info.source == REGISTRY && fixed.versions.is_none() && fixed.target.is_none() && fixed.source.is_none()
        });
        let overlaid = local().flat_map(|entry| &entry.cases).chain(fixed.iter().flat_map(|fixed| &fixed.cases));
        let overlaid: HashSet<_> = overlaid.map(Case::place).collect();
        let maybe_fixed: HashSet<_> = doubtful.iter().flat_map(|fixed| &fixed.cases).map(Case::place).collect();
        let has_gained = |name: &String| fixed.iter().chain(&doubtful).any(|fixed| fixed.capabilities.contains(name));

        let bundled = self.bundled.known.iter().filter(|entry| applies(&entry.versions, &entry.target)).map(|entry| {
            let mut entry = Entry { bundled: true, ..entry.clone() };
            entry.cases.retain(|case| !overlaid.contains(&case.place()));
            entry.cases.iter_mut().for_each(|case| case.varies |= maybe_fixed.contains(&case.place()));
            entry.capabilities.retain(|name| !has_gained(name));
            entry
        });
        local().map(|entry| Entry { bundled: false, ..entry.clone() }).chain(bundled).collect()
    }
}

/// The word for a build that has no path. An address is left out, since it changes from run to run.
pub fn source_word(info: &TargetInfo) -> Option<&str> {
    match info.source.as_str() {
        _ if info.url().is_some() => Some("url"),
        _ if info.compose_file().is_some() => Some("compose"),
        source => (source == REGISTRY || source.starts_with("git+")).then_some(source),
    }
}

fn is_source_of(source: &str, folder: &Path, info: &TargetInfo) -> bool {
    let is_same_folder = || {
        let [listed, own] = [folder.join(source), info.source.clone().into()].map(|path| path.canonicalize().ok());
        listed.is_some() && listed == own
    };
    source_word(info).map_or_else(is_same_folder, |word| word == source)
}
