//! Checks one step's answer against its expectation.

use serde_json::{Map, Value, json};

use super::error_text;
use crate::absmartly::contract;
use crate::model::answer::{Answer, ERROR_PATH, Event, Status, event_path};
use crate::model::scenario::{Matching, Step};
use crate::support::json::{ABSENT, abridge, canonicalize, equal, key_path, raw};
use crate::support::secrets::redact;
use crate::support::text::digest;

/// Bytes for each step. Further events are kept as a digest.
const STORED_EVENTS_LIMIT: usize = 32 << 10;
const STORED_MESSAGE_LIMIT: usize = 2000;
const ANY: &str = "<any>";
const OTHER_KEYS: &str = "...";
const AT_LEAST: &str = "<atLeast>";
const CONTAINS: &str = "<contains>";

#[derive(Debug, PartialEq)]
pub struct Mismatch {
    pub path: String,
    pub expected: Value,
    pub actual: Value,
}

impl Mismatch {
    /// The part of the answer's message that belongs here: the SDK's error, or the value of a wrong time.
    pub fn message(&self, answer: &Answer) -> Option<String> {
        let is_meant = match answer.status {
            Status::Raised => self.path == ERROR_PATH,
            _ => !answer.message.is_empty() && contract::has_wrong_time(&self.actual),
        };
        is_meant.then(|| answer.message.clone())
    }
}

#[derive(Clone, Copy)]
pub struct Rules {
    pub matching: Matching,
    pub loose_errors: bool,
}

/// Lists the mismatches, and leaves `answer` in the form that is compared across SDKs.
pub fn check(step: &Step, answer: &mut Answer, rules: Rules) -> Vec<Mismatch> {
    let mut matcher = Matcher { rules, ordered: false, found: Vec::new() };
    // Partial expectations were written against answers as wrappers send them.
    if rules.matching == Matching::Partial {
        matcher.answer(step, answer);
    }
    contract::normalize(step, answer);
    if rules.matching == Matching::Exact {
        matcher.answer(step, answer);
    }
    answer.events.iter_mut().for_each(|event| contract::drop_times(&mut event.data));
    reduce(step, answer);
    matcher.found
}

/// As `check`, for a step that has no expectation.
pub fn make_comparable(step: &Step, answer: &mut Answer) {
    contract::normalize(step, answer);
    reduce(step, answer);
}

fn reduce(step: &Step, answer: &mut Answer) {
    contract::keep_comparable(step, answer);
    for value in answer.events.iter_mut().map(|event| &mut event.data).chain([&mut answer.result]) {
        canonicalize(value);
        abridge(value);
    }
    answer.message = shortened(&answer.message);

    let mut size = 0;
    let overflow = answer.events.iter().position(|event| {
        size += raw(event).get().len();
        size > STORED_EVENTS_LIMIT
    });
    if let Some(kept) = overflow {
        let rest = answer.events.split_off(kept);
        answer.events.push(Event {
            kind: format!("<{} more events, digest {}>", rest.len(), digest(raw(&rest).get())),
            data: Value::Null,
        });
    }
}

/// An error is matched whole, and only its start is kept.
fn shortened(message: &str) -> String {
    redact(message.to_owned()).chars().take(STORED_MESSAGE_LIMIT).collect()
}

struct Matcher {
    rules: Rules,
    /// Whether partial matching must keep the order of lists of scalars.
    ordered: bool,
    found: Vec<Mismatch>,
}

impl Matcher {
    fn miss(&mut self, path: &str, expected: &Value, actual: &Value) {
        let [expected, actual] = [expected, actual].map(|value| {
            let mut value = value.clone();
            canonicalize(&mut value);
            abridge(&mut value);
            value
        });
        self.found.push(Mismatch { path: path.to_owned(), expected, actual });
    }

