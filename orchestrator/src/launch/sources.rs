//! Finds the folder of a path or git source, and builds it in a copy when the user says how.

use std::path::Path;

use anyhow::{Context, Result, bail};

use super::cache::CacheFolder;
use super::git;
use super::install::InstallSetup;
use super::process::Invocation;
use super::tree::Tree;
use crate::config::source::Source;
use crate::support::text::{digest, file_name};

/// A folder that must not be written to.
pub struct Checkout {
    pub tree: Tree,
    pub commit: Option<String>,
}

/// The source as the user has it, or as it was committed.
pub async fn locate(source: &Source, setup: &InstallSetup<'_>) -> Result<Checkout> {
    match source {
        Source::Path(path) => Ok(Checkout { tree: Tree::new(path, setup.settings)?, commit: git::head(path).await }),
        Source::Git { url, commit } => {
            let folder = git::checkout(url, commit, setup).await?;
            Ok(Checkout { tree: Tree::new(&folder, setup.settings)?, commit: Some(commit.clone()) })
        }
        Source::Pinned | Source::Release(_) => bail!("a release has no source folder; name a path or a git commit"),
    }
}

/// The source after the user's `build` command, if there is one.
pub async fn built(sdk: &str, source: &Source, setup: &InstallSetup<'_>) -> Result<Checkout> {
    let checkout = locate(source, setup).await?;
    let configured = setup.settings.of_sdk(sdk);
    let Some(build) = configured.build else { return Ok(checkout) };

    let key = digest(format!("{} {build:?} {:?}", checkout.tree.digest()?, configured.env));
    let make = async |entry: &Path| {
        setup.begin("building")?;
        checkout.tree.copy_to(&entry.join("sdk"))?;
        let command = Invocation {
            arguments: build.arguments(),
            folder: Some(entry.join("sdk")),
            env: configured.env,
            unset: Vec::new(),
        };
        command.run(setup.log).await.context("the build failed")
    };
    let entry = CacheFolder::new("builds", &cache_name(sdk, source))?.keeping_latest().get_or_make(&key, make).await?;
    Ok(Checkout { tree: Tree::new(&entry.join("sdk"), setup.settings)?, ..checkout })
}

/// Successive edits of one source share a folder in the cache.
pub(super) fn cache_name(sdk: &str, source: &Source) -> String {
    let place = match source {
        Source::Path(path) => format!("{:?}", path.canonicalize().ok()),
        other => other.to_string(),
    };
    format!("{}-{}", file_name(sdk), digest(place))
}
