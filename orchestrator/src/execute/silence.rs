//! The work that was in flight when a wrapper stopped answering.

use itertools::Itertools;

use super::{Attempt, Fault};
use crate::suite::Scenario;

#[derive(Default)]
pub(super) struct Silence {
    pub suspects: Vec<(usize, Attempt)>,
    pub batches: Vec<(Vec<usize>, Fault)>,
    /// Whether other work may have been the cause.
    pub crowded: bool,
    /// Whether work was put back, since we were suspended while it ran.
    pub suspended: bool,
}

impl Silence {
    pub fn fault(&self) -> Option<&Fault> {
        let of_suspects = self.suspects.iter().filter_map(|(_, attempt)| attempt.fault.as_ref());
        of_suspects.chain(self.batches.iter().map(|(_, fault)| fault)).next()
    }

    pub fn sole_suspect(&self) -> Option<&(usize, Attempt)> {
        self.suspects.iter().exactly_one().ok().filter(|_| self.batches.is_empty())
    }

    pub fn place(&self, scenarios: &[&Scenario]) -> String {
        match self.sole_suspect() {
            Some((index, attempt)) => format!("at step {} of `{}`", attempt.answers.len(), scenarios[*index].name),
            None => "with several scenarios in flight; --no-batch --jobs 1 shows which one did it".to_owned(),
        }
    }
}
