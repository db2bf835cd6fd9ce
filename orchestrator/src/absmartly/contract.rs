//! Which parts of an answer every SDK must agree on, and which may vary.

use std::time::{SystemTime, UNIX_EPOCH};

use serde_json::{Map, Value, json};

use super::actions::Kind;
use crate::model::answer::{Answer, Event};
use crate::model::scenario::Step;
use crate::support::json::ABSENT;

/// The event for an exception that would have ended the user's process.
pub const CRASH: &str = "crash";
const TIME: &str = "<time>";
/// The same for every wrong time, so that it can be compared and listed. The answer's message has the value.
const WRONG_TIME: &str = "<time, but not the present in milliseconds>";
const TIME_FIELDS: [&str; 4] = ["exposedAt", "achievedAt", "setAt", "publishedAt"];
/// Allows for the clock of a remote wrapper, yet catches a time zone's offset.
const CLOCK_TOLERANCE_MS: u64 = 10 * 60 * 1000;
/// Each list of a batch, with the field of its items that serialisers drop when it is null.
const BATCH_LISTS: [(&str, Option<&str>); 4] =
    [("units", None), ("exposures", Some("unit")), ("goals", Some("properties")), ("attributes", Some("value"))];

/// What a creation step without `expect` must return.
pub fn created() -> Value {
    json!({"ready": true, "failed": false, "finalized": false})
}

/// Whether the event's data only repeats the payload.
pub fn echoes_input(event_type: &str) -> bool {
    matches!(event_type, "ready" | "refresh")
}

/// Removes the freedom that the contract allows, so that equal behaviour gives equal values.
pub fn normalize(step: &Step, answer: &mut Answer) {
    match (step.action.as_str(), &mut answer.result) {
        ("variableKeys" | "customFieldKeys" | "globalCustomFieldKeys", Value::Array(keys)) => {
            keys.sort_by(|a, b| a.as_str().cmp(&b.as_str()));
        }
        (_, Value::Object(state)) if step.kind() == Kind::Create => drop(state.shift_remove("contextId")),
        _ => {}
    }
    for (index, event) in answer.events.iter_mut().enumerate() {
        let expected = step.expect.events.as_ref().and_then(|events| events.get(index)?.data.as_ref());
        match event.kind.as_str() {
            "exposure" => fill_in_null(&mut event.data, Some("unit")),
            "goal" => fill_in_null(&mut event.data, Some("properties")),
            "publish" => normalize_batch(&mut event.data, expected.unwrap_or(&Value::Null)),
            _ => continue,
        }
        if let Some(remark) = mask_times(&mut event.data).filter(|_| answer.message.is_empty()) {
            answer.message = remark;
        }
    }
}

/// An empty list stays only where it is expected to be absent.
pub fn normalize_batch(batch: &mut Value, expected: &Value) {
    let Value::Object(batch) = batch else { return };
    if batch.get("historic") == Some(&Value::Bool(false)) {
        batch.shift_remove("historic");
    }
    for (name, nullable) in BATCH_LISTS {
        match batch.get_mut(name) {
            Some(Value::Array(items)) if !items.is_empty() => {
                items.iter_mut().for_each(|item| fill_in_null(item, nullable));
                if name == "units" {
                    items.sort_by(|a, b| a["type"].as_str().cmp(&b["type"].as_str()));
                }
            }
            Some(Value::Array(_) | Value::Null) if expected[name] != ABSENT => drop(batch.shift_remove(name)),
            _ => {}
        }
    }
}

fn fill_in_null(record: &mut Value, nullable: Option<&str>) {
    if let (Value::Object(record), Some(key)) = (record, nullable) {
        record.entry(key).or_insert(Value::Null);
    }
}

