//! `conformance serve`: one wrapper, for `curl` or for another runner.

use anyhow::{Context, anyhow};
use clap::Args;

use super::flags::SettingFlags;
use crate::execute::{Building, Fleet};
use crate::launch::Log;
use crate::launch::targets::Choice;
use crate::support::exit::{Ending, Exit, Stop};
use crate::support::interrupt::{or_stop, unless_interrupted};

#[derive(Args)]
pub struct Arguments {
    /// The SDK: NAME, NAME@VERSION, NAME@./PATH or NAME@git+URL#COMMIT
    #[arg(long, value_name = "NAME")]
    sdk: String,
    /// The address to listen on
    #[arg(long, default_value = "127.0.0.1")]
    host: String,
    /// The port to listen on; 0 is any free one
    #[arg(long, env = "PORT", default_value_t = 0)]
    port: u16,
    #[command(flatten)]
    settings: SettingFlags,
}

pub async fn main(arguments: Arguments) -> Ending {
    let settings = arguments.settings.settings()?;
    let targets = Choice { sdk: arguments.sdk.split(',').map(Into::into).collect(), ..Choice::default() }
        .resolve(&settings)
        .await?;
    let [target] = &targets[..] else { return Err(anyhow!("`serve` takes one SDK").into()) };
    let fleet = Fleet::new(&targets, &settings, Building::AsNeeded);
    let installed = or_stop(fleet.build(target)).await?;
    let mut start = installed
        .with_context(|| format!("{} is already running, at {}", target.name, target.origin.describe()))?
        .start;
    drop(fleet);
    start.env.extend([("HOST".to_owned(), arguments.host), ("PORT".to_owned(), arguments.port.to_string())]);

    let log = Log::echoing();
    let (mut process, url) = or_stop(start.start_server(&log, settings.start_timeout())).await?;
    say!("{url}");
    // Waiting would close the wrapper's stdin, which tells it to exit.
    let _stdin = process.child.stdin.take();
    match unless_interrupted(process.child.wait()).await {
        None => Ok(Exit::Green),
        Some(status) => Err(Stop::incomplete(anyhow!("the wrapper ended ({})", status.map_err(Stop::incomplete)?))),
    }
}
