//! Joins the observations of per-SDK and per-shard reports, and judges them together.

use std::collections::{HashMap, HashSet};
use std::mem::take;

use anyhow::{Context, Result, anyhow, bail, ensure};
use indexmap::IndexMap;
use itertools::Itertools;

use super::{Wishes, is_meant, joint_run, missing_shards, no_results_for};
use crate::judge::judge;
use crate::launch::targets::{self, sdk_of};
use crate::model::report::{Report, SCHEMA_VERSION, ScenarioResult, SuiteInfo};
use crate::model::target::TargetInfo;
use crate::report::inputs::Saved;
use crate::support::json::raw;

type Part = Saved<Report>;

pub fn merge(parts: Vec<Part>, wishes: &Wishes) -> Result<Report> {
    ensure_one_suite(&parts)?;
    ensure_no_cell_repeats(&parts)?;
    let reports = || parts.iter().map(|part| &part.content);
    let runs_of = |report: &Report| match &report.merged_from[..] {
        [] => vec![report.run.clone()],
        runs => runs.to_vec(),
    };
    // A shard that holds no scenario calls itself incomplete, yet leaves nothing out of the whole.
    let gaps = reports().filter(|report| report.run.shard.is_none() || !report.results.is_empty());
    let mut merged = Report {
        schema_version: SCHEMA_VERSION,
        gaps: gaps.flat_map(|report| &report.gaps).unique().cloned().collect(),
        run: joint_run(&reports().map(|report| &report.run).collect_vec()),
        merged_from: reports().flat_map(runs_of).collect(),
        suite: joint_suite(&parts),
        ..Report::default()
    };

    if !reports().filter(|report| report.run.shard.is_some()).map(|report| &report.suite.filters).all_equal() {
        merged.gaps.push("the shards were run with different filters, so some scenarios ran in none".to_owned());
    }

    for name in reports().flat_map(|report| report.targets.keys()).unique() {
        add_target(&mut merged, name, &parts)?;
    }
    merged.take_in_left_out();
    for wanted in &wishes.sdks {
        if !merged.targets.keys().any(|name| is_meant(wanted, name)) {
            merged.targets.insert(wanted.clone(), TargetInfo { sdk: sdk_of(wanted), ..TargetInfo::default() });
            merged.gaps.push(no_results_for(wanted));
        }
    }
    let rank = |name: &str| wishes.sdks.iter().position(|wanted| is_meant(wanted, name)).unwrap_or(usize::MAX);
    merged.targets.sort_by_cached_key(|name, _| rank(name));
    choose_reference(&mut merged, &parts, wishes)?;

    merged.results = joint_results(parts, &merged.targets);
    if merged.results.is_empty() && merged.gaps.is_empty() {
        merged.gaps.push("no scenario was selected in any report".to_owned());
    }
    judge(&mut merged);
    Ok(merged)
}

fn ensure_one_suite(parts: &[Part]) -> Result<()> {
    for (a, b) in parts.iter().tuple_windows() {
        let (first, second) = (&a.content.suite.digest, &b.content.suite.digest);
        ensure!(first == second, "{} are of different suites ({first} and {second})", both(a, b));
    }
    Ok(())
}

fn ensure_no_cell_repeats(parts: &[Part]) -> Result<()> {
    let mut sources = HashMap::new();
    for part in parts {
        for result in &part.content.results {
            for target in result.sdks.keys() {
                if let Some(first) = sources.insert((&result.name, target), part) {
                    bail!("the result of `{}` on {target} is repeated: in {}", result.name, both(first, part));
                }
            }
        }
    }
    Ok(())
}

fn both(a: &Part, b: &Part) -> String {
    format!("{} and {}", a.path.display(), b.path.display())
}

fn joint_suite(parts: &[Part]) -> SuiteInfo {
    let mut suite = parts[0].content.suite.clone();
    for part in &parts[1..] {
        let unselected: HashSet<_> = part.content.suite.unselected.iter().collect();
        suite.unselected.retain(|name| unselected.contains(name));
    }
    suite
}

fn add_target(merged: &mut Report, name: &String, parts: &[Part]) -> Result<()> {
    let holders = parts.iter().filter(|part| part.content.targets.contains_key(name)).collect_vec();
    let known = |part: &Part| part.content.known_failures.get(name).cloned().unwrap_or_default();
    let build = |part: &Part| {
        let TargetInfo { version, commit, capabilities, .. } = part.content.targets[name].clone();
        (version, commit, capabilities)
    };
    // Only a part that reached the wrapper knows its version, and so which known failures apply.
    let started = |part: &&&Part| !part.content.results.is_empty() && part.content.targets[name].problem.is_none();
    for (a, b) in holders.iter().filter(started).tuple_windows() {
        ensure!(build(a) == build(b), "{} ran different builds of {name}", both(a, b));
        ensure!(
            raw(&known(a)).get() == raw(&known(b)).get(),
            "{} have different known failures for {name}",
            both(a, b)
        );
    }
    let with_results = || holders.iter().find(|part| !part.content.results.is_empty());
    let best = holders.iter().find(started).or_else(with_results).unwrap_or(&holders[0]);
    let problem = holders.iter().find_map(|part| part.content.targets[name].problem.clone());
    merged.targets.insert(name.clone(), TargetInfo { problem, ..best.content.targets[name].clone() });
    merged.known_failures.insert(name.clone(), known(best));
    let missing = missing_shards(holders.iter().filter_map(|part| part.content.run.shard));
    merged.gaps.extend(missing.map(|shards| format!("{name} lacks {shards}")));
    Ok(())
}

fn choose_reference(merged: &mut Report, parts: &[Part], wishes: &Wishes) -> Result<()> {
    let named = parts.iter().filter_map(|part| part.content.wanted_reference.clone()).unique();
    merged.wanted_reference = match &wishes.reference {
        Some(name) => Some(name.clone()),
        None => named.at_most_one().map_err(|mut names| {
            anyhow!("the reports name different references ({}); choose one with --reference", names.join(", "))
        })?,
    };
    merged.reference = targets::reference(merged.wanted_reference.as_deref(), merged.targets.keys());
    if let Some(name) = &wishes.reference {
        let targets = merged.targets.keys().join(", ");
        merged
            .reference
            .as_ref()
            .with_context(|| format!("the reference `{name}` is not among the targets: {targets}"))?;
    }
    Ok(())
}

/// A cell that no part holds stands as not run.
fn joint_results(parts: Vec<Part>, targets: &IndexMap<String, TargetInfo>) -> Vec<ScenarioResult> {
    let mut joined: IndexMap<String, ScenarioResult> = IndexMap::new();
    for mut result in parts.into_iter().flat_map(|part| part.content.results) {
        let (cells, transcripts) = (take(&mut result.sdks), take(&mut result.transcripts));
        let joint = joined.entry(result.name.clone()).or_insert_with(|| ScenarioResult {
            sdks: targets.keys().map(|name| (name.clone(), Default::default())).collect(),
            ..result
        });
        cells.into_iter().for_each(|(name, cell)| joint.sdks[&name] = cell);
        joint.transcripts.extend(transcripts);
    }
    joined.into_values().sorted_by_key(|result| result.position).collect()
}
