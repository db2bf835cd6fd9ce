//! The differences that a search saw, in clusters of those that look alike. One suspect stands for each cluster.

use std::collections::BTreeMap;

use crate::absmartly::cases::Case;
use crate::absmartly::cases::symptom::{Cause, Difference, differences};
use crate::absmartly::cases::traits::Traits;
use crate::model::answer::Answer;

/// Bounds the memory, however many cases are run. Further clusters are told apart by symptom alone.
const LIMIT: usize = 50_000;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Cluster {
    id: usize,
    /// Whether the same search would meet just these differences again, with any other targets beside.
    pub is_repeatable: bool,
}

/// What became of a difference when it was asked for again.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Nature {
    Steady,
    Flaky,
    /// There was no room or time to shrink it.
    Surplus,
}

#[derive(Clone)]
pub struct Suspect {
    /// It ends with the step that differs.
    pub case: Case,
    /// The baseline, and the target that differs from it.
    pub targets: [usize; 2],
    /// Their answers to the last step.
    pub seen: [Answer; 2],
    pub difference: Difference,
    pub traits: Traits,
    pub from_sweep: bool,
    pub nature: Nature,
    /// Every difference ends in the finding that holds its cluster.
    pub clusters: Vec<Cluster>,
}

impl Suspect {
    /// One for each difference between the two targets' answers.
    pub fn all(case: &Case, targets: [usize; 2], answers: [&[Answer]; 2]) -> Vec<Self> {
        let suspects = differences(case, answers[0], answers[1]).into_iter().map(|difference| {
            let case = Case { experiments: case.experiments.clone(), steps: case.steps[..=difference.step].to_vec() };
            Self {
                traits: Cause::traits_of(&case, &difference),
                seen: answers.map(|answers| answers[difference.step].clone()),
                from_sweep: false,
                nature: Nature::Steady,
                clusters: Vec::new(),
                case,
                targets,
                difference,
            }
        });
        suspects.collect()
    }

    /// The same kind of difference in another case, if that case has it.
    pub fn again(&self, case: &Case, answers: &[Vec<Answer>]) -> Option<Self> {
        let mut found = Self::all(case, self.targets, [&answers[0], &answers[1]]).into_iter();
        let found = found.find(|found| found.difference.is_like(&self.difference))?;
        Some(Self { clusters: self.clusters.clone(), from_sweep: self.from_sweep, ..found })
    }

    /// Whether both saw the same wrong value in the same place.
    pub fn repeats(&self, other: &Self) -> bool {
        let (own, others) = (&self.difference, &other.difference);
        (self.targets, own.step, &own.path) == (other.targets, others.step, &others.path)
            && own.is_like(others)
            && self.seen.iter().zip(&other.seen).all(|(a, b)| a.at(&own.path) == b.at(&own.path))
    }

    /// Whether the order of some map could decide the answer. No assignment depends on another in the sweep.
    pub fn is_unordered(&self) -> bool {
        !self.from_sweep && self.traits.has_unordered_parts()
    }

    pub fn cause(&self) -> Cause {
        Cause {
            symptom: self.difference.symptom.clone(),
            area: self.difference.area,
            traits: self.traits.suspected.clone(),
        }
    }

    pub fn explains(&self, other: &Self) -> bool {
        // A fault on proper input must not disappear behind one that takes malformed input.
        (self.targets, self.nature, &self.difference.manner)
            == (other.targets, Nature::Steady, &other.difference.manner)
            && (other.traits.malformed || !self.traits.malformed)
            && Cause::accounts_for(
                &self.difference.symptom,
                &self.traits.suspected,
                &other.difference.symptom,
                &other.traits.all,
            )
    }

    /// Simpler suspects come first, since they explain more.
    pub fn rank(&self) -> impl Ord + use<> {
        (self.traits.malformed, self.traits.all.len(), self.difference.impact(&self.case), self.case.weight())
    }
}

/// Decides which case stands for a cluster: the least. The order of arrival cannot, since load changes it.
pub type Position = [usize; 4];

type Likeness = ([usize; 2], String, Option<String>, Traits, Nature, bool);

#[derive(Default)]
pub struct Suspects(BTreeMap<Likeness, (Position, Suspect)>);

impl Suspects {
    pub fn add(&mut self, mut suspect: Suspect, position: Position) -> Cluster {
        let Difference { symptom, manner, .. } = suspect.difference.clone();
        let mut key = (
            suspect.targets,
            symptom.to_string(),
            manner.error,
            suspect.traits.clone(),
            suspect.nature,
            suspect.from_sweep,
        );
        if self.0.len() >= LIMIT && !self.0.contains_key(&key) {
            (key.3, key.4, suspect.nature) = (Traits::default(), Nature::Surplus, Nature::Surplus);
        }
        let is_repeatable = suspect.nature == Nature::Steady && suspect.targets[0] == 0 && !suspect.is_unordered();
        let cluster =
            self.0.get(&key).map_or(Cluster { id: self.0.len(), is_repeatable }, |(_, first)| first.clusters[0]);
        if self.0.get(&key).is_none_or(|(first, _)| position < *first) {
            self.0.insert(key, (position, Suspect { clusters: vec![cluster], ..suspect }));
        }
        cluster
    }

    pub fn simplest_first(self) -> Vec<Suspect> {
        let mut suspects: Vec<_> = self.0.into_values().map(|(_, suspect)| suspect).collect();
        suspects.sort_by_cached_key(Suspect::rank);
        suspects
    }
}
