//! `conformance run`: plan, execute, judge, report.

use std::collections::HashSet;
use std::time::Instant;

use anyhow::{Context, Result, anyhow, ensure};
use clap::Args;
use itertools::Itertools;

use super::flags::{BuildFlags, SettingFlags, SuiteFlags};
use crate::config::Settings;
use crate::execute::{Building, Fleet};
use crate::judge::layers::{Layers, entries_by_target};
use crate::judge::{self, judge};
use crate::launch::targets::{self, Choice, Target};
use crate::model::cell::Verdict;
use crate::model::known::Item;
use crate::model::report::{Report, SCHEMA_VERSION, ScenarioResult, SuiteInfo};
use crate::model::scenario::Scenario;
use crate::model::shard::Shard;
use crate::model::target::{RunInfo, TargetInfo};
use crate::render::{outputs, terminal};
use crate::report::store::{self, REPORT_FILE};
use crate::report::suite_run::run_suite;
use crate::suite::Suite;
use crate::suite::select::Filter;
use crate::support::exit::{Ending, Exit, Stop};
use crate::support::interrupt::or_stop;
use crate::support::text::printable;

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    suite: SuiteFlags,
    /// Only the scenarios that failed the last run, by default on the same targets
    #[arg(long)]
    failed: bool,
    /// Only this share of the scenarios, such as 2/4
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    #[command(flatten)]
    build: BuildFlags,
    /// Let an error match when it has 90% of the expected key words
    #[arg(long)]
    loose_error_match: bool,
    /// Send one request for each step, even to a wrapper that takes batches
    #[arg(long)]
    no_batch: bool,
    /// Accepted for scripts written for cross-sdk-tests; nothing is ever skipped
    #[arg(long, hide = true)]
    no_wrapper_skip: bool,
    /// Show every result and every known disagreement
    #[arg(short, long)]
    verbose: bool,
    #[command(flatten)]
    targets: Choice,
    #[command(flatten)]
    settings: SettingFlags,
}

pub async fn main(mut arguments: Arguments) -> Ending {
    let (started, mut run) = (Instant::now(), RunInfo::starting_now(arguments.shard));
    let mut settings = arguments.settings.settings()?;
    if arguments.loose_error_match {
        settings.loose_error_match = Some(true);
    }
    let failed = arguments.failed.then(|| repeat_last_run(&mut arguments.targets, &mut settings)).transpose()?;
    if failed.as_ref().is_some_and(HashSet::is_empty) {
        return Err(Stop::incomplete(anyhow!("no scenario failed the last run, so there is none to repeat")));
    }
    arguments.suite.apply(&mut settings);

    let suite = Suite::load(settings.scenarios())?;
    let filter = Filter::checked(&arguments.suite.filter, &suite.scenarios)?;
    let (selected, unselected): (Vec<_>, Vec<_>) = suite.scenarios.iter().partition(|scenario| {
        filter.matches(&scenario.name, &scenario.tags)
            && arguments.shard.is_none_or(|shard| shard.holds(&scenario.name))
            && failed.as_ref().is_none_or(|failed| failed.contains(&scenario.name))
    });
    arguments.targets.skip_build = arguments.build.building() == Building::Never;
    let targets = arguments.targets.resolve_for(&mut run, &settings).await?;
    let reference = choose_reference(&arguments.settings, &settings, &targets)?;
    let layers: Vec<_> =
        targets.iter().map(|target| Layers::for_suite(&target.sdk, &suite, &settings)).try_collect()?;
    let mut fleet = Fleet::new(&targets, &settings, arguments.build.building());
    if arguments.build.building() == Building::Only {
        return build_only(fleet, &run).await;
    }
    store::claim_for_run(settings.out(), targets.iter().map(|target| &target.name)).await?;

    let mut report =
        Report { run, reference, wanted_reference: settings.reference.clone(), ..plan(&targets, &selected) };
    report.gaps.extend(report.run.too_few(targets.len()));
    report.note_positions(&suite.scenarios);
    report.suite = SuiteInfo {
        digest: suite.digest.clone(),
        paths: settings.scenarios().iter().map(|path| path.display().to_string()).collect(),
        filters: arguments.suite.filter.clone(),
        unselected: unselected.iter().map(|scenario| scenario.name.clone()).collect(),
    };
    if selected.is_empty() {
        report.gaps.push(format!("no scenario was selected, of the {} that were loaded", suite.scenarios.len()));
    } else {
        run_suite(&mut fleet, &selected, !arguments.no_batch, &mut report).await;
    }
    let logs = fleet.finish().await;

    report.known_failures = entries_by_target(&report.targets, &layers);
    judge(&mut report);
    report.run.duration_ms = started.elapsed().as_millis() as u64;
    let saved = outputs::save(settings.out(), &report, &logs).await;
    terminal::print(&report, arguments.verbose);
    saved.map_err(Stop::incomplete)?;
    say!("Report: {}", printable(&settings.out().join(REPORT_FILE).display().to_string(), 500));
    Ok(judge::exit(&report))
}

