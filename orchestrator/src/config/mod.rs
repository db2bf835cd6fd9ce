//! Settings: flags over the environment, over `./conformance.toml`, over the user's config file.

pub mod source;
pub mod urls;

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer};

use crate::support::files::{INPUT_LIMIT, parse_toml, read_text};
use crate::support::secrets;
use source::Source;

pub const FILE_NAME: &str = "conformance.toml";

/// The keys of `conformance.toml`. Paths are relative to the file.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    /// The targets to use when none is named.
    pub sdks: Option<Vec<String>>,
    /// Scenario files and folders to use instead of the bundled suite.
    pub scenarios: Option<Vec<PathBuf>>,
    /// The target that decides blame where a scenario expects nothing.
    pub reference: Option<String>,
    /// The most requests in flight on one wrapper.
    pub jobs: Option<NonZeroUsize>,
    /// The time that one request may take.
    pub timeout: Option<Span>,
    /// The time that downloading a git source may take.
    pub fetch_timeout: Option<Span>,
    /// The time that one SDK's own tests may take.
    pub unit_timeout: Option<Span>,
    pub out: Option<PathBuf>,
    /// The folder of your own known failures.
    #[serde(alias = "known-failures")]
    pub known_failures: Option<PathBuf>,
    /// The name under which containers and remote wrappers reach this machine.
    pub collector_host: Option<String>,
    pub loose_error_match: Option<bool>,
    #[serde(default)]
    pub sdk: BTreeMap<String, SdkSettings>,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SdkSettings {
    /// A release, a path, or `git+URL#COMMIT`.
    #[schemars(with = "Option<String>")]
    pub source: Option<Source>,
    /// Builds a path or git source, in a cached copy.
    pub build: Option<UserCommand>,
    /// Runs the SDK's own tests, in a copy of its source.
    pub unit: Option<UserCommand>,
    /// The JUnit file that those tests write, below the source; may be a glob.
    pub junit: Option<String>,
    /// The URL of a `conformance agent` that runs those tests instead of `unit`.
    pub agent: Option<String>,
    /// A `wrapper.toml` of your own, or its folder.
    pub wrapper: Option<PathBuf>,
    /// A wrapper that is already running.
    pub url: Option<String>,
    /// Variables for the wrapper and for your commands.
    #[serde(default)]
    pub env: BTreeMap<String, String>,
}

/// A line for `sh`, or a program and its arguments.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a command line, or a list of arguments")]
pub enum UserCommand {
    Shell(String),
    Arguments(Vec<String>),
}

impl UserCommand {
    pub fn arguments(&self) -> Vec<String> {
        match self {
            Self::Shell(line) => vec!["sh".to_owned(), "-c".to_owned(), line.clone()],
            Self::Arguments(arguments) => arguments.clone(),
        }
    }
}

/// A duration such as `1s` or `500ms`. A bare number is seconds.
#[derive(Clone, Copy, Debug, JsonSchema)]
#[schemars(with = "SpanSpelling")]
pub struct Span(pub Duration);

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a duration such as \"10s\"")]
enum SpanSpelling {
    Seconds(f64),
    Text(String),
}

impl FromStr for Span {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let duration = match text.trim().parse() {
            Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
            Err(_) => humantime::parse_duration(text).ok(),
        };
        let duration = duration.with_context(|| format!("`{text}` is not a duration such as 10s or 500ms"))?;
        ensure!(!duration.is_zero() && duration.as_secs() <= 86_400, "a duration must be above zero and at most a day");
        Ok(Self(duration))
    }
}

impl<'de> Deserialize<'de> for Span {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = match SpanSpelling::deserialize(deserializer)? {
            SpanSpelling::Seconds(seconds) => seconds.to_string(),
            SpanSpelling::Text(text) => text,
        };
        text.parse().map_err(serde::de::Error::custom)
    }
}