    fn answer(&mut self, step: &Step, answer: &mut Answer) {
        let expect = &step.expect;
        if answer.event_types().any(|kind| kind == contract::CRASH) {
            return self.miss("events", &"no crash".into(), &answer.at("events"));
        }
        let wanted = if expect.error_text().is_some() { Status::Raised } else { Status::Returned };
        if answer.status != wanted {
            let expected = expect.error_text().filter(|text| !text.is_empty()).map_or(json!(wanted), Value::from);
            return self.miss(ERROR_PATH, &expected, &json!(answer.status));
        }
        if let Some(text) = expect.error_text() {
            let met = match expect.error_contains {
                Some(_) => error_text::contains(&answer.message, text),
                None => error_text::resembles(&answer.message, text, self.rules.loose_errors),
            };
            if !met {
                self.miss(ERROR_PATH, &text.into(), &shortened(&answer.message).into());
            }
            if self.rules.matching == Matching::Partial {
                return;
            }
        }

        if let Some(result) = &expect.result {
            self.ordered = expect.ordered_result;
            self.value("result", result, &mut answer.result);
            self.ordered = false;
        }
        let Some(events) = expect.events.as_ref().filter(|_| !answer.hides_events) else { return };
        let types = || events.iter().map(|event| event.kind.as_str());
        if !types().eq(answer.event_types()) {
            return self.miss("events", &types().collect(), &answer.at("events"));
        }
        for (index, (expected, actual)) in events.iter().zip(&mut answer.events).enumerate() {
            match (&expected.data, self.rules.matching) {
                (None, _) => {}
                // At the top of an event's data, a missing key equals null.
                (Some(Value::Object(fields)), Matching::Partial) => {
                    for (key, field) in fields {
                        let path = key_path(&event_path(index), key);
                        self.value(&path, field, actual.data.get_mut(key).unwrap_or(&mut Value::Null));
                    }
                }
                (Some(data), _) => self.value(&event_path(index), data, &mut actual.data),
            }
        }
    }

    /// A value that meets a placeholder is replaced by it, since it is free to differ between SDKs.
    fn value(&mut self, path: &str, expected: &Value, actual: &mut Value) {
        let exact = self.rules.matching == Matching::Exact;
        if let Some(met) = meets_placeholder(expected, actual).filter(|_| exact) {
            if met {
                return actual.clone_from(expected);
            }
            // A measurement that fell short would never repeat, so it could not be listed.
            if actual.is_number() && expected.get(AT_LEAST).is_some() {
                *actual = "<less>".into();
            }
            return self.miss(path, expected, actual);
        }
        match (expected, &mut *actual) {
            (Value::Object(expected), Value::Object(actual)) => self.object(path, expected, actual),
            (Value::Array(items), Value::Array(actual_items))
                if !exact && !self.ordered && items.iter().all(is_scalar) =>
            {
                let (expected, actual) = (sorted(items), sorted(actual_items));
                if !equal(&expected, &actual) {
                    self.miss(path, &expected, &actual);
                }
            }
            (Value::Array(items), Value::Array(actual_items)) if items.len() == actual_items.len() => {
                for (index, (item, actual)) in items.iter().zip(actual_items).enumerate() {
                    self.value(&format!("{path}[{index}]"), item, actual);
                }
            }
            (expected, actual) if equal(expected, actual) => {}
            (expected, actual) => self.miss(path, expected, actual),
        }
    }

    fn object(&mut self, path: &str, expected: &Map<String, Value>, actual: &mut Map<String, Value>) {
        let exact = self.rules.matching == Matching::Exact;
        let allows_others = exact && expected.get(OTHER_KEYS).is_some_and(|value| value == ANY);
        if allows_others {
            actual.retain(|key, _| expected.contains_key(key));
        }
        for (key, field) in expected {
            match actual.get_mut(key) {
                _ if exact && field == ANY => drop(actual.shift_remove(key)),
                Some(actual) => self.value(&key_path(path, key), field, actual),
                None if exact && field == ABSENT => {}
                None => self.miss(&key_path(path, key), field, &ABSENT.into()),
            }
        }
        for (key, extra) in actual.iter().filter(|(key, _)| exact && !expected.contains_key(*key)) {
            self.miss(&key_path(path, key), &ABSENT.into(), extra);
        }
    }
}

/// `None` when the expectation is no placeholder.
fn meets_placeholder(expected: &Value, actual: &Value) -> Option<bool> {
    match expected.as_str() {
        Some(ANY) => Some(true),
        Some("<string>") => Some(actual.as_str().is_some_and(|text| !text.is_empty())),
        Some("<number>") => Some(actual.is_number()),
        _ => match (expected.get(AT_LEAST), expected.get(CONTAINS)) {
            (Some(least), _) => Some(actual.as_f64() >= least.as_f64()),
            (_, Some(part)) => Some(actual.as_str().zip(part.as_str()).is_some_and(|(text, part)| text.contains(part))),
            _ => None,
        },
    }
}

fn is_scalar(value: &Value) -> bool {
    !value.is_array() && !value.is_object()
}

fn sorted(items: &[Value]) -> Value {
    let mut items = items.to_vec();
    items.iter_mut().for_each(canonicalize);
    items.sort_by_cached_key(Value::to_string);
    Value::Array(items)
}
