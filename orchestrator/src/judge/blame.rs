//! Decides who is wrong in each disagreement. Nobody is wrong for being outvoted.

use std::collections::HashMap;

use itertools::Itertools;

use super::ledger::Ledger;
use crate::compare::divergence::{Disagreement, disagreements};
use crate::model::answer::{Answer, ERROR_PATH};
use crate::model::cell::Verdict;
use crate::model::report::{Divergence, ScenarioResult};
use crate::support::json::is_within;

/// Whether a wrong value at `cause` accounts for a difference at `path` of the same step.
pub fn explains(cause: &str, path: &str) -> bool {
    // Another variant brings other exposures with it.
    cause == ERROR_PATH
        || is_within(cause, "result") && is_within(path, "events")
        || is_within(path, cause)
        || is_within(cause, path)
}

/// Finds the scenario's divergences, and marks the cells of those who are to blame.
pub fn divergences(
    result: &mut ScenarioResult,
    reference: Option<&str>,
    ledgers: &mut HashMap<String, Ledger>,
) -> Vec<Divergence> {
    if result.transcripts.len() < 2 && !ledgers.values().any(|ledger| ledger.accepts_divergence_in(&result.name)) {
        return Vec::new();
    }
    let parsed = result.parsed_transcripts();
    let transcripts: Vec<(&str, &[Answer])> = (result.sdks.iter())
        .filter_map(|(name, cell)| Some((name.as_str(), parsed.get(cell.transcript.as_deref()?)?.as_slice())))
        .collect();

    let reference_is_sound = reference.and_then(|name| result.sdks.get(name)).is_some_and(|cell| cell.passed);
    for (name, answers) in transcripts.iter().filter(|(name, _)| !reference_is_sound || Some(*name) == reference) {
        ledgers.get_mut(*name).into_iter().for_each(|ledger| ledger.confirm_unchanged(&result.name, answers));
    }

    let mut accepted = Vec::new();
    let found = disagreements(&transcripts).into_iter().map(|disagreement| {
        let Disagreement { step, path, groups } = disagreement;
        let (mut blamed, mut reasons, mut all_listed) = (Vec::new(), Vec::new(), true);
        let sides = groups.iter().enumerate().flat_map(|(side, group)| group.sdks.iter().map(move |name| (side, name)));

        // First the expectation decides.
        let mut undecided = Vec::new();
        for (side, name) in sides {
            let failures = result.sdks[name]
                .failures
                .iter()
                .filter(|failure| failure.step == step && explains(&failure.field, &path))
                .collect_vec();
            if failures.is_empty() {
                undecided.push((side, name));
            } else {
                blamed.push(name.clone());
                all_listed &= failures.iter().all(|failure| failure.known.is_some());
                reasons.extend(
                    failures
                        .iter()
                        .filter_map(|failure| failure.known)
                        .map(|entry| ledgers[name.as_str()].reason(entry)),
                );
            }
        }

        // Then accepted divergences, and then the reference.
        let mut unlisted = Vec::new();
        if !undecided.iter().map(|(side, _)| side).all_equal() {
            undecided.retain(|(_, name)| {
                let answer = transcripts.iter().find(|(other, _)| other == name).map(|(_, answers)| &answers[step]);
                let (Some(answer), Some(ledger)) = (answer, ledgers.get_mut(name.as_str())) else { return true };
                let Some(entry) = ledger.divergence(&result.name, step, answer, |cause| explains(cause, &path)) else {
                    return true;
                };
                reasons.push(ledger.reason(entry));
                accepted.push((name.to_string(), entry));
                blamed.push(name.to_string());
                false
            });
        }
        if !undecided.iter().map(|(side, _)| side).all_equal() {
            let right_side = undecided.iter().find(|(_, name)| Some(name.as_str()) == reference).map(|(side, _)| *side);
            unlisted = undecided
                .iter()
                .filter(|(side, _)| Some(*side) != right_side)
                .map(|(_, name)| name.to_string())
                .collect();
            blamed.extend(unlisted.iter().filter(|_| right_side.is_some()).cloned());
        }
        Divergence {
            scenario: result.name.clone(),
            action: result.action(step).to_owned(),
            known: all_listed && unlisted.is_empty(),
            reasons: reasons.into_iter().unique().map(str::to_owned).collect(),
            step,
            path,
            groups,
            blamed,
            unlisted,
        }
    });
    let found = found.collect_vec();

    for (name, entry) in accepted {
        let cell = &mut result.sdks[&name];
        cell.verdict = cell.verdict.max(Verdict::Known);
        if !cell.known.contains(&entry) {
            cell.known.push(entry);
        }
    }
    for divergence in &found {
        for name in divergence.unlisted.iter().filter(|name| divergence.blamed.contains(name)) {
            result.sdks[name].verdict = Verdict::New;
        }
    }
    found
}
