//! Installs a wrapper over the chosen source, and works out the command that starts it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;

use super::cache::{self, CacheFolder};
use super::diagnosis::{Cause, diagnose};
use super::process::{Failed, Invocation};
use super::sources::{self, Checkout};
use super::wrapper::{Arguments, SourceRules};
use super::{Log, Wrapper, inventory};
use crate::config::Settings;
use crate::config::source::Source;
use crate::support::files::{lock, remove};
use crate::support::text::{digest, file_name};
use crate::support::{clock, secrets};

pub const TIME_LIMIT: Duration = Duration::from_secs(30 * 60);

/// What one target's install needs from its surroundings.
pub struct InstallSetup<'a> {
    pub settings: &'a Settings,
    pub log: &'a Log,
    /// False under `--skip-build`.
    pub may_build: bool,
    /// Told when slow work begins.
    pub announce: &'a dyn Fn(&str),
}

impl InstallSetup<'_> {
    pub(super) fn begin(&self, work: &str) -> Result<()> {
        ensure!(self.may_build, NotBuilt);
        (self.announce)(work);
        Ok(())
    }
}

#[derive(Debug, thiserror::Error)]
#[error("it is not built yet or its cache is damaged, and --skip-build was given; run with --build-only first")]
pub struct NotBuilt;

#[derive(Debug, thiserror::Error)]
#[error(
    "{name} cannot be installed, as the registry lacks it. To test a build that you have, run `--sdk {sdk}@./PATH` \
     or set `source` under [sdk.{sdk}] in conformance.toml"
)]
pub struct ReleaseLacking {
    pub name: String,
    sdk: String,
}

pub struct Installed {
    pub start: Invocation,
    pub version: Option<String>,
    pub commit: Option<String>,
}

pub async fn install(wrapper: &Wrapper, source: &Source, setup: &InstallSetup<'_>) -> Result<Installed> {
    if let Some(tool) = wrapper.missing_tool() {
        bail!("`{tool}` is not on PATH");
    }
    let installer = Installer {
        wrapper,
        setup,
        version: match source {
            Source::Release(version) => Some(version.clone()),
            _ => wrapper.manifest.version.clone(),
        },
        scratch: cache::root()?.join("scratch").join(file_name(&wrapper.sdk)),
        base: None,
        source: None,
    };
    let work = async {
        match source {
            Source::Pinned | Source::Release(_) => installer.over_release().await,
            Source::Path(_) | Source::Git { .. } => installer.over_source(source).await,
        }
    };
    clock::timeout(TIME_LIMIT, work).await.context("the install took more than 30 minutes")?
}

struct Installer<'a> {
    wrapper: &'a Wrapper,
    setup: &'a InstallSetup<'a>,
    version: Option<String>,
    scratch: PathBuf,
    base: Option<PathBuf>,
    source: Option<(PathBuf, &'a SourceRules)>,
}

impl<'a> Installer<'a> {
    async fn over_release(self) -> Result<Installed> {
        let (manifest, sdk) = (&self.wrapper.manifest, &self.wrapper.sdk);
        let folder = if self.version == manifest.version && manifest.locked != Some(false) {
            self.base().await?
        } else {
            ensure!(
                !manifest.release.is_empty(),
                "its wrapper.toml has no `release` commands, so it runs only its own version"
            );
            let version = self.version.as_deref().unwrap_or("");
            let commands = manifest.install.iter().chain(&manifest.release);
            self.copy_and_run(CacheFolder::new("wrappers", &file_name(sdk))?, version, commands).await?
        };
        Ok(Installed { start: self.start(&manifest.start, &folder), version: self.version, commit: None })
    }

    async fn over_source(mut self, source: &Source) -> Result<Installed> {
        let (manifest, sdk) = (&self.wrapper.manifest, &self.wrapper.sdk);
        let rules = manifest.source.as_ref().context("its wrapper.toml has no [source], so it cannot load one")?;
        let Checkout { tree, commit } = sources::built(sdk, source, self.setup).await?;
        let not_built = |lack: &str| {
            format!(
                "{source} is not built, or is not this SDK: {lack}. Build it first, or set `build` under [sdk.{sdk}] in conformance.toml"
            )
        };
        let found: Vec<_> = rules.built.iter().map(|path| tree.contains(path)).try_collect()?;
        ensure!(
            found.is_empty() || found.contains(&true),
            not_built(&format!("it has no {}", rules.built.join(" or ")))
        );

        let mut folder = self.base().await?;
        (self.base, self.source) = (Some(folder.clone()), Some((tree.root.clone(), rules)));
        if let Some(check) = &rules.check
            && let Err(error) = self.invocation(check, &folder).run(self.setup.log).await
        {
            bail!(not_built(error.downcast::<Failed>()?.output.trim()));
        }
        if !rules.install.is_empty() {
            let entries = CacheFolder::new("sources", &sources::cache_name(sdk, source))?.keeping_latest();
            let key = format!("{folder:?} {:?} {}", tree.root, tree.digest()?);
            folder = self.copy_and_run(entries, &key, rules.install.iter()).await?;
        }
        Ok(Installed {
            start: self.start(rules.start.as_ref().unwrap_or(&manifest.start), &folder),
            version: None,
            commit,
        })
    }

