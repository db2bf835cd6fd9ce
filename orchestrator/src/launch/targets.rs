//! Turns flags, variables and settings into the list of targets.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use indexmap::IndexMap;
use itertools::Itertools;

use super::{Wrapper, compose, default_sdks, misspelt};
use crate::config::Settings;
use crate::config::source::Source;
use crate::config::urls::{checked_url, named_urls};
use crate::model::target::{RunInfo, TargetInfo};
use crate::support::bundled;
use crate::support::text::suggestion;

const DEFAULT_REFERENCE: &str = "javascript";
const NO_SDK: &str = "there is no SDK to run; name one with --sdk or --url";

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Targets")]
pub struct Choice {
    /// SDKs to run: NAME, NAME@VERSION, NAME@./PATH, NAME@git+URL#COMMIT, or `all`
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    pub sdk: Vec<String>,
    /// SDKs to leave out
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    pub exclude: Vec<String>,
    /// A wrapper that is already running; its bearer token, if any, is in CONFORMANCE_TOKEN_<NAME>
    #[arg(long, value_name = "NAME=URL")]
    pub url: Vec<String>,
    /// Build and start the NAME-sdk services of this Compose file
    #[arg(long, value_name = "FILE")]
    pub compose: Option<PathBuf>,
    #[arg(skip)]
    pub skip_build: bool,
}

pub struct Target {
    /// As it was spelt.
    pub name: String,
    pub sdk: String,
    pub origin: Origin,
}

pub enum Origin {
    Launched {
        wrapper: Box<Wrapper>,
        source: Source,
    },
    Running {
        url: String,
    },
    /// A container on our network, which may still be starting.
    Service {
        url: String,
    },
    Compose {
        file: PathBuf,
    },
}

impl TargetInfo {
    pub fn planned(target: &Target) -> Self {
        let commit = match &target.origin {
            Origin::Launched { source: Source::Git { commit, .. }, .. } => Some(commit.clone()),
            _ => None,
        };
        Self { sdk: target.sdk.clone(), source: target.origin.describe(), commit, ..Self::default() }
    }
}

impl Origin {
    pub fn describe(&self) -> String {
        match self {
            Self::Launched { source, .. } => source.to_string(),
            Self::Running { url } | Self::Service { url } => url.clone(),
            Self::Compose { file } => format!("compose:{}", file.display()),
        }
    }
}

impl Choice {
    pub fn names_nothing(&self) -> bool {
        self.sdk.is_empty() && self.url.is_empty() && self.compose.is_none()
    }

    /// Whether a flag or the environment names targets, so that no default is needed.
    pub fn is_explicit(&self) -> bool {
        !self.names_nothing()
            || ["SDK_SERVICES", "SDK_URLS_OVERRIDE"].iter().any(|name| !variable(name).trim().is_empty())
    }

    /// At least one target.
    pub async fn resolve(&self, settings: &Settings) -> Result<Vec<Target>> {
        let targets = self.resolve_for(&mut RunInfo::default(), settings).await?;
        ensure!(!targets.is_empty(), NO_SDK);
        Ok(targets)
    }

    /// Notes the default SDKs that are left out, which may be all of them.
    pub async fn resolve_for(&self, run: &mut RunInfo, settings: &Settings) -> Result<Vec<Target>> {
        let flags = named_urls(self.url.iter().map(String::as_str)).context("bad --url")?;
        let overrides = named_urls(variable("SDK_URLS_OVERRIDE").split(',')).context("bad SDK_URLS_OVERRIDE")?;
        let services = words(variable("SDK_SERVICES").split(','));
        let composed = match &self.compose {
            Some(file) => Some((file.as_path(), compose::sdks(file).await?)),
            None => None,
        };
        let places = Places { flags, overrides, services, composed, settings };

        let excluded = words(&self.exclude).iter().map(|name| places.tidy(name)).collect_vec();
        let mut spellings = words(&self.sdk);
        ensure!(self.sdk.is_empty() || !spellings.is_empty(), "--sdk names no SDK");
        if spellings.is_empty() && (places.flags.is_empty() || places.composed.is_some()) {
            spellings = match places.elsewhere().or_else(|| settings.sdks.as_ref().map(words)) {
                Some(named) => named,
                None => default_sdks::sdks(settings, &excluded, !self.skip_build, &mut run.left_out).await?,
            };
        }
        let all = places.all();
        let spellings = spellings
            .into_iter()
            .flat_map(|name| if name.eq_ignore_ascii_case("all") { all.clone() } else { vec![name] });
        let spellings =
            spellings.chain(places.flags.keys().cloned()).map(|name| places.tidy(&name)).unique().collect_vec();

        let known = || all.iter().chain(&spellings);
        if let Some(name) = excluded.iter().find(|name| !known().any(|known| known == *name || sdk_of(known) == **name))
        {
            bail!("--exclude names `{name}`, which is not an SDK here{}", suggestion(name, known()));
        }
        let kept = spellings.into_iter().filter(|name| !excluded.contains(name) && !excluded.contains(&sdk_of(name)));
        let targets: Vec<_> = kept.map(|name| places.target(name)).try_collect()?;
        ensure!(!targets.is_empty() || !run.left_out.is_empty(), NO_SDK);
        misspelt::refuse_unused_sources(&targets, settings)?;
        Ok(targets)
    }
}

