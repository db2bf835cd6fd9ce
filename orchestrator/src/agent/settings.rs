//! The agent's settings: flags over JSON files.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use clap::Args;
use serde::Deserialize;

use crate::config::{Span, UserCommand};
use crate::support::files::{INPUT_LIMIT, read_text};
use crate::support::inside::Pattern;

const FILE_VARIABLE: &str = "CONFORMANCE_AGENT_CONFIG";

/// Each field is a key of the files and a flag of the same name.
#[derive(Args, Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct AgentSettings {
    /// The address to listen on [default: 127.0.0.1]
    #[arg(long)]
    host: Option<String>,
    /// The port to listen on; 0 is any free one [default: 8080]
    #[arg(long)]
    port: Option<u16>,
    /// The program that each job runs
    #[arg(long, value_name = "PROGRAM")]
    command: Option<String>,
    /// Its arguments, separated by commas
    #[arg(long, value_name = "LIST", value_delimiter = ',', allow_hyphen_values = true)]
    arguments: Option<Vec<String>>,
    /// A line for `sh`, which wins over --command and --arguments
    #[arg(long, value_name = "LINE")]
    shell: Option<String>,
    /// Where files are saved and the command runs [default: a new temporary folder]
    #[arg(long = "workingDirectory", alias = "working-directory", value_name = "DIR")]
    pub working_directory: Option<PathBuf>,
    /// The files to send back, separated by commas; a name with * is a glob
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    artifacts: Option<Vec<String>>,
    /// The time that one job may take [default: 600s]
    #[arg(long, value_name = "DURATION")]
    timeout: Option<Span>,
}

fn named_file() -> Option<PathBuf> {
    std::env::var_os(FILE_VARIABLE).filter(|file| !file.is_empty()).map(PathBuf::from)
}

/// Where settings are looked for, strongest first.
pub fn files() -> Vec<PathBuf> {
    let current = std::env::current_dir().ok().map(|folder| folder.join("conformance-agent.json"));
    let user = dirs::config_dir().map(|folder| folder.join("conformance/agent.json"));
    [named_file(), current, user, Some("/etc/conformance/agent.json".into())].into_iter().flatten().collect()
}

impl AgentSettings {
    pub fn over_files(self) -> Result<Self> {
        let mut files = files().into_iter().filter(|file| file.exists() || Some(file) == named_file().as_ref());
        files.try_fold(self, |settings, file| Ok(settings.over(Self::read(&file)?)))
    }

    fn read(file: &Path) -> Result<Self> {
        let text = read_text(file, INPUT_LIMIT)?;
        let mut json = serde_json::Deserializer::from_str(&text);
        let mut settings: Self = serde_path_to_error::deserialize(&mut json).context(file.display().to_string())?;
        json.end().context(file.display().to_string())?;
        settings.working_directory = settings.working_directory.map(|folder| file.with_file_name(folder));
        Ok(settings)
    }

    fn over(self, lower: Self) -> Self {
        Self {
            host: self.host.or(lower.host),
            port: self.port.or(lower.port),
            command: self.command.or(lower.command),
            arguments: self.arguments.or(lower.arguments),
            shell: self.shell.or(lower.shell),
            working_directory: self.working_directory.or(lower.working_directory),
            artifacts: self.artifacts.or(lower.artifacts),
            timeout: self.timeout.or(lower.timeout),
        }
    }

    pub fn address(&self) -> (&str, u16) {
        (self.host.as_deref().unwrap_or("127.0.0.1"), self.port.unwrap_or(8080))
    }

    /// An empty value unsets that of a weaker layer.
    pub fn command_line(&self) -> Result<Vec<String>> {
        let [shell, command] = [&self.shell, &self.command].map(|text| text.clone().filter(|text| !text.is_empty()));
        let arguments = self.arguments.clone().filter(|arguments| arguments != &[""]).unwrap_or_default();
        match (shell, command) {
            (Some(line), _) => Ok(UserCommand::Shell(line).arguments()),
            (None, Some(program)) => Ok([program].into_iter().chain(arguments).collect()),
            (None, None) => bail!("there is nothing to run; set `command` or `shell`"),
        }
    }

    pub fn artifacts(&self) -> Result<Vec<Pattern>> {
        let names = self.artifacts.iter().flatten().filter(|name| !name.is_empty());
        names.map(|name| Pattern::new(name).context("bad `artifacts`")).collect()
    }

    pub fn timeout(&self) -> Duration {
        self.timeout.map_or(Duration::from_secs(600), |span| span.0)
    }
}
