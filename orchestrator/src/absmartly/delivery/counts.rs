//! What arrived, against what was sent.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::Serialize;

use crate::support::text::counted;

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Counts {
    pub exposures: EventCounts,
    pub goals: EventCounts,
    pub wrong_variants: usize,
    pub wrong_hashed_ids: usize,
    pub wrong_amounts: usize,
    /// Requests that a collector would refuse. Their events count as lost.
    pub refused_requests: usize,
    /// Requests that lack a header or a time that the collector's API requires, by cause.
    pub invalid_requests: BTreeMap<String, usize>,
    #[serde(skip)]
    pub example: Option<String>,
}

/// `received` is `sent - lost + duplicated + unexpected`.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct EventCounts {
    pub sent: usize,
    pub received: usize,
    pub lost: usize,
    pub duplicated: usize,
    pub unexpected: usize,
}

impl EventCounts {
    /// Adds a group of events, such as one unit's.
    pub fn add(&mut self, sent: usize, received: usize) {
        self.sent += sent;
        self.received += received;
        self.lost += sent.saturating_sub(received);
        self.duplicated += received.saturating_sub(sent);
    }

    pub fn add_unexpected(&mut self) {
        self.received += 1;
        self.unexpected += 1;
    }
}

impl Counts {
    /// Each kind of fault that occurred, such as `3 goals lost`.
    pub fn faults(&self) -> Vec<String> {
        let of_events =
            [("exposure", &self.exposures), ("goal", &self.goals)].into_iter().flat_map(|(noun, counts)| {
                [
                    (counts.lost, noun, "lost"),
                    (counts.duplicated, noun, "duplicated"),
                    (counts.unexpected, noun, "unexpected"),
                ]
            });
        let others = [
            (self.wrong_variants, "variant", "wrong"),
            (self.wrong_hashed_ids, "hashed id", "wrong"),
            (self.wrong_amounts, "amount", "wrong"),
            (self.refused_requests, "request", "refused"),
        ];
        let occurred = of_events.chain(others).filter(|(count, ..)| *count > 0);
        let invalid = self.invalid_requests.iter().map(|(cause, &count)| (count, "request", format!("with {cause}")));
        let faults = occurred.map(|(count, noun, fate)| (count, noun, fate.to_owned())).chain(invalid);
        faults.map(|(count, noun, fate)| format!("{} {fate}", counted(count, noun))).collect_vec()
    }
}
