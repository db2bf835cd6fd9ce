//! `conformance diff`: finds and shrinks the inputs on which targets disagree.

use std::path::PathBuf;
use std::time::Instant;

use anyhow::anyhow;
use clap::Args;
use itertools::Itertools;

use super::flags::SettingFlags;
use super::run::choose_reference;
use crate::diff::{self, Search};
use crate::execute::{Building, Fleet};
use crate::judge::layers::{Layers, entries_by_target};
use crate::launch::targets::Choice;
use crate::model::findings::DiffReport;
use crate::model::report::SCHEMA_VERSION;
use crate::model::shard::Shard;
use crate::model::target::{RunInfo, TargetInfo};
use crate::render::{diff_terminal, search};
use crate::report::store;
use crate::support::exit::{Ending, Stop};
use crate::support::interrupt::unless_interrupted;

#[derive(Args)]
pub struct Arguments {
    /// The same seed gives the same findings
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// How many behaviour cases to generate [default: 16000, or none with --units-file or --data]
    #[arg(long, value_name = "N")]
    cases: Option<usize>,
    /// How many units the sweep assigns, each in 20 experiments [default: 64000]
    #[arg(long, value_name = "N")]
    units: Option<usize>,
    /// Sweep your own unit ids: one on each line, CSV or JSON
    #[arg(long, value_name = "FILE")]
    units_file: Option<PathBuf>,
    /// The column or key that holds the ids [default: the one named like the unit type]
    #[arg(long, value_name = "NAME", requires = "units_file")]
    units_column: Option<String>,
    /// Sweep your own context payload, as the collector serves it
    #[arg(long, value_name = "FILE")]
    data: Option<PathBuf>,
    /// Only this share of the units and cases, such as 2/4
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Show every finding in full, known ones too
    #[arg(short, long)]
    verbose: bool,
    #[command(flatten)]
    targets: Choice,
    #[command(flatten)]
    settings: SettingFlags,
}

pub async fn main(arguments: Arguments) -> Ending {
    let Arguments { seed, cases, units, units_file, units_column, data, shard, .. } = arguments;
    let (started, mut run) = (Instant::now(), RunInfo::starting_now(shard));
    let settings = arguments.settings.settings()?;
    let search = Search { seed, units, cases, shard, units_file, units_column, data };
    let population = search.population()?;
    let targets = arguments.targets.resolve_for(&mut run, &settings).await?;
    if targets.len() < 2 && run.left_out.is_empty() {
        return Err(anyhow!(
            "`diff` needs two targets or more, such as --sdk javascript,{}",
            targets[0].sdk.replace("javascript", "javascript@./path")
        )
        .into());
    }
    let layers: Vec<_> =
        targets.iter().map(|target| Layers::read(&target.sdk, settings.known_failures(), false)).try_collect()?;
    store::claim_for_diff(settings.out(), targets.iter().map(|target| &target.name)).await?;

    let mut report = DiffReport {
        schema_version: SCHEMA_VERSION,
        reference: choose_reference(&arguments.settings, &settings, &targets)?,
        targets: targets.iter().map(|target| (target.name.clone(), TargetInfo::planned(target))).collect(),
        assignments: targets.iter().map(|target| (target.name.clone(), 0)).collect(),
        run,
        seed,
        ..DiffReport::default()
    };
    let mut fleet = Fleet::new(&targets, &settings, Building::AsNeeded);
    let found = unless_interrupted(search.run(&mut fleet, population, &mut report))
        .await
        .unwrap_or_else(|| Err(anyhow!("the search was interrupted")));
    let was_cut_short = found.is_err();
    let found = found.inspect_err(|error| report.gaps.push(format!("{error:#}"))).unwrap_or_default();
    if report.gaps.is_empty() && report.cases == 0 && report.assignments.values().all(|count| *count == 0) {
        report.gaps.push("there was no unit and no case to compare".to_owned());
    }
    let logs = fleet.finish().await;

    let known = entries_by_target(&report.targets, &layers);
    let files = diff::judge(&mut report, &found, &known);
    report.run.duration_ms = started.elapsed().as_millis() as u64;
    let saved = search::save(settings.out(), &mut report, files, &logs, was_cut_short).await;
    diff_terminal::print(&report, saved.as_deref().unwrap_or(settings.out()), arguments.verbose);
    saved.map_err(Stop::incomplete)?;
    Ok(report.exit())
}