/// The target that decides blame: the one with that name, or else the first build of that SDK.
pub fn reference<'a>(wanted: Option<&str>, names: impl Iterator<Item = &'a String> + Clone) -> Option<String> {
    let wanted = wanted.unwrap_or(DEFAULT_REFERENCE).trim();
    let exact = names.clone().find(|name| name.eq_ignore_ascii_case(wanted));
    exact.or_else(|| names.into_iter().find(|name| is_meant(wanted, name))).cloned()
}

pub fn reference_name(settings: &Settings) -> String {
    settings.reference.clone().unwrap_or_else(|| DEFAULT_REFERENCE.to_owned())
}

/// Every SDK that is bundled or configured.
pub fn available(settings: &Settings) -> Vec<String> {
    let configured = settings.sdk.iter().filter(|(_, sdk)| sdk.wrapper.is_some() || sdk.url.is_some());
    bundled::wrapper_names().into_iter().chain(configured.map(|(name, _)| name.clone())).unique().collect()
}

/// `javascript` is met by `javascript@./path` too.
pub fn is_meant(wanted: &str, target: &str) -> bool {
    [target, &sdk_of(target)].iter().any(|name| name.eq_ignore_ascii_case(wanted.trim()))
}

pub fn sdk_of(spelling: &str) -> String {
    spelling.split('@').next().unwrap_or("").to_lowercase()
}

/// Where a name can lead, nearest first.
struct Places<'a> {
    flags: IndexMap<String, String>,
    overrides: IndexMap<String, String>,
    services: Vec<String>,
    composed: Option<(&'a Path, Vec<String>)>,
    settings: &'a Settings,
}

impl Places<'_> {
    /// The SDKs that Compose or the environment provides.
    fn elsewhere(&self) -> Option<Vec<String>> {
        let from_environment = self.services.iter().chain(self.overrides.keys()).cloned().collect_vec();
        self.composed.as_ref().map(|(_, sdks)| sdks.clone()).or(Some(from_environment).filter(|sdks| !sdks.is_empty()))
    }

    fn all(&self) -> Vec<String> {
        self.elsewhere().unwrap_or_else(|| available(self.settings))
    }

    /// SDK names are lower case, except where the user named a running wrapper.
    fn tidy(&self, spelling: &str) -> String {
        let mut named = self.flags.keys().chain(self.overrides.keys()).chain(&self.services);
        match (
            named.clone().find(|name| *name == spelling).or(named.find(|name| name.eq_ignore_ascii_case(spelling))),
            spelling.split_once('@'),
        ) {
            (Some(name), _) => name.clone(),
            (None, Some((sdk, source))) => format!("{}@{source}", sdk.to_lowercase()),
            (None, None) => spelling.to_lowercase(),
        }
    }

    fn target(&self, name: String) -> Result<Target> {
        let sdk = sdk_of(&name);
        let configured = self.settings.of_sdk(&sdk);
        let running = |url: &str| anyhow::Ok(Origin::Running { url: checked_url(&name, url)? });
        let origin = if let Some(url) = self.flags.get(&name).or(self.overrides.get(&name)) {
            running(url)?
        } else if let Some((file, sdks)) = &self.composed {
            ensure!(sdks.contains(&name), "{} has no service `{name}-sdk`{}", file.display(), suggestion(&name, sdks));
            Origin::Compose { file: file.into() }
        } else if self.services.contains(&name) {
            Origin::Service { url: checked_url(&name, &format!("http://{name}-sdk:3000"))? }
        } else if let Some(url) = configured.url.as_ref().filter(|_| name == sdk) {
            running(url)?
        } else if let Some(wrapper) = Wrapper::find(&sdk, self.settings)? {
            let source = match name.split_once('@') {
                Some((_, source)) => source.parse().with_context(|| format!("bad source for {sdk}"))?,
                None => configured.source.unwrap_or_default(),
            };
            Origin::Launched { wrapper: Box::new(wrapper), source }
        } else {
            bail!(
                "there is no wrapper for `{sdk}`{}\nThese are here: {}.\nTo run another SDK, start its wrapper and pass --url {sdk}=URL, \
                 pass --compose with the docker-compose.yml of absmartly/cross-sdk-tests, \
                 or name a wrapper.toml under [sdk.{sdk}] in conformance.toml.",
                suggestion(&sdk, self.all()),
                self.all().join(", "),
            );
        };
        Ok(Target { name, sdk, origin })
    }
}

fn variable(name: &str) -> String {
    std::env::var(name).unwrap_or_default()
}

fn words<S: AsRef<str>>(items: impl IntoIterator<Item = S>) -> Vec<String> {
    items.into_iter().map(|item| item.as_ref().trim().to_owned()).filter(|word| !word.is_empty()).collect()
}
