//! Runs the `NAME-sdk` services of a Compose file as a project of our own.

use std::collections::HashMap;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use anyhow::{Context, Result, ensure};
use futures::{StreamExt, stream};

use super::process::Invocation;
use super::{Log, cache};
use crate::support::files::try_lock;
use crate::support::text::digest;

const SUFFIX: &str = "-sdk";
const CONTAINER_PORT: &str = "3000";
const BUILDS_AT_ONCE: usize = 4;

fn compose(file: &Path, project: Option<&str>, arguments: &[&str]) -> Invocation {
    let standalone = which::which("docker").is_err() && which::which("docker-compose").is_ok();
    let program: &[&str] = if standalone { &["docker-compose"] } else { &["docker", "compose"] };
    let file = file.to_string_lossy();
    let place = ["-f", &file].into_iter().chain(project.into_iter().flat_map(|name| ["-p", name]));
    Invocation::new(program.iter().copied().chain(place).chain(arguments.iter().copied()))
}

/// The SDKs that have a service in the file.
pub async fn sdks(file: &Path) -> Result<Vec<String>> {
    ensure!(file.is_file(), "there is no Compose file at {}", file.display());
    let services = compose(file, None, &["config", "--services"]).output().await?;
    let mut sdks: Vec<_> =
        services.lines().filter_map(|line| Some(line.trim().strip_suffix(SUFFIX)?.to_owned())).collect();
    sdks.sort();
    Ok(sdks)
}

/// Torn down when dropped.
pub struct Project {
    file: PathBuf,
    name: String,
    started: bool,
    _claim: File,
}

impl Project {
    /// The name repeats from run to run, so that images are reused, yet two runs at once never share one.
    pub fn claim(file: &Path) -> Result<Self> {
        let stem = format!("conformance-{}", &digest(format!("{:?} {:?}", file.canonicalize()?, cache::root()?))[..8]);
        let mut slot = 0;
        loop {
            let name = format!("{stem}-{slot}");
            if let Some(claim) = try_lock(&cache::root()?.join("compose").join(&name))? {
                return Ok(Self { file: file.to_owned(), name, started: false, _claim: claim });
            }
            slot += 1;
        }
    }

    fn command(&self, arguments: &[&str]) -> Invocation {
        compose(&self.file, Some(&self.name), arguments)
    }

    /// Builds each service apart, so that one that fails does not stop the rest. Returns the failures.
    pub async fn build(&self, sdks: &[(&str, &Log)]) -> HashMap<String, String> {
        let builds = stream::iter(sdks).map(async |(sdk, log)| {
            let failure = self.command(&["build", &format!("{sdk}{SUFFIX}")]).run(log).await.err()?;
            Some((sdk.to_string(), format!("{failure:#}")))
        });
        builds.buffer_unordered(BUILDS_AT_ONCE).filter_map(async |failure| failure).collect().await
    }

    /// Starts the services together, or one by one if that fails. Returns the failures.
    pub async fn up(&mut self, sdks: &[(&str, &Log)]) -> HashMap<String, String> {
        self.started = true;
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
        let port =
            published.lines().find_map(|line| line.rsplit(':').next()?.trim().parse::<std::num::NonZeroU16>().ok());
        // Several wrappers recognise their own address only in this spelling.
        Ok(format!(
            "http://localhost:{}",
            port.with_context(|| format!("{sdk}{SUFFIX} does not publish port {CONTAINER_PORT}"))?
        ))
    }

    pub async fn save_log(&self, sdk: &str, log: &Log) {
        let _ = self.command(&["logs", "--no-color", &format!("{sdk}{SUFFIX}")]).run(log).await;
    }
}

impl Drop for Project {
    fn drop(&mut self) {
        if self.started {
            let Invocation { arguments, .. } = self.command(&["down", "--timeout", "2"]);
            let down = std::process::Command::new(&arguments[0]).args(&arguments[1..]).stdin(Stdio::null()).output();
            if !down.is_ok_and(|output| output.status.success()) {
                note!("The containers may still be running; stop them with: {}", Invocation::new(arguments).describe());
            }
        }
    }
}
