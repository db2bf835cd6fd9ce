//! Runs behaviour cases on every target, and files each difference between their answers.

use anyhow::Result;
use itertools::Itertools;

use super::Evidence;
use super::runner::{CaseRunner, Patience, ends_hung};
use super::suspects::{Nature, Suspect};
use crate::absmartly::cases::Case;
use crate::absmartly::cases::symptom::Difference;
use crate::model::answer::{Answer, Status};

const CASES_AT_ONCE: usize = 1024;
/// Stalled cases wait for each other, since a round of them costs one time-out however many it has.
const STALLED_AT_ONCE: usize = 16;

/// A case with its index in the search.
type Numbered = (usize, Case);

pub async fn run(
    runner: &CaseRunner<'_>,
    cases: impl Iterator<Item = Numbered>,
    evidence: &mut Evidence,
) -> Result<()> {
    let mut stalled = Vec::new();
    for cases in &cases.chunks(CASES_AT_ONCE) {
        let cases = cases.collect_vec();
        evidence.note_input(&cases);
        let count = cases.len();
        stalled.extend(compare(runner, cases, Patience::Brief, evidence).await?);
        runner.everyone().into_iter().for_each(|target| runner.advance(target, count));
        if stalled.len() >= STALLED_AT_ONCE {
            compare(runner, std::mem::take(&mut stalled), Patience::Full, evidence).await?;
        }
    }
    compare(runner, stalled, Patience::Full, evidence).await.map(drop)
}

/// Returns the cases that need more patience.
async fn compare(
    runner: &CaseRunner<'_>,
    cases: Vec<Numbered>,
    patience: Patience,
    evidence: &mut Evidence,
) -> Result<Vec<Numbered>> {
    let everyone = runner.everyone();
    let answers = runner.answer(&cases.iter().map(|(_, case)| (case, &everyone[..])).collect_vec(), patience).await?;
    let (stalled, answered): (Vec<_>, Vec<_>) = (cases.into_iter().zip(answers))
        .partition(|(_, answers)| patience == Patience::Brief && answers.iter().any(|own| ends_hung(own)));

    // Each difference is asked for again, so that one by chance is never taken for one of a steady cause.
    let first = answered.iter().map(|((_, case), answers)| suspects(case, answers)).collect_vec();
    let parties =
        first.iter().map(|found| found.iter().flat_map(|found| found.targets).unique().collect_vec()).collect_vec();
    let orders = answered.iter().zip(&parties).filter(|(_, parties)| !parties.is_empty());
    let orders = orders.map(|(((_, case), _), parties)| (case, &parties[..])).collect_vec();
    let mut replays = runner.answer(&orders, Patience::Full).await?.into_iter();

    for ((((index, case), mut answers), first), parties) in answered.into_iter().zip(first).zip(parties) {
        let is_whole = answers.iter().map(|own| is_whole(&case, own)).collect_vec();
        let mut clusters = vec![Vec::new(); everyone.len()];
        if !parties.is_empty() {
            parties.into_iter().zip(replays.next().unwrap_or_default()).for_each(|(target, own)| answers[target] = own);
            for suspect in with_natures(first, suspects(&case, &answers)) {
                let (target, Difference { step, path, .. }) = (suspect.targets[1], suspect.difference.clone());
                let (answer, cluster) = (suspect.seen[1].at(&path), evidence.suspects.add(suspect, [index, 0, 0, 0]));
                clusters[target].push(cluster);
                evidence.tallies[target].note_answer(cluster, &(index, step, path, answer));
            }
        }
        let has_peer = is_whole.iter().filter(|whole| **whole).count() > 1;
        for ((tally, clusters), is_whole) in evidence.tallies.iter_mut().zip(clusters).zip(is_whole) {
            tally.cases.add(clusters, is_whole && has_peer);
        }
    }
    Ok(stalled.into_iter().map(|(case, _)| case).collect())
}

/// Whether the target took every step, or the SDK itself ended the case.
fn is_whole(case: &Case, answers: &[Answer]) -> bool {
    let is_rejected = matches!(answers, [Answer { status: Status::Raised, .. }]);
    answers.len() == case.steps.len() || is_rejected || ends_hung(answers)
}

/// Each target's differences from the baseline. Where that stops short, the others are still compared among themselves.
pub fn suspects(case: &Case, answers: &[Vec<Answer>]) -> Vec<Suspect> {
    let between = |targets: [usize; 2]| Suspect::all(case, targets, targets.map(|target| &answers[target][..]));
    let mut found = (1..answers.len()).flat_map(|target| between([0, target])).collect_vec();
    let reached = answers[0].iter().take_while(|answer| answer.status != Status::Hung).count();
    let reached = if is_created(&answers[0]) { reached } else { 0 };
    if reached < case.steps.len() {
        let is_in_step = |target: &usize| {
            is_created(&answers[*target])
                && !found.iter().any(|found| found.targets[1] == *target && found.difference.step < reached)
        };
        let mut others = (1..answers.len()).filter(is_in_step).collect_vec();
        others.sort_by_key(|target| std::cmp::Reverse(answers[*target].len()));
        found.extend(others.iter().skip(1).flat_map(|target| between([others[0], *target])));
    }
    found
}

fn is_created(answers: &[Answer]) -> bool {
    answers.first().is_some_and(|answer| answer.status == Status::Returned)
}

/// The differences of two runs of one case. Those that only one run shows are flaky.
fn with_natures(first: Vec<Suspect>, mut second: Vec<Suspect>) -> Vec<Suspect> {
    let mut all = Vec::new();
    for suspect in first {
        let is_steady = second.extract_if(.., |again| again.repeats(&suspect)).count() > 0;
        all.push(Suspect { nature: if is_steady { Nature::Steady } else { Nature::Flaky }, ..suspect });
    }
    all.extend(second.into_iter().map(|suspect| Suspect { nature: Nature::Flaky, ..suspect }));
    all
}