fn plan(targets: &[Target], scenarios: &[&Scenario]) -> Report {
    let names = || targets.iter().map(|target| &target.name);
    Report {
        schema_version: SCHEMA_VERSION,
        targets: targets.iter().map(|target| (target.name.clone(), TargetInfo::planned(target))).collect(),
        results: scenarios.iter().map(|scenario| ScenarioResult::planned(scenario, names())).collect(),
        ..Report::default()
    }
}

/// A reference from a file or variable may be absent, as it is in a job for one SDK; one from a flag may not.
pub fn choose_reference(flags: &SettingFlags, settings: &Settings, targets: &[Target]) -> Result<Option<String>> {
    let names = targets.iter().map(|target| &target.name);
    let reference = targets::reference(settings.reference.as_deref(), names.clone());
    if let (None, Some(name)) = (&reference, &settings.reference) {
        let absence = format!("the reference `{name}` is not among the targets: {}", names.format(", "));
        ensure!(flags.reference.is_none() || flags.reference == std::env::var("CONFORMANCE_REFERENCE").ok(), absence);
        if targets.len() > 1 {
            note!("Note: {}.", printable(&absence, 500));
        }
    }
    Ok(reference)
}

/// Takes the last run's suite and targets as defaults, and returns the scenarios that failed it.
fn repeat_last_run(choice: &mut Choice, settings: &mut Settings) -> Result<HashSet<String>> {
    let last = store::read(&settings.out().join(REPORT_FILE)).context("--failed needs the report of an earlier run")?;
    settings.scenarios = Some(last.suite.paths.iter().map(Into::into).collect());
    settings.reference = settings.reference.take().or(last.wanted_reference.clone());
    if choice.names_nothing() {
        for (name, target) in &last.targets {
            choice.sdk.push(name.clone());
            choice.url.extend(target.url().map(|url| format!("{name}={url}")));
            choice.compose = choice.compose.take().or(target.compose_file().map(Into::into));
        }
    }
    let failed = last.results.iter().filter(|result| result.sdks.values().any(|cell| cell.verdict == Verdict::New));
    let diverged =
        last.divergences.iter().filter(|divergence| !divergence.known).map(|divergence| &divergence.scenario);
    let stale = last.stale.iter().flat_map(|stale| {
        let is_named = |name: &&String| matches!(&stale.item, Item::Case(case) if case.names(name));
        last.results.iter().map(|result| &result.name).filter(is_named)
    });
    Ok(failed.map(|result| &result.name).chain(diverged).chain(stale).cloned().collect())
}

async fn build_only(mut fleet: Fleet<'_>, run: &RunInfo) -> Ending {
    let failures = or_stop(async {
        fleet.start_containers().await;
        let builds = fleet.targets.iter().map(async |target| {
            fleet.build(target).await.err().map(|error| format!("{} could not be built: {error:#}", target.name))
        });
        Ok(futures::future::join_all(builds).await.into_iter().flatten().collect_vec())
    });
    let (failures, count) = (failures.await?, fleet.targets.len());
    drop(fleet);
    terminal::print_incompleteness(&failures);
    say!("{} of {count} targets are ready.{}", count - failures.len(), terminal::left_out(&run.left_out));
    Ok(Exit::of(failures.is_empty() && count > 0, false))
}
