//! Assigns many units on every target, a chunk at a time, and files each unit that gets another answer.

use std::collections::BTreeMap;

use anyhow::Result;
use futures::future::try_join_all;
use futures::{StreamExt, stream};
use indexmap::IndexMap;
use itertools::Itertools;
use serde_json::Value;

use super::Evidence;
use super::assign::{self, Row};
use super::runner::{CaseRunner, Patience};
use super::suspects::{Nature, Position, Suspect};
use crate::absmartly::cases::population::{Chunk, Population};
use crate::model::answer::Answer;
use crate::model::findings::{DiffReport, Rebucketing};
use crate::support::json::equal;

/// Lets a quick target work ahead of a slow one, in bounded memory.
const CHUNKS_AT_ONCE: usize = 6;

/// Units compared and units differing, for two targets and a class of id.
type Pairs = BTreeMap<(usize, usize, &'static str), (u64, u64)>;

/// One way in which two targets' rows for a unit differ.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Mismatch {
    targets: [usize; 2],
    /// The experiment with another variant; none where one of the two failed, and the other not in that way.
    experiment: Option<usize>,
}

struct Swept {
    chunk: Chunk,
    /// For each target, each unit's row.
    rows: Vec<Vec<Row>>,
    /// A suspect for each set of mismatches that are alike, with their units.
    suspects: Vec<(Suspect, Position, Vec<usize>)>,
}

pub async fn run(
    runner: &CaseRunner<'_>,
    population: &Population,
    indices: impl Iterator<Item = usize> + Clone,
    evidence: &mut Evidence,
    report: &mut DiffReport,
) -> Result<()> {
    runner.begin("assignment sweep", indices.clone().count());
    let swept = stream::iter(indices).map(async |index| sweep(runner, population.chunk(index)?, index).await);
    let mut swept = std::pin::pin!(swept.buffered(CHUNKS_AT_ONCE));
    let mut pairs = Pairs::new();
    while let Some(Swept { chunk, rows, suspects }) = swept.next().await.transpose()? {
        evidence.note_input(&(&chunk.units, &chunk.experiments));
        let mut clusters = vec![vec![Vec::new(); chunk.units.len()]; rows.len()];
        for (suspect, position, units) in suspects {
            let (target, cluster) = (suspect.targets[1], evidence.suspects.add(suspect, position));
            let [_, index, _, experiment] = position;
            for unit in units {
                clusters[target][unit].push(cluster);
                let answer = rows[target][unit].answer(experiment);
                evidence.tallies[target].note_answer(cluster, &(index, unit, experiment, answer));
            }
        }
        for unit in 0..chunk.units.len() {
            let answered = rows.iter().positions(|own| own[unit] != Row::Unanswered).collect_vec();
            let assigned = rows.iter().filter(|own| own[unit].variants().is_some()).count();
            for (target, own) in rows.iter().enumerate() {
                let is_compared = answered.len() > 1 && answered.contains(&target);
                evidence.tallies[target].units.add(std::mem::take(&mut clusters[target][unit]), is_compared);
                let compared = own[unit].variants().filter(|_| assigned > 1);
                report.assignments[&runner.names[target]] += compared.map_or(0, |variants| variants.len() as u64);
            }
            let class = chunk.class(unit);
            for (first, second) in answered.into_iter().tuple_combinations() {
                let (units, differing) = pairs.entry((first, second, class)).or_default();
                *units += 1;
                *differing += u64::from(!places(&rows[first][unit], &rows[second][unit]).is_empty());
            }
        }
    }
    let shares = pairs.into_iter().map(|((first, second, class), (units, differing))| Rebucketing {
        sdks: [first, second].map(|target| runner.names[target].clone()),
        class: class.to_owned(),
        units,
        differing,
        share: differing as f64 / units as f64,
    });
    report.rebucketing = shares.collect();
    Ok(())
}

