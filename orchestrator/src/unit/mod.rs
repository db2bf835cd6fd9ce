//! The SDKs' own tests. The verdict is the command's exit status; a JUnit file only adds counts.

pub mod choice;
mod junit;
mod local;
mod remote;

use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, ensure};
use serde_json::json;

use crate::launch::Log;
use crate::launch::install::InstallSetup;
use crate::model::cell::Outcome;
use crate::report::sdk_results::SdkResults;
use choice::{Place, Subject};
use junit::TestCounts;

/// A test command that came to its end.
struct Ran {
    status: i32,
    commit: Option<String>,
    /// The content of each JUnit file that it wrote.
    reports: Vec<Vec<u8>>,
}

pub async fn test(subject: &Subject, setup: &InstallSetup<'_>, sdk_results: &SdkResults) {
    let started = Instant::now();
    let ran = match &subject.place {
        Place::Here(command) => local::run(subject, command, setup).await,
        Place::Agent { url, token } => remote::run(subject, url, token, setup).await,
    };
    let Ran { status, commit, reports } = match ran {
        Ok(ran) => ran,
        Err(error) => return sdk_results.post_error(&subject.name, &format!("{error:#}")),
    };
    let mut details = json!({"status": status, "source": subject.source.to_string(), "commit": commit,
        "duration_ms": started.elapsed().as_millis() as u64});
    let summary = match subject.junit.as_ref().map(|junit| (&junit.text, count(&reports))) {
        None => format!("exit status {status}"),
        Some((file, Err(error))) => format!("exit status {status}; no counts from {file}: {error}"),
        Some((_, Ok(counts))) => {
            details["tests"] = json!(counts);
            let explains_status = (status == 0) == (counts.failed == 0);
            if explains_status { counts.to_string() } else { format!("exit status {status}; {counts}") }
        }
    };
    if status != 0 {
        details["output"] = json!(format!("the tests ended with status {status}{}", setup.log.tail()));
    }
    (setup.announce)("done");
    sdk_results.post(&subject.name, if status == 0 { Outcome::Pass } else { Outcome::Fail }, &summary, details);
}

fn count(reports: &[Vec<u8>]) -> Result<TestCounts> {
    ensure!(!reports.is_empty(), "there is no such file");
    let mut counts = TestCounts::default();
    reports.iter().try_for_each(|report| counts.add(report))?;
    Ok(counts)
}

fn out_of_time(limit: Duration, log: &Log) -> anyhow::Error {
    anyhow!("the tests did not finish within {}{}", humantime::format_duration(limit), log.tail())
}
