//! Brings each target to the point where it can take scenarios, wherever it runs.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use futures::future::try_join_all;
use indexmap::IndexMap;
use reqwest::Method;
use serde_json::Value;

use super::{Capabilities, Client, Link, Progress, Worker};
use crate::absmartly::collector::Collector;
use crate::absmartly::incumbent::Incumbent;
use crate::config::Settings;
use crate::config::urls::is_loopback;
use crate::launch::install::{InstallSetup, Installed, install};
use crate::launch::targets::{Origin, Target};
use crate::launch::{Log, compose, identity};
use crate::model::attempt::Fault;
use crate::model::target::{Problem, TargetInfo};
use crate::support::clock::{self, Stopwatch};
use crate::support::{open_files, secrets};

/// How containers reach their host, given `extra_hosts` in the Compose file.
const DOCKER_HOST: &str = "host.docker.internal";
const MOST_COPIES: usize = 4;

#[derive(Clone, Copy, PartialEq)]
pub enum Building {
    AsNeeded,
    Only,
    Never,
}

pub struct Fleet<'a> {
    pub targets: &'a [Target],
    pub settings: &'a Settings,
    pub progress: Progress,
    pub logs: IndexMap<String, Log>,
    building: Building,
    collector: tokio::sync::OnceCell<Collector>,
    public_collector: tokio::sync::OnceCell<Collector>,
    project: Option<compose::Project>,
    failed_services: HashMap<String, String>,
}

impl<'a> Fleet<'a> {
    pub fn new(targets: &'a [Target], settings: &'a Settings, building: Building) -> Self {
        Self {
            targets,
            settings,
            progress: Progress::new(targets.iter().map(|target| &target.name)),
            logs: targets.iter().map(|target| (target.name.clone(), Log::default())).collect(),
            building,
            collector: Default::default(),
            public_collector: Default::default(),
            project: None,
            failed_services: HashMap::new(),
        }
    }

    /// Builds and starts the Compose services, if any. Call it before `start`.
    pub async fn start_containers(&mut self) {
        let composed = self.targets.iter().filter_map(|target| match &target.origin {
            Origin::Compose { file } => Some((file, (target.name.as_str(), &self.logs[&target.name]))),
            _ => None,
        });
        let (files, mut services): (Vec<_>, Vec<_>) = composed.unzip();
        let project = match files.first().map(|file| compose::Project::claim(file)) {
            None => return,
            Some(Ok(project)) => self.project.insert(project),
            Some(Err(error)) => {
                return self
                    .failed_services
                    .extend(services.iter().map(|(sdk, _)| (sdk.to_string(), format!("{error:#}"))));
            }
        };
        if self.building != Building::Never {
            services.iter().for_each(|(sdk, _)| self.progress.status(sdk, "building its image"));
            self.failed_services = project.build(&services).await;
        }
        if self.building != Building::Only {
            services.retain(|(sdk, _)| !self.failed_services.contains_key(*sdk));
            self.failed_services.extend(project.up(&services).await);
        }
    }

    /// Installs what the target needs. `None` for one that we do not launch.
    pub async fn build(&self, target: &Target) -> Result<Option<Installed>> {
        if let Some(failure) = self.failed_services.get(&target.name) {
            bail!("{failure}");
        }
        let Origin::Launched { wrapper, source } = &target.origin else { return Ok(None) };
        let setup = InstallSetup {
            settings: self.settings,
            log: &self.logs[&target.name],
            may_build: self.building != Building::Never,
            announce: &|doing| self.progress.status(&target.name, doing),
        };
        install(wrapper, source, &setup).await.map(Some)
    }

    pub async fn start(&self, target: &Target) -> Result<Worker, Problem> {
        self.start_with(target, BTreeMap::new()).await
    }

    /// One worker or, where the wrapper asks for copies, one for each core.
    pub async fn start_copies(&self, target: &Target) -> Result<Vec<Worker>, Problem> {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let count = match &target.origin {
            Origin::Launched { wrapper, .. } if wrapper.manifest.copies => {
                cores.min(MOST_COPIES).min(self.settings.jobs.map_or(usize::MAX, Into::into))
            }
            _ => 1,
        };
        let first = self.start(target).await?;
        let others = try_join_all((1..count).map(|_| self.start(target))).await?;
        Ok([first].into_iter().chain(others).collect())
    }