    async fn base(&self) -> Result<PathBuf> {
        match self.wrapper.in_place() {
            Some(folder) => Ok(folder.to_owned()),
            None => {
                self.copy_and_run(
                    CacheFolder::new("wrappers", &file_name(&self.wrapper.sdk))?,
                    "",
                    self.wrapper.manifest.install.iter(),
                )
                .await
            }
        }
    }

    /// A cached copy of the wrapper in which these commands have run.
    async fn copy_and_run(
        &self,
        entries: CacheFolder,
        variant: &str,
        commands: impl Iterator<Item = &Arguments>,
    ) -> Result<PathBuf> {
        let key = digest(format!("{} {variant}", self.wrapper.digest(self.setup.settings)?));
        let make = async |root: &Path| {
            self.setup.begin("installing")?;
            let _scratch = lock(&self.scratch).await?;
            let folder = self.wrapper.unpack(root, self.setup.settings)?;
            if !inventory::is_whole(&self.scratch) {
                std::fs::read_dir(&self.scratch)?.try_for_each(|entry| remove(&entry?.path()))?;
            }
            let ending = self.run_all(commands, &folder).await;
            inventory::take(&self.scratch)?;
            ending
        };
        Ok(entries.get_or_make(&key, make).await?.join(&self.wrapper.sdk))
    }

    async fn run_all(&self, commands: impl Iterator<Item = &Arguments>, folder: &Path) -> Result<()> {
        for command in commands {
            self.invocation(command, folder).run(self.setup.log).await.map_err(|error| self.explain(error))?;
        }
        Ok(())
    }

    /// Says whose fault a failed command is.
    fn explain(&self, error: anyhow::Error) -> anyhow::Error {
        let Some(Failed { output, .. }) = error.downcast_ref() else { return error };
        let sdk = &self.wrapper.sdk;
        let (package, version) = (self.wrapper.manifest.package.as_ref().unwrap_or(sdk), self.version.as_deref());
        let release = version.filter(|_| self.source.is_none()).map(|version| (package.as_str(), version));
        let name =
            release.map_or_else(|| "this source".to_owned(), |(package, version)| format!("{package} {version}"));
        match diagnose(output, release) {
            Cause::Lacking => error.context(ReleaseLacking { name, sdk: sdk.clone() }),
            Cause::Unreachable => error.context(
                "a package registry cannot be reached, or refused the request; check the network, proxy and credentials",
            ),
            Cause::DoesNotCompile => error.context(format!("the wrapper does not compile with {name}")),
            Cause::Unknown => error.context("the install failed"),
        }
    }

    fn start(&self, command: &Arguments, folder: &Path) -> Invocation {
        let mut start = self.invocation(command, folder);
        let exempt = std::env::var("no_proxy").or_else(|_| std::env::var("NO_PROXY")).unwrap_or_default();
        let exempt = if exempt == "*" {
            exempt
        } else {
            format!("127.0.0.1,localhost,{exempt}").trim_end_matches(',').to_owned()
        };
        let fixed =
            [("HOST", "127.0.0.1"), ("PORT", "0"), ("IGNORE_STDIN", ""), ("NO_PROXY", &exempt), ("no_proxy", &exempt)];
        start.env.extend(fixed.map(|(name, value)| (name.to_owned(), value.to_owned())));
        start
    }

    fn invocation(&self, command: &Arguments, folder: &Path) -> Invocation {
        let text = |path: &Path| path.to_string_lossy().into_owned();
        let placeholders = BTreeMap::from([
            ("{dir}", text(folder)),
            ("{base}", text(self.base.as_deref().unwrap_or(folder))),
            ("{scratch}", text(&self.scratch)),
            ("{version}", self.version.clone().unwrap_or_default()),
            ("{source}", self.source.as_ref().map(|(root, _)| text(root)).unwrap_or_default()),
        ]);
        let fill =
            |word: &String| placeholders.iter().fold(word.clone(), |word, (name, value)| word.replace(name, value));
        let of_wrapper = self.wrapper.manifest.env.iter().chain(self.source.iter().flat_map(|(_, rules)| &rules.env));
        secrets::remember_variables(of_wrapper.clone());
        Invocation {
            unset: self.wrapper.manifest.unset.clone(),
            arguments: command.iter().map(fill).collect(),
            folder: Some(folder.to_owned()),
            env: of_wrapper
                .map(|(name, value)| (name.clone(), fill(value)))
                .chain(self.setup.settings.of_sdk(&self.wrapper.sdk).env)
                .collect(),
        }
    }
}
