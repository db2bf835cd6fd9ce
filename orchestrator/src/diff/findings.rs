//! Turns suspects into findings: shrinks them, confirms them by replay, and folds those with one cause.

use std::cmp::Reverse;
use std::collections::HashMap;

use anyhow::Result;
use itertools::Itertools;

use super::lab::Lab;
use super::shrink::shrink;
use super::suspects::{Suspect, Suspects};
use crate::absmartly::cases::Case;
use crate::absmartly::cases::symptom::{Cause, Difference, differences};
use crate::compare::divergence::{Group, group};
use crate::compare::{self, Answer};
use crate::judge::known::Impact;
use crate::suite::record::expectation;
use crate::suite::{Expect, Matching, Step};
use crate::support::text::digest;

/// For each target: how many suspects are shrunk together, and in all.
const WAVE: usize = 32;
const BUDGET: usize = 800;
const REPLAYS: usize = 4;
/// Enough to catch an order of keys that changes one time in eight.
const REPLAYS_WITH_MAPS: usize = 48;
const BY_CHANCE: &str = "another answer by chance";

/// One cause, with the smallest case that shows it.
pub struct Found {
    pub cause: Cause,
    pub case: Case,
    pub difference: Difference,
    pub malformed: bool,
    pub baseline: String,
    /// The targets in which this cause was found.
    pub owners: Vec<String>,
    pub varying: Vec<String>,
    pub groups: Vec<Group>,
    pub occurrences: usize,
    /// What the baseline does at each step.
    pub expectations: Vec<(Step, Expect)>,
}

struct Confirmed {
    suspect: Suspect,
    /// The target's answers in a replay that differed.
    answers: Vec<Answer>,
    varies: bool,
}

pub async fn investigate(lab: &Lab<'_>, suspects: Suspects, notes: &mut Vec<String>) -> Result<Vec<Found>> {
    let mut waiting = suspects.simplest_first();
    let (mut confirmed, mut spent): (Vec<Confirmed>, HashMap<usize, usize>) = Default::default();
    lab.begin("shrinking", waiting.len());
    loop {
        let before = waiting.len();
        let wave = next_wave(&mut waiting, &mut confirmed, &mut spent);
        (0..lab.names.len()).for_each(|target| lab.advance(target, before - waiting.len()));
        if wave.is_empty() {
            break;
        }
        let mut shrunk = shrink(lab, wave).await?;
        shrunk.sort_by_cached_key(Suspect::rank);
        shrunk.retain(|suspect| !absorb(&mut confirmed, suspect));
        confirmed.extend(confirm(lab, shrunk).await?);
        confirmed = fold(confirmed);
    }
    for (target, count) in waiting.iter().map(|suspect| suspect.targets[1]).counts().into_iter().sorted() {
        notes.push(format!(
            "{count} more disagreements of {} were not shrunk; fix some causes and run again",
            lab.names[target]
        ));
    }
    across_targets(lab, confirmed).await
}

/// Takes the simplest suspects that no finding explains. Those that another in the wave may explain wait for it.
fn next_wave(
    waiting: &mut Vec<Suspect>,
    confirmed: &mut [Confirmed],
    spent: &mut HashMap<usize, usize>,
) -> Vec<Suspect> {
    let (mut wave, mut taken): (Vec<Suspect>, HashMap<usize, usize>) = Default::default();
    for suspect in std::mem::take(waiting).into_iter().filter(|suspect| !absorb(confirmed, suspect)) {
        let (spent, taken) =
            (spent.entry(suspect.targets[1]).or_default(), taken.entry(suspect.targets[1]).or_default());
        if *spent < BUDGET && *taken < WAVE && !wave.iter().any(|earlier| earlier.explains(&suspect)) {
            (*spent, *taken) = (*spent + 1, *taken + 1);
            wave.push(suspect);
        } else {
            waiting.push(suspect);
        }
    }
    wave
}

/// Counts the suspect under a finding that explains it, if there is one.
fn absorb(confirmed: &mut [Confirmed], suspect: &Suspect) -> bool {
    let explanation = confirmed.iter_mut().find(|known| !known.varies && known.suspect.explains(suspect));
    explanation.map(|known| known.suspect.occurrences += suspect.occurrences).is_some()
}

fn fold(mut confirmed: Vec<Confirmed>) -> Vec<Confirmed> {
    confirmed.sort_by_cached_key(|found| found.suspect.rank());
    let mut kept: Vec<Confirmed> = Vec::new();
    for found in confirmed {
        // Shrinking by chance ends anywhere, so traits cannot tell such findings apart.
        let is_twin = |known: &&mut Confirmed| {
            (known.suspect.targets, known.varies) == (found.suspect.targets, found.varies)
                && (found.varies || known.suspect.cause().id() == found.suspect.cause().id())
        };
        if let Some(twin) = kept.iter_mut().find(is_twin) {
            twin.suspect.occurrences += found.suspect.occurrences;
        } else if found.varies || !absorb(&mut kept, &found.suspect) {
            kept.push(found);
        }
    }
    // A finding with more scaffolding sorts later, yet may be the more general one.
    for index in (0..kept.len()).rev() {
        let found = kept.remove(index);
        if found.varies || !absorb(&mut kept, &found.suspect) {
            kept.insert(index, found);
        }
    }
    kept
}

