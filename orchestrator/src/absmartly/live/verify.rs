//! Polls the metrics until they have settled, and gives each SDK its verdict.

use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, ensure};
use futures::future::join_all;

use super::abs::Abs;
use super::metrics::Reading;
use crate::absmartly::delivery::Delivery;
use crate::absmartly::delivery::send::Sent;
use crate::config::targets::Target;

const PAUSE: Duration = Duration::from_secs(5);
/// A name that no target can have.
const NO_SDK: &str = "(none)";

pub struct Awaited<'a> {
    pub target: &'a Target,
    pub sent: Sent,
    pub planned: Reading,
}

pub async fn verify(delivery: &Delivery<'_>, abs: &Abs, experiment: u64, awaited: &[Awaited<'_>], within: Duration) {
    // Results are computed on demand too, so this only speeds things up.
    let _ = abs.run(&["experiments", "request-update", &experiment.to_string()]).await;
    let readings = awaited.iter().map(|Awaited { target, planned, .. }| {
        delivery.fleet.progress.status(&target.name, "waiting for its metrics");
        poll(abs, experiment, &target.name, planned, within)
    });
    let readings = join_all(readings).await;
    let filter = check_filter(abs, experiment).await;
    for (Awaited { target, sent, planned }, reading) in awaited.iter().zip(readings) {
        match (&reading, &filter) {
            (Ok(reading), Ok(())) => delivery.post_counts(target, sent, &reading.counts(planned)),
            (Err(error), _) | (_, Err(error)) => {
                delivery.board.post_error(&target.name, &format!("its counts could not be verified: {error:#}"))
            }
        }
    }
}

/// A full count is read twice, since the metrics pass through it on their way to counting duplicates.
async fn poll(abs: &Abs, experiment: u64, sdk: &str, planned: &Reading, within: Duration) -> Result<Reading> {
    let (started, mut previous) = (Instant::now(), Err(anyhow!("nothing was read")));
    let mut out_of_time = false;
    loop {
        let reading = Reading::fetch(abs, experiment, sdk).await;
        let is_full = reading.as_ref().is_ok_and(|reading| reading.covers(planned));
        let is_steady = reading.as_ref().ok() == previous.as_ref().ok();
        let was_out_of_time = std::mem::replace(&mut out_of_time, started.elapsed() >= within);
        if is_full && is_steady || out_of_time && (!is_full || was_out_of_time) {
            return reading;
        }
        previous = reading;
        tokio::time::sleep(PAUSE.min(within / 10)).await;
    }
}

/// If the filter were ignored, one SDK's events could pass for another's.
async fn check_filter(abs: &Abs, experiment: u64) -> Result<()> {
    let reading = Reading::fetch(abs, experiment, NO_SDK).await?;
    ensure!(reading.is_empty(), "the service ignores the filter that tells SDKs apart");
    Ok(())
}
