//! Polls the metrics until they have settled, and gives each SDK its verdict.

use std::time::Duration;

use anyhow::{Result, anyhow};
use futures::future::{join_all, try_join_all};

use super::metrics::{Reading, Results};
use crate::absmartly::delivery::Delivery;
use crate::absmartly::delivery::send::Sent;
use crate::launch::targets::Target;
use crate::support::clock::Stopwatch;

const PAUSE: Duration = Duration::from_secs(5);
/// A name that no target can have.
const NO_SDK: &str = "(none)";

pub struct Awaited<'a> {
    pub target: &'a Target,
    pub sent: Sent,
    pub planned: Reading,
}

pub async fn verify(delivery: &Delivery<'_>, results: &Results<'_>, awaited: &[Awaited<'_>], within: Duration) {
    results.request_update().await;
    awaited.iter().for_each(|sdk| delivery.fleet.progress.status(&sdk.target.name, "waiting for its metrics"));
    let patience = Patience { started: Stopwatch::start(), within, pause: PAUSE.min(within / 10) };
    let planned = Reading::total(awaited.iter().map(|sdk| &sdk.planned));
    let readings = match poll(results, None, &planned, patience).await {
        Err(error) => return awaited.iter().for_each(|sdk| post(delivery, sdk, Err(format!("{error:#}")))),
        Ok(totals) if totals.is_empty() => return awaited.iter().for_each(|sdk| post_nothing(delivery, sdk, within)),
        Ok(_) if filter_works(results, awaited).await => {
            let polls = awaited.iter().map(|sdk| poll(results, Some(&sdk.target.name), &sdk.planned, patience));
            join_all(polls).await
        }
        Ok(totals) => return post_totals(delivery, awaited, &totals, &planned),
    };
    for (sdk, reading) in awaited.iter().zip(&readings) {
        post(delivery, sdk, reading.as_ref().map_err(|error| format!("{error:#}")));
    }
}

fn post(delivery: &Delivery, Awaited { target, sent, planned }: &Awaited, reading: Result<&Reading, String>) {
    match reading {
        Ok(reading) => delivery.post_counts(target, sent, &reading.counts(planned)),
        Err(reason) => {
            delivery.sdk_results.post_error(&target.name, &format!("its counts could not be verified: {reason}"))
        }
    }
}

/// A service that is slow, or records nothing, looks the same as SDKs that lose everything without an error.
fn post_nothing(delivery: &Delivery, sdk: &Awaited, within: Duration) {
    if sdk.sent.failed_units > 0 {
        return post(delivery, sdk, Ok(&Reading::default()));
    }
    let within = humantime::format_duration(within);
    post(delivery, sdk, Err(format!("the service counted no event of any SDK within {within}")));
}

/// Each SDK tracks other amounts, so exact totals do not hide one's loss behind another's duplicate.
fn post_totals(delivery: &Delivery, awaited: &[Awaited], totals: &Reading, planned: &Reading) {
    note!("The service's filter does not tell the SDKs apart, so the experiment's totals are compared.");
    let faults = totals.counts(planned).faults().join(", ");
    for sdk in awaited {
        let reading = match awaited {
            _ if faults.is_empty() => Ok(&sdk.planned),
            [_] if !delivery.has_uncounted_events() => Ok(totals),
            _ => Err(format!("the totals of all SDKs show {faults}; run each alone to see whose they are")),
        };
        post(delivery, sdk, reading);
    }
}

#[derive(Clone, Copy)]
struct Patience {
    started: Stopwatch,
    within: Duration,
    pause: Duration,
}

/// A full count is read twice, since the metrics pass through it on their way to counting duplicates.
async fn poll(results: &Results<'_>, sdk: Option<&str>, planned: &Reading, patience: Patience) -> Result<Reading> {
    let (mut previous, mut out_of_time) = (Err(anyhow!("nothing was read")), false);
    loop {
        let reading = results.read(sdk).await;
        let is_full = reading.as_ref().is_ok_and(|reading| reading.covers(planned));
        let is_steady = reading.as_ref().ok() == previous.as_ref().ok();
        let was_out_of_time = std::mem::replace(&mut out_of_time, patience.started.elapsed() >= patience.within);
        if is_full && is_steady || out_of_time && (!is_full || was_out_of_time) {
            return reading;
        }
        previous = reading;
        tokio::time::sleep(patience.pause).await;
    }
}

/// Given that events have arrived. The service may refuse the filter, ignore it, or find nothing with it.
async fn filter_works(results: &Results<'_>, awaited: &[Awaited<'_>]) -> bool {
    let names = [NO_SDK].into_iter().chain(awaited.iter().map(|sdk| sdk.target.name.as_str()));
    let readings = try_join_all(names.map(|name| results.read(Some(name)))).await;
    readings.is_ok_and(|readings| readings[0].is_empty() && !readings.iter().all(Reading::is_empty))
}
