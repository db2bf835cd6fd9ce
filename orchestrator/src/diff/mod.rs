//! Searches for inputs on which targets disagree: `sweep` and `explore` find suspects, `shrink` reduces them, and
//! `findings` folds them by cause.

mod findings;
mod lab;
pub mod output;
mod shrink;
mod suspects;
mod sweep;

use std::path::PathBuf;

use anyhow::Result;
use futures::future::join_all;
use itertools::Itertools;

use crate::absmartly::cases::population::Population;
use crate::absmartly::cases::{self, Case};
use crate::compare::{Answer, Status};
use crate::execute::Fleet;
use crate::report::findings::DiffReport;
use crate::suite::select::Shard;
use crate::support::text::counted;
pub use findings::Found;
use lab::Lab;
use suspects::Suspects;

/// Units and cases: enough for a million assignments even on an SDK that rejects some seeds.
const USUAL_SAMPLE: (usize, usize) = (64_000, 16_000);
const STEPWISE_SAMPLE: (usize, usize) = (240, 1_000);
const CASES_AT_ONCE: usize = 1024;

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
            USUAL_SAMPLE.0,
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
    ) -> Result<Vec<Found>> {
        fleet.start_containers().await;
        let mut workers = Vec::new();
        for (target, started) in
            fleet.targets.iter().zip(join_all(fleet.targets.iter().map(|target| fleet.start_copies(target))).await)
        {
            match started {
                Ok(copies) => workers.push((target.name.clone(), copies)),
                Err(problem) => report.targets[&target.name].problem = Some(problem),
            }
        }
        // The first is the baseline that the others are compared with.
        workers.sort_by_key(|(name, _)| Some(name) != report.reference.as_ref());
        workers.iter().for_each(|(name, copies)| report.targets[name] = copies[0].info.clone());
        if workers.len() < 2 {
            report.gaps.push("fewer than two targets started, so there was nothing to compare".to_owned());
            return Ok(Vec::new());
        }

        let is_quick = |worker: &crate::execute::Worker| worker.batching && worker.link.capabilities.has("assign");
        let stepwise = workers.iter().filter(|(_, copies)| !is_quick(&copies[0])).map(|(name, _)| name).join(", ");
        let (usual_units, usual_cases) = if stepwise.is_empty() { USUAL_SAMPLE } else { STEPWISE_SAMPLE };
        if !stepwise.is_empty() {
            report.notes.push(format!(
                "{stepwise} can only take single steps, so the default sample is smaller; --units and --cases set it"
            ));
        }
        if self.units.is_none() && self.units_file.is_none() {
            population.units = usual_units;
        }
        let has_own_input = self.units_file.is_some() || self.data.is_some();
        let cases = self.share(self.cases.unwrap_or(if has_own_input { 0 } else { usual_cases }));
        report.cases = cases.clone().count();

        let lab = Lab::new(workers, &fleet.progress);
        let mut suspects = Suspects::default();
        let differing = sweep::run(&lab, &population, self.share(population.chunks()), &mut suspects, report).await?;
        lab.begin("behaviour cases", report.cases);
        let mut cut_short = vec![0; lab.names.len()];
        for indices in &cases.chunks(CASES_AT_ONCE) {
            let generated = indices.map(|index| cases::generate(self.seed, index as u64)).collect_vec();
            explore(&lab, &generated, &mut suspects).await?.into_iter().for_each(|target| cut_short[target] += 1);
        }
        for (name, count) in lab.names.iter().zip(cut_short).filter(|(_, count)| *count > 0) {
            let list = if count * 4 > report.cases { &mut report.gaps } else { &mut report.notes };
            list.push(format!("{name} could not take every step of {count} of the {}", counted(report.cases, "case")));
        }
        let found = findings::investigate(&lab, suspects, &mut report.notes).await?;

        for target in
            differing.into_iter().filter(|target| found.iter().all(|found| !found.owners.contains(&lab.names[*target])))
        {
            report.gaps.push(format!(
                "the sweep found assignments of {} that differ, but no scenario replays them",
                lab.names[target]
            ));
        }
        for (name, info, faults) in lab.finish() {
            if let Some(first) = faults.first {
                report
                    .gaps
                    .push(format!("{name} broke the protocol {}, first with: {first}", counted(faults.count, "time")));
            }
            report.targets[&name] = info;
        }
        Ok(found)
    }
}

/// Runs cases on every target, and keeps those on which two differ. Names a target for each case that it cut short.
async fn explore(lab: &Lab<'_>, cases: &[Case], suspects: &mut Suspects) -> Result<Vec<usize>> {
    let mut cut_short = Vec::new();
    for (case, answers) in cases.iter().zip(lab.answer_everywhere(cases).await?) {
        suspects.consider(case, &answers);
        let was_stopped_by_the_sdk = |own: &[Answer]| own.last().is_some_and(|last| last.status != Status::Returned);
        cut_short.extend(answers.iter().positions(|own| own.len() < case.steps.len() && !was_stopped_by_the_sdk(own)));
    }
    Ok(cut_short)
}
