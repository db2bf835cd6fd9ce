//! Runs the `NAME-sdk` services of a Compose file as a project of our own.

use std::collections::HashMap;
use std::fs::File;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::num::{NonZeroU16, NonZeroUsize};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use futures::{StreamExt, stream};

use super::process::Invocation;
use super::{Log, cache};
use crate::support::files::try_lock;
use crate::support::text::digest;

const SUFFIX: &str = "-sdk";
const CONTAINER_PORT: &str = "3000";
const PARALLEL_LIMIT: &str = "COMPOSE_PARALLEL_LIMIT";
const DEFAULT_BUILDS_AT_ONCE: usize = 4;

/// The words that begin each command on this file. `docker` may be there without its plugin.
fn compose(file: &Path) -> Result<Vec<String>> {
    let program: &[&str] = match Command::new("docker").args(["compose", "version"]).output() {
        Ok(plugin) if plugin.status.success() => &["docker", "compose"],
        _ if which::which("docker-compose").is_ok() => &["docker-compose"],
        _ => bail!("--compose needs `docker` with its Compose plugin, or `docker-compose`"),
    };
    Ok(Invocation::new(program.iter().chain(&["-f", &file.to_string_lossy()])).arguments)
}

/// Compose applies its limit within one command only, and we run one for each build. It also reads it from `.env`.
fn builds_at_once(file: &Path) -> usize {
    let from_file = || {
        let mut variables = dotenvy::from_path_iter(file.with_file_name(".env")).ok()?.flatten();
        variables.find_map(|(name, value)| (name == PARALLEL_LIMIT).then_some(value))
    };
    let limit = std::env::var(PARALLEL_LIMIT).ok().or_else(from_file);
    limit.and_then(|limit| limit.parse::<NonZeroUsize>().ok()).map_or(DEFAULT_BUILDS_AT_ONCE, Into::into)
}

/// The engine numbers IPv4 and IPv6 ports apart, so `localhost` could lead to another container.
fn published_url(line: &str) -> Option<String> {
    // Compose prints an IPv6 address without brackets.
    let (host, port) = line.trim().rsplit_once(':')?;
    let ip = match host.trim_matches(['[', ']']).parse().ok()? {
        IpAddr::V4(Ipv4Addr::UNSPECIFIED) => Ipv4Addr::LOCALHOST.into(),
        IpAddr::V6(Ipv6Addr::UNSPECIFIED) => Ipv6Addr::LOCALHOST.into(),
        ip => ip,
    };
    Some(format!("http://{}", SocketAddr::new(ip, port.parse::<NonZeroU16>().ok()?.get())))
}

/// How a published URL is spelt for its own container. Several wrappers recognise themselves only as `localhost`.
pub fn own_url(published: &str) -> String {
    format!("http://localhost:{}", published.rsplit(':').next().unwrap_or_default())
}

/// The SDKs that have a service in the file.
pub async fn sdks(file: &Path) -> Result<Vec<String>> {
    ensure!(file.is_file(), "there is no Compose file at {}", file.display());
    let services = Invocation::new([compose(file)?, vec!["config".into(), "--services".into()]].concat());
    let services = services.output().await?;
    let mut sdks: Vec<_> =
        services.lines().filter_map(|line| Some(line.trim().strip_suffix(SUFFIX)?.to_owned())).collect();
    sdks.sort();
    Ok(sdks)
}

/// Torn down when dropped, or when this process is killed.
pub struct Project {
    /// The words that begin each command on it.
    compose: Vec<String>,
    builds_at_once: usize,
    teardown: Option<Child>,
    claim: File,
}

impl Project {
    /// The name repeats from run to run, so that images are reused, yet two runs at once never share one.
    pub fn claim(file: &Path) -> Result<Self> {
        let stem = format!("conformance-{}", &digest(format!("{:?} {:?}", file.canonicalize()?, cache::root()?))[..8]);
        let mut slot = 0;
        loop {
            let name = format!("{stem}-{slot}");
            if let Some(claim) = try_lock(&cache::root()?.join("compose").join(&name))? {
                let compose = [compose(file)?, vec!["-p".to_owned(), name]].concat();
                return Ok(Self { compose, builds_at_once: builds_at_once(file), teardown: None, claim });
            }
            slot += 1;
        }
    }

