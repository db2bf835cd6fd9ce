//! Assigns many units on every target, a chunk at a time, and counts who gets another variant.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::time::Duration;

use anyhow::Result;
use futures::future::join_all;
use futures::{StreamExt, stream};
use itertools::Itertools;
use reqwest::Method;
use serde::Deserialize;

use super::lab::{Bench, Lab};
use super::suspects::Suspects;
use crate::absmartly::cases::Case;
use crate::absmartly::cases::population::{Chunk, Population, Request};
use crate::compare::Status;
use crate::execute::{Fault, reply};
use crate::report::findings::{DiffReport, Rebucketing};

/// Lets a quick target work ahead of a slow one, in bounded memory.
const CHUNKS_AT_ONCE: usize = 6;
/// For each target and class of id, so many differing units are replayed as scenarios.
const EXAMPLES: usize = 40;
const EXAMPLES_IN_A_CHUNK: usize = 4;

/// Each unit's variants, or `None` where the SDK raised.
type Rows = Vec<Option<Vec<i64>>>;

/// Returns the targets whose variants differed from the baseline's.
pub async fn run(
    lab: &Lab<'_>,
    population: &Population,
    indices: impl Iterator<Item = usize> + Clone,
    suspects: &mut Suspects,
    report: &mut DiffReport,
) -> Result<BTreeSet<usize>> {
    lab.begin("assignment sweep", indices.clone().count());
    let assigned = stream::iter(indices).map(async |index| {
        let chunk = population.chunk(index)?;
        let rows = join_all((0..lab.names.len()).map(async |target| {
            let rows = assign(&mut *lab.bench(target).await, &chunk).await;
            lab.advance(target, 1);
            rows
        }));
        let rows: Vec<Rows> = rows.await.into_iter().try_collect()?;
        anyhow::Ok((chunk, rows))
    });
    let mut assigned = std::pin::pin!(assigned.buffered(CHUNKS_AT_ONCE));
    let mut tally = Tally::default();
    let mut has_units = false;
    while let Some((chunk, rows)) = assigned.next().await.transpose()? {
        has_units = true;
        tally.add(&chunk, &rows);
    }

    for (target, name) in lab.names.iter().enumerate() {
        report.assignments[name] = tally.compared.get(&target).copied().unwrap_or(0);
        if has_units && report.assignments[name] == 0 {
            report.gaps.push(format!("no assignment of {name} could be compared"));
        }
    }
    let shares = tally.pairs.iter().map(|(&(first, second, class), &(units, differing))| Rebucketing {
        sdks: [first, second].map(|target| lab.names[target].clone()),
        class: class.to_owned(),
        units,
        differing,
        share: differing as f64 / units as f64,
    });
    report.rebucketing = shares.collect();
    super::explore(lab, &tally.examples, suspects).await?;
    Ok(tally.differing)
}

async fn assign(bench: &mut Bench, chunk: &Chunk) -> Result<Rows> {
    if !bench.worker.link.capabilities.has("assign") {
        let scenarios: Vec<_> =
            (0..chunk.units.len()).map(|unit| chunk.case(unit, &chunk.experiments).scenario()).try_collect()?;
        let rows = bench.answer(&scenarios.iter().collect_vec()).await.into_iter().map(|answers| {
            let variants = answers
                .iter()
                .skip(1)
                .map(|answer| answer.result.as_i64().filter(|_| answer.status == Status::Returned));
            variants.collect::<Option<Vec<_>>>().filter(|variants| variants.len() == chunk.experiments.len())
        });
        return Ok(rows.collect());
    }

    let mut rows: Rows = vec![Some(Vec::new()); chunk.units.len()];
    for request in chunk.requests() {
        let mut more = Rows::new();
        if !bench.worker.is_given_up() {
            match post(bench, &request, chunk.units.len()).await {
                Ok(rows) => more = rows,
                Err(fault) if fault.is_silence() => {
                    let healthy = bench.worker.is_healthy().await;
                    bench.worker.recover(format!("{fault} (in the assignment sweep)"), healthy).await;
                }
                Err(fault) => bench.faults.add(fault),
            }
        }
        more.resize(rows.len(), None);
        for (row, more) in rows.iter_mut().zip(more) {
            *row = row.take().zip(more).map(|(row, more)| if row.is_empty() { more } else { [row, more].concat() });
        }
    }
    Ok(rows)
}

