//! `conformance list`: the targets, whether each can run here, and the scenarios.

use anyhow::{Result, bail};
use clap::{Args, ValueEnum};
use itertools::Itertools;
use serde::Serialize;
use serde_json::json;

use super::flags::SuiteFlags;
use crate::config::Settings;
use crate::config::source::Source;
use crate::launch::targets::{Choice, Origin, Target};
use crate::render::bugs;
use crate::render::terminal::print_table;
use crate::suite::Suite;
use crate::suite::select::Filter;
use crate::support::bundled;
use crate::support::exit::{Ending, Exit};
use crate::support::json::word;
use crate::support::text::{printable, suggestion};

#[derive(Args)]
pub struct Arguments {
    /// What to list [default: targets and scenarios]
    what: Option<Subject>,
    /// Print JSON, with the keys `targets` and `scenarios`, or `bugs`
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    suite: SuiteFlags,
    #[command(flatten)]
    targets: Choice,
}

#[derive(Clone, Copy, PartialEq, ValueEnum, Serialize)]
#[serde(rename_all = "lowercase")]
enum Subject {
    #[value(alias = "sdks")]
    Targets,
    Scenarios,
    /// The bundled known failures, as a Markdown page
    Bugs,
}

#[derive(Serialize)]
struct Listed<'a> {
    name: &'a str,
    package: Option<&'a str>,
    version: Option<&'a str>,
    source: String,
    /// Whether its toolchain is here. Nothing is installed or contacted to find out.
    available: bool,
    missing_tool: Option<String>,
}

impl Arguments {
    fn refuse_idle_flags(&self) -> Result<()> {
        use Subject::{Bugs, Scenarios, Targets};
        let (Self { suite, targets, .. }, Some(what)) = (self, self.what) else { return Ok(()) };
        let of_variable = std::env::var_os("TEST_SCENARIOS_PATH");
        let flags: [(_, _, &[_]); 6] = [
            ("--scenarios", suite.scenarios != of_variable.as_slice(), &[Scenarios]),
            ("--filter", !suite.filter.is_empty(), &[Scenarios]),
            ("--sdk", !targets.sdk.is_empty(), &[Targets, Bugs]),
            ("--exclude", !targets.exclude.is_empty(), &[Targets, Bugs]),
            ("--url", !targets.url.is_empty(), &[Targets]),
            ("--compose", targets.compose.is_some(), &[Targets]),
        ];
        match flags.iter().find(|(_, is_given, subjects)| *is_given && !subjects.contains(&what)) {
            Some((flag, ..)) => bail!("{flag} does not apply to `list {}`", word(what)),
            None => Ok(()),
        }
    }
}

/// Bugs are listed only for the releases that the bundled wrappers pin.
fn sdks_with_bugs(choice: &Choice) -> Result<Vec<String>> {
    let all = bundled::wrapper_names();
    let named = |names: &[String]| {
        let sdks = names.iter().map(|name| match name.trim().to_lowercase() {
            name if name == "all" => Ok(all.clone()),
            name if all.contains(&name) => Ok(vec![name]),
            name => bail!("`list bugs` takes only {}{}", all.join(", "), suggestion(&name, &all)),
        });
        sdks.flatten_ok().collect::<Result<Vec<_>>>()
    };
    let (wanted, excluded) = (named(&choice.sdk)?, named(&choice.exclude)?);
    Ok(all
        .iter()
        .filter(|sdk| (wanted.is_empty() || wanted.contains(sdk)) && !excluded.contains(sdk))
        .cloned()
        .collect())
}

pub async fn main(mut arguments: Arguments) -> Ending {
    arguments.refuse_idle_flags()?;
    if arguments.what == Some(Subject::Bugs) {
        let sdks = sdks_with_bugs(&arguments.targets)?;
        match arguments.json {
            true => say!("{:#}", bugs::json(&sdks)?),
            false => say!("{}", bugs::page(&sdks)?.trim_end()),
        }
        return Ok(Exit::Green);
    }
    let mut settings = Settings::default().over_files()?;
    arguments.suite.apply(&mut settings);
    if arguments.targets.names_nothing() {
        arguments.targets.sdk = vec!["all".to_owned()];
    }
    let wants = |subject| arguments.what.is_none_or(|what| what == subject);
    let targets = if wants(Subject::Targets) { arguments.targets.resolve(&settings).await? } else { Vec::new() };
    let mut scenarios =
        if wants(Subject::Scenarios) { Suite::load(settings.scenarios())?.scenarios } else { Vec::new() };
    let filter = Filter::checked(&arguments.suite.filter, &scenarios)?;
    scenarios.retain(|scenario| filter.matches(&scenario.name, &scenario.tags));
    let listed = targets.iter().map(describe).collect_vec();

    if arguments.json {
        let scenarios = scenarios.iter().map(|scenario| {
            json!({"name": scenario.name, "topic": scenario.topic, "level": scenario.level, "tags": scenario.tags,
                   "requires": scenario.requires, "description": scenario.description})
        });
        say!("{:#}", json!({"targets": listed, "scenarios": scenarios.collect_vec()}));
        return Ok(Exit::Green);
    }
    if wants(Subject::Scenarios) {
        let rows = scenarios.iter().map(|scenario| vec![word(scenario.level), printable(&scenario.name, 200)]);
        print_table(&["level", "scenario"], rows.collect());
    }
    if wants(Subject::Targets) {
        let rows = listed.iter().map(|target| {
            let state = target
                .missing_tool
                .as_ref()
                .map_or_else(|| "yes".to_owned(), |tool| format!("no: `{tool}` is not on PATH"));
            let cells =
                [target.name, target.package.unwrap_or("-"), target.version.unwrap_or("-"), &target.source, &state];
            cells.iter().map(|cell| printable(cell, 200)).collect()
        });
        print_table(&["target", "package", "version", "source", "can run here"], rows.collect());
    }
    Ok(Exit::Green)
}

fn describe(target: &Target) -> Listed<'_> {
    let (package, version, missing_tool) = match &target.origin {
        Origin::Launched { wrapper, source } => {
            let version = match source {
                Source::Pinned => wrapper.manifest.version.as_deref(),
                Source::Release(version) => Some(version.as_str()),
                _ => None,
            };
            (wrapper.manifest.package.as_deref(), version, wrapper.missing_tool())
        }
        _ => (None, None, None),
    };
    Listed {
        name: &target.name,
        package,
        version,
        source: target.origin.describe(),
        available: missing_tool.is_none(),
        missing_tool,
    }
}