    fn command(&self, arguments: &[&str]) -> Invocation {
        Invocation::new(self.compose.iter().map(String::as_str).chain(arguments.iter().copied()))
    }

    fn down(&self) -> Invocation {
        self.command(&["down", "--timeout", "2"])
    }

    /// Starts a shell that runs `down` once our end of a pipe closes, as it does even after `kill -9`.
    fn arrange_teardown(&mut self) -> Result<()> {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", r#"exec 3<&1 >/dev/null; read _; exec "$@""#, "sh"]).args(self.down().arguments);
        // It keeps the claim open, so that the next run does not start a project that is going down.
        shell.stdin(Stdio::piped()).stdout(self.claim.try_clone()?).stderr(Stdio::null()).process_group(0);
        self.teardown = Some(shell.spawn().context("cannot run /bin/sh")?);
        Ok(())
    }

    /// Builds each service apart, so that one that fails does not stop the rest. Returns the failures.
    pub async fn build(&self, sdks: &[(&str, &Log)]) -> HashMap<String, String> {
        let builds = stream::iter(sdks).map(async |(sdk, log)| {
            let failure = self.command(&["build", &format!("{sdk}{SUFFIX}")]).run(log).await.err()?;
            Some((sdk.to_string(), format!("{failure:#}")))
        });
        builds.buffer_unordered(self.builds_at_once).filter_map(async |failure| failure).collect().await
    }

    /// Starts the services together, or one by one if that fails. Returns the failures.
    pub async fn up(&mut self, sdks: &[(&str, &Log)]) -> HashMap<String, String> {
        if let Err(error) = self.arrange_teardown() {
            return sdks.iter().map(|(sdk, _)| (sdk.to_string(), format!("{error:#}"))).collect();
        }
        let up = |sdks: &[(&str, &Log)]| {
            let mut command = self.command(&["up", "-d", "--no-build"]);
            command.arguments.extend(sdks.iter().map(|(sdk, _)| format!("{sdk}{SUFFIX}")));
            command
        };
        let mut failures = HashMap::new();
        if !sdks.is_empty() && up(sdks).run(&Log::default()).await.is_err() {
            for &(sdk, log) in sdks {
                failures
                    .extend(up(&[(sdk, log)]).run(log).await.err().map(|error| (sdk.to_owned(), format!("{error:#}"))));
            }
        }
        failures
    }

    /// Asks the engine which port it published, so nothing can take the port in between.
    pub async fn url(&self, sdk: &str) -> Result<String> {
        let published = self.command(&["port", &format!("{sdk}{SUFFIX}"), CONTAINER_PORT]).output().await?;
        let published = published.lines().find_map(published_url);
        published.with_context(|| format!("{sdk}{SUFFIX} does not publish port {CONTAINER_PORT}"))
    }

    pub async fn save_log(&self, sdk: &str, log: &Log) {
        let _ = self.command(&["logs", "--no-color", &format!("{sdk}{SUFFIX}")]).run(log).await;
    }
}

impl Drop for Project {
    fn drop(&mut self) {
        // Waiting closes the pipe.
        if self.teardown.take().is_some_and(|mut shell| !shell.wait().is_ok_and(|status| status.success())) {
            note!("The containers may still be running; stop them with: {}", self.down().describe());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_port_is_reached_on_the_address_that_the_engine_names() {
        let url = published_url;
        assert_eq!(url("0.0.0.0:81").unwrap(), "http://127.0.0.1:81");
        assert_eq!(url("127.0.0.2:81").unwrap(), "http://127.0.0.2:81");
        assert_eq!([url(":::81").unwrap(), url("[::]:81").unwrap()], ["http://[::1]:81"; 2]);
        assert_eq!([url(":0"), url("0.0.0.0:0"), url("invalid IP:0")], [None, None, None]);
    }
}
