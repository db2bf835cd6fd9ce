//! Runs each cause's case on every target, and joins the targets that share a cause in one finding.

use std::cmp::Reverse;

use anyhow::Result;
use itertools::Itertools;

use super::runner::{CaseRunner, Patience};
use super::suspects::{Nature, Suspect};
use crate::compare;
use crate::compare::divergence::group;
use crate::model::answer::{Answer, ERROR_PATH, Group, Status};
use crate::model::known::Impact;
use crate::model::scenario::{Expect, Matching, Step};
use crate::suite::record::expectation;
use crate::support::text::digest;

/// One cause, with the smallest case that shows it.
pub struct Found {
    /// One for each target in which this cause was found. The first has the case.
    pub owners: Vec<Suspect>,
    pub baseline: String,
    pub groups: Vec<Group>,
    /// What the baseline does at each step.
    pub expectations: Vec<(Step, Expect)>,
}

pub async fn across_targets(runner: &CaseRunner<'_>, causes: Vec<Suspect>) -> Result<Vec<Found>> {
    let everyone = runner.everyone();
    let orders = causes.iter().map(|suspect| (&suspect.case, &everyone[..])).collect_vec();
    let (answers, scenarios) = runner.answer_in_full(&orders, Patience::Full).await?;

    let mut all = Vec::new();
    for ((suspect, answers), scenario) in causes.into_iter().zip(answers).zip(scenarios) {
        let steps = scenario.steps.iter().zip(answers[suspect.targets[0]].clone());
        let expectations =
            steps.map(|(step, answer)| (step.clone(), expectation(step, answer, Matching::Exact))).collect();
        let step = suspect.difference.step;
        let mut last = answers.into_iter().map(|answers| answers.into_iter().nth(step)).collect_vec();
        last.iter_mut().flatten().for_each(|answer| compare::make_comparable(&scenario.steps[step], answer));
        // A flaky difference need not show again.
        suspect.targets.iter().zip(&suspect.seen).for_each(|(target, seen)| last[*target] = Some(seen.clone()));
        let value = |answer: &Answer| match answer.status {
            Status::Returned => answer.at(&suspect.difference.path),
            _ => answer.at(ERROR_PATH),
        };
        let values =
            runner.names.iter().zip(&last).filter_map(|(name, answer)| Some((&**name, value(answer.as_ref()?))));
        let (baseline, groups) = (runner.names[suspect.targets[0]].clone(), group(values));
        all.push(Found { owners: vec![suspect], baseline, groups, expectations });
    }
    Ok(join_targets(all, &runner.names))
}

/// Keeps the case that shows the worst harm and the most targets, and a further one only for a target that it does not show.
fn join_targets(mut all: Vec<Found>, names: &[String]) -> Vec<Found> {
    all.sort_by_cached_key(|found| (found.impact(), Reverse(found.differing().len())));
    let mut joined: Vec<Found> = Vec::new();
    for found in all {
        let (id, target) = (found.example().cause().id(), found.example().targets[1]);
        let shows_it = |other: &&mut Found| {
            [&found, other].iter().all(|found| found.example().nature == Nature::Steady)
                && other.baseline == found.baseline
                && other.example().cause().id() == id
                && other.differing().contains(&&names[target])
                && other.owners.iter().all(|owner| owner.targets[1] != target)
        };
        match joined.iter_mut().find(shows_it) {
            Some(other) => other.owners.extend(found.owners),
            None => joined.push(found),
        }
    }
    joined
}

impl Found {
    pub fn example(&self) -> &Suspect {
        &self.owners[0]
    }

    pub fn impact(&self) -> Impact {
        self.example().difference.impact(&self.example().case)
    }

    /// The id without any digest.
    pub fn title(&self) -> String {
        let example = self.example();
        match example.nature {
            Nature::Steady => example.cause().id(),
            Nature::Flaky if example.is_unordered() => "another answer by chance".to_owned(),
            Nature::Flaky => format!("{} by chance", example.difference.symptom),
            Nature::Surplus => format!("{}, not shrunk,", example.difference.symptom),
        }
    }

    /// A wrong variant on plain input has no trait to name it, and listing one must not excuse all others.
    pub fn id(&self) -> String {
        let example = self.example();
        let is_nameless = match example.nature {
            Nature::Steady => example.traits.suspected.is_empty() && self.impact() == Impact::Variant,
            nature => nature == Nature::Surplus,
        };
        match is_nameless {
            true => format!("{} in case {}", self.title(), digest(example.case.written("").to_string())),
            false => self.title(),
        }
    }

    /// The targets whose answer is not the baseline's.
    pub fn differing(&self) -> Vec<&String> {
        self.groups.iter().filter(|group| !group.sdks.contains(&self.baseline)).flat_map(|group| &group.sdks).collect()
    }
}
