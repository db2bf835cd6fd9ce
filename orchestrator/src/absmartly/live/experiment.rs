//! The life of a run's experiment: create, start, stop, archive.

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use serde_json::Value;

use super::abs::{Abs, Entity};
use super::records::Record;
use super::resources::{NOTE, Resources};
use crate::absmartly::delivery::ClientSettings;
use crate::absmartly::delivery::plan::Experiment;
use crate::execute::http_client_for;
use crate::support::clock::Stopwatch;

pub const SERVED_WITHIN: Duration = Duration::from_secs(60);

pub async fn create(abs: &Abs, record: &mut Record, resources: &Resources) -> Result<u64> {
    let name = record.created.name.clone();
    let options = [
        ["experiments", "create"],
        ["--name", &name],
        ["--variants", "control,treatment"],
        ["--percentages", "50,50"],
        ["--application-id", &resources.application],
        ["--unit-type", &resources.unit_type],
        ["--owner", &resources.owner],
        ["--primary-metric", &resources.goals_metric],
        ["--secondary-metrics", &resources.amount_metric],
    ];
    let mut created = abs.json::<Entity>(options.as_flattened()).await;
    let fields = created.as_ref().err().map(|error| required_fields(&format!("{error:#}"))).unwrap_or_default();
    if !fields.is_empty() {
        let fields = fields.iter().flat_map(|field| ["--field", field]);
        created = abs.json(&options.as_flattened().iter().copied().chain(fields).collect_vec()).await;
    }
    let created = created?;
    ensure!(created.is_named(&name), "`abs` answered with an experiment that is not {name}");
    record.learn_id(created.id)?;
    Ok(created.id)
}

/// Values for the custom fields that a refusal lists as `'Title' (id: 3)`.
fn required_fields(refusal: &str) -> Vec<String> {
    let listing = refusal.split_once("custom field values are required").map_or("", |(_, listing)| listing);
    let titles = listing.split('\'').tuple_windows().filter(|(_, after)| after.trim_start().starts_with("(id:"));
    titles.map(|(title, _)| format!("{title}={NOTE}")).unique().collect()
}

/// Starts the experiment, and returns it as the collector serves it to SDKs.
pub async fn start(abs: &Abs, id: u64, name: &str, client: &ClientSettings) -> Result<Experiment> {
    abs.run(&["experiments", "start", &id.to_string(), "--note", NOTE]).await?;
    let http = http_client_for(&client.endpoint).timeout(Duration::from_secs(10)).build()?;
    let query = form_urlencoded::Serializer::new(String::new())
        .extend_pairs([("application", &client.application), ("environment", &client.environment)])
        .finish();
    let (url, started) = (format!("{}/context?{query}", client.endpoint), Stopwatch::start());
    loop {
        let fetch = async {
            let response = http.get(&url).header("X-API-Key", &client.api_key).send().await?;
            response.error_for_status()?.json::<Value>().await
        };
        let obstacle = match fetch.await {
            Ok(payload) => {
                match payload["experiments"].as_array().into_iter().flatten().find(|served| served["id"] == id) {
                    Some(served) if served["name"] != name => bail!(
                        "{} has another experiment {id}, so it is not the collector of {}",
                        client.endpoint,
                        abs.endpoint
                    ),
                    Some(served) => {
                        return serde_json::from_value(served.clone()).context("the served experiment is malformed");
                    }
                    None => "it is not in the payload".to_owned(),
                }
            }
            Err(error) if error.status().is_some_and(|status| matches!(status.as_u16(), 401 | 403)) => {
                bail!("the collector refused the API key: {error}")
            }
            Err(error) => format!("{:#}", anyhow::Error::from(error)),
        };
        let limit = humantime::format_duration(SERVED_WITHIN);
        ensure!(
            started.elapsed() < SERVED_WITHIN,
            "the collector did not serve experiment {id} within {limit}: {obstacle}"
        );
        tokio::time::sleep(Duration::from_secs(1)).await;
    }
}

/// The recorded experiment as it is now, unless it was never created.
pub async fn look_up(abs: &Abs, record: &Record) -> Result<Option<Entity>> {
    let name = &record.created.name;
    let Some(id) = record.created.id else { return abs.find_named("experiments", name).await };
    let experiment: Entity = abs.json(&["experiments", "get", &id.to_string()]).await?;
    ensure!(
        experiment.is_named(name),
        "experiment {id} has another name, so it was left alone; to forget it, delete {}",
        record.folder.display()
    );
    Ok(Some(experiment))
}

pub async fn retire(abs: &Abs, experiment: &Entity) -> Result<()> {
    if experiment.is_archived() {
        return Ok(());
    }
    let id = experiment.id.to_string();
    let stopped = match experiment.state.as_deref() {
        Some("created" | "ready" | "stopped") => Ok(String::new()),
        _ => abs.run(&["experiments", "stop", &id, "--reason", "testing", "--note", NOTE]).await,
    };
    let archived = abs.run(&["experiments", "archive", &id, "--note", NOTE]).await;
    // Stopping fails for one that never started, which is no harm.
    if let Err(error) = stopped {
        let now: Entity = abs.json(&["experiments", "get", &id]).await?;
        ensure!(now.state.as_deref() != Some("running"), error);
    }
    archived.map(drop)
}
