//! Checks where a wrapper that we did not launch would send, since its own variables decide that.

use std::time::Duration;

use serde_json::json;

use crate::absmartly::delivery::plan::{Plan, UNIT_TYPE};
use crate::absmartly::session::context_route;
use crate::execute::Client;
use crate::model::answer::Status;
use crate::model::attempt::Fault;
use crate::support::clock::Stopwatch;
use crate::support::json::{RawMap, raw};

/// Only the right collector and application serve the run's experiment. A cache on the way may hold it back a while.
pub async fn serves_experiment(client: &Client, plan: &Plan, within: Duration) -> Result<bool, Fault> {
    let started = Stopwatch::start();
    while !lists_experiment(client, plan).await? {
        if started.elapsed() >= within {
            return Ok(false);
        }
        tokio::time::sleep(Duration::from_secs(1).min(within)).await;
    }
    Ok(true)
}

/// A context that only lists its experiments has no events to publish.
async fn lists_experiment(client: &Client, plan: &Plan) -> Result<bool, Fault> {
    let creation = [("mode", json!("e2e")), ("units", json!({UNIT_TYPE: plan.id_prefix}))];
    let creation: RawMap = creation.iter().map(|(key, value)| (key.to_string(), raw(value))).collect();
    let created = client.action("/context", Some(&creation), Duration::ZERO).await?;
    if created.status != Status::Returned {
        return Ok(false);
    }
    let context = context_route(&created.result)?;
    let listed = client.action(&format!("{context}/experiments"), None, Duration::ZERO).await;
    client.discard(&context).await;
    Ok(listed?.result.as_array().is_some_and(|names| names.contains(&json!(plan.experiment.name))))
}
