//! What became of each case and each unit on one target.

use std::collections::HashMap;

use super::suspects::Cluster;
use crate::model::findings::Counts;

#[derive(Clone, Default)]
pub struct Tally {
    pub cases: Inputs,
    pub units: Inputs,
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