/// Drops the suspects that never show again.
async fn confirm(lab: &Lab<'_>, suspects: Vec<Suspect>) -> Result<Vec<Confirmed>> {
    let replays = |suspect: &Suspect| match suspect.traits.has_unordered_parts() {
        _ if suspect.difference.is_hang() => 1,
        true => REPLAYS_WITH_MAPS,
        false => REPLAYS,
    };
    let orders = suspects
        .iter()
        .flat_map(|suspect| std::iter::repeat_n((&suspect.case, &suspect.targets[..]), replays(suspect)));
    let mut answers = lab.answer(&orders.collect_vec()).await?.into_iter();
    let confirmed = suspects.into_iter().filter_map(|suspect| {
        let replays = answers.by_ref().take(replays(&suspect)).collect_vec();
        let differing =
            replays.iter().find(|answers| suspect.again(&suspect.case, &answers[0], &answers[1]).is_some())?;
        let is_alike = |answers: &Vec<Vec<Answer>>| {
            answers.iter().zip(differing).all(|(a, b)| differences(&suspect.case, a, b).is_empty())
        };
        Some(Confirmed { varies: !replays.iter().all(is_alike), answers: differing[1].clone(), suspect })
    });
    Ok(confirmed.collect())
}

/// Runs each case on every target, and joins the findings of targets that share a cause.
async fn across_targets(lab: &Lab<'_>, confirmed: Vec<Confirmed>) -> Result<Vec<Found>> {
    let everyone = (0..lab.names.len()).collect_vec();
    let orders = confirmed.iter().map(|found| (&found.suspect.case, &everyone[..])).collect_vec();
    let (answers, scenarios) = lab.answer_in_full(&orders).await?;

    let mut all: Vec<Found> = Vec::new();
    for ((Confirmed { suspect, answers: own, varies }, mut answers), scenario) in
        confirmed.into_iter().zip(answers).zip(scenarios)
    {
        let [baseline, owner] = suspect.targets.map(|target| lab.names[target].clone());
        let cause = if varies {
            Cause { symptom: BY_CHANCE.to_owned(), area: "", traits: Default::default() }
        } else {
            suspect.cause()
        };
        let steps = scenario.steps.iter().zip(answers[suspect.targets[0]].clone());
        let expectations =
            steps.map(|(step, answer)| (step.clone(), expectation(step, answer, Matching::Exact))).collect();
        for (step, answer) in answers.iter_mut().flat_map(|answers| scenario.steps.iter().zip(answers)) {
            compare::make_comparable(step, answer);
        }
        answers[suspect.targets[1]] = own;
        let Difference { step, path, .. } = &suspect.difference;
        let value = |answer: &Answer| match answer.status {
            compare::Status::Returned => answer.at(path),
            _ => answer.at(compare::ERROR_PATH),
        };
        let groups = group(
            lab.names
                .iter()
                .zip(&answers)
                .filter_map(|(name, answers)| Some((name.as_str(), value(answers.get(*step)?)))),
        );
        all.push(Found {
            cause,
            malformed: suspect.traits.malformed,
            occurrences: suspect.occurrences,
            varying: varies.then(|| owner.clone()).into_iter().collect(),
            owners: vec![owner],
            case: suspect.case,
            difference: suspect.difference,
            baseline,
            groups,
            expectations,
        });
    }
    Ok(join_targets(all))
}

/// Keeps the case that shows the worst harm and the most targets, and a further one only for a target that it does not show.
fn join_targets(mut all: Vec<Found>) -> Vec<Found> {
    all.sort_by_cached_key(|found| (found.difference.impact(&found.case), Reverse(found.differing().len())));
    let mut joined: Vec<Found> = Vec::new();
    for found in all {
        let id = found.cause.id();
        let shows_it = |other: &&mut Found| {
            other.baseline == found.baseline && other.cause.id() == id && other.differing().contains(&&found.owners[0])
        };
        match joined.iter_mut().find(shows_it).filter(|_| found.varying.is_empty()) {
            Some(other) => {
                other.owners.extend(found.owners);
                other.occurrences += found.occurrences;
            }
            None => joined.push(found),
        }
    }
    joined.sort_by_cached_key(|found| {
        (found.malformed, found.difference.impact(&found.case), Reverse(found.occurrences), found.cause.clone())
    });
    joined
}

impl Found {
    /// A wrong variant on plain input has no trait to name it, and listing one must not excuse all others.
    pub fn id(&self) -> String {
        let is_nameless = self.cause.traits.is_empty()
            && self.varying.is_empty()
            && self.difference.impact(&self.case) == Impact::Variant;
        match is_nameless {
            true => format!("{} in case {}", self.cause.id(), digest(self.case.written("").to_string())),
            false => self.cause.id(),
        }
    }

    /// The targets whose answer is not the baseline's.
    pub fn differing(&self) -> Vec<&String> {
        self.groups.iter().filter(|group| !group.sdks.contains(&self.baseline)).flat_map(|group| &group.sdks).collect()
    }
}
