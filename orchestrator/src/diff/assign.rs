//! Asks one target for the variants of many units.

use std::time::Duration;

use anyhow::Result;
use itertools::Itertools;
use reqwest::Method;
use serde::Deserialize;
use serde_json::Value;

use super::runner::{CaseRunner, Patience};
use crate::absmartly::cases::population::{Chunk, Request};
use crate::execute::{Client, reply};
use crate::model::answer::{Answer, Status};
use crate::model::attempt::Fault;
use crate::support::clock::{Stopwatch, without_suspension};
use crate::support::open_files;

const SAMPLE_ONE_IN: usize = 10;

/// What a target did with one unit.
#[derive(Clone, PartialEq)]
pub enum Row {
    /// One for each experiment, as the SDK gave it.
    Variants(Vec<Value>),
    /// The SDK raised or hung.
    Failed(Status),
    /// The wrapper could not ask it.
    Unanswered,
}

impl Row {
    /// What a `peek` at the experiment would have answered.
    pub fn answer(&self, experiment: usize) -> Answer {
        match self {
            Self::Variants(variants) => Answer { result: variants[experiment].clone(), ..Answer::default() },
            Self::Failed(status) => Answer { status: *status, ..Answer::default() },
            Self::Unanswered => Answer::default(),
        }
    }

    pub fn variants(&self) -> Option<&[Value]> {
        match self {
            Self::Variants(variants) => Some(variants),
            _ => None,
        }
    }
}

/// `units` are indices in the chunk.
pub async fn rows(runner: &CaseRunner<'_>, target: usize, chunk: &Chunk, units: &[usize]) -> Result<Vec<Row>> {
    if units.is_empty() {
        return Ok(Vec::new());
    }
    let has_hung = match in_bulk(runner, target, chunk, units).await {
        Bulk::Rows(rows) => return Ok(rows),
        Bulk::Hung => true,
        Bulk::Unavailable => false,
    };
    let (cases, targets) = (units.iter().map(|unit| chunk.case(*unit, &chunk.experiments)).collect_vec(), [target]);
    let answers = runner.answer(&cases.iter().map(|case| (case, &targets[..])).collect_vec(), Patience::Full).await?;
    let row = |answers: Vec<Answer>| match answers.iter().rfind(|answer| answer.status != Status::Returned) {
        Some(failure) => Row::Failed(failure.status),
        None if answers.len() <= chunk.experiments.len() => Row::Unanswered,
        None => Row::Variants(answers.into_iter().skip(1).map(|answer| answer.result).collect()),
    };
    let mut rows = answers.into_iter().flatten().map(row).collect_vec();
    // The whole time-out ran out on some unit. If none does it again, the first stands for that one.
    if has_hung && !rows.contains(&Row::Failed(Status::Hung)) {
        rows[0] = Row::Failed(Status::Hung);
    }
    Ok(rows)
}

enum Bulk {
    Rows(Vec<Row>),
    /// The SDK hung on one of the units.
    Hung,
    /// The wrapper has no such route, or the request was too much for it.
    Unavailable,
}

async fn in_bulk(runner: &CaseRunner<'_>, target: usize, chunk: &Chunk, units: &[usize]) -> Bulk {
    let mut worker = runner.worker(target).await;
    if !worker.link.capabilities.has("assign") || worker.is_given_up() {
        return Bulk::Unavailable;
    }
    let mut rows = vec![Row::Variants(Vec::new()); units.len()];
    for request in chunk.requests(units) {
        let more = match without_suspension(async || post(&worker.link.client, &request).await).await {
            Ok(Some(more)) => more,
            Ok(None) => return Bulk::Hung,
            Err(Fault::Unsupported(_)) => return Bulk::Unavailable,
            Err(fault) if fault.is_silence() => {
                if open_files::shortage().is_none() && !worker.is_healthy().await {
                    worker.recover(format!("{fault} (in the assignment sweep)"), false).await;
                } else if matches!(fault, Fault::TimedOut(_)) && !is_too_slow(&worker.link.client, request).await {
                    return Bulk::Hung;
                }
                return Bulk::Unavailable;
            }
            Err(fault) => {
                runner.note_fault(target, fault);
                return Bulk::Rows(vec![Row::Unanswered; units.len()]);
            }
        };
        for (row, more) in rows.iter_mut().zip(more) {
            match (&mut *row, more) {
                (Row::Variants(variants), Some(more)) => variants.extend(more),
                _ => *row = Row::Failed(Status::Raised),
            }
        }
    }
    Bulk::Rows(rows)
}

/// Whether the SDK's speed explains a request that ran out of time, to judge by a sample of its units.
async fn is_too_slow(client: &Client, mut request: Request<'_>) -> bool {
    request.units.truncate(request.units.len().div_ceil(SAMPLE_ONE_IN));
    let started = Stopwatch::start();
    let has_hung = matches!(post(client, &request).await, Ok(None));
    !has_hung && started.elapsed() * SAMPLE_ONE_IN as u32 > client.timeout / 2
}

/// Each unit's variants unless the SDK raised, or nothing if it hung.
async fn post(client: &Client, request: &Request<'_>) -> Result<Option<Vec<Option<Vec<Value>>>>, Fault> {
    #[derive(Deserialize)]
    struct Assigned {
        result: Vec<Option<Vec<Value>>>,
    }
    let units = request.units.len();
    let (status, body) = client.send(Method::POST, "/assign", Some(request), Duration::ZERO).await?;
    if status != 200 {
        return Ok((reply::single(status, &body)?.status == Status::Raised).then(|| vec![None; units]));
    }
    let is_whole = |rows: &Vec<Option<Vec<Value>>>| {
        rows.len() == units && rows.iter().flatten().all(|row| row.len() == request.experiments.len())
    };
    let rows = serde_json::from_str(&body).map(|Assigned { result }| result).ok().filter(is_whole);
    let malformed = || format!("/assign must give each unit's variants, not {}", reply::excerpt(&body));
    rows.map(Some).ok_or_else(|| Fault::Protocol(malformed()))
}
