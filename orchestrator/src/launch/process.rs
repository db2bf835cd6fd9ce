//! Child processes that never outlive their owner.

use std::collections::BTreeMap;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use nix::sys::signal::{Signal, kill, killpg};
use nix::sys::wait::waitpid;
use nix::unistd::Pid;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::process::{Child, Command};

use super::Log;
use crate::config::urls::is_loopback;
use crate::support::clock::timeout;
use crate::support::secrets;
use crate::support::text::shell_word;

/// How long output may still arrive after a process has ended.
const LAST_WORDS: Duration = Duration::from_millis(200);
/// The name under which this program acts as a `keeper`.
pub(super) const KEEPER: &str = "conformance-keeper";
const OWN_PROGRAM: &str = "/proc/self/exe";

/// What becomes of a descendant that has left the process group.
#[derive(Clone, Copy, PartialEq)]
enum Strays {
    /// For an SDK's own code, where the system allows.
    End,
    /// For installers and other tools, whose daemons serve later builds too.
    Stay,
}

/// A command that ended with a status other than 0.
#[derive(Debug, thiserror::Error)]
#[error("{summary}")]
pub struct Failed {
    summary: String,
    pub output: String,
}

#[derive(Clone, Debug, Default)]
pub struct Invocation {
    pub arguments: Vec<String>,
    /// The current folder if `None`.
    pub folder: Option<PathBuf>,
    pub env: BTreeMap<String, String>,
    /// Not inherited from us.
    pub unset: Vec<String>,
}

/// A process group, killed when this is dropped.
pub struct Group {
    pub child: Child,
    id: Pid,
    has_keeper: bool,
    guard: Option<std::process::Child>,
}

impl Group {
    fn kill(&self) {
        let _ = killpg(self.id, Signal::SIGKILL);
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        if self.child.id().is_some() {
            // A keeper needs to be awake, and a moment, to end the others.
            let signals: &[_] = if self.has_keeper { &[Signal::SIGTERM, Signal::SIGCONT] } else { &[Signal::SIGKILL] };
            let _ = signals.iter().try_for_each(|signal| kill(self.id, *signal)).and_then(|()| waitpid(self.id, None));
        }
        self.kill();
        if let Some(guard) = &mut self.guard {
            let _ = guard.kill().and_then(|()| guard.wait());
        }
    }
}

/// A member of the group that kills all of it once our end of a pipe closes, as it does even after `kill -9`.
fn guard(group: Pid) -> Option<std::process::Child> {
    let mut shell = std::process::Command::new("/bin/sh");
    shell.args(["-c", "read _; kill -s KILL 0"]).env_clear().process_group(group.as_raw());
    shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok()
}

impl Invocation {
    pub fn new<S: AsRef<str>>(arguments: impl IntoIterator<Item = S>) -> Self {
        Self { arguments: arguments.into_iter().map(|word| word.as_ref().to_owned()).collect(), ..Self::default() }
    }

    pub fn describe(&self) -> String {
        // Masked before it is quoted, which may change a secret's spelling.
        self.arguments.iter().map(|word| shell_word(&secrets::redact(word.clone()))).collect::<Vec<_>>().join(" ")
    }

    /// Starts it in a group of its own, with piped output.
    fn spawn(&self, stdin: Stdio, strays: Strays) -> Result<Group> {
        let (program, arguments) = self.arguments.split_first().context("a command is empty")?;
        secrets::remember_command(&self.arguments);
        let can_keep = cfg!(target_os = "linux") && Path::new(OWN_PROGRAM).exists();
        // A program that is missing is started directly, for the error that this gives.
        let has_keeper = strays == Strays::End && can_keep && self.finds(program);
        let mut command = Command::new(if has_keeper { OWN_PROGRAM } else { program });
        if has_keeper {
            command.arg0(KEEPER).arg(program);
        }
        for name in secrets::token_variables().chain(self.unset.clone()) {
            command.env_remove(name);
        }
        command
            .args(arguments)
            .envs(&self.env)
            .process_group(0)
            .stdin(stdin)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        if let Some(folder) = &self.folder {
            command.current_dir(folder);
        }
        // SAFETY: prctl is async-signal-safe, and the closure does not allocate.
        #[cfg(target_os = "linux")]
        unsafe {
            // Tells a keeper that we are gone, or covers the moment before the group has its guard.
            let signal = if has_keeper { Signal::SIGTERM } else { Signal::SIGKILL };
            command.pre_exec(move || Ok(nix::sys::prctl::set_pdeathsig(signal)?));
        }
        let child = command.spawn().with_context(|| format!("cannot run `{program}`"))?;
        let id = Pid::from_raw(child.id().context("the process has no id")? as i32);
        Ok(Group { child, id, has_keeper, guard: if has_keeper { None } else { guard(id) } })
    }

