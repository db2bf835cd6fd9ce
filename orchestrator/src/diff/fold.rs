//! Reduces suspects to one for each cause: shrinks them, confirms them by replay, and folds the rest into them.

use std::collections::HashMap;

use anyhow::Result;
use futures::future::try_join;
use itertools::Itertools;

use super::runner::{CaseRunner, Patience};
use super::shrink::shrink;
use super::suspects::{Nature, Suspect, Suspects};

/// For each target: how many suspects are shrunk together, and in all.
const WAVE: usize = 32;
const BUDGET: usize = 800;
const REPLAYS: usize = 4;
/// Enough to catch an order of keys that changes one time in eight.
const REPLAYS_WITH_MAPS: usize = 48;

/// Every cluster of `suspects` is in exactly one of the results.
pub async fn causes(runner: &CaseRunner<'_>, suspects: Suspects) -> Result<Vec<Suspect>> {
    let (mut waiting, unsteady): (Vec<_>, _) =
        suspects.simplest_first().into_iter().partition(|suspect| suspect.nature == Nature::Steady);
    let (mut causes, mut spent) = (fold(unsteady), HashMap::new());
    runner.begin("shrinking", waiting.len());
    loop {
        let before = waiting.len();
        let wave = next_wave(&mut waiting, &mut causes, &mut spent);
        runner.everyone().into_iter().for_each(|target| runner.advance(target, before - waiting.len()));
        if wave.is_empty() {
            break;
        }
        // A hang is met many times while it is shrunk, so only the end waits for the whole time-out.
        let (hangs, others) = wave.into_iter().partition(|suspect| suspect.difference.is_hang());
        let settled = try_join(settle(runner, hangs, Patience::Brief), settle(runner, others, Patience::Full)).await?;
        causes = fold(causes.into_iter().chain(settled.0).chain(settled.1).collect());
    }
    let surplus = waiting.into_iter().map(|suspect| Suspect { nature: Nature::Surplus, ..suspect });
    Ok(fold(causes.into_iter().chain(surplus).collect()))
}

/// Takes the simplest suspects that no cause explains. Those that another in the wave may explain wait for it.
fn next_wave(waiting: &mut Vec<Suspect>, causes: &mut [Suspect], spent: &mut HashMap<usize, usize>) -> Vec<Suspect> {
    let (mut wave, mut taken): (Vec<Suspect>, HashMap<usize, usize>) = Default::default();
    for suspect in std::mem::take(waiting).into_iter().filter(|suspect| !absorb(causes, suspect)) {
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

/// Puts a steady suspect under a cause that explains it, if there is one.
fn absorb(causes: &mut [Suspect], suspect: &Suspect) -> bool {
    let cause = causes.iter_mut().find(|cause| suspect.nature == Nature::Steady && cause.explains(suspect));
    cause.map(|cause| cause.clusters.extend(&suspect.clusters)).is_some()
}

fn fold(mut suspects: Vec<Suspect>) -> Vec<Suspect> {
    suspects.sort_by_cached_key(Suspect::rank);
    let mut kept: Vec<Suspect> = Vec::new();
    for suspect in suspects {
        if let Some(twin) = kept.iter_mut().find(|other| are_twins(other, &suspect)) {
            twin.clusters.extend(suspect.clusters);
        } else if !absorb(&mut kept, &suspect) {
            kept.push(suspect);
        }
    }
    // A suspect with more scaffolding sorts later, yet may be the more general one.
    for index in (0..kept.len()).rev() {
        let suspect = kept.remove(index);
        if !absorb(&mut kept, &suspect) {
            kept.insert(index, suspect);
        }
    }
    kept
}

/// Traits name a cause only in a steady case that was shrunk.
fn are_twins(a: &Suspect, b: &Suspect) -> bool {
    (a.targets, a.nature) == (b.targets, b.nature)
        && match a.nature {
            Nature::Steady => a.difference.manner == b.difference.manner && a.cause().id() == b.cause().id(),
            Nature::Flaky if a.is_unordered() || b.is_unordered() => a.is_unordered() && b.is_unordered(),
            Nature::Flaky | Nature::Surplus => a.difference.is_like(&b.difference),
        }
}

/// Each suspect at its smallest, or as flaky. Chance may lead the shrinking of a steady one astray; it then starts again.
async fn settle(runner: &CaseRunner<'_>, mut suspects: Vec<Suspect>, first_patience: Patience) -> Result<Vec<Suspect>> {
    let mut settled = Vec::new();
    for patience in [first_patience, Patience::Full] {
        let shrunk = shrink(runner, suspects.clone(), patience).await?;
        let mut doubted = Vec::new();
        for ((is_steady, shrunk), whole) in are_steady(runner, &shrunk).await?.into_iter().zip(shrunk).zip(suspects) {
            if is_steady { settled.push(shrunk) } else { doubted.push((shrunk, whole)) }
        }
        let (shrunk, whole): (Vec<_>, Vec<_>) = doubted.into_iter().unzip();
        suspects = Vec::new();
        for ((is_steady, shrunk), whole) in are_steady(runner, &whole).await?.into_iter().zip(shrunk).zip(whole) {
            if is_steady { suspects.push(whole) } else { settled.push(Suspect { nature: Nature::Flaky, ..shrunk }) }
        }
    }
    settled.extend(suspects);
    Ok(settled)
}

async fn are_steady(runner: &CaseRunner<'_>, suspects: &[Suspect]) -> Result<Vec<bool>> {
    let replays = |suspect: &Suspect| match suspect.is_unordered() {
        _ if suspect.difference.is_hang() => 1,
        true => REPLAYS_WITH_MAPS,
        false => REPLAYS,
    };
    let orders = suspects
        .iter()
        .flat_map(|suspect| std::iter::repeat_n((&suspect.case, &suspect.targets[..]), replays(suspect)));
    let mut answers = runner.answer(&orders.collect_vec(), Patience::Full).await?.into_iter();
    let verdicts = suspects.iter().map(|suspect| {
        let replays = answers.by_ref().take(replays(suspect)).collect_vec();
        replays.iter().all(|answers| suspect.again(&suspect.case, answers).is_some_and(|again| again.repeats(suspect)))
    });
    Ok(verdicts.collect())
}
