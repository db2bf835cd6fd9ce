//! `conformance e2e`: real events, through each SDK's own HTTP client.

use std::num::NonZeroUsize;

use anyhow::Result;
use clap::Args;
use futures::future::OptionFuture;
use itertools::Itertools;

use super::flags::FolderFlags;
use super::side::SideRun;
use crate::absmartly::delivery::{self, Delivery, Units};
use crate::absmartly::live::{self, LiveFlags, LiveSettings};
use crate::config::{Settings, Span};
use crate::execute::{Building, Fleet};
use crate::judge::layers::Layers;
use crate::launch::targets::{Choice, Target};
use crate::model::side::SideKind;
use crate::report::sdk_results::SdkResults;
use crate::report::store;
use crate::support::exit::{Ending, Exit};
use crate::support::interrupt::unless_interrupted;
use crate::support::text::printable;

#[derive(Args)]
pub struct Arguments {
    /// The units that each SDK sends, at most 1000000 [default: ABSMARTLY_E2E_UNITS, or 100]
    #[arg(long, value_name = "N")]
    units: Option<Units>,
    /// Send to the ABsmartly environment of e2e-config.env instead of the embedded collector
    #[arg(long)]
    live: bool,
    /// The profile of `abs` for --live and --cleanup [default: ABSMARTLY_E2E_PROFILE, or e2e]
    #[arg(long, value_name = "NAME")]
    profile: Option<String>,
    /// Only stop and archive the experiments that earlier live runs on this machine left behind
    #[arg(long)]
    cleanup: bool,
    /// Say what would be done; start nothing and send nothing
    #[arg(long)]
    dry_run: bool,
    /// With --live, the wait for metrics [default: ABSMARTLY_E2E_TIMEOUT, or 300s]; else as --request-timeout
    #[arg(long, value_name = "DURATION")]
    timeout: Option<Span>,
    /// The time that one request to a wrapper may take [default: 10s]
    #[arg(long, value_name = "DURATION", env = "CONFORMANCE_TIMEOUT")]
    request_timeout: Option<Span>,
    /// The most requests in flight on one wrapper [default: as many as it announces]
    #[arg(short, long, value_name = "N", env = "CONFORMANCE_JOBS")]
    jobs: Option<NonZeroUsize>,
    /// The name under which containers and remote wrappers reach this machine
    #[arg(long, value_name = "HOST", env = "CONFORMANCE_COLLECTOR_HOST")]
    collector_host: Option<String>,
    /// Use only wrappers that are already installed or built
    #[arg(long)]
    skip_build: bool,
    #[command(flatten)]
    folders: FolderFlags,
    #[command(flatten)]
    targets: Choice,
}

impl Arguments {
    fn settings(&self) -> Result<Settings> {
        let files = self.folders.settings()?;
        Ok(Settings {
            timeout: self.timeout.filter(|_| !self.live).or(self.request_timeout).or(files.timeout),
            jobs: self.jobs.or(files.jobs),
            collector_host: self.collector_host.clone().or(files.collector_host.clone()),
            ..files
        })
    }

    fn live_settings(&self) -> Result<LiveSettings> {
        LiveSettings::read(LiveFlags { units: self.units, profile: self.profile.clone(), timeout: self.timeout })
    }
}

pub async fn main(arguments: Arguments) -> Ending {
    if arguments.cleanup {
        return live::clean_up(&arguments.live_settings()?.profile, arguments.dry_run).await;
    }
    let mut run = SideRun::starting_now(SideKind::E2e);
    let settings = arguments.settings()?;
    let live = arguments.live.then(|| arguments.live_settings()).transpose()?;
    let units = match &live {
        Some(live) => live.units,
        None => live::units_without_file(arguments.units)?,
    };
    if arguments.dry_run {
        if let Some(live) = &live {
            live::show_profile(&live.profile).await?;
        }
        describe(&arguments.targets.resolve(&settings).await?, units, live.as_ref());
        return Ok(Exit::Green);
    }
    let live = OptionFuture::from(live.map(live::Environment::check)).await.transpose()?;
    let choice = Choice { skip_build: arguments.skip_build, ..arguments.targets.clone() };
    let targets = choice.resolve_for(&mut run.run, &settings).await?;
    let known = targets
        .iter()
        .map(|target| anyhow::Ok((target.sdk.clone(), Layers::read(&target.sdk, settings.known_failures(), true)?)));
    let known = known.try_collect()?;
    store::claim_for_side(settings.out(), SideKind::E2e, targets.iter().map(|target| &target.name)).await?;
    if let (Some(live), Some(_)) = (&live, &arguments.targets.compose) {
        live.export_for_compose();
    }

    let sdk_results = SdkResults::new(targets.iter().map(|target| &target.name));
    let building = if arguments.skip_build { Building::Never } else { Building::AsNeeded };
    let mut fleet = Fleet::new(&targets, &settings, building);
    let mut finished = unless_interrupted(fleet.start_containers()).await;
    if finished.is_some() {
        let delivery = Delivery::new(&fleet, &sdk_results, units, known);
        finished = match &live {
            Some(environment) => live::run(&delivery, environment).await,
            None => unless_interrupted(delivery::embedded::run(&delivery)).await,
        };
    }
    if finished.is_none() {
        sdk_results.post_gap("the run was interrupted");
    }
    run.finish(sdk_results, fleet.finish().await, settings.out()).await
}

fn describe(targets: &[Target], Units(units): Units, live: Option<&LiveSettings>) {
    let destination = live.map_or_else(|| "the embedded collector".to_owned(), LiveSettings::describe);
    say!("A run would send to {}:", printable(&destination, 500));
    for target in targets {
        say!("  {}: {units} exposures and {} goals", printable(&target.name, 200), delivery::plan::goals_among(units));
    }
    say!("Nothing was sent.");
}