async fn sweep(runner: &CaseRunner<'_>, chunk: Chunk, index: usize) -> Result<Swept> {
    let (everyone, units) = (runner.everyone(), (0..chunk.units.len()).collect_vec());
    let rows = try_join_all(everyone.iter().map(|target| assign::rows(runner, *target, &chunk, &units))).await?;
    let differing = units.iter().map(|unit| (*unit, rows.iter().map(|own| &own[*unit]).collect_vec()));
    let differing = differing.map(|(unit, first)| (unit, mismatches(&first), first));
    let differing = differing.filter(|(_, found, _)| !found.is_empty()).collect_vec();

    // Each difference is asked for again, so that one by chance is never taken for one of a steady cause.
    let replays = try_join_all(everyone.iter().map(async |target| {
        let own = differing.iter().filter(|(_, found, _)| found.iter().any(|found| found.targets.contains(target)));
        let own = own.map(|(unit, ..)| *unit).collect_vec();
        let rows = assign::rows(runner, *target, &chunk, &own).await?;
        anyhow::Ok(own.into_iter().zip(rows).collect::<BTreeMap<_, _>>())
    }));
    let replays = replays.await?;

    let mut alike: IndexMap<_, ([&Row; 2], Vec<usize>)> = IndexMap::new();
    for (unit, found, first) in &differing {
        let second = first.iter().zip(&replays).map(|(first, own)| own.get(unit).unwrap_or(first)).collect_vec();
        let later = mismatches(&second).into_iter().filter(|again| !found.contains(again)).collect_vec();
        let likeness = chunk.likeness(*unit);
        let seen = found.iter().map(|found| (found, first)).chain(later.iter().map(|found| (found, &second)));
        for (mismatch, rows) in seen {
            let holds_still = |target: &usize| {
                !places(first[*target], second[*target])
                    .iter()
                    .any(|place| place.is_none() || *place == mismatch.experiment)
            };
            let is_steady = mismatch.targets.iter().all(holds_still);
            let rows = mismatch.targets.map(|target| rows[target]);
            let key = (*mismatch, likeness.clone(), is_steady, rows.map(|row| row.answer(0).status));
            alike.entry(key).or_insert((rows, Vec::new())).1.push(*unit);
        }
    }

    let mut suspects = Vec::new();
    for ((mismatch, _, is_steady, _), (rows, units)) in alike {
        let suspect = describe(runner, &chunk, units[0], mismatch, rows).await?;
        let nature = if is_steady { suspect.nature } else { Nature::Flaky };
        // The experiment with the most variants is the least likely to agree by chance while the id shrinks.
        let variants = suspect.case.experiments[0]["split"].as_array().map_or(0, Vec::len);
        let position = [usize::MAX - variants, index, units[0], mismatch.experiment.unwrap_or(0)];
        suspects.push((Suspect { from_sweep: true, nature, ..suspect }, position, units));
    }
    everyone.into_iter().for_each(|target| runner.advance(target, 1));
    Ok(Swept { chunk, rows, suspects })
}

/// Each target against the baseline. Where that gave no variants, the others are still compared among themselves.
fn mismatches(rows: &[&Row]) -> Vec<Mismatch> {
    let mut found = Vec::new();
    let stand_in = rows.iter().position(|row| row.variants().is_some()).filter(|target| *target > 0);
    for baseline in [0].into_iter().chain(stand_in) {
        // One that fails as the baseline does has agreed.
        for target in (1..rows.len()).filter(|target| baseline == 0 || rows[*target] != rows[0]) {
            let places = places(rows[baseline], rows[target]).into_iter();
            found.extend(places.map(|experiment| Mismatch { targets: [baseline, target], experiment }));
        }
    }
    found
}

/// The experiments in which two rows differ; `None` stands for all of them.
fn places(a: &Row, b: &Row) -> Vec<Option<usize>> {
    match (a, b) {
        (Row::Variants(a), Row::Variants(b)) => a.iter().zip(b).positions(|(a, b)| !equal(a, b)).map(Some).collect(),
        (Row::Unanswered, _) | (_, Row::Unanswered) => Vec::new(),
        _ => {
            if a == b {
                Vec::new()
            } else {
                vec![None]
            }
        }
    }
}

/// The mismatch as a difference in a case. A row does not say where or how an SDK failed, so that case is run.
async fn describe(
    runner: &CaseRunner<'_>,
    chunk: &Chunk,
    unit: usize,
    mismatch: Mismatch,
    rows: [&Row; 2],
) -> Result<Suspect> {
    let Mismatch { targets, experiment } = mismatch;
    let failure_in = async |experiments| {
        let case = chunk.case(unit, experiments);
        let mut answers = runner.answer(&[(&case, &targets[..])], Patience::Full).await?.concat();
        // Another variant before the failure would hide it.
        answers.iter_mut().flatten().for_each(|answer| answer.result = Value::Null);
        anyhow::Ok(Suspect::all(&case, targets, [&answers[0], &answers[1]]).pop())
    };
    if experiment.is_none()
        && let Some(in_all) = failure_in(&chunk.experiments[..]).await?
    {
        // The experiment that was being read is usually enough, and far quicker to shrink.
        let read = in_all.difference.step.saturating_sub(1);
        let alone = failure_in(&chunk.experiments[read..=read]).await?;
        return Ok(alone.filter(|alone| alone.difference.is_like(&in_all.difference)).unwrap_or(in_all));
    }
    let place = experiment.unwrap_or(0);
    let [baseline, other] = rows.map(|row| [Answer::default(), row.answer(place)]);
    let case = chunk.case(unit, &chunk.experiments[place..=place]);
    let suspect = Suspect::all(&case, targets, [&baseline, &other]).pop().expect("the rows differ in this place");
    Ok(Suspect { nature: if experiment.is_some() { Nature::Steady } else { Nature::Flaky }, ..suspect })
}
