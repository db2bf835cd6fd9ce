//! The settings of a live run: flags over `ABSMARTLY_E2E_*` variables, over `e2e-config.env`.

use std::collections::HashMap;
use std::path::Path;
use std::str::FromStr;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

use crate::absmartly::delivery::{ClientSettings, DEFAULT_APPLICATION, DEFAULT_ENVIRONMENT, Units, VARIABLE_PREFIX};
use crate::config::Span;
use crate::config::urls::{keeps_secrets, plain_url};
use crate::support::files::read_text;
use crate::support::secrets;

pub const CONFIG_FILE: &str = "e2e-config.env";
const CONFIG_LIMIT: u64 = 1 << 20;

pub struct LiveFlags {
    pub units: Option<Units>,
    pub profile: Option<String>,
    pub timeout: Option<Span>,
}

pub struct LiveSettings {
    pub units: Units,
    pub profile: String,
    /// The wait for metrics.
    pub timeout: Duration,
    endpoint: Option<String>,
    api_key: Option<String>,
    application: String,
    environment: String,
}

impl LiveSettings {
    pub fn read(flags: LiveFlags) -> Result<Self> {
        let variables = Variables::with_file(Path::new(CONFIG_FILE))?;
        let profile = flags.profile.or(variables.get("PROFILE")).unwrap_or_else(|| "e2e".to_owned());
        ensure!(!profile.is_empty() && !profile.starts_with('-'), "`{profile}` is not the name of a profile");
        let endpoint = variables.get("ENDPOINT").map(|text| plain_url(&text)).transpose();
        Ok(Self {
            units: variables.units(flags.units)?,
            profile,
            timeout: variables.under(flags.timeout, "TIMEOUT")?.map_or(Duration::from_secs(300), |span| span.0),
            endpoint: endpoint.with_context(|| format!("bad {VARIABLE_PREFIX}ENDPOINT"))?,
            api_key: variables.get("API_KEY").inspect(|key| secrets::remember(key)),
            application: variables.get("APPLICATION").unwrap_or_else(|| DEFAULT_APPLICATION.to_owned()),
            environment: variables.get("ENVIRONMENT").unwrap_or_else(|| DEFAULT_ENVIRONMENT.to_owned()),
        })
    }

    pub fn describe(&self) -> String {
        let Self { application, environment, profile, .. } = self;
        let endpoint = self.endpoint.as_deref().unwrap_or("an endpoint that is not set yet");
        format!("{endpoint} ({application}, {environment}), for an experiment of its own in the profile `{profile}`")
    }

    pub fn into_client(self) -> Result<ClientSettings> {
        let (Some(endpoint), Some(api_key)) = (self.endpoint, self.api_key) else {
            bail!(
                "--live needs {VARIABLE_PREFIX}ENDPOINT and {VARIABLE_PREFIX}API_KEY, as variables or in {CONFIG_FILE}"
            );
        };
        ensure!(
            keeps_secrets(&endpoint),
            "the API key would cross the network unencrypted; use an https:// URL for {VARIABLE_PREFIX}ENDPOINT"
        );
        Ok(ClientSettings { endpoint, api_key, application: self.application, environment: self.environment })
    }
}

/// A run that is not live has no business with the file.
pub fn units_without_file(flag: Option<Units>) -> Result<Units> {
    Variables::default().units(flag)
}

/// The process's variables, over those of a file.
#[derive(Default)]
struct Variables(HashMap<String, String>);

impl Variables {
    fn with_file(file: &Path) -> Result<Self> {
        let text = if file.exists() { read_text(file, CONFIG_LIMIT)? } else { String::new() };
        let mut variables = HashMap::new();
        for (index, line) in text.lines().enumerate() {
            for entry in dotenvy::from_read_iter(line.trim().as_bytes()) {
                // The parser's own error quotes the line, which may hold a key.
                let (name, value) = entry.ok().with_context(|| {
                    format!("{}:{}: expected NAME=VALUE; quote a value that has spaces", file.display(), index + 1)
                })?;
                variables.insert(name, value.trim().to_owned());
            }
        }
        Ok(Self(variables))
    }

    fn get(&self, setting: &str) -> Option<String> {
        let name = format!("{VARIABLE_PREFIX}{setting}");
        secrets::from_environment(&name).or_else(|| self.0.get(&name).filter(|value| !value.is_empty()).cloned())
    }

    fn under<T: FromStr<Err = anyhow::Error>>(&self, flag: Option<T>, setting: &str) -> Result<Option<T>> {
        let parse = |text: String| text.parse::<T>().with_context(|| format!("bad {VARIABLE_PREFIX}{setting}"));
        flag.map(Ok).or_else(|| self.get(setting).map(parse)).transpose()
    }

    fn units(&self, flag: Option<Units>) -> Result<Units> {
        Ok(self.under(flag, "UNITS")?.unwrap_or(Units(100)))
    }
}
