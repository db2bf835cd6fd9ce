//! What changed from one report to another.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use serde::Serialize;

use super::explainer::Explainer;
use super::view::View;
use crate::compare::divergence::differing_paths;
use crate::model::answer::Answer;
use crate::model::cell::{Cell, Outcome, Verdict};
use crate::model::report::{Report, ScenarioResult};
use crate::support::exit::Exit;
use crate::support::json::{raw, word};

#[derive(Default, Serialize)]
pub struct Changes {
    /// Why the newer report is incomplete.
    pub incomplete: Vec<String>,
    pub new_failures: Vec<Change>,
    /// New failures that a known failure lists.
    pub newly_known: Vec<Change>,
    pub fixes: Vec<Change>,
    pub changed_values: Vec<Change>,
    /// Scenarios that ran before, and now are unsupported or did not run.
    pub no_longer_run: Vec<Change>,
    pub dropped_scenarios: Vec<String>,
    pub dropped_sdks: Vec<String>,
    pub added_scenarios: Vec<String>,
    /// Scenarios with other steps or another payload, whose values cannot be compared.
    pub edited_scenarios: Vec<String>,
}

#[derive(Serialize)]
pub struct Change {
    pub sdk: String,
    pub scenario: String,
    pub details: Vec<String>,
}

impl Changes {
    pub fn between(old: &Report, new: &Report) -> Self {
        let earlier: HashMap<_, _> =
            new.targets.keys().filter_map(|name| Some((name, counterpart(name, new, old)?))).collect();
        let old_results: HashMap<_, _> = old.results.iter().map(|result| (&result.name, result)).collect();
        let kept: HashSet<_> = new.results.iter().map(|result| &result.name).collect();
        let mut changes = Self {
            incomplete: View::of(new).incompleteness(),
            dropped_scenarios: old
                .results
                .iter()
                .map(|old| &old.name)
                .filter(|name| !kept.contains(name))
                .cloned()
                .collect(),
            dropped_sdks: old.targets.keys().filter(|name| !earlier.values().contains(name)).cloned().collect(),
            ..Self::default()
        };
        let explainer = Explainer::new(new);
        for result in &new.results {
            let before = old_results.get(&result.name).copied();
            let comparable = before.filter(|before| is_same_scenario(before, result));
            match (before, comparable) {
                (None, _) => changes.added_scenarios.push(result.name.clone()),
                (_, None) => changes.edited_scenarios.push(result.name.clone()),
                _ => {}
            }
            for (name, cell) in &result.sdks {
                let was = before.zip(earlier.get(name)).map(|(before, name)| &before.sdks[*name]);
                let change = |details| Change { sdk: name.clone(), scenario: result.name.clone(), details };
                let problems = || change(explainer.problems(result, name));
                let was_verdict =
                    was.filter(|was| was.outcome != Outcome::NotRun).map_or(Verdict::Ok, |was| was.verdict);
                match cell.verdict {
                    _ if was.is_some_and(ran) && !ran(cell) => changes.no_longer_run.push(problems()),
                    _ if cell.outcome == Outcome::NotRun => {}
                    Verdict::New if was_verdict != Verdict::New => changes.new_failures.push(problems()),
                    Verdict::Known if was_verdict == Verdict::Ok => changes.newly_known.push(problems()),
                    Verdict::Ok if was_verdict != Verdict::Ok => changes.fixes.push(change(Vec::new())),
                    _ => {
                        let values = comparable.zip(was).map(|before| changed_values(before, (result, cell)));
                        changes.changed_values.extend(values.filter(|values| !values.is_empty()).map(change));
                    }
                }
            }
        }
        changes
    }

    pub fn coverage_shrank(&self) -> bool {
        !(self.dropped_scenarios.is_empty() && self.dropped_sdks.is_empty() && self.no_longer_run.is_empty())
    }

    pub fn exit(&self) -> Exit {
        Exit::of(self.incomplete.is_empty(), self.coverage_shrank() || !self.new_failures.is_empty())
    }
}

/// The older target of that name, or else the one older build of that SDK, so that two releases can be compared.
fn counterpart<'a>(name: &String, new: &Report, old: &'a Report) -> Option<&'a String> {
    let builds = old
        .targets
        .iter()
        .filter(|(other, info)| info.sdk == new.targets[name].sdk && !new.targets.contains_key(*other));
    old.targets.get_key_value(name).or_else(|| builds.exactly_one().ok()).map(|(name, _)| name)
}

fn is_same_scenario(a: &ScenarioResult, b: &ScenarioResult) -> bool {
    a.payload.get() == b.payload.get() && raw(&a.steps).get() == raw(&b.steps).get()
}

fn ran(cell: &Cell) -> bool {
    !matches!(cell.outcome, Outcome::Unsupported | Outcome::NotRun)
}

fn changed_values(old: (&ScenarioResult, &Cell), new: (&ScenarioResult, &Cell)) -> Vec<String> {
    let mut found = Vec::new();
    if old.1.outcome != new.1.outcome {
        found.push(format!("outcome: {} -> {}", word(old.1.outcome), word(new.1.outcome)));
    }
    if old.1.transcript != new.1.transcript {
        for (step, (was, is)) in answers(old).iter().zip(&answers(new)).enumerate() {
            for path in differing_paths(was, is) {
                found.push(format!(
                    "step {step} ({}), {path}: {} -> {}",
                    new.0.action(step),
                    was.at(&path),
                    is.at(&path)
                ));
            }
        }
    }
    found
}

fn answers((result, cell): (&ScenarioResult, &Cell)) -> Vec<Answer> {
    cell.transcript.as_deref().and_then(|id| result.parsed_transcripts().remove(id)).unwrap_or_default()
}
