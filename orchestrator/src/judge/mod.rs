//! Turns observations into verdicts. It is pure, so a merged report is judged just as a joint run is.

pub mod accept;
mod blame;
pub mod editor;
pub mod known;
pub mod known_finding;
pub mod layers;
mod ledger;
mod observation;

use std::collections::HashMap;

use itertools::Itertools;

use crate::absmartly::actions::gives_variant;
use crate::model::cell::{Cell, Outcome, Verdict};
use crate::model::report::{Consistency, Divergence, Report, ScenarioResult, Stats};
use crate::model::scenario::Level;
use crate::model::target::Problem;
use crate::support::exit::Exit;
pub use blame::explains;
use ledger::Ledger;

/// Recomputes everything in the report that is not an observation.
pub fn judge(report: &mut Report) {
    let known_failures = std::mem::take(&mut report.known_failures);
    let names = report.targets.keys().cloned().collect_vec();
    let entries = |name| known_failures.get(name).map_or(&[][..], Vec::as_slice);
    let mut ledgers: HashMap<_, _> = names.iter().map(|name| (name.clone(), Ledger::new(entries(name)))).collect();

    (report.divergences, report.cross_sdk_consistency) = Default::default();
    for result in &mut report.results {
        for (name, cell) in &mut result.sdks {
            ledgers.get_mut(name.as_str()).into_iter().for_each(|ledger| judge_cell(&result.name, cell, ledger));
            if cell.outcome == Outcome::NotRun {
                cell.error = Some("not run".to_owned());
            }
        }
        let divergences = blame::divergences(result, report.reference.as_deref(), &mut ledgers);
        report.cross_sdk_consistency.extend(consistency(result, &divergences));
        report.divergences.extend(divergences);
    }
    report.divergences.sort_by_key(|divergence| !divergence.is_assignment());
    report.stale = names.iter().flat_map(|name| ledgers[name.as_str()].stale(name, report)).collect();
    report.known_failures = known_failures;

    report.total_scenarios = report.results.len();
    report.sdk_stats = names.iter().map(|name| (name.clone(), stats(name, report))).collect();
    report.complete = report.gaps.is_empty()
        && report.targets.values().all(|target| target.problem.is_none())
        && report.sdk_stats.values().all(|stats| stats.not_run == 0 && stats.total > 0)
        && unproven(report).is_empty();
}

/// Whether the target passed no scenario. A selection may hold only known failures, where the SDK's answers count instead.
pub fn passed_nothing(report: &Report, target: &str) -> bool {
    let (stats, is_selection) = (&report.sdk_stats[target], !report.suite.unselected.is_empty());
    stats.total > stats.not_run && stats.passed == 0 && !(is_selection && stats.failed > 0)
}

/// Whether the target would be green without having passed anything.
pub fn is_unproven(report: &Report, target: &str) -> bool {
    report.sdk_stats[target].new == 0 && passed_nothing(report, target)
}

/// A reason for each such target.
pub fn unproven(report: &Report) -> Vec<String> {
    let names = report.sdk_stats.keys().filter(|name| is_unproven(report, name));
    names.map(|name| format!("{name} passed no scenario, so nothing shows that it works")).collect()
}

pub fn exit(report: &Report) -> Exit {
    let failed = report.sdk_stats.values().any(|stats| stats.new > 0)
        || report.divergences.iter().any(|divergence| !divergence.known)
        || !report.stale.is_empty();
    Exit::of(report.complete, failed)
}

impl Divergence {
    pub fn is_assignment(&self) -> bool {
        gives_variant(&self.action) && self.path == "result"
    }
}

fn judge_cell(scenario: &str, cell: &mut Cell, ledger: &mut Ledger) {
    // A step that broke has no path, and is never excused.
    for failure in cell.failures.iter_mut().filter(|failure| !failure.field.is_empty()) {
        failure.known = ledger.failure(scenario, failure);
    }
    let capabilities = cell.missing.iter().filter_map(|name| ledger.capability(name)).collect_vec();
    let lack_is_listed = cell.missing.is_empty() || !capabilities.is_empty();
    cell.known = cell.failures.iter().filter_map(|failure| failure.known).chain(capabilities).unique().collect();
    let all_listed =
        !cell.known.is_empty() && lack_is_listed && cell.failures.iter().all(|failure| failure.known.is_some());
    cell.verdict = match cell.outcome {
        Outcome::Pass => Verdict::Ok,
        Outcome::Fail | Outcome::Unsupported if all_listed => Verdict::Known,
        _ => Verdict::New,
    };
}

fn consistency(result: &ScenarioResult, divergences: &[Divergence]) -> Option<Consistency> {
    divergences.first()?;
    let outcomes = result.sdks.iter().map(|(name, cell)| (name.clone(), cell.outcome));
    let outcomes: indexmap::IndexMap<_, _> =
        outcomes.filter(|(_, outcome)| matches!(outcome, Outcome::Pass | Outcome::Fail)).collect();
    let most_common = outcomes.values().counts().into_iter().max_set_by_key(|(_, count)| *count);
    Some(Consistency {
        scenario: result.name.clone(),
        majority: most_common.into_iter().exactly_one().ok().map(|(outcome, _)| *outcome),
        disagreeing: divergences.iter().flat_map(|divergence| &divergence.blamed).unique().cloned().collect(),
        outcomes,
    })
}

fn stats(name: &String, report: &Report) -> Stats {
    let mut stats = Stats::default();
    for (level, cell) in report.results.iter().filter_map(|result| Some((result.level, result.sdks.get(name)?))) {
        *match cell.outcome {
            Outcome::Pass => &mut stats.passed,
            Outcome::Fail => &mut stats.failed,
            Outcome::Unsupported => &mut stats.skipped,
            Outcome::Error | Outcome::NotRun => &mut stats.errors,
        } += 1;
        stats.total += 1;
        stats.not_run += usize::from(cell.outcome == Outcome::NotRun);
        stats.known += usize::from(cell.verdict == Verdict::Known);
        stats.new += usize::from(cell.verdict == Verdict::New && cell.outcome != Outcome::NotRun);
        let score = if level == Level::Must { &mut stats.must } else { &mut stats.should };
        score.total += 1;
        score.passed += usize::from(cell.passed);
    }
    stats.tested = stats.total - stats.skipped;
    stats.pass_rate = 100.0 * stats.passed as f64 / stats.total.max(1) as f64;
    stats.conformant = stats.must.total > 0 && stats.must.passed == stats.must.total;
    stats.no_tests_run = stats.tested == stats.not_run;
    let blamed = report.cross_sdk_consistency.iter().filter(|entry| entry.disagreeing.contains(name));
    stats.consistency_failed = blamed.map(|entry| entry.scenario.clone()).collect();
    match &report.targets[name].problem {
        Some(Problem::Capabilities(error)) => {
            (stats.capabilities_failed, stats.capabilities_error) = (true, Some(error.clone()))
        }
        Some(Problem::Down(_) | Problem::Silent(_) | Problem::Host(_)) => stats.service_failed = true,
        None => {}
    }
    stats
}
