//! `conformance unit`: each SDK's own tests, side by side.

use std::num::NonZeroUsize;

use clap::Args;
use futures::{StreamExt, stream};
use indexmap::IndexMap;

use super::flags::FolderFlags;
use super::side::SideRun;
use crate::config::Span;
use crate::execute::Progress;
use crate::launch::Log;
use crate::launch::install::InstallSetup;
use crate::model::side::SideKind;
use crate::report::sdk_results::SdkResults;
use crate::report::store;
use crate::support::exit::Ending;
use crate::support::interrupt::unless_interrupted;
use crate::unit;
use crate::unit::choice::UnitChoice;

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    choice: UnitChoice,
    /// The time that one SDK's tests may take [default: 600s]
    #[arg(long, visible_alias = "unit-timeout", value_name = "DURATION", env = "UNIT_TEST_TIMEOUT")]
    timeout: Option<Span>,
    /// The most SDKs to test at once [default: all]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    folders: FolderFlags,
}

pub async fn main(arguments: Arguments) -> Ending {
    let run = SideRun::starting_now(SideKind::Unit);
    let mut settings = arguments.folders.settings()?;
    settings.unit_timeout = arguments.timeout.or(settings.unit_timeout);
    let subjects = arguments.choice.resolve(&settings)?;
    let names = subjects.iter().map(|subject| &subject.name);
    store::claim_for_side(settings.out(), SideKind::Unit, names.clone()).await?;

    let logs: IndexMap<_, _> = names.clone().map(|name| (name.clone(), Log::default())).collect();
    let (sdk_results, progress) = (SdkResults::new(names.clone()), Progress::new(names));
    let tests = stream::iter(&subjects).for_each_concurrent(arguments.jobs.map(Into::into), async |subject| {
        let announce = |doing: &str| progress.status(&subject.name, doing);
        let setup =
            InstallSetup { settings: &settings, log: &logs[&subject.name], may_build: true, announce: &announce };
        unit::test(subject, &setup, &sdk_results).await
    });
    if unless_interrupted(tests).await.is_none() {
        sdk_results.post_gap("the run was interrupted");
    }
    drop(progress);
    run.finish(sdk_results, logs, settings.out()).await
}
