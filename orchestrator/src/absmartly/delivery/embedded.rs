//! Delivery to the embedded collector, which sees every event.

use std::pin::pin;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use futures::future::join_all;
use futures::{StreamExt, stream};
use serde_json::json;

use super::api::Requirements;
use super::audit::{Audit, ID_ATTRIBUTE};
use super::counts::Counts;
use super::plan::{Experiment, UNIT_TYPE};
use super::send::{Route, Sender};
use super::{COLLECTOR_CAPABILITY, ClientSettings, Delivery};
use crate::absmartly::collector::{Collector, Mailbox};
use crate::absmartly::payload::from_experiments;
use crate::execute::Worker;
use crate::launch::targets::{Origin, Target};
use crate::model::wire::Script;
use crate::support::clock::{self, Stopwatch};
use crate::support::json::{Raw, RawMap};
use crate::support::open_files;
use crate::support::text::printable;

const API_KEY: &str = "embedded-key";
const BATCH_SIZE: usize = 16;
/// How long the collector must hear nothing before the count is final.
const QUIET: Duration = Duration::from_millis(100);
const QUIET_WHILE_MISSING: Duration = Duration::from_secs(1);
/// An SDK waits as little as a second for the collector, which shares our thread.
const HELD_UP: Duration = Duration::from_millis(500);
const TRIES: usize = 5;

/// A wrapper that is ready to send.
struct Aimed<'a> {
    target: &'a Target,
    worker: Worker,
    mailbox: Mailbox,
    route: Route,
    experiment: Experiment,
}

/// SDKs keep their own time-outs. So none sends while another installs or starts, and each has a core.
pub async fn run(delivery: &Delivery<'_>) {
    let aiming = delivery.fleet.targets.iter().map(async |target| {
        let aimed = aim(delivery, target).await;
        aimed.map_err(|error| delivery.sdk_results.post_error(&target.name, &format!("{error:#}"))).ok()?
    });
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let aimed = stream::iter(join_all(aiming).await.into_iter().flatten());
    aimed.for_each_concurrent(cores, async |aimed| deliver(delivery, aimed).await).await;
}

async fn aim<'a>(delivery: &Delivery<'_>, target: &'a Target) -> Result<Option<Aimed<'a>>> {
    let (experiment, payload) = experiment(&delivery.run_name)?;
    let open = |collector: &Collector| collector.open(&payload, Script::default());
    // A launched wrapper's variables always name this mailbox, whatever the user's own environment holds.
    let own = open(&Collector::start(false).await?);
    let mut worker = delivery.fleet.start_with(target, client_of(&own).variables()).await?;

    let (mailbox, route) = if matches!(target.origin, Origin::Launched { .. }) {
        (own, Route::Environment)
    } else if worker.link.capabilities.has(COLLECTOR_CAPABILITY) {
        worker.ensure_callback().await?;
        let mailbox = open(worker.link.collector.as_ref().context("it has no collector")?);
        // With `client`, each context may have a connection of its own, which some SDKs never close.
        mailbox.close_connections();
        let route = Route::Client(json!(client_of(&mailbox)));
        (mailbox, route)
    } else {
        // Its variables may name a real environment.
        delivery.post_unsupported(target, &worker, "its wrapper cannot be aimed at the embedded collector");
        return Ok(None);
    };
    Ok(Some(Aimed { target, worker, mailbox, route, experiment }))
}

/// Time-outs and retries are not the SDK's fault if the collector was held up, so then it sends again, with new ids.
async fn deliver(delivery: &Delivery<'_>, Aimed { target, mut worker, mailbox, route, experiment }: Aimed<'_>) {
    let client = client_of(&mailbox);
    for attempt in 1..=TRIES {
        let started = Stopwatch::start();
        let mut plan = delivery.plan(target, experiment.clone());
        plan.id_prefix += &"-again".repeat(attempt - 1);
        let is_local = matches!(target.origin, Origin::Launched { .. });
        let mut audit = Audit::new(&plan, Requirements::starting_now(&client, is_local));
        let attribute = |index| (ID_ATTRIBUTE, plan.id(index));
        let sender = Sender { plan: &plan, route: route.clone(), attribute: &attribute, batch_size: BATCH_SIZE };
        let drain = || mailbox.drain().iter().for_each(|request| audit.receive(request));
        let (sent, pause) = with_longest_pause(delivery.send(target, &mut worker, &sender, drain)).await;
        if let Some(cause) = open_files::shortage() {
            return delivery.sdk_results.post_error(&target.name, cause);
        }
        let Some(sent) = sent else { if started.was_suspended() { continue } else { return } };
        let counts = settle(&mailbox, &mut audit, sent.units, delivery.fleet.settings.timeout()).await;
        let miscounted = [&counts.exposures, &counts.goals].iter().any(|events| events.lost + events.duplicated > 0);
        if pause < HELD_UP && !started.was_suspended() || sent.failed_units == 0 && !miscounted {
            return delivery.post_counts(target, &sent, &counts);
        }
        let name = printable(&target.name, 200);
        note!("{name}: try {attempt} does not count, as the collector was held up for {:.1} s.", pause.as_secs_f64());
    }
    delivery.sdk_results.post_error(&target.name, "this machine is too busy for the collector to answer in time");
}

/// The work's result, and the longest time for which our thread did not run meanwhile.
async fn with_longest_pause<T>(work: impl Future<Output = T>) -> (T, Duration) {
    let (mut work, mut longest) = (pin!(work), Duration::ZERO);
    loop {
        let started = Instant::now();
        let finished = tokio::time::timeout(HELD_UP / 10, &mut work).await;
        longest = longest.max(started.elapsed());
        if let Ok(result) = finished {
            return (result, longest);
        }
    }
}

/// Waits for stragglers, since a late event is not lost and a late duplicate still counts.
async fn settle(mailbox: &Mailbox, audit: &mut Audit<'_>, units: usize, longest: Duration) -> Counts {
    let until_quiet = async {
        loop {
            let Counts { exposures, goals, .. } = audit.counts(units);
            tokio::time::sleep(if exposures.lost + goals.lost > 0 { QUIET_WHILE_MISSING } else { QUIET }).await;
            let requests = mailbox.drain();
            requests.iter().for_each(|request| audit.receive(request));
            if requests.iter().all(|request| request.method == "GET") {
                break;
            }
        }
    };
    let _ = clock::timeout(longest, until_quiet).await;
    audit.counts(units)
}

fn experiment(name: &str) -> Result<(Experiment, Raw)> {
    let written = json!({"id": 41, "name": name, "unitType": UNIT_TYPE, "seedHi": 1101, "seedLo": 2202,
        "split": [0.2, 0.3, 0.5], "applications": [{"name": super::DEFAULT_APPLICATION}]});
    let payload = from_experiments(&[serde_json::from_str(&written.to_string())?], &RawMap::new())?;
    Ok((serde_json::from_value(written)?, payload))
}

fn client_of(mailbox: &Mailbox) -> ClientSettings {
    ClientSettings {
        endpoint: mailbox.url.clone(),
        api_key: API_KEY.to_owned(),
        application: super::DEFAULT_APPLICATION.to_owned(),
        environment: super::DEFAULT_ENVIRONMENT.to_owned(),
    }
}
