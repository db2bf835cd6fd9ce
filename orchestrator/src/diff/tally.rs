//! What became of each case and each unit on one target.

use std::collections::HashMap;

use serde::Serialize;

use super::suspects::Cluster;
use crate::model::findings::Counts;
use crate::support::json::raw;

#[derive(Clone, Default)]
pub struct Tally {
    pub cases: Inputs,
    pub units: Inputs,
    /// For each cluster, the sum of its differences' checksums, which no order of arrival changes.
    checksums: HashMap<Cluster, u32>,
}

impl Tally {
    /// Takes the wrong answer, and where it was given.
    pub fn note_answer(&mut self, cluster: Cluster, difference: &impl Serialize) {
        let sum = self.checksums.entry(cluster).or_default();
        *sum = sum.wrapping_add(crc32fast::hash(raw(difference).get().as_bytes()));
    }

    /// Stands for every wrong answer in these clusters.
    pub fn checksum<'a>(&self, clusters: impl Iterator<Item = &'a Cluster>) -> u32 {
        clusters.filter_map(|cluster| self.checksums.get(cluster)).fold(0, |sum, one| sum.wrapping_add(*one))
    }
}

/// Cases, or units.
#[derive(Clone, Default)]
pub struct Inputs {
    agreed: u64,
    pub not_compared: u64,
    /// How many inputs had differences in just these clusters.
    differing: HashMap<Vec<Cluster>, u64>,
}

impl Inputs {
    /// A difference counts even where the rest of the input could not be compared.
    pub fn add(&mut self, mut clusters: Vec<Cluster>, is_compared: bool) {
        clusters.sort();
        clusters.dedup();
        *match (clusters.is_empty(), is_compared) {
            (false, _) => self.differing.entry(clusters).or_default(),
            (true, true) => &mut self.agreed,
            (true, false) => &mut self.not_compared,
        } += 1;
    }

    pub fn compared(&self) -> u64 {
        self.agreed + self.with(|_| true)
    }

    /// How many inputs have a difference in such a cluster.
    pub fn with(&self, is_wanted: impl Fn(&Cluster) -> bool) -> u64 {
        self.differing.iter().filter(|(clusters, _)| clusters.iter().any(&is_wanted)).map(|(_, count)| count).sum()
    }

    /// An input is known only if each of its differences is.
    pub fn counts(&self, is_known: impl Fn(&Cluster) -> bool) -> Counts {
        let new = self.with(|cluster| !is_known(cluster));
        Counts { agreed: self.agreed, known: self.with(|_| true) - new, new, not_compared: self.not_compared }
    }
}
