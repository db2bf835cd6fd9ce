//! Delivery to the embedded collector, which sees every event.

use std::time::Duration;

use anyhow::{Context, Result};
use futures::future::join_all;
use serde_json::json;

use super::audit::{Audit, ID_ATTRIBUTE};
use super::counts::Counts;
use super::plan::{Experiment, UNIT_TYPE};
use super::send::{Route, Sender};
use super::{COLLECTOR_CAPABILITY, ClientSettings, Delivery};
use crate::absmartly::collector::{Collector, Mailbox};
use crate::absmartly::payload::from_experiments;
use crate::absmartly::wire::Script;
use crate::config::targets::{Origin, Target};
use crate::support::json::{Raw, RawMap};

const API_KEY: &str = "embedded-key";
const BATCH_SIZE: usize = 16;
/// How long the collector must hear nothing before the count is final.
const QUIET: Duration = Duration::from_millis(100);
const QUIET_WHILE_MISSING: Duration = Duration::from_secs(1);

pub async fn run(delivery: &Delivery<'_>) {
    let targets = delivery.fleet.targets.iter().map(async |target| {
        if let Err(error) = deliver(delivery, target).await {
            delivery.board.post_error(&target.name, &format!("{error:#}"));
        }
    });
    join_all(targets).await;
}

async fn deliver(delivery: &Delivery<'_>, target: &Target) -> Result<()> {
    let (experiment, payload) = experiment(&delivery.run_name)?;
    let open = |collector: &Collector| collector.open(&payload, Script::default());
    // A launched wrapper's variables always name this mailbox, whatever the user's own environment holds.
    let own = open(&Collector::start(false).await?);
    let mut worker = delivery.fleet.start_with(target, client_of(&own).variables()).await?;

    let (mailbox, route) = if matches!(target.origin, Origin::Launched { .. }) {
        (own, Route::Environment)
    } else if worker.link.capabilities.has(COLLECTOR_CAPABILITY) {
        let collector = worker.link.collector.as_ref();
        let mailbox =
            open(collector.context("it cannot reach the collector; name this machine with --collector-host")?);
        // With `client`, each context may have a connection of its own, which some SDKs never close.
        mailbox.close_connections();
        let route = Route::Client(json!(client_of(&mailbox)));
        (mailbox, route)
    } else {
        // Its variables may name a real environment.
        delivery.post_unsupported(target, &worker, "its wrapper cannot be aimed at the embedded collector");
        return Ok(());
    };

    let plan = delivery.plan(target, experiment);
    let mut audit = Audit::new(&plan, API_KEY);
    let attribute = |index| (ID_ATTRIBUTE, plan.id(index));
    let sender = Sender { plan: &plan, route, attribute: &attribute, batch_size: BATCH_SIZE };
    let drain = || mailbox.drain().iter().for_each(|request| audit.receive(request));
    if let Some(sent) = delivery.send(target, &mut worker, &sender, drain).await {
        let counts = settle(&mailbox, &mut audit, sent.units, delivery.fleet.settings.timeout()).await;
        delivery.post_counts(target, &sent, &counts);
    }
    Ok(())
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
    let _ = tokio::time::timeout(longest, until_quiet).await;
    audit.counts(units)
}

fn experiment(name: &str) -> Result<(Experiment, Raw)> {
    let written = json!({"id": 41, "name": name, "unitType": UNIT_TYPE, "seedHi": 1101, "seedLo": 2202,
        "split": [0.2, 0.3, 0.5], "applications": [{"name": super::USUAL_APPLICATION}]});
    let payload = from_experiments(&[serde_json::from_str(&written.to_string())?], &RawMap::new())?;
    Ok((serde_json::from_value(written)?, payload))
}

fn client_of(mailbox: &Mailbox) -> ClientSettings {
    ClientSettings {
        endpoint: mailbox.url.clone(),
        api_key: API_KEY.to_owned(),
        application: super::USUAL_APPLICATION.to_owned(),
        environment: super::USUAL_ENVIRONMENT.to_owned(),
    }
}