    fn finds(&self, program: &str) -> bool {
        let path = self.env.get("PATH").map(Into::into).or_else(|| std::env::var_os("PATH"));
        let folder = std::path::absolute(self.folder.as_deref().unwrap_or(Path::new(".")));
        folder.is_ok_and(|folder| which::which_in(program, path, folder).is_ok())
    }

    /// Runs an SDK's tests to their end, with their output going to the given logs.
    pub async fn status(&self, stdout: &Log, stderr: &Log) -> Result<ExitStatus> {
        self.run_to_end(stdout, stderr, Strays::End).await
    }

    async fn run_to_end(&self, stdout: &Log, stderr: &Log, strays: Strays) -> Result<ExitStatus> {
        let mut group = self.spawn(Stdio::null(), strays)?;
        let stdout = tokio::spawn(stdout.clone().follow(group.child.stdout.take().context("stdout is piped")?));
        let stderr = tokio::spawn(stderr.clone().follow(group.child.stderr.take().context("stderr is piped")?));
        let status = group.child.wait().await?;
        group.kill();
        let _ = timeout(LAST_WORDS, futures::future::join(stdout, stderr)).await;
        Ok(status)
    }

    /// Runs it, and fails with the end of its output unless it succeeds.
    pub async fn run(&self, log: &Log) -> Result<()> {
        let output = Log::default();
        let status = self.run_to_end(&output, &output, Strays::Stay).await?;
        log.line(&format!("$ {}\n{}", self.describe(), output.text()));
        let summary = || format!("`{}` failed ({status}){}", self.describe(), output.tail());
        ensure!(status.success(), Failed { summary: summary(), output: output.text() });
        Ok(())
    }

    /// Runs a trusted tool for the whole of its stdout.
    pub async fn output(&self) -> Result<String> {
        let mut group = self.spawn(Stdio::null(), Strays::Stay)?;
        let (mut stdout, errors) = (Vec::new(), Log::default());
        let mut pipe = group.child.stdout.take().context("stdout is piped")?;
        let stderr = tokio::spawn(errors.clone().follow(group.child.stderr.take().context("stderr is piped")?));
        pipe.read_to_end(&mut stdout).await?;
        let status = group.child.wait().await?;
        let _ = timeout(LAST_WORDS, stderr).await;
        ensure!(status.success(), "`{}` failed ({status}){}", self.describe(), errors.tail());
        Ok(String::from_utf8_lossy(&stdout).into_owned())
    }

    /// Starts a server and waits for it to print its URL. Its stdin stays open as long as the group lives.
    pub async fn start_server(&self, log: &Log, patience: Duration) -> Result<(Group, String)> {
        log.line(&format!("$ {}", self.describe()));
        let mut group = self.spawn(Stdio::piped(), Strays::End)?;
        let stderr = tokio::spawn(log.clone().follow(group.child.stderr.take().context("stderr is piped")?));
        let mut stdout = BufReader::new(group.child.stdout.take().context("stdout is piped")?);
        let announcement = async {
            let mut line = Vec::new();
            while let Ok(1..) = (&mut stdout).take(64 << 10).read_until(b'\n', &mut line).await {
                log.append(&line);
                if let Some(url) = announced_url(&String::from_utf8_lossy(&line), self.env.get("HOST")) {
                    return Some(url);
                }
                line.clear();
            }
            None
        };
        match timeout(patience, announcement).await {
            Ok(Some(url)) => {
                tokio::spawn(log.clone().follow(stdout));
                Ok((group, url))
            }
            Ok(None) => {
                let _ = timeout(LAST_WORDS, stderr).await;
                bail!("the wrapper ended before it printed its URL{}", log.tail())
            }
            Err(_) => bail!("the wrapper printed no URL within {}{}", humantime::format_duration(patience), log.tail()),
        }
    }
}

/// A banner may name any site, so only an address of this machine counts.
fn announced_url(line: &str, host: Option<&String>) -> Option<String> {
    let urls = line.split_whitespace().filter(|word| word.starts_with("http://"));
    let mut urls =
        urls.map(|url| url.trim_end_matches('/').replace("//0.0.0.0:", "//127.0.0.1:").replace("//[::]:", "//[::1]:"));
    let was_sent_elsewhere = host.is_some_and(|host| host != "127.0.0.1");
    urls.find(|url| was_sent_elsewhere || is_loopback(url))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_link_in_a_banner_is_not_the_wrappers_address() {
        assert_eq!(announced_url("Read http://docs.invalid/ first\n", None), None);
        assert_eq!(announced_url("Listening on http://0.0.0.0:81/\n", None).unwrap(), "http://127.0.0.1:81");
    }
}