/// No rows when the SDK rejects the payload.
async fn post(bench: &Bench, request: &Request<'_>, units: usize) -> Result<Rows, Fault> {
    #[derive(Deserialize)]
    struct Assigned {
        result: Rows,
    }
    let (status, body) = bench.worker.link.client.send(Method::POST, "/assign", Some(request), Duration::ZERO).await?;
    if status != 200 {
        return reply::single(status, &body).map(|_| Rows::new());
    }
    let rows = serde_json::from_str(&body).map(|Assigned { result }| result).ok();
    rows.filter(|rows| rows.len() == units && rows.iter().flatten().all(|row| row.len() == request.experiments.len()))
        .ok_or_else(|| {
            Fault::Protocol(format!("/assign must give each unit's variants, not {}", reply::excerpt(&body)))
        })
}

#[derive(Default)]
struct Tally {
    /// The assignments of each target that another target also made.
    compared: HashMap<usize, u64>,
    /// Units compared and units differing, for two targets and a class of id.
    pairs: BTreeMap<(usize, usize, &'static str), (u64, u64)>,
    differing: BTreeSet<usize>,
    examples: Vec<Case>,
    examples_taken: HashMap<(usize, &'static str, bool), usize>,
}

impl Tally {
    fn add(&mut self, chunk: &Chunk, rows: &[Rows]) {
        let mut taken_here = HashMap::new();
        for unit in 0..chunk.units.len() {
            let class = chunk.class(unit);
            let answered =
                rows.iter().enumerate().filter_map(|(target, rows)| Some((target, rows[unit].as_ref()?))).collect_vec();
            for (target, row) in answered.iter().filter(|_| answered.len() > 1) {
                *self.compared.entry(*target).or_default() += row.len() as u64;
            }
            for ((first, first_row), (second, second_row)) in answered.iter().tuple_combinations() {
                let (units, differing) = self.pairs.entry((*first, *second, class)).or_default();
                (*units, *differing) = (*units + 1, *differing + u64::from(first_row != second_row));
            }

            let Some((_, baseline)) = answered.first() else { continue };
            for (target, row) in
                rows.iter().map(|rows| &rows[unit]).enumerate().filter(|(_, row)| row.as_ref() != Some(baseline))
            {
                self.differing.extend(row.as_ref().map(|_| target));
                let kind = (target, class, row.is_none());
                let (taken, here) = (self.examples_taken.entry(kind).or_default(), taken_here.entry(kind).or_insert(0));
                if *taken == EXAMPLES || *here == EXAMPLES_IN_A_CHUNK {
                    continue;
                }
                (*taken, *here) = (*taken + 1, *here + 1);
                self.examples.push(match row {
                    // The experiment with the most variants is the least likely to agree by chance while the id shrinks.
                    Some(row) => {
                        let experiments = chunk
                            .experiments
                            .iter()
                            .zip(row.iter().zip(*baseline))
                            .filter(|(_, (own, usual))| own != usual);
                        let widest = experiments
                            .map(|(experiment, _)| experiment)
                            .max_by_key(|experiment| experiment["split"].as_array().map(Vec::len));
                        chunk.case(unit, widest.map_or(&[], std::slice::from_ref))
                    }
                    None if *taken == 1 && unit == 0 => chunk.case(unit, &chunk.experiments),
                    None => chunk.case(unit, &chunk.experiments[unit % chunk.experiments.len()..][..1]),
                });
            }
        }
    }
}
