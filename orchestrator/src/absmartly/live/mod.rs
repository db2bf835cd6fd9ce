//! Delivery to a real ABsmartly environment, managed through the `abs` command line.

mod abs;
mod destination;
mod experiment;
mod metrics;
mod records;
mod resources;
mod settings;
mod verify;

use std::time::Duration;

use anyhow::Result;
use futures::future::join_all;
use itertools::Itertools;

use super::delivery::plan::Plan;
use super::delivery::send::{Route, Sender};
use super::delivery::{ClientSettings, Delivery, VARIABLE_PREFIX};
use crate::execute::Worker;
use crate::launch::targets::{Origin, Target};
use crate::render::terminal::print_incompleteness;
use crate::support::exit::{Ending, Exit};
use crate::support::interrupt::unless_interrupted;
use crate::support::secrets;
use crate::support::text::printable;
use abs::{Abs, Entity};
use experiment::SERVED_WITHIN;
use metrics::{Reading, Results, SDK_ATTRIBUTE};
use records::Record;
use resources::Resources;
pub use settings::{CONFIG_FILE, LiveFlags, LiveSettings, units_without_file};
use verify::{Awaited, verify};

/// Small, so that a batch over a real network fits in one request's time.
const BATCH_SIZE: usize = 4;

/// All that a live run needs, known to be there before anything starts.
pub struct Environment {
    abs: Abs,
    timeout: Duration,
    client: ClientSettings,
}

impl Environment {
    pub async fn check(settings: LiveSettings) -> Result<Self> {
        let (profile, timeout, destination) = (settings.profile.clone(), settings.timeout, settings.describe());
        let environment = Self { client: settings.into_client()?, abs: Abs::open(&profile).await?, timeout };
        say!("The SDKs send to {}.", printable(&destination, 500));
        Ok(environment)
    }

    /// Compose passes our own variables on to the containers. Call it before any wrapper starts.
    pub fn export_for_compose(&self) {
        for (name, value) in self.client.variables() {
            // SAFETY: the runtime has one thread, and has not yet started others for progress bars or look-ups.
            unsafe { std::env::set_var(name, value) };
        }
    }
}

/// For a dry run, which also works before `abs` is installed.
pub async fn show_profile(profile: &str) -> Result<()> {
    match Abs::is_installed() {
        true => drop(Abs::open(profile).await?),
        false => say!("Where the profile `{}` points is not known: `abs` is not on PATH.", printable(profile, 200)),
    }
    Ok(())
}

/// `None` if it was interrupted. The experiment is archived however the run ends.
pub async fn run(delivery: &Delivery<'_>, environment: &Environment) -> Option<()> {
    let Environment { abs, client, .. } = environment;
    let workers = unless_interrupted(start_wrappers(delivery, client)).await?;
    if workers.is_empty() {
        return Some(());
    }
    let gap = |error: anyhow::Error| delivery.sdk_results.post_gap(&format!("{error:#}"));
    let resources = unless_interrupted(Resources::ensure(abs, client)).await?;
    let prepared = resources.and_then(|resources| Ok((resources, Record::open(&delivery.run_name, abs)?)));
    let Ok((resources, mut record)) = prepared.map_err(gap) else { return Some(()) };

    // An interrupt waits for the creation: cut short, it could complete after we had looked for it.
    let finished = match experiment::create(abs, &mut record, &resources).await {
        Ok(id) => unless_interrupted(deliver(delivery, environment, &resources, id, workers)).await,
        Err(error) => Some(Err(error)),
    };
    let finished = finished.map(|result| result.unwrap_or_else(gap));
    if let Err(error) = archive_own(abs, record).await {
        gap(error.context(format!("{} may still be running; run `conformance e2e --cleanup`", delivery.run_name)));
    }
    finished
}

async fn start_wrappers<'a>(delivery: &Delivery<'a>, client: &ClientSettings) -> Vec<(&'a Target, Worker)> {
    let starts = delivery.fleet.targets.iter().map(async |target| {
        let worker = delivery.fleet.start_with(target, client.variables()).await;
        Some((
            target,
            worker.map_err(|problem| delivery.sdk_results.post_error(&target.name, &problem.to_string())).ok()?,
        ))
    });
    join_all(starts).await.into_iter().flatten().collect()
}

