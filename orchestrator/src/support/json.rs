//! JSON as the tool treats it: inputs keep their spelling, and answers are compared by value.

use anyhow::{Result, ensure};
use indexmap::IndexMap;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::RawValue;
use serde_json::{Number, Value};

use super::text::digest;

/// JSON text that reaches a wrapper exactly as it was spelt.
pub type Raw = Box<RawValue>;
pub type RawMap = IndexMap<String, Raw>;

/// Stands for a key that is not there.
pub const ABSENT: &str = "<absent>";
pub const NESTING_LIMIT: usize = 100;
/// Longer values are kept as a digest.
const STORED_VALUE_LIMIT: usize = 8 << 10;

pub fn raw(value: &(impl Serialize + ?Sized)) -> Raw {
    serde_json::value::to_raw_value(value).expect("all map keys are strings")
}

/// The value of a key, if it is there and has the wanted type.
pub fn field<T: DeserializeOwned>(map: &RawMap, key: &str) -> Option<T> {
    serde_json::from_str(map.get(key)?.get()).ok()
}

/// For `deserialize_with`: tells an explicit null from a missing key.
pub fn present<'de, D: Deserializer<'de>, T: Deserialize<'de>>(deserializer: D) -> Result<Option<T>, D::Error> {
    T::deserialize(deserializer).map(Some)
}

/// The spelling of an enum's variant in files.
pub fn word(variant: impl Serialize) -> String {
    serde_json::json!(variant).as_str().unwrap_or_default().to_owned()
}

pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// Removes the space between tokens. Parsing and printing would respell numbers.
pub fn compact(value: &RawValue) -> Result<Raw> {
    let mut kept = Vec::with_capacity(value.get().len());
    let (mut in_string, mut escaped, mut depth) = (false, false, 0);
    for &byte in value.get().as_bytes() {
        match byte {
            _ if escaped => escaped = false,
            b'\\' => escaped = true,
            b'"' => in_string = !in_string,
            _ if in_string => {}
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth -= 1,
            _ if byte.is_ascii_whitespace() => continue,
            _ => {}
        }
        ensure!(depth <= NESTING_LIMIT, "it is nested deeper than the limit of {NESTING_LIMIT} levels");
        kept.push(byte);
    }
    Ok(RawValue::from_string(String::from_utf8(kept)?)?)
}

/// A report holds values some levels down, and could not be read back if they were as deep as the parser allows.
pub fn ensure_shallow<'a>(values: impl IntoIterator<Item = &'a Value>, limit: usize) -> Result<()> {
    fn depth(value: &Value) -> usize {
        match value {
            Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
            Value::Object(map) => 1 + map.values().map(depth).max().unwrap_or(0),
            _ => 0,
        }
    }
    let is_shallow = values.into_iter().all(|value| depth(value) <= limit);
    ensure!(is_shallow, "it is nested deeper than the limit of {limit} levels");
    Ok(())
}

/// Gives equal values the same text: keys are sorted, and `1.0` becomes `1`.
pub fn canonicalize(value: &mut Value) {
    match value {
        Value::Number(number) if number.is_f64() => {
            if let Some(whole) = number.as_f64().filter(|float| float.fract() == 0.0 && float.abs() < 2f64.powi(53)) {
                *number = Number::from(whole as i64);
            }
        }
        Value::Array(items) => items.iter_mut().for_each(canonicalize),
        Value::Object(map) => {
            map.sort_keys();
            map.values_mut().for_each(canonicalize);
        }
        _ => {}
    }
}

/// `1` equals `1.0` and never `true`. Two integers are compared exactly.
pub fn equal(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Number(a), Value::Number(b)) if a.is_f64() || b.is_f64() => a.as_f64() == b.as_f64(),
        (Value::Array(a), Value::Array(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| equal(a, b)),
        (Value::Object(a), Value::Object(b)) => {
            a.len() == b.len() && a.iter().all(|(key, a)| b.get(key).is_some_and(|b| equal(a, b)))
        }
        _ => a == b,
    }
}

/// Bounds a stored value. The digest keeps different values apart.
pub fn abridge(value: &mut Value) {
    if matches!(value, Value::String(_) | Value::Array(_) | Value::Object(_)) {
        let text = value.to_string();
        if text.len() > STORED_VALUE_LIMIT {
            let start: String = text.chars().take(200).collect();
            *value = format!("<{} bytes, digest {}> {start}…", text.len(), digest(&text)).into();
        }
    }
}

pub fn key_path(parent: &str, key: &str) -> String {
    if !key.is_empty() && key.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '-')) {
        format!("{parent}.{key}")
    } else {
        format!("{parent}[{}]", Value::from(key))
    }
}

/// Whether `path` is `parent` or lies below it.
pub fn is_within(path: &str, parent: &str) -> bool {
    path.strip_prefix(parent).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
}

/// Adds the deepest paths at which two values differ.
pub fn differences(path: &str, a: &Value, b: &Value, found: &mut Vec<String>) {
    match (a, b) {
        _ if equal(a, b) => {}
        (Value::Array(a), Value::Array(b)) if a.len() == b.len() => {
            for (index, (a, b)) in a.iter().zip(b).enumerate() {
                differences(&format!("{path}[{index}]"), a, b, found);
            }
        }
        (Value::Object(a), Value::Object(b)) => {
            for key in a.keys().chain(b.keys().filter(|key| !a.contains_key(*key))) {
                match (a.get(key), b.get(key)) {
                    (Some(a), Some(b)) => differences(&key_path(path, key), a, b, found),
                    _ => found.push(key_path(path, key)),
                }
            }
        }
        _ => found.push(path.to_owned()),
    }
}

/// The part at `wanted` of a value that itself stands at `path`.
pub fn find<'a>(path: &str, value: &'a Value, wanted: &str) -> Option<&'a Value> {
    match value {
        _ if path == wanted => Some(value),
        _ if !is_within(wanted, path) => None,
        Value::Array(items) => {
            items.iter().enumerate().find_map(|(i, item)| find(&format!("{path}[{i}]"), item, wanted))
        }
        Value::Object(map) => map.iter().find_map(|(key, item)| find(&key_path(path, key), item, wanted)),
        _ => None,
    }
}

/// Prints for people: a value stays on one line while it fits.
pub fn readable(value: &Value, indent: usize) -> String {
    const WIDTH: usize = 110;
    let (open, close, members): (_, _, Vec<_>) = match value {
        Value::Array(items) if !items.is_empty() => {
            ("[", "]", items.iter().map(|item| readable(item, indent + 2)).collect())
        }
        Value::Object(map) if !map.is_empty() => {
            let member = |(key, item): (&String, _)| format!("{}: {}", Value::from(&**key), readable(item, indent + 2));
            ("{ ", " }", map.iter().map(member).collect())
        }
        _ => return value.to_string(),
    };
    let line = format!("{open}{}{close}", members.join(", "));
    if indent + line.len() <= WIDTH && !line.contains('\n') {
        return line;
    }
    let margin = format!("\n{}", " ".repeat(indent));
    format!("{}{margin}  {}{margin}{}", open.trim(), members.join(&format!(",{margin}  ")), close.trim())
}
