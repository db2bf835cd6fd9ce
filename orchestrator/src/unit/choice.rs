//! Which SDKs have their own tests run, and where. None of them needs a wrapper.

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use itertools::Itertools;

use crate::config::source::Source;
use crate::config::urls::{keeps_secrets, plain_url};
use crate::config::{SdkSettings, Settings, UserCommand};
use crate::launch::targets::{available, sdk_of};
use crate::support::inside::Pattern;
use crate::support::secrets::{self, AGENT_TOKEN};
use crate::support::text::suggestion;

#[derive(Args)]
pub struct UnitChoice {
    /// SDKs to test: NAME, NAME@./PATH, NAME@git+URL#COMMIT, or `all` [default: all that have `unit` or `agent`]
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    sdk: Vec<String>,
    /// SDKs to leave out
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    exclude: Vec<String>,
    /// Send the token and the source to an http:// agent on another host, where others can read them on the way
    #[arg(long)]
    allow_unencrypted_agent: bool,
}

pub struct Subject {
    /// As it was spelt.
    pub name: String,
    pub sdk: String,
    pub source: Source,
    pub junit: Option<Pattern>,
    pub place: Place,
}

pub enum Place {
    Here(UserCommand),
    Agent { url: String, token: String },
}

impl UnitChoice {
    pub fn resolve(&self, settings: &Settings) -> Result<Vec<Subject>> {
        let all = configured(settings);
        let named = if self.sdk.is_empty() { vec!["all".to_owned()] } else { tidy(&self.sdk) };
        let names = named.into_iter().flat_map(|name| if name == "all" { all.clone() } else { vec![name] });
        let names = names.unique().collect_vec();

        let excluded = tidy(&self.exclude);
        let known = available(settings).into_iter().chain(settings.sdk.keys().chain(&names).cloned()).collect_vec();
        if let Some(name) = excluded.iter().find(|name| !known.contains(name)) {
            bail!("--exclude names `{name}`, which is not an SDK here{}", suggestion(name, &known));
        }
        let kept = names.into_iter().filter(|name| !excluded.contains(name) && !excluded.contains(&sdk_of(name)));
        let subjects: Vec<_> = kept.map(|name| self.subject(name, settings)).try_collect()?;
        ensure!(
            !subjects.is_empty(),
            "there is no SDK to test; set `source` and `unit` under [sdk.NAME] in conformance.toml"
        );
        Ok(subjects)
    }

    fn subject(&self, name: String, settings: &Settings) -> Result<Subject> {
        let sdk = sdk_of(&name);
        let SdkSettings { source, unit, junit, agent, .. } = settings.of_sdk(&sdk);
        let place = match (agent, unit) {
            (Some(url), _) => self.agent(&url).with_context(|| format!("cannot use the `agent` of [sdk.{sdk}]"))?,
            (None, Some(command)) => Place::Here(command),
            (None, None) => bail!(
                "set `unit` or `agent` under [sdk.{sdk}] in conformance.toml{}",
                suggestion(&sdk, configured(settings))
            ),
        };
        let source = match name.split_once('@') {
            Some((_, source)) => source.parse().with_context(|| format!("bad source for {sdk}"))?,
            None => source.unwrap_or_default(),
        };
        ensure!(
            matches!(source, Source::Path(_) | Source::Git { .. }),
            "the tests of {sdk} need its source: run `--sdk {sdk}@./PATH`, or set `source` under [sdk.{sdk}]"
        );
        let junit = junit.map(|text| Pattern::new(&text)).transpose();
        Ok(Subject {
            junit: junit.with_context(|| format!("bad `junit` under [sdk.{sdk}]"))?,
            name,
            sdk,
            source,
            place,
        })
    }

    fn agent(&self, url: &str) -> Result<Place> {
        let url = plain_url(url)?;
        ensure!(
            keeps_secrets(&url) || self.allow_unencrypted_agent,
            "{AGENT_TOKEN} would cross the network unencrypted; \
             use an https:// URL or a tunnel to loopback, or pass --allow-unencrypted-agent"
        );
        let token = secrets::from_environment(AGENT_TOKEN).with_context(|| format!("{AGENT_TOKEN} is not set"))?;
        Ok(Place::Agent { url, token })
    }
}

/// The SDKs that have tests, spelt as in `sdks` where they occur there, so that their rows meet those of `run`.
fn configured(settings: &Settings) -> Vec<String> {
    let listed = tidy(settings.sdks.as_deref().unwrap_or(&[]));
    let has_folder = |name: &&String| {
        name.split_once('@').is_none_or(|(_, source)| !matches!(source.parse(), Ok(Source::Release(_))))
    };
    let tested = settings.sdk.iter().filter(|(_, sdk)| sdk.unit.is_some() || sdk.agent.is_some());
    let spellings = tested.flat_map(|(sdk, _)| {
        let spellings = listed.iter().filter(|name| sdk_of(name) == *sdk).filter(has_folder).cloned().collect_vec();
        if spellings.is_empty() { vec![sdk.clone()] } else { spellings }
    });
    spellings.collect()
}

fn tidy(spellings: &[String]) -> Vec<String> {
    let words = spellings.iter().map(|spelling| spelling.trim()).filter(|spelling| !spelling.is_empty());
    let tidied = words.map(|word| match word.split_once('@') {
        Some((sdk, source)) => format!("{}@{source}", sdk.to_lowercase()),
        None => word.to_lowercase(),
    });
    tidied.collect()
}
