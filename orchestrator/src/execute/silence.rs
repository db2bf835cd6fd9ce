//! The work that was in flight when a wrapper stopped answering, and what to do about it.

use itertools::Itertools;

use crate::model::attempt::{Attempt, Fault};
use crate::model::scenario::Scenario;

#[derive(Default)]
pub(super) struct Silence {
    pub suspects: Vec<(usize, Attempt)>,
    pub batches: Vec<(Vec<usize>, Fault)>,
    /// Whether other work may have been the cause.
    pub crowded: bool,
    /// Whether work was put back, since we were suspended while it ran.
    pub suspended: bool,
}

/// The wrapper, just after the silence.
#[derive(Clone, Copy)]
pub(super) struct WrapperState {
    pub is_healthy: bool,
    /// Only one that we launched can be restarted.
    pub is_launched: bool,
    pub reuses_connections: bool,
    pub recoveries_left: usize,
}

#[derive(Debug, Default, PartialEq)]
pub(super) struct Recovery {
    pub stops_reusing_connections: bool,
    pub stops_batching: bool,
    /// Side by side they would bring the wrapper down again, and spend a restart without showing which did.
    pub repeats_batches_alone: bool,
    /// The sole suspect ends with its fault. Otherwise each suspect is repeated alone.
    pub blames_suspect: bool,
    /// The wrapper died or hung, which spends one of its recoveries.
    pub is_incident: bool,
}

impl Silence {
    pub fn recovery(&self, wrapper: WrapperState) -> Recovery {
        let is_time_out = |fault: &Fault| matches!(fault, Fault::TimedOut(_));
        let timed_out = self.suspects.iter().filter_map(|(_, attempt)| attempt.fault.as_ref()).any(is_time_out);
        let is_incident = !wrapper.is_healthy || timed_out;
        // A connection that was closed while idle, or a batch that was too slow, says nothing about a scenario.
        let may_be_stale_connection = !is_incident && wrapper.reuses_connections;
        let is_beyond_repair = !wrapper.is_healthy && !wrapper.is_launched;
        let is_last_chance = is_incident && (wrapper.recoveries_left == 0 || is_beyond_repair);
        Recovery {
            stops_reusing_connections: may_be_stale_connection && matches!(self.fault(), Some(Fault::Disconnected(_))),
            stops_batching: self.batches.iter().any(|(_, fault)| is_time_out(fault)),
            repeats_batches_alone: !wrapper.is_healthy,
            // Several suspects that get no second attempt stay as not run, since most of them are innocent.
            blames_suspect: self.sole_suspect().is_some()
                && (is_last_chance || !self.crowded && !may_be_stale_connection),
            is_incident,
        }
    }

    pub fn fault(&self) -> Option<&Fault> {
        let of_suspects = self.suspects.iter().filter_map(|(_, attempt)| attempt.fault.as_ref());
        of_suspects.chain(self.batches.iter().map(|(_, fault)| fault)).next()
    }

    fn sole_suspect(&self) -> Option<&(usize, Attempt)> {
        self.suspects.iter().exactly_one().ok().filter(|_| self.batches.is_empty())
    }

    pub fn place(&self, scenarios: &[&Scenario]) -> String {
        match self.sole_suspect() {
            Some((index, attempt)) => format!("at step {} of `{}`", attempt.answers.len(), scenarios[*index].name),
            None => "with several scenarios in flight; --no-batch --jobs 1 shows which one did it".to_owned(),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    const HEALTHY: WrapperState =
        WrapperState { is_healthy: true, is_launched: true, reuses_connections: true, recoveries_left: 3 };
    const DEAD: WrapperState = WrapperState { is_healthy: false, ..HEALTHY };

    fn closed() -> Fault {
        Fault::Disconnected("closed".to_owned())
    }

    fn late() -> Fault {
        Fault::TimedOut(Duration::from_secs(1).into())
    }

    fn of(faults: &[Fault], crowded: bool) -> Silence {
        let attempts = faults.iter().map(|fault| Attempt { fault: Some(fault.clone()), ..Attempt::default() });
        Silence { suspects: attempts.enumerate().collect(), crowded, ..Silence::default() }
    }

    #[test]
    fn a_closed_connection_counts_against_a_scenario_only_once_none_is_reused() {
        let silence = of(&[closed()], false);
        assert_eq!(silence.recovery(HEALTHY), Recovery { stops_reusing_connections: true, ..Recovery::default() });
        let fresh = WrapperState { reuses_connections: false, ..HEALTHY };
        assert_eq!(silence.recovery(fresh), Recovery { blames_suspect: true, ..Recovery::default() });
    }

    #[test]
    fn a_slow_batch_only_ends_batching() {
        let silence = Silence { batches: vec![(vec![0, 1], late())], ..Silence::default() };
        assert_eq!(silence.recovery(HEALTHY), Recovery { stops_batching: true, ..Recovery::default() });
        assert!(silence.recovery(DEAD).repeats_batches_alone && silence.recovery(DEAD).is_incident);
    }

    #[test]
    fn a_scenario_that_hangs_by_itself_is_blamed() {
        let blamed = Recovery { blames_suspect: true, is_incident: true, ..Recovery::default() };
        assert_eq!(of(&[late()], false).recovery(HEALTHY), blamed);
    }

    #[test]
    fn a_suspect_in_a_crowd_is_blamed_only_if_it_is_the_only_one_and_cannot_be_repeated() {
        assert!(!of(&[closed()], true).recovery(DEAD).blames_suspect);
        for last in [WrapperState { recoveries_left: 0, ..DEAD }, WrapperState { is_launched: false, ..DEAD }] {
            assert!(of(&[closed()], true).recovery(last).blames_suspect);
            assert!(!of(&[closed(), closed()], true).recovery(last).blames_suspect);
        }
    }
}
