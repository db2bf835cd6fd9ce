//! Searches for inputs on which targets disagree. `sweep` and `explore` file every difference as a suspect, `fold`
//! reduces the suspects to causes, and `verdicts` accounts for each case and unit.

mod assign;
mod explore;
mod findings;
mod fold;
mod output;
mod runner;
mod shrink;
mod suspects;
mod sweep;
mod tally;
mod verdicts;

use std::path::PathBuf;

use anyhow::Result;
use futures::future::join_all;
use itertools::Itertools;
use serde::Serialize;

use crate::absmartly::cases;
use crate::absmartly::cases::population::Population;
use crate::execute::{Fleet, Worker};
use crate::model::findings::DiffReport;
use crate::model::shard::Shard;
use crate::support::json::raw;
use crate::support::text::{counted, digest};
use findings::Found;
use runner::CaseRunner;
use suspects::Suspects;
use tally::Tally;
pub use verdicts::judge;

/// Units and cases: enough for a million assignments even on an SDK that rejects some seeds.
const DEFAULT_SAMPLE: (usize, usize) = (64_000, 16_000);
const STEPWISE_SAMPLE: (usize, usize) = (240, 1_000);
/// A target may hang on so many cases, and on one more in every few hundred.
const HANGS: usize = 32;
const CASES_FOR_A_HANG: usize = 500;

/// What a search came to.
#[derive(Default)]
pub struct Searched {
    /// The targets that started. Suspects and tallies know them by their index.
    names: Vec<String>,
    found: Vec<Found>,
    tallies: Vec<Tally>,
    /// Stands for every input, and for the SDK that the others were compared with.
    digest: String,
}

/// What has been seen so far.
struct Evidence {
    suspects: Suspects,
    tallies: Vec<Tally>,
    digest: String,
}

impl Evidence {
    fn note_input(&mut self, input: &impl Serialize) {
        self.digest = digest(raw(&(&self.digest, input)).get());
    }
}

pub struct Search {
    pub seed: u64,
    pub units: Option<usize>,
    pub cases: Option<usize>,
    pub shard: Option<Shard>,
    pub units_file: Option<PathBuf>,
    pub units_column: Option<String>,
    pub data: Option<PathBuf>,
}

impl Search {
    pub fn population(&self) -> Result<Population> {
        Population::new(
            self.seed,
            self.units,
            DEFAULT_SAMPLE.0,
            self.units_file.as_deref(),
            self.units_column.as_deref(),
            self.data.as_deref(),
        )
    }

    fn share(&self, count: usize) -> impl Iterator<Item = usize> + Clone {
        (0..count).filter(|index| self.shard.is_none_or(|shard| shard.holds_number(*index as u64)))
    }

    /// Fills in the report as it goes, so that an interrupt keeps what is known by then.
    pub async fn run(
        &self,
        fleet: &mut Fleet<'_>,
        mut population: Population,
        report: &mut DiffReport,
    ) -> Result<Searched> {
        fleet.start_containers().await;
        let mut started = Vec::new();
        for (target, copies) in
            fleet.targets.iter().zip(join_all(fleet.targets.iter().map(|target| fleet.start_copies(target))).await)
        {
            match copies {
                Ok(copies) => started.push((target, copies)),
                Err(problem) => report.targets[&target.name].problem = Some(problem),
            }
        }
        // The first is the baseline that the others are compared with.
        started.sort_by_key(|(target, _)| Some(&target.name) != report.reference.as_ref());
        started.iter().for_each(|(target, copies)| report.targets[&target.name] = copies[0].info.clone());
        if started.len() < 2 {
            report.gaps.push("fewer than two targets started, so there was nothing to compare".to_owned());
            return Ok(Searched::default());
        }

        let is_quick = |worker: &Worker| worker.batching && worker.link.capabilities.has("assign");
        let stepwise = started.iter().filter(|(_, copies)| !is_quick(&copies[0]));
        let stepwise = stepwise.map(|(target, _)| &target.name).join(", ");
        let (default_units, default_cases) = if stepwise.is_empty() { DEFAULT_SAMPLE } else { STEPWISE_SAMPLE };
        if !stepwise.is_empty() {
            report.notes.push(format!(
                "{stepwise} can only take single steps, so the default sample is smaller; --units and --cases set it"
            ));
        }
        if self.units.is_none() && self.units_file.is_none() {
            population.units = default_units;
        }
        let has_own_input = self.units_file.is_some() || self.data.is_some();
        let cases = self.share(self.cases.unwrap_or(if has_own_input { 0 } else { default_cases }));
        report.cases = cases.clone().count();

        let (tallies, digest) = (vec![Tally::default(); started.len()], started[0].0.sdk.clone());
        let mut evidence = Evidence { suspects: Suspects::default(), tallies, digest };
        let runner = CaseRunner::new(fleet, started, HANGS + report.cases / CASES_FOR_A_HANG);
        sweep::run(&runner, &population, self.share(population.chunks()), &mut evidence, report).await?;
        runner.begin("behaviour cases", report.cases);
        explore::run(&runner, cases.map(|index| (index, cases::generate(self.seed, index as u64))), &mut evidence)
            .await?;
        let Evidence { suspects, tallies, digest } = evidence;
        let found = findings::across_targets(&runner, fold::causes(&runner, suspects).await?).await?;

        let names = runner.names.clone();
        for ((name, info, gaps), tally) in runner.finish().zip(&tallies) {
            report.gaps.extend(gaps.into_iter().chain(shortfalls(&name, tally, report.assignments[&name])));
            report.targets[&name] = info;
        }
        Ok(Searched { names, found, tallies, digest: digest.chars().take(8).collect() })
    }
}

/// A search that could compare too little of a target says nothing about it.
fn shortfalls(name: &str, Tally { cases, units, .. }: &Tally, assignments: u64) -> Vec<String> {
    let mut found = Vec::new();
    for (inputs, noun) in [(cases, "case"), (units, "unit")] {
        let (left_out, all) = (inputs.not_compared, inputs.not_compared + inputs.compared());
        if left_out * 4 > all {
            found.push(format!("{left_out} of the {} could not be compared on {name}", counted(all as usize, noun)));
        }
    }
    if assignments == 0 && units.compared() > 0 {
        found.push(format!("no assignment of {name} could be compared"));
    }
    found
}
