//! `conformance check`: are the files well formed, and do the wrappers speak the protocol?

use std::path::PathBuf;

use clap::Args;
use console::style;
use futures::future::join_all;

use super::flags::{SettingFlags, SuiteFlags};
use crate::check::files::Findings;
use crate::check::wrapper::{Diagnosis, examine};
use crate::execute::{Building, Fleet};
use crate::launch::targets::{Choice, Target};
use crate::model::target::Problem;
use crate::support::clock::without_suspension;
use crate::support::exit::{Ending, Exit};
use crate::support::interrupt::or_stop;
use crate::support::open_files;
use crate::support::secrets::redact;
use crate::support::text::{counted, printable, printable_lines};

#[derive(Args)]
pub struct Arguments {
    /// Scenario, config, wrapper.toml and known-failure files, or folders of them [default: those in use]
    files: Vec<PathBuf>,
    /// A scenario file or folder to use instead of the bundled suite
    #[arg(long, value_name = "PATH", env = "TEST_SCENARIOS_PATH")]
    scenarios: Vec<std::ffi::OsString>,
    #[command(flatten)]
    targets: Choice,
    #[command(flatten)]
    settings: SettingFlags,
}

pub async fn main(arguments: Arguments) -> Ending {
    if !check_files(&arguments) {
        return Ok(Exit::Usage);
    }
    if !arguments.targets.is_explicit() {
        return Ok(Exit::Green);
    }
    let settings = arguments.settings.settings()?;
    let targets = arguments.targets.resolve(&settings).await?;
    let mut fleet = Fleet::new(&targets, &settings, Building::AsNeeded);
    let verdicts = or_stop(async {
        fleet.start_containers().await;
        Ok(join_all(targets.iter().map(|target| check_wrapper(&fleet, target))).await)
    });
    let verdicts = verdicts.await?;
    drop(fleet);

    for (target, (exit, text)) in targets.iter().zip(&verdicts) {
        let label = match exit {
            Exit::Green => style("OK").green(),
            Exit::Failed => style("BROKEN").red(),
            _ => style("DOWN").red(),
        };
        say!("{} {}: {}", label.bold(), printable(&target.name, 200), printable_lines(&redact(text.clone()), "  "));
    }
    Ok(verdicts.iter().map(|(exit, _)| *exit).max().unwrap_or(Exit::Green))
}

/// Prints what is wrong, and says whether all is well.
fn check_files(arguments: &Arguments) -> bool {
    let suite = SuiteFlags { scenarios: arguments.scenarios.clone(), ..SuiteFlags::default() };
    let mut findings = Findings::default();
    if arguments.files.is_empty() {
        findings.config_files();
        // A config file that cannot be read is already among the findings.
        let mut settings = arguments.settings.settings().unwrap_or_default();
        suite.apply(&mut settings);
        findings.known_failures(settings.known_failures());
        findings.suite(settings.scenarios());
    } else {
        arguments.files.iter().chain(&suite.paths()).for_each(|path| findings.path(path));
    }
    findings.repeated_names();

    for error in &findings.errors {
        super::print_error(error);
    }
    match findings.errors.len() {
        0 => say!(
            "{} {}, with {}.",
            style("OK").green().bold(),
            counted(findings.files, "file"),
            counted(findings.scenarios.len(), "scenario")
        ),
        count => note!("Found {} in {}.", counted(count, "error"), counted(findings.files, "file")),
    }
    findings.errors.is_empty()
}

async fn check_wrapper(fleet: &Fleet<'_>, target: &Target) -> (Exit, String) {
    let mut worker = match fleet.start(target).await {
        Ok(worker) => worker,
        Err(problem @ Problem::Capabilities(_)) => return (Exit::Failed, format!("it {problem}")),
        Err(problem) => return (Exit::Incomplete, format!("it {problem}")),
    };
    // Some wrappers close connections unannounced, which a run copes with.
    worker.link.client.stop_reusing_connections();
    if let Err(problem) = worker.ensure_callback().await {
        return (Exit::Incomplete, format!("it {problem}"));
    }
    let diagnosis = without_suspension(async || examine(&worker.link).await).await;
    if let Some(cause) = open_files::shortage() {
        return (Exit::Incomplete, cause.to_owned());
    }
    match diagnosis {
        Ok(cases) => (Exit::Green, format!("it speaks the protocol, in {}.", counted(cases, "case"))),
        Err(Diagnosis { text, is_silence: true }) => (Exit::Incomplete, text + &fleet.logs[&target.name].tail()),
        Err(Diagnosis { text, .. }) => (Exit::Failed, text),
    }
}