/// Replaces each timestamp with a placeholder, and says what the first wrong one was.
pub fn mask_times(data: &mut Value) -> Option<String> {
    let mut remark = None;
    let now = SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_millis() as u64);
    for_each_record(data, &mut |record| {
        for key in TIME_FIELDS {
            if let Some(time) = record.get_mut(key).filter(|time| time.is_number()) {
                let plausible = time.as_u64().is_some_and(|time| time.abs_diff(now) <= CLOCK_TOLERANCE_MS);
                if !plausible {
                    remark.get_or_insert_with(|| format!("{key} is {time}, {}", time_fault(time, now as f64)));
                }
                *time = if plausible { TIME } else { WRONG_TIME }.into();
            }
        }
    });
    remark
}

fn time_fault(time: &Value, now: f64) -> String {
    let time = time.as_f64().unwrap_or(0.0);
    let is_now = |milliseconds: f64| (milliseconds - now).abs() <= CLOCK_TOLERANCE_MS as f64;
    let units =
        [(1e3, "in seconds"), (1.0, "but not a whole number"), (1e-3, "in microseconds"), (1e-6, "in nanoseconds")];
    match units.into_iter().find(|(scale, _)| is_now(time * scale)) {
        Some((_, unit)) => format!("which is the present {unit}"),
        None => format!("which is {:.1} hours from the present", (time - now).abs() / 3.6e6),
    }
}

pub fn has_wrong_time(value: &Value) -> bool {
    value.to_string().contains(WRONG_TIME)
}

/// Visits an exposure, a goal, or a batch and its items; never the user's own values inside them.
fn for_each_record(data: &mut Value, visit: &mut impl FnMut(&mut Map<String, Value>)) {
    let Value::Object(record) = data else { return };
    visit(record);
    for (name, _) in BATCH_LISTS {
        if let Some(Value::Array(items)) = record.get_mut(name) {
            items.iter_mut().filter_map(Value::as_object_mut).for_each(&mut *visit);
        }
    }
}

/// Leaves out of a normalized answer what is not compared across SDKs.
pub fn keep_comparable(step: &Step, answer: &mut Answer) {
    if step.kind() == Kind::Create && step.expect.events.is_none() {
        answer.events.clear();
    }
    if let ("readyError", Value::Object(error)) = (step.action.as_str(), &mut answer.result) {
        error.shift_remove("message");
    }
    answer.events.iter_mut().for_each(drop_echo_and_wording);
}

pub fn drop_echo_and_wording(event: &mut Event) {
    if !matches!(event.kind.as_str(), "exposure" | "goal" | "publish") {
        event.data = Value::Null;
    }
}

/// Whether a time is there at all is for expectations to judge. One that is wrong is compared too.
pub fn drop_times(data: &mut Value) {
    for_each_record(data, &mut |record| {
        let is_time = |value: &Value| value.is_null() || value == TIME;
        record.retain(|key, value| !(TIME_FIELDS.contains(&key.as_str()) && is_time(value)));
    });
}

/// Lays the file's default exposure under each one that a step expects.
pub fn complete_exposures(step: &mut Step, defaults: &Map<String, Value>) {
    let complete = |exposure: &mut Value| {
        if let Value::Object(exposure) = exposure {
            for (key, value) in defaults {
                exposure.entry(key).or_insert_with(|| value.clone());
            }
        }
    };
    let complete_batch = |batch: &mut Value| {
        batch.get_mut("exposures").and_then(Value::as_array_mut).into_iter().flatten().for_each(complete);
    };
    for event in step.expect.events.iter_mut().flatten() {
        match (event.kind.as_str(), &mut event.data) {
            ("exposure", Some(exposure)) => complete(exposure),
            ("publish", Some(batch)) => complete_batch(batch),
            _ => {}
        }
    }
    if let (Kind::Requests, Some(Value::Array(requests))) = (step.kind(), &mut step.expect.result) {
        for (key, body) in requests.iter_mut().filter_map(Value::as_object_mut).flatten() {
            if key == "body" || key == "rawBody" {
                complete_batch(body);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_empty_list_is_kept_only_where_it_must_be_absent() {
        let mut batch = json!({"goals": [], "exposures": [], "attributes": null});
        normalize_batch(&mut batch, &json!({"goals": ABSENT}));
        assert_eq!(batch, json!({"goals": []}));
    }
}
