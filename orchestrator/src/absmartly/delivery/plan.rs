//! What one SDK is to send. Everything follows from a unit's index, so nothing needs to be stored.

use serde::Deserialize;

use crate::absmartly::hashing::{hash_unit, probability, variant};

pub const UNIT_TYPE: &str = "user_id";
pub const GOAL: &str = "purchase";
pub const AMOUNT: &str = "amount";

/// The part of a served experiment that decides variants, given full traffic and no audience.
#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Experiment {
    pub id: u64,
    pub name: String,
    pub seed_hi: i64,
    pub seed_lo: i64,
    pub split: Vec<f64>,
}

pub struct Plan {
    pub experiment: Experiment,
    pub units: usize,
    /// Differs between runs and between targets.
    pub id_prefix: String,
    /// The target's place in the run, which gives it amounts that no other has.
    pub position: usize,
}

impl Plan {
    pub fn id(&self, index: usize) -> String {
        format!("{}-{index}", self.id_prefix)
    }

    pub fn index_of(&self, id: &str) -> Option<usize> {
        let index = id.strip_prefix(&self.id_prefix)?.strip_prefix('-')?.parse().ok()?;
        (index < self.units).then_some(index)
    }

    pub fn hashed_id(&self, index: usize) -> String {
        hash_unit(&self.id(index))
    }

    pub fn variant(&self, index: usize) -> usize {
        let Experiment { seed_hi, seed_lo, split, .. } = &self.experiment;
        variant(split, probability(&self.hashed_id(index), *seed_hi, *seed_lo))
    }

    /// Every second unit has a goal. Amounts vary, so that one given to another unit shows.
    pub fn amount(&self, index: usize) -> Option<u64> {
        index.is_multiple_of(2).then_some((100 + index % 997 + 1000 * self.position) as u64)
    }
}

pub fn goals_among(units: usize) -> usize {
    units.div_ceil(2)
}
