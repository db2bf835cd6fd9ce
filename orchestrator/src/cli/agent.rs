//! `conformance agent`: an SDK's own tests, on the host that has its toolchain.

use anyhow::Context;
use clap::Args;
use tokio::net::TcpListener;

use crate::agent::job::Runner;
use crate::agent::server::serve;
use crate::agent::settings::AgentSettings;
use crate::support::exit::{Ending, Exit, Stop};
use crate::support::interrupt::unless_interrupted;
use crate::support::secrets::{self, AGENT_TOKEN};

#[derive(Args)]
#[command(after_help = "Every request needs the bearer token in CONFORMANCE_AGENT_TOKEN.\n\
    Flags override the file in CONFORMANCE_AGENT_CONFIG, ./conformance-agent.json, \
    conformance/agent.json in your config folder, and /etc/conformance/agent.json.")]
pub struct Arguments {
    #[command(flatten)]
    settings: AgentSettings,
}

pub async fn main(arguments: Arguments) -> Ending {
    let token = secrets::from_environment(AGENT_TOKEN);
    let token = token.with_context(|| format!("set {AGENT_TOKEN} to the token that every request must carry"))?;
    // Keeps a job from reading the token out of this process's entry in /proc.
    #[cfg(target_os = "linux")]
    let _ = nix::sys::prctl::set_dumpable(false);

    let settings = arguments.settings.over_files()?;
    let runner = Runner::new(&settings)?;
    let (host, port) = settings.address();
    let listener = TcpListener::bind((host, port)).await.with_context(|| format!("cannot listen on {host}:{port}"))?;
    let address = listener.local_addr().map_err(Stop::incomplete)?;
    // Printed once signals are handled, so that one sent straight after it still ends the agent cleanly.
    unless_interrupted(async { say!("http://{address}") }).await;
    if !address.ip().is_loopback() {
        note!("The token and the files arrive unencrypted, unless a tunnel or a TLS proxy carries them.");
    }
    serve(listener, token, runner).await.map_err(Stop::incomplete)?;
    Ok(Exit::Green)
}
