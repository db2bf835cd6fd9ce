//! Sends an SDK's source to an agent, which runs the tests that it was configured with.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use anyhow::{Context, Result, anyhow, bail, ensure};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::Value;

use super::choice::Subject;
use super::{Ran, out_of_time};
use crate::absmartly::live::CONFIG_FILE;
use crate::agent::protocol::{ARTIFACTS_LIMIT, BODY_LIMIT, Job, Processed, ROUTE};
use crate::execute::{excerpt, http_client_for};
use crate::launch::Log;
use crate::launch::install::InstallSetup;
use crate::launch::sources::{self, Checkout};
use crate::launch::tree::{DEPENDENCIES, Tree};
use crate::support::clock;
use crate::support::inside::relative;

/// Leaves room for base64, and for output in which every byte is escaped.
const REPLY_LIMIT: usize = 2 * ARTIFACTS_LIMIT as usize;

pub async fn run(subject: &Subject, url: &str, token: &str, setup: &InstallSetup<'_>) -> Result<Ran> {
    let Checkout { tree, commit } = sources::locate(&subject.source, setup).await?;
    let log = setup.log.clone();
    let job = tokio::task::spawn_blocking(move || pack(&tree, &log)).await??;
    (setup.announce)("testing on its agent");
    let limit = setup.settings.unit_timeout();
    // Giving up closes the connection, which ends the job.
    let processed = clock::timeout(limit, post(url, token, job)).await.map_err(|_| out_of_time(limit, setup.log))?;
    let Processed { status, stdout, stderr, artifacts, timed_out } =
        processed.with_context(|| format!("the agent at {url} did not run the tests"))?;
    setup.log.append(stdout.as_bytes());
    setup.log.append(stderr.as_bytes());
    ensure!(!timed_out, "the tests did not finish within the agent's `timeout`{}", setup.log.tail());

    let is_report =
        |name: &str| subject.junit.as_ref().zip(relative(name).ok()).is_some_and(|(junit, path)| junit.matches(&path));
    let reports = artifacts.into_iter().filter(|(name, _)| is_report(name));
    let reports = reports.filter_map(|(_, content)| BASE64_STANDARD.decode(content?).ok());
    Ok(Ran { status, commit, reports: reports.collect() })
}

/// Installed dependencies suit only this machine, and our credentials are no part of a source.
fn pack(tree: &Tree, log: &Log) -> Result<Job> {
    let (mut job, mut size) = (Job::default(), 0);
    let skipped = [&DEPENDENCIES[..], &[CONFIG_FILE]].concat();
    for entry in tree.walk(&skipped) {
        let (entry, relative) = entry?;
        let name = relative.to_str().with_context(|| format!("the name of {} is not UTF-8", entry.path().display()))?;
        let Some(file) = entry.path().canonicalize().ok().filter(|file| file.is_file() && file.starts_with(&tree.root))
        else {
            if !entry.file_type().is_dir() {
                log.line(&format!("-- not sent, as it is no file of the source: {name}"));
            }
            continue;
        };
        let metadata = file.metadata()?;
        size += metadata.len().div_ceil(3) * 4 + 2 * name.len() as u64 + 10;
        ensure!(size <= BODY_LIMIT as u64, "the source exceeds an agent's limit of {} MB in base64", BODY_LIMIT >> 20);
        let content = fs::read(&file).with_context(|| format!("cannot read {}", file.display()))?;
        job.files.insert(name.to_owned(), BASE64_STANDARD.encode(content));
        job.executable.extend((metadata.permissions().mode() & 0o100 != 0).then(|| name.to_owned()));
    }
    Ok(job)
}

async fn post(url: &str, token: &str, job: Job) -> Result<Processed> {
    let request = http_client_for(url).build()?.post(format!("{url}{ROUTE}")).bearer_auth(token).json(&job);
    drop(job);
    let (mut response, mut body) = (request.send().await?, Vec::new());
    while let Some(chunk) = response.chunk().await? {
        body.extend_from_slice(&chunk);
        ensure!(body.len() <= REPLY_LIMIT, "its reply is larger than the limit of {} MB", REPLY_LIMIT >> 20);
    }
    let text = String::from_utf8_lossy(&body);
    if !response.status().is_success() {
        let refusal: Value = serde_json::from_str(&text).unwrap_or_default();
        bail!(
            "it answered HTTP {}: {}",
            response.status().as_u16(),
            excerpt(refusal["error"].as_str().unwrap_or(&text))
        );
    }
    serde_json::from_str(&text).map_err(|_| anyhow!("its reply is not an agent's: {}", excerpt(&text)))
}