    /// The variables go to a wrapper that we launch, and not to its install.
    pub async fn start_with(&self, target: &Target, env: BTreeMap<String, String>) -> Result<Worker, Problem> {
        let down = |error: anyhow::Error| Problem::Down(secrets::redact(format!("{error:#}")));
        let (log, patience) = (&self.logs[&target.name], self.settings.start_timeout());
        let most_requests =
            open_files::requests_for_each(self.targets.len()).map_err(|error| Problem::Host(error.to_string()))?;
        let mut installed = self.build(target).await.map_err(down)?;
        if let Some(installed) = &mut installed {
            installed.start.env.extend(env);
        }
        let (process, url, patience) = match (&target.origin, &installed, &self.project) {
            (_, Some(installed), _) => {
                let (process, url) = installed.start.start_server(log, patience).await.map_err(down)?;
                (Some(process), url, self.settings.timeout())
            }
            (Origin::Running { url }, ..) => (None, url.clone(), self.settings.timeout()),
            (Origin::Service { url }, ..) => (None, url.clone(), patience),
            (_, _, Some(project)) => (None, project.url(&target.name).await.map_err(down)?, patience),
            _ => return Err(down(anyhow!("its container was not started"))),
        };
        let is_remote = matches!(target.origin, Origin::Running { .. } | Origin::Service { .. });
        let token = secrets::from_environment(&secrets::token_variable(&target.name)).filter(|_| is_remote);
        let mut client = Client::new(&url, token, self.settings.timeout()).map_err(down)?;
        client.alias = matches!(target.origin, Origin::Compose { .. }).then(|| compose::own_url(&url));
        let health = wait_until_healthy(&client, patience).await.map_err(down)?;
        identity::check(target, &health).map_err(down)?;
        let capabilities =
            clock::without_suspension(async || client.get("/capabilities").await).await.map(Capabilities);
        let capabilities = capabilities.map_err(|fault| Problem::Capabilities(fault.to_string()))?;
        let collector = match capabilities.has("collector") {
            true => self.collector_for(target, &url).await.map_err(down)?,
            false => None,
        };

        let mut info = TargetInfo::planned(target);
        let incumbent = Incumbent::recognize(&client, &capabilities, &health).await;
        let is_lacking = |name: &str| incumbent.as_ref().is_some_and(|incumbent| incumbent.lacking.contains(&name));
        let announced = capabilities.0.keys().filter(|name| capabilities.has(name));
        info.capabilities = announced.filter(|name| !is_lacking(name)).cloned().collect();
        let start = installed.map(|installed| {
            (info.version, info.commit) = (installed.version, installed.commit);
            installed.start
        });
        if let Some(version) = health["sdkVersion"].as_str() {
            info.version = Some(version.trim_start_matches('v').chars().take(100).collect());
        }
        let link = Link { client, capabilities, collector, incumbent, creation_fault: Default::default() };
        let mut worker = Worker::new(link, info, start.zip(process), log.clone(), self.settings);
        worker.in_flight_limit = worker.in_flight_limit.min(most_requests);
        Ok(worker)
    }

    /// The collector as this target can reach it. It leaves loopback only for a target that needs that.
    async fn collector_for(&self, target: &Target, url: &str) -> Result<Option<Collector>> {
        let host = match (&target.origin, self.settings.collector_host.as_deref()) {
            (Origin::Launched { .. }, _) => "127.0.0.1",
            (_, Some(host)) => host,
            (Origin::Compose { .. }, None) => DOCKER_HOST,
            (_, None) if is_loopback(url) => "127.0.0.1",
            (_, None) => return Ok(None),
        };
        let is_public = !matches!(host, "127.0.0.1" | "localhost");
        let collector = if is_public { &self.public_collector } else { &self.collector };
        Ok(Some(collector.get_or_try_init(|| Collector::start(is_public)).await?.known_as(host)))
    }

    /// Stops the containers and the progress bars, and returns each target's log.
    pub async fn finish(self) -> IndexMap<String, Log> {
        for target in self.targets.iter().filter(|target| matches!(target.origin, Origin::Compose { .. })) {
            if let Some(project) = self.project.as_ref().filter(|_| self.building != Building::Only) {
                let _ =
                    clock::timeout(Duration::from_secs(5), project.save_log(&target.name, &self.logs[&target.name]))
                        .await;
            }
        }
        self.logs
    }
}

async fn wait_until_healthy(client: &Client, patience: Duration) -> Result<Value> {
    let (started, mut pause) = (Stopwatch::start(), Duration::from_millis(5));
    loop {
        let fault = match client.send(Method::GET, "/health", None::<&()>, Duration::ZERO).await {
            Ok((200, body)) => return Ok(serde_json::from_str(&body).unwrap_or_default()),
            Ok((status @ (401 | 403), _)) => bail!("{} answered HTTP {status}; check its bearer token", client.base),
            Ok((status, _)) => Fault::Protocol(format!("GET /health answered HTTP {status}")),
            // Waiting mends no certificate.
            Err(Fault::Disconnected(cause)) if cause.contains("certificate") => {
                bail!("{} is not trusted: {cause}. SSL_CERT_FILE can name its authority", client.base)
            }
            Err(fault) => fault,
        };
        if started.elapsed() + pause >= patience {
            return Err(fault).with_context(|| format!("{} did not become healthy", client.base));
        }
        tokio::time::sleep(pause).await;
        pause = (pause * 2).min(Duration::from_millis(250));
    }
}
