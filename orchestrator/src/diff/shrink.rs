//! Shrinks many suspects in step, so that each round of candidates is one batch for each wrapper.
//!
//! Property-testing libraries shrink one input at a time, which would cost a round trip for every candidate.

use anyhow::Result;
use itertools::Itertools;

use super::runner::{CaseRunner, Patience};
use super::suspects::Suspect;
use crate::absmartly::cases::Case;
use crate::absmartly::cases::traits::Traits;
use crate::model::answer::Answer;

/// How many candidates are tried before the first one's result is known.
const LOOK_AHEAD: usize = 3;
const ROUNDS: usize = 300;

pub async fn shrink(runner: &CaseRunner<'_>, suspects: Vec<Suspect>, patience: Patience) -> Result<Vec<Suspect>> {
    let mut descents = suspects.into_iter().map(Descent::new).collect_vec();
    for _ in 0..ROUNDS {
        let offers = descents.iter_mut().map(Descent::offer).collect_vec();
        let orders = offers
            .iter()
            .zip(&descents)
            .flat_map(|(cases, descent)| cases.iter().map(|case| (case, &descent.best.targets[..])))
            .collect_vec();
        if orders.is_empty() {
            break;
        }
        let mut answers = runner.answer(&orders, patience).await?.into_iter();
        for (descent, cases) in descents.iter_mut().zip(&offers) {
            descent.learn(cases, &answers.by_ref().take(cases.len()).collect_vec());
        }
    }
    Ok(descents.into_iter().map(|descent| descent.best).collect())
}

/// A greedy descent: it takes the first candidate that keeps the symptom, until none does.
struct Descent {
    best: Suspect,
    /// Those of `best` that are still to try, last first.
    candidates: Vec<Case>,
    tried: std::collections::HashSet<String>,
    may_change_draw: bool,
}

impl Descent {
    fn new(best: Suspect) -> Self {
        let mut descent = Self { best, candidates: Vec::new(), tried: Default::default(), may_change_draw: false };
        descent.list_candidates();
        descent
    }

    fn list_candidates(&mut self) {
        self.candidates = self.best.case.simpler(self.may_change_draw);
        self.candidates.reverse();
    }

    /// The next cases to run; none when the descent has ended.
    fn offer(&mut self) -> Vec<Case> {
        let (weight, mut offer) = (self.best.case.weight(), Vec::new());
        // A hang costs its whole time-out, so none is tried on speculation.
        while offer.len() < if self.best.difference.is_hang() { 1 } else { LOOK_AHEAD } {
            match self.candidates.pop() {
                Some(case) => {
                    let is_simpler = case.weight() < weight && Traits::of(&case).adds_nothing_to(&self.best.traits);
                    if is_simpler && self.tried.insert(format!("{case:?}")) {
                        offer.push(case);
                    }
                }
                None if offer.is_empty() && !self.may_change_draw => {
                    self.may_change_draw = true;
                    self.list_candidates();
                }
                None => break,
            }
        }
        offer
    }

    /// `answers` has the two targets' answers to each case.
    fn learn(&mut self, cases: &[Case], answers: &[Vec<Vec<Answer>>]) {
        let kept = cases.iter().zip(answers).find_map(|(case, answers)| self.best.again(case, answers));
        if let Some(simpler) = kept {
            // The ones tried on speculation may still be worth taking.
            for case in cases {
                self.tried.remove(&format!("{case:?}"));
            }
            self.best = simpler;
            self.list_candidates();
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::absmartly::cases::generate;

    /// Two SDKs, the second of which raises on a call that follows `finalize`.
    fn answers(case: &Case) -> Vec<Vec<Answer>> {
        let closed_at = case.steps.iter().position(|step| step.action == "finalize").unwrap_or(usize::MAX);
        let status = |step| if step > closed_at { crate::model::answer::Status::Raised } else { Default::default() };
        let faulty = (0..case.steps.len()).map(|step| Answer { status: status(step), ..Answer::default() });
        vec![vec![Answer::default(); case.steps.len()], faulty.collect()]
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 40, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn a_descent_keeps_the_symptom_and_ends_at_the_fewest_steps(seed: u64) {
            let failing = (0..).map(|index| generate(seed, index)).find_map(|case| {
                let answers = answers(&case);
                Suspect::all(&case, [0, 1], [&answers[0], &answers[1]]).pop()
            });
            let first = failing.unwrap();
            let mut descent = Descent::new(first.clone());
            while let offer @ [_, ..] = &descent.offer()[..] {
                prop_assert!(offer.iter().all(|case| case.scenario().is_ok()));
                descent.learn(offer, &offer.iter().map(answers).collect_vec());
            }
            let actions = descent.best.case.steps.iter().map(|step| step.action).collect_vec();
            prop_assert_eq!(actions, ["createContextWith", "finalize", first.case.steps.last().unwrap().action]);
            prop_assert_eq!(descent.best.difference.symptom, first.difference.symptom);
        }

        #[test]
        fn every_generated_case_loads_and_repeats(seed: u64) {
            for index in 0..30 {
                let case = generate(seed, index);
                prop_assert!(case.scenario().is_ok(), "{:?}", case.scenario().err());
                prop_assert_eq!(case.written("a"), generate(seed, index).written("a"));
            }
        }
    }
}
