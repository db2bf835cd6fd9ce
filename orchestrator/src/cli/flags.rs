//! The flags and variables that override settings.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use crate::config::{Settings, Span};
use crate::execute::Building;

#[derive(Args, Default)]
#[command(next_help_heading = "Settings")]
pub struct SettingFlags {
    /// The target that decides blame where a scenario expects nothing [default: javascript]
    #[arg(long, value_name = "NAME", env = "CONFORMANCE_REFERENCE")]
    pub reference: Option<String>,
    /// The most requests in flight on one wrapper [default: as many as it announces]
    #[arg(short, long, value_name = "N", env = "CONFORMANCE_JOBS")]
    jobs: Option<NonZeroUsize>,
    /// The time that one request may take [default: 10s]
    #[arg(long, value_name = "DURATION", env = "CONFORMANCE_TIMEOUT")]
    timeout: Option<Span>,
    /// The name under which containers and remote wrappers reach this machine
    #[arg(long, value_name = "HOST", env = "CONFORMANCE_COLLECTOR_HOST")]
    collector_host: Option<String>,
    #[command(flatten)]
    folders: FolderFlags,
}

#[derive(Args, Default)]
pub struct FolderFlags {
    /// The folder for reports and logs [default: test-results]
    #[arg(long, value_name = "DIR", env = "CONFORMANCE_OUT")]
    out: Option<PathBuf>,
    /// The folder of your own known failures [default: known-failures]
    #[arg(long, value_name = "DIR", env = "CONFORMANCE_KNOWN_FAILURES")]
    known_failures: Option<PathBuf>,
}

#[derive(Args, Default)]
pub struct SuiteFlags {
    /// A scenario file or folder to use instead of the bundled suite
    #[arg(long, value_name = "PATH", env = "TEST_SCENARIOS_PATH")]
    pub scenarios: Vec<std::ffi::OsString>,
    /// Only the scenarios with this name, topic or tag; names may be globs
    #[arg(long, value_name = "GLOB")]
    pub filter: Vec<String>,
}

#[derive(Args, Default)]
pub struct BuildFlags {
    /// Install or build the wrappers, and stop
    #[arg(long, conflicts_with = "skip_build")]
    build_only: bool,
    /// Use only wrappers that are already installed or built
    #[arg(long)]
    skip_build: bool,
}

impl SettingFlags {
    pub fn settings(&self) -> Result<Settings> {
        Settings {
            reference: self.reference.clone(),
            jobs: self.jobs,
            timeout: self.timeout,
            collector_host: self.collector_host.clone(),
            ..self.folders.layer()
        }
        .over_files()
    }
}

impl FolderFlags {
    fn layer(&self) -> Settings {
        Settings { out: self.out.clone(), known_failures: self.known_failures.clone(), ..Settings::default() }
    }

    pub fn settings(&self) -> Result<Settings> {
        self.layer().over_files()
    }
}

impl SuiteFlags {
    /// An empty `TEST_SCENARIOS_PATH` names nothing.
    pub fn paths(&self) -> Vec<PathBuf> {
        self.scenarios.iter().filter(|path| !path.is_empty()).map(PathBuf::from).collect()
    }

    pub fn apply(&self, settings: &mut Settings) {
        settings.scenarios = Some(self.paths()).filter(|paths| !paths.is_empty()).or(settings.scenarios.take());
    }
}

impl BuildFlags {
    pub fn building(&self) -> Building {
        match (self.build_only, self.skip_build) {
            (true, _) => Building::Only,
            (_, true) => Building::Never,
            _ => Building::AsNeeded,
        }
    }
}
