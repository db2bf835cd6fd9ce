//! Checks that a saved report's observations fit together, so that it can be judged and shown.

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;

use crate::model::answer::Answer;
use crate::model::cell::{Cell, Outcome};
use crate::model::report::{Report, ScenarioResult};
use crate::model::target::RunInfo;

pub fn report(report: &Report) -> Result<()> {
    run(&report.run)?;
    let (stated, held) = (report.total_scenarios, report.results.len());
    ensure!(stated == held, "it counts {stated} scenarios and holds {held}");
    ensure!(!report.targets.is_empty(), "it has no targets");
    if let Some(name) = report.reference.as_ref().filter(|name| !report.targets.contains_key(*name)) {
        bail!("its reference `{name}` is not among its targets");
    }
    if let Some(name) = report.results.iter().map(|result| &result.name).duplicates().next() {
        bail!("the scenario `{name}` is repeated");
    }
    (report.results.iter())
        .try_for_each(|result| scenario(result, report).with_context(|| format!("scenario `{}`", result.name)))
}

pub fn run(run: &RunInfo) -> Result<()> {
    humantime::parse_rfc3339(&run.started).context("`run.started` is not a time")?;
    ensure!(run.shard.is_none_or(|shard| (1..=shard.count).contains(&shard.index)), "its shard is out of range");
    Ok(())
}

fn scenario(result: &ScenarioResult, report: &Report) -> Result<()> {
    if let Some(name) = report.targets.keys().find(|name| !result.sdks.contains_key(*name)) {
        bail!("it has no result for `{name}`");
    }
    for (id, text) in &result.transcripts {
        serde_json::from_str::<Vec<Answer>>(text.get()).with_context(|| format!("transcript {id}"))?;
    }
    result.sdks.iter().try_for_each(|(name, found)| {
        ensure!(report.targets.contains_key(name), "`{name}` is not among the targets");
        cell(found, result).with_context(|| format!("the result of `{name}`"))
    })
}

fn cell(cell: &Cell, result: &ScenarioResult) -> Result<()> {
    let passed = cell.outcome == Outcome::Pass;
    ensure!(cell.passed == passed, "`passed` and `outcome` disagree");
    ensure!(!passed || cell.failures.is_empty(), "it passed and has failures");
    ensure!(!passed || cell.steps_run == result.steps.len(), "it passed without running every step");
    ensure!(
        cell.transcript.as_ref().map_or(!passed, |id| result.transcripts.contains_key(id)),
        "its transcript is missing"
    );
    for failure in &cell.failures {
        ensure!(failure.step < result.steps.len(), "it fails at step {}, which does not exist", failure.step);
        ensure!(!failure.field.is_empty() || failure.known.is_none(), "a step that broke is marked as known");
    }
    Ok(())
}
