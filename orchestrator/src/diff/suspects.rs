//! Cases on which two targets differ, one for each set of traits.

use std::collections::BTreeMap;

use crate::absmartly::cases::Case;
use crate::absmartly::cases::symptom::{Cause, Difference, differences};
use crate::absmartly::cases::traits::Traits;
use crate::compare::{Answer, Status};

/// Bounds the memory, however many cases are run.
const LIMIT: usize = 50_000;

#[derive(Clone)]
pub struct Suspect {
    /// It ends with the step that differs.
    pub case: Case,
    /// The baseline, and the target that differs from it.
    pub targets: [usize; 2],
    pub difference: Difference,
    pub traits: Traits,
    pub occurrences: usize,
}

impl Suspect {
    pub fn new(case: &Case, targets: [usize; 2], difference: Difference) -> Self {
        let case = Case { experiments: case.experiments.clone(), steps: case.steps[..=difference.step].to_vec() };
        Self { traits: Cause::traits_of(&case, &difference), case, targets, difference, occurrences: 1 }
    }

    /// The same symptom in another case, if that case has it.
    pub fn again(&self, case: &Case, baseline: &[Answer], other: &[Answer]) -> Option<Self> {
        let difference =
            differences(case, baseline, other).into_iter().find(|found| found.symptom == self.difference.symptom)?;
        Some(Self { occurrences: self.occurrences, ..Self::new(case, self.targets, difference) })
    }

    pub fn cause(&self) -> Cause {
        Cause {
            symptom: self.difference.symptom.clone(),
            area: self.difference.area,
            traits: self.traits.telling.clone(),
        }
    }

    pub fn explains(&self, other: &Self) -> bool {
        // A fault on proper input must not disappear behind one that takes malformed input.
        self.targets == other.targets
            && (other.traits.malformed || !self.traits.malformed)
            && Cause::accounts_for(
                &self.difference.symptom,
                &self.traits.telling,
                &other.difference.symptom,
                &other.traits.all,
            )
    }

    /// Simpler suspects come first, since they explain more.
    pub fn rank(&self) -> impl Ord + use<> {
        (self.traits.malformed, self.traits.all.len(), self.difference.impact(&self.case), self.case.weight())
    }
}

#[derive(Default)]
pub struct Suspects(BTreeMap<([usize; 2], String, Traits), Suspect>);

impl Suspects {
    /// `answers` has each target's answers to the case.
    pub fn consider(&mut self, case: &Case, answers: &[Vec<Answer>]) {
        let created = |answers: &Vec<Answer>| answers.first().is_some_and(|answer| answer.status == Status::Returned);
        // When the first target rejects the case, the others are still compared among themselves.
        let stand_in = answers.iter().position(created).filter(|target| *target > 0);
        for baseline in [0].into_iter().chain(stand_in) {
            for (target, own) in
                answers.iter().enumerate().skip(baseline + 1).filter(|(_, own)| baseline == 0 || created(own))
            {
                for difference in differences(case, &answers[baseline], own) {
                    self.add(Suspect::new(case, [baseline, target], difference));
                }
            }
        }
    }

    fn add(&mut self, suspect: Suspect) {
        let (key, has_room) =
            ((suspect.targets, suspect.difference.symptom.clone(), suspect.traits.clone()), self.0.len() < LIMIT);
        match self.0.get_mut(&key) {
            Some(first) => first.occurrences += 1,
            None if has_room => drop(self.0.insert(key, suspect)),
            None => {}
        }
    }

    pub fn simplest_first(self) -> Vec<Suspect> {
        let mut suspects: Vec<_> = self.0.into_values().collect();
        suspects.sort_by_cached_key(Suspect::rank);
        suspects
    }
}
