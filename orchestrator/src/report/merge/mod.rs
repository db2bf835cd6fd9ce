//! Joins the results of separate jobs into what one joint run would have given.

mod diffs;
mod reports;

use std::collections::HashSet;

use anyhow::{Result, bail};
use indexmap::IndexMap;
use itertools::Itertools;

use super::inputs::{Inputs, Saved};
use super::view::View;
use crate::launch::targets::is_meant;
use crate::model::findings::DiffReport;
use crate::model::report::Report;
use crate::model::shard::Shard;
use crate::model::side::{SideKind, SideReport};
use crate::model::target::RunInfo;
use crate::support::json::word;
pub use diffs::FindingFile;

#[derive(Default)]
pub struct Wishes {
    /// The SDKs that must be there, in the order to show them.
    pub sdks: Vec<String>,
    /// Overrides the reference that the reports name.
    pub reference: Option<String>,
}

#[derive(Default)]
pub struct Merged {
    pub report: Option<Report>,
    pub diff: Option<DiffReport>,
    pub finding_files: Vec<FindingFile>,
    pub sides: Vec<SideReport>,
    /// The SDKs that are missing, where there is no report to say so.
    gaps: Vec<String>,
}

impl Merged {
    pub fn view(&self) -> View<'_> {
        View {
            report: self.report.as_ref(),
            diff: self.diff.as_ref(),
            sides: &self.sides,
            gaps: &self.gaps,
            history: None,
        }
    }
}

pub fn merge(Inputs { reports, diffs, sides }: Inputs, wishes: &Wishes) -> Result<Merged> {
    let mut merged = Merged::default();
    if !reports.is_empty() {
        merged.report = Some(reports::merge(reports, wishes)?);
    }
    if !diffs.is_empty() {
        let (diff, files) = diffs::merge(diffs)?;
        (merged.diff, merged.finding_files) = (Some(diff), files);
    }
    let (unit, e2e) = sides.into_iter().partition(|side| side.content.kind == SideKind::Unit);
    merged.sides = [merge_sides(unit)?, merge_sides(e2e)?].into_iter().flatten().collect();
    if merged.report.is_none() {
        let present = merged.view().target_names();
        let missing = wishes.sdks.iter().filter(|wanted| !present.iter().any(|name| is_meant(wanted, name)));
        merged.gaps = missing.map(|name| no_results_for(name)).collect();
    }
    Ok(merged)
}

fn merge_sides(sides: Vec<Saved<SideReport>>) -> Result<Option<SideReport>> {
    let Some(kind) = sides.first().map(|side| side.content.kind) else { return Ok(None) };
    let mut sources = IndexMap::new();
    for Saved { path, content } in &sides {
        for name in content.sdks.keys() {
            if let Some(first) = sources.insert(name, path) {
                bail!("the {} result of {name} is repeated: in {} and {}", word(kind), first.display(), path.display());
            }
        }
    }
    let run = joint_run(&sides.iter().map(|side| &side.content.run).collect_vec());
    Ok(sides.into_iter().map(|side| side.content).reduce(|mut joined, side| {
        joined.complete &= side.complete;
        joined.sdks.extend(side.sdks);
        SideReport { run: run.clone(), ..joined }
    }))
}

fn no_results_for(sdk: &str) -> String {
    format!("there are no results for {sdk}")
}

/// The jobs are taken to have run side by side.
fn joint_run(runs: &[&RunInfo]) -> RunInfo {
    match runs {
        [only] => RunInfo { shard: None, ..(*only).clone() },
        _ => RunInfo {
            started: runs.iter().map(|run| &run.started).min().cloned().unwrap_or_default(),
            duration_ms: runs.iter().map(|run| run.duration_ms).max().unwrap_or(0),
            left_out: runs.iter().flat_map(|run| &run.left_out).unique().cloned().collect(),
            ..RunInfo::starting_now(None)
        },
    }
}

/// Such as `shard 2/4, 3/4`.
fn missing_shards(present: impl Iterator<Item = Shard>) -> Option<String> {
    const MOST_NAMED: usize = 20;
    let present: HashSet<_> = present.collect();
    let counts = present.iter().map(|shard| shard.count).sorted().dedup();
    let all = counts.flat_map(|count| (1..=count).map(move |index| Shard { index, count }));
    let missing = all.filter(|shard| !present.contains(shard)).take(MOST_NAMED + 1).collect_vec();
    let more = if missing.len() > MOST_NAMED { " and more" } else { "" };
    (!missing.is_empty()).then(|| format!("shard {}{more}", missing.iter().take(MOST_NAMED).format(", ")))
}
