//! Runs the binary in the background, and waits on conditions instead of the clock.

use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

/// The limit only keeps a broken test from hanging.
#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < Duration::from_secs(120), "it never happened that {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// A process that nobody has reaped yet counts as gone.
#[track_caller]
pub fn wait_until_gone(ids: &[i32]) {
    assert!(!ids.is_empty(), "no process was started");
    let is_zombie = |id| std::fs::read_to_string(format!("/proc/{id}/stat")).is_ok_and(|stat| stat.contains(") Z"));
    wait_until("the processes ended", || ids.iter().all(|&id| kill(Pid::from_raw(id), None).is_err() || is_zombie(id)));
}

pub struct Background(pub Child);

impl Background {
    pub fn start(command: &mut Command) -> Self {
        Self(command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap())
    }

    /// The exit code, unless the signal itself ended the process.
    pub fn signal(self, signal: Signal) -> Option<i32> {
        kill(Pid::from_raw(self.0.id() as i32), signal).unwrap();
        self.wait()
    }

    pub fn wait(mut self) -> Option<i32> {
        wait_until("the command ended", || self.0.try_wait().unwrap().is_some());
        self.0.wait().unwrap().code()
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

impl super::Workspace {
    /// Writes a shell script under a program's name, and returns a `PATH` that finds it first.
    pub fn stand_in(&self, program: &str, script: &str) -> String {
        // A child writes the program, since a file that any thread of ours has open for writing cannot be run.
        self.write(&format!("bin/{program}.sh"), format!("#!/bin/sh\n{script}\n"));
        let mut install = Command::new("install");
        install.args(["-m", "755", &format!("{program}.sh"), program]).current_dir(self.path("bin"));
        assert!(install.status().unwrap().success());
        format!("{}:{}", self.path("bin").display(), std::env::var("PATH").unwrap())
    }
}
