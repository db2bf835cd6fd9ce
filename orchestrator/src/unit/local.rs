//! Runs an SDK's tests on this machine, in a copy that lasts for one run.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};

use super::choice::Subject;
use super::{Ran, out_of_time};
use crate::agent::protocol::status_number;
use crate::config::UserCommand;
use crate::launch::cache;
use crate::launch::install::{InstallSetup, TIME_LIMIT};
use crate::launch::process::Invocation;
use crate::launch::sources::{self, Checkout};
use crate::support::clock;
use crate::support::files::remove;

struct Copy(PathBuf);

impl Drop for Copy {
    fn drop(&mut self) {
        let _ = remove(&self.0);
    }
}

pub async fn run(subject: &Subject, command: &UserCommand, setup: &InstallSetup<'_>) -> Result<Ran> {
    let built = clock::timeout(TIME_LIMIT, sources::built(&subject.sdk, &subject.source, setup)).await;
    let Checkout { tree, commit } = built.context("the build did not finish in time")??;
    let copy = Copy(cache::root()?.join("unit").join(format!("{:016x}", rand::random::<u64>())));
    // On a thread of its own, so that the clocks and the output of other SDKs' tests do not wait for it.
    let copy = tokio::task::spawn_blocking(move || tree.copy_to(&copy.0).map(|()| copy)).await??;

    let reports = || subject.junit.iter().flat_map(|pattern| pattern.files_in(&copy.0)).map(|file| copy.0.join(file));
    // A report that came with the source is from another run.
    reports().try_for_each(|stale| remove(&stale))?;
    let env = setup.settings.of_sdk(&subject.sdk).env;
    let invocation =
        Invocation { arguments: command.arguments(), folder: Some(copy.0.clone()), env, unset: Vec::new() };
    (setup.announce)("testing");
    setup.log.line(&format!("$ {}", invocation.describe()));
    let limit = setup.settings.unit_timeout();
    let status = clock::timeout(limit, invocation.status(setup.log, setup.log)).await;
    let status = status_number(status.map_err(|_| out_of_time(limit, setup.log))??);
    Ok(Ran { status, commit, reports: reports().filter_map(|file| fs::read(file).ok()).collect() })
}