async fn deliver(
    delivery: &Delivery<'_>,
    Environment { abs, timeout, client }: &Environment,
    resources: &Resources,
    id: u64,
    workers: Vec<(&Target, Worker)>,
) -> Result<()> {
    note!("Created experiment {id}, {}.", delivery.run_name);
    let experiment = experiment::start(abs, id, &delivery.run_name, client).await?;
    let sending = workers.into_iter().map(async |(target, mut worker)| {
        let plan = delivery.plan(target, experiment.clone());
        if !matches!(target.origin, Origin::Launched { .. }) {
            check_destination(delivery, target, &worker, &plan, SERVED_WITHIN.min(*timeout)).await?;
        }
        let attribute = |_| (SDK_ATTRIBUTE, target.name.clone());
        let sender = Sender { plan: &plan, route: Route::Environment, attribute: &attribute, batch_size: BATCH_SIZE };
        let sent = delivery.send(target, &mut worker, &sender, || ()).await?;
        Some(Awaited { target, planned: Reading::planned(&plan, sent.units), sent })
    });
    let awaited = join_all(sending).await.into_iter().flatten().collect_vec();
    if !awaited.is_empty() {
        verify(delivery, &Results { abs, experiment: id.to_string(), resources }, &awaited, *timeout).await;
    }
    Ok(())
}

/// Posts why nothing is sent, unless the wrapper's own variables lead to the run's experiment.
async fn check_destination(
    delivery: &Delivery<'_>,
    target: &Target,
    worker: &Worker,
    plan: &Plan,
    within: Duration,
) -> Option<()> {
    match destination::serves_experiment(&worker.link.client, plan, within).await {
        Ok(true) => return Some(()),
        Ok(false) => delivery.sdk_results.post_error(
            &target.name,
            &format!(
                "nothing was sent, as its wrapper does not see the experiment; give it this run's {VARIABLE_PREFIX}*"
            ),
        ),
        Err(fault) => delivery.post_fault(target, worker, fault),
    }
    None
}

async fn archive_own(abs: &Abs, record: Record) -> Result<()> {
    let experiment = match record.created.id {
        // This run was given the id, so a failing look-up need not stand in the way.
        Some(id) => Some(Entity { id, ..Entity::default() }),
        None => experiment::look_up(abs, &record).await?,
    };
    // Without one the record stays, as a creation that timed out may yet take effect.
    let Some(experiment) = experiment else { return Ok(()) };
    note!("Stopping and archiving {}.", record.created.name);
    experiment::retire(abs, &experiment).await?;
    record.forget()
}

/// Archives the experiments that earlier runs recorded and could not archive.
pub async fn clean_up(profile: &str, dry_run: bool) -> Ending {
    let abs = Abs::open(profile).await?;
    let records = Record::left_behind(profile)?;
    if records.is_empty() {
        say!("No run on this machine left an experiment in the profile `{}`.", printable(profile, 200));
    }
    let mut failures = Vec::new();
    for record in records {
        let name = printable(&record.created.name, 200);
        let outcome = match record.check_endpoint(&abs) {
            Ok(()) if dry_run => {
                say!("Would archive {name}.");
                continue;
            }
            Ok(()) => archive_left_behind(&abs, record).await,
            Err(error) => Err(error),
        };
        match outcome {
            Ok(true) => say!("Archived {name}."),
            Ok(false) => say!("There is no experiment {name}."),
            Err(error) => failures.push(secrets::redact(format!("{name} was not archived: {error:#}"))),
        }
    }
    print_incompleteness(&failures);
    Ok(Exit::of(failures.is_empty(), false))
}

/// Says whether there was such an experiment.
async fn archive_left_behind(abs: &Abs, record: Record) -> Result<bool> {
    let experiment = experiment::look_up(abs, &record).await?;
    if let Some(experiment) = &experiment {
        experiment::retire(abs, experiment).await?;
    }
    record.forget()?;
    Ok(experiment.is_some())
}
