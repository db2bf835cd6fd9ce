//! `conformance record`: fills in missing expectations from the reference.

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::Args;
use itertools::Itertools;

use super::flags::{SettingFlags, SuiteFlags};
use crate::execute::{Building, Fleet, Worker};
use crate::launch::targets::{self, Choice};
use crate::model::answer::Status;
use crate::model::scenario::Scenario;
use crate::suite::record::{Recordings, expectation, fill_in};
use crate::suite::select::Filter;
use crate::suite::{self, SourceFile};
use crate::support::exit::{Ending, Exit, Stop};
use crate::support::interrupt::or_stop;
use crate::support::text::{counted, printable};
use crate::support::text_file::TextFile;

#[derive(Args)]
pub struct Arguments {
    /// Scenario files or folders to complete in place
    paths: Vec<PathBuf>,
    #[command(flatten)]
    suite: SuiteFlags,
    #[command(flatten)]
    targets: Choice,
    #[command(flatten)]
    settings: SettingFlags,
}

pub async fn main(mut arguments: Arguments) -> Ending {
    let settings = arguments.settings.settings()?;
    let paths = if arguments.paths.is_empty() { arguments.suite.paths() } else { arguments.paths };
    if paths.is_empty() {
        return Err(anyhow!("name the scenario file to record").into());
    }
    let files = suite::read_files(&paths)?;
    let scenarios: Vec<Scenario> = files.iter().map(|file| suite::parse(file, true)).flatten_ok().try_collect()?;
    suite::ensure_distinct(&scenarios)?;
    let filter = Filter::checked(&arguments.suite.filter, &scenarios)?;
    let selected = scenarios.iter().filter(|scenario| filter.matches(&scenario.name, &scenario.tags)).collect_vec();
    if selected.is_empty() {
        return Err(Stop::incomplete(anyhow!("no scenario was selected")));
    }

    if arguments.targets.names_nothing() {
        arguments.targets.sdk = vec![targets::reference_name(&settings)];
    }
    let mut targets = arguments.targets.resolve(&settings).await?;
    if targets.len() > 1 {
        let reference = targets::reference(settings.reference.as_deref(), targets.iter().map(|target| &target.name));
        let reference =
            reference.ok_or_else(|| anyhow!("name one target to record from, or choose one with --reference"))?;
        targets.retain(|target| target.name == reference);
    }
    let mut fleet = Fleet::new(&targets, &settings, Building::AsNeeded);
    let recordings = or_stop(async {
        fleet.start_containers().await;
        let mut worker = fleet.start(&targets[0]).await.map_err(|problem| anyhow!("{} {problem}", targets[0].name))?;
        record(&mut worker, &selected).await
    });
    let mut recordings = recordings.await?;
    drop(fleet);

    let saved: Vec<_> = files
        .iter()
        .map(|file| as_saved_now(file, &selected, &mut recordings))
        .try_collect()
        .map_err(Stop::incomplete)?;
    let texts: Vec<_> =
        saved.iter().map(|(_, file)| fill_in(file, &recordings)).try_collect().map_err(Stop::incomplete)?;
    for ((saved, file), (text, filled)) in saved.iter().zip(texts) {
        if filled > 0 {
            saved.write_back(file.name.as_ref(), &text).map_err(Stop::incomplete)?;
        }
        say!("{}: filled in {}", printable(&file.name, 500), counted(filled, "gap"));
    }
    say!("Read them over: {} can be wrong too.", targets[0].name);
    let changed = selected.len() - recordings.len();
    if changed > 0 {
        note!("Left out {} that changed while the reference ran; record again.", counted(changed, "scenario"));
    }
    Ok(Exit::of(changed == 0, false))
}

/// Reads the file again, since the user may have saved it meanwhile, and forgets the answers to what has changed in it.
fn as_saved_now(file: &SourceFile, asked: &[&Scenario], recordings: &mut Recordings) -> Result<(TextFile, SourceFile)> {
    let saved = TextFile::read(file.name.as_ref())?;
    let now = SourceFile::new(file.name.clone(), saved.text.clone());
    if now.text != file.text {
        let scenarios =
            suite::parse(&now, true).context("a file changed while the reference ran, so nothing is recorded")?;
        let unchanged: HashSet<_> = scenarios.iter().map(Scenario::digest).collect();
        for changed in asked.iter().filter(|asked| asked.file == file.name && !unchanged.contains(&asked.digest())) {
            recordings.remove(&changed.name);
        }
    }
    Ok((saved, now))
}

/// Fails unless the reference answered every step, so that no file is left half recorded.
async fn record(worker: &mut Worker, scenarios: &[&Scenario]) -> Result<Recordings> {
    for scenario in scenarios {
        let missing = worker.link.capabilities.missing_for(scenario);
        ensure!(
            missing.is_empty(),
            "`{}` needs {}, which the reference lacks; leave it out with --filter",
            scenario.name,
            missing.join(", ")
        );
    }
    let mut attempts = Vec::new();
    worker.run(scenarios, |index, attempt| attempts.push((scenarios[index], attempt))).await;
    if let Some(problem) = &worker.info.problem {
        bail!("the reference {problem}");
    }
    let mut recordings = Recordings::new();
    for (scenario, attempt) in attempts {
        if let Some(fault) = attempt.fault {
            bail!("`{}`, step {}: {fault}", scenario.name, attempt.answers.len());
        }
        ensure!(
            attempt.answers.iter().all(|answer| answer.status != Status::Hung),
            "the reference hung in `{}`",
            scenario.name
        );
        if let Some(last) = attempt.answers.last().filter(|_| attempt.answers.len() < scenario.steps.len()) {
            bail!("the reference could not create the context of `{}`: {}", scenario.name, last.message);
        }
        let steps = scenario.steps.iter().zip(attempt.answers);
        let expectations = steps.map(|(step, answer)| (step.clone(), expectation(step, answer, scenario.matching)));
        recordings.insert(scenario.name.clone(), expectations.collect());
    }
    Ok(recordings)
}
