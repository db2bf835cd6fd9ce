//! How one SDK's answers to a case differ from another's, and when two differences have one cause.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::Case;
use super::audience_traits::MATCH;
use super::traits::Traits;
use crate::absmartly::actions::gives_variant;
use crate::compare::divergence::differing_paths;
use crate::compare::error_kind;
use crate::model::answer::{Answer, ERROR_PATH, Status};
use crate::model::known::Impact;

const READING_A_VARIABLE: &str = "reading a variable";

/// A kind of difference, wherever in a case it shows. Most name a call, or a family of calls.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Symptom {
    #[error("{0} hangs")]
    Hangs(&'static str),
    #[error("{0} raises")]
    Raises(&'static str),
    #[error("{0} does not raise")]
    DoesNotRaise(&'static str),
    #[error("another variant")]
    Variant,
    #[error("other events from {0}")]
    Events(&'static str),
    #[error("another {0}")]
    EventField(String),
    #[error("another state after creation")]
    StateAfterCreation,
    #[error("another result of {0}")]
    Result(&'static str),
}

#[derive(Clone, Debug)]
pub struct Difference {
    pub step: usize,
    pub path: String,
    pub symptom: Symptom,
    /// The kind of call that showed it.
    pub area: &'static str,
    pub manner: Manner,
    /// Whether the baseline's variant is the higher one.
    falls: bool,
}

/// How the call that differs ended. One cause has one manner.
#[derive(Clone, Debug, PartialEq)]
pub struct Manner {
    pub status: Status,
    /// The kind of error, as a pattern.
    pub error: Option<String>,
}

impl Difference {
    pub fn impact(&self, case: &Case) -> Impact {
        match Impact::of(case.steps[self.step].action, &self.path) {
            _ if self.step == 0 => Impact::Variant,
            impact => impact,
        }
    }

    pub fn is_hang(&self) -> bool {
        self.manner.status == Status::Hung
    }

    pub fn is_like(&self, other: &Self) -> bool {
        self.symptom == other.symptom && self.manner == other.manner
    }
}

/// Stops at the first difference that leaves the two contexts in different states, since the rest follows from it.
pub fn differences(case: &Case, baseline: &[Answer], other: &[Answer]) -> Vec<Difference> {
    let mut found: Vec<Difference> = Vec::new();
    for (step, ((call, baseline), other)) in case.steps.iter().zip(baseline).zip(other).enumerate() {
        for path in differing_paths(baseline, other) {
            let (action, is_field) = (call.action, path.starts_with("events["));
            let symptom = match path.as_str() {
                ERROR_PATH if other.status == Status::Hung => Symptom::Hangs(family(action)),
                ERROR_PATH if other.status == Status::Raised => Symptom::Raises(family(action)),
                ERROR_PATH => Symptom::DoesNotRaise(family(action)),
                "result" if gives_variant(action) => Symptom::Variant,
                // Which experiments a variable exposes decides every field of those exposures.
                _ if path == "events" || is_field && action == "variableValue" => Symptom::Events(family(action)),
                _ if is_field => Symptom::EventField(event_field(&path, baseline)),
                _ if step == 0 => Symptom::StateAfterCreation,
                _ => Symptom::Result(if action == "peekVariableValue" { "variableValue" } else { action }),
            };
            if found.iter().all(|earlier| earlier.symptom != symptom) {
                found.push(Difference {
                    step,
                    path,
                    symptom,
                    area: family(action),
                    manner: Manner {
                        status: other.status,
                        error: (other.status == Status::Raised).then(|| error_kind::opening(&other.message)),
                    },
                    falls: baseline.result.as_i64() > other.result.as_i64(),
                });
            }
            if !is_field {
                return found;
            }
        }
    }
    found
}

/// Calls that SDKs guard, and log for, in one place.
fn family(action: &'static str) -> &'static str {
    match action {
        "createContextWith" | "createContextFailed" => "creation",
        "treatment" | "peek" => "assigning",
        "variableValue" | "peekVariableValue" => READING_A_VARIABLE,
        "variableKeys" | "variableKeysMap" | "globalCustomFieldKeys" | "customFieldValue" | "customFieldValueType" => {
            "reading keys or fields"
        }
        other => other,
    }
}

/// Names a field alike in an event of its own and in a batch: `exposure.unit`.
fn event_field(path: &str, answer: &Answer) -> String {
    let mut parts = path.split(['.', '[', ']']).filter(|part| !part.is_empty()).skip(1);
    let kind = parts
        .next()
        .and_then(|index| answer.events.get(index.parse::<usize>().ok()?))
        .map_or("event", |event| &event.kind);
    match parts.skip(1).filter(|part| part.parse::<usize>().is_err()).collect_vec()[..] {
        [list, field, ..] if kind == "publish" => format!("{}.{field}", list.trim_end_matches('s')),
        [field, ..] => format!("{kind}.{field}"),
        [] => kind.to_owned(),
    }
}

/// A symptom, and the traits without which it does not show.
pub struct Cause {
    pub symptom: Symptom,
    pub area: &'static str,
    pub traits: BTreeSet<String>,
}

impl Cause {
    /// The traits of a case, with what its difference adds to them.
    pub fn traits_of(case: &Case, difference: &Difference) -> Traits {
        let mut traits = Traits::of(case);
        // Patterns that stop matching and patterns that start to match have different causes.
        if traits.suspected.contains(MATCH) && difference.symptom == Symptom::Variant {
            let direction = if difference.falls { "missed" } else { "overmatched" };
            if traits.suspected.len() <= 2 { traits.tell(direction) } else { traits.note(direction) }
        }
        traits
    }

    /// Whether a symptom that needs some traits would account for another symptom, in a case that has these.
    pub fn accounts_for(
        symptom: &Symptom,
        needed: &BTreeSet<String>,
        other: &Symptom,
        present: &BTreeSet<String>,
    ) -> bool {
        // Another variant shows in every later answer, but raises nothing.
        let ends_otherwise = matches!(other, Symptom::Hangs(_) | Symptom::Raises(_) | Symptom::DoesNotRaise(_));
        let follows = *symptom == Symptom::Variant && !ends_otherwise;
        // Reading the wrong experiment shows in the value or, where the values agree, in the exposures.
        let reads_variable = |symptom: &Symptom| {
            matches!(symptom, Symptom::Result("variableValue") | Symptom::Events(READING_A_VARIABLE))
        };
        (symptom == other || follows || reads_variable(symptom) && reads_variable(other)) && needed.is_subset(present)
    }

    /// Causes with one id are one finding. Unusual input is a cause however it shows; a state is one for each kind of call.
    pub fn id(&self) -> String {
        let traits = self.traits.iter().join(" + ");
        match self.traits.iter().all(|name| Traits::is_state(name)) {
            true if traits.is_empty() => self.symptom.to_string(),
            true => format!("{}: {traits}", self.area),
            false => traits,
        }
    }
}