/// The config files that exist, nearest first.
pub fn files() -> impl Iterator<Item = PathBuf> {
    let user_file = dirs::config_dir().map(|folder| folder.join("conformance/config.toml"));
    [PathBuf::from(FILE_NAME)].into_iter().chain(user_file).filter(|file| file.exists())
}

impl Settings {
    /// Lays these settings, from flags and the environment, over the config files.
    pub fn over_files(self) -> Result<Self> {
        files().try_fold(self, |settings, file| Ok(settings.over(Self::read(&file)?)))
    }

    pub fn read(file: &Path) -> Result<Self> {
        let mut settings: Self = parse_toml(&read_text(file, INPUT_LIMIT)?, &file.display().to_string())?;
        settings.sdk = settings.sdk.into_iter().map(|(name, sdk)| (name.to_lowercase(), sdk)).collect();
        secrets::remember_variables(settings.sdk.values().flat_map(|sdk| &sdk.env));
        let of_sdks = settings.sdk.values_mut().flat_map(|sdk| {
            sdk.wrapper.iter_mut().chain(sdk.source.iter_mut().filter_map(|source| match source {
                Source::Path(path) => Some(path),
                _ => None,
            }))
        });
        let paths =
            settings.scenarios.iter_mut().flatten().chain(&mut settings.out).chain(&mut settings.known_failures);
        for path in paths.chain(of_sdks) {
            *path = file.with_file_name(&*path);
        }
        Ok(settings)
    }

    fn over(mut self, lower: Self) -> Self {
        for (name, lower) in lower.sdk {
            let upper = self.sdk.remove(&name).unwrap_or_default();
            let launches = upper.source.is_some() || upper.wrapper.is_some();
            let merged = SdkSettings {
                source: upper.source.or(lower.source),
                build: upper.build.or(lower.build),
                unit: upper.unit.or(lower.unit),
                junit: upper.junit.or(lower.junit),
                agent: upper.agent.or(lower.agent),
                wrapper: upper.wrapper.or(lower.wrapper),
                url: upper.url.or(lower.url.filter(|_| !launches)),
                env: lower.env.into_iter().chain(upper.env).collect(),
            };
            self.sdk.insert(name, merged);
        }
        Self {
            sdks: self.sdks.or(lower.sdks),
            scenarios: self.scenarios.or(lower.scenarios),
            reference: self.reference.or(lower.reference),
            jobs: self.jobs.or(lower.jobs),
            timeout: self.timeout.or(lower.timeout),
            fetch_timeout: self.fetch_timeout.or(lower.fetch_timeout),
            unit_timeout: self.unit_timeout.or(lower.unit_timeout),
            out: self.out.or(lower.out),
            known_failures: self.known_failures.or(lower.known_failures),
            collector_host: self.collector_host.or(lower.collector_host),
            loose_error_match: self.loose_error_match.or(lower.loose_error_match),
            sdk: self.sdk,
        }
    }

    pub fn scenarios(&self) -> &[PathBuf] {
        self.scenarios.as_deref().unwrap_or(&[])
    }

    pub fn timeout(&self) -> Duration {
        self.timeout.map_or(Duration::from_secs(10), |span| span.0)
    }

    /// The time that a wrapper may take to start.
    pub fn start_timeout(&self) -> Duration {
        self.timeout() * 6
    }

    pub fn fetch_timeout(&self) -> Duration {
        self.fetch_timeout.map_or(Duration::from_secs(300), |span| span.0)
    }

    pub fn unit_timeout(&self) -> Duration {
        self.unit_timeout.map_or(Duration::from_secs(600), |span| span.0)
    }

    pub fn out(&self) -> &Path {
        self.out.as_deref().unwrap_or(Path::new("test-results"))
    }

    pub fn known_failures(&self) -> &Path {
        self.known_failures.as_deref().unwrap_or(Path::new("known-failures"))
    }

    pub fn of_sdk(&self, sdk: &str) -> SdkSettings {
        self.sdk.get(sdk).cloned().unwrap_or_default()
    }
}
