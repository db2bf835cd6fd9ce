//! A copy of this program that stands between us and an SDK's process, and ends all that the process leaves behind.
//!
//! Linux hands orphans to their nearest subreaper, whatever session they are in. The keeper is that for one process
//! alone, so the daemons that an install leaves never come to it, and it signals none but its own children.

use std::ffi::OsString;
use std::fs;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};
use nix::sys::prctl;
use nix::sys::signal::{SigSet, Signal, kill};
use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};
use nix::unistd::{Pid, getpid};

use super::process::KEEPER;

/// Parts of the command lines of build servers. A test command may start one, and other builds then use it too.
const SHARED_DAEMONS: [&str; 6] =
    ["GradleDaemon", "KotlinCompileDaemon", "mvndaemon", "sccache", "VBCSCompiler", "/nodemode:"];
/// As a shell gives it.
const CANNOT_RUN: u8 = 127;

/// Does the keeper's work, if this process was started as one.
pub fn main() -> Option<ExitCode> {
    let mut arguments = std::env::args_os();
    arguments.next().filter(|name| name == KEEPER)?;
    let status = keep(arguments).inspect_err(|error| note!("{error:#}"));
    end_children();
    Some(status.unwrap_or(CANNOT_RUN).into())
}

/// Runs the command until it ends or we are told to, and gives its status as a shell would.
fn keep(mut arguments: impl Iterator<Item = OsString>) -> Result<u8> {
    let signals = SigSet::from_iter([Signal::SIGCHLD, Signal::SIGTERM, Signal::SIGHUP, Signal::SIGINT]);
    signals.thread_block()?;
    prctl::set_child_subreaper(true)?;
    prctl::set_name(c"keeper")?;
    let program = arguments.next().context("a command is empty")?;
    let mut command = Command::new(&program);
    // SAFETY: both calls are async-signal-safe, and the closure does not allocate.
    unsafe { command.pre_exec(move || Ok(signals.thread_unblock().and(prctl::set_pdeathsig(Signal::SIGKILL))?)) };
    let child = command.args(arguments).spawn().with_context(|| format!("cannot run `{}`", program.display()))?;
    let child = Pid::from_raw(child.id() as i32);
    loop {
        let signal = signals.wait()?;
        if signal != Signal::SIGCHLD {
            kill(child, Signal::SIGKILL)?;
        }
        loop {
            match waitpid(None, Some(WaitPidFlag::WNOHANG))? {
                WaitStatus::Exited(id, status) if id == child => return Ok(status as u8),
                WaitStatus::Signaled(id, signal, _) if id == child => return Ok(128 + signal as u8),
                WaitStatus::StillAlive => break,
                _ => {}
            }
        }
    }
}

/// Each child that ends hands its own children to us. No id can be reused before we have waited for it.
fn end_children() {
    while waitpid(None, Some(WaitPidFlag::WNOHANG)).is_ok() {
        let doomed = children().filter(|child| !is_shared_daemon(*child));
        let killed: Vec<_> = doomed.filter(|child| kill(*child, Signal::SIGKILL).is_ok()).collect();
        if killed.is_empty() {
            return;
        }
        for child in killed {
            let _ = waitpid(child, None);
        }
    }
}

fn children() -> impl Iterator<Item = Pid> {
    let parent = format!("\nPPid:\t{}\n", getpid());
    fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(move |entry| {
        let id = entry.file_name().to_str()?.parse().ok()?;
        let status = fs::read(entry.path().join("status")).ok()?;
        String::from_utf8_lossy(&status).contains(&parent).then_some(Pid::from_raw(id))
    })
}

fn is_shared_daemon(id: Pid) -> bool {
    let line = fs::read(format!("/proc/{id}/cmdline")).unwrap_or_default();
    SHARED_DAEMONS.iter().any(|name| String::from_utf8_lossy(&line).contains(name))
}
