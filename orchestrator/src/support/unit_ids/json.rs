//! Ids in a JSON array or in JSON lines: strings, numbers, or objects with a key for the id.

use std::sync::LazyLock;

use anyhow::{Context, Result, bail, ensure};
use indexmap::IndexMap;
use itertools::Itertools;
use regex::Regex;
use serde_json::value::RawValue;

use super::{Column, Ids, ensure_intact, lines};
use crate::support::text::printable;

type Object<'a> = IndexMap<String, &'a RawValue>;

/// An id may start with a bracket too, as a GUID in braces does.
pub fn is_meant(text: &str, ending: &str) -> Result<bool> {
    static OPENING: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"^\s*(\{\s*["'}]|\[\s*(["'{\[\]]|(null|-?[\d.eE+]+)\s*[,\]]))"#).expect("valid"));
    let is_preamble =
        |line: &&str| line.trim().is_empty() || ["//", "#", "```"].iter().any(|sign| line.starts_with(sign));
    let preamble: usize = text.split_inclusive('\n').take_while(is_preamble).map(str::len).sum();
    if OPENING.is_match(&text[preamble..]) {
        return Ok(true);
    }
    let mut filled = text.lines().filter(|line| !line.trim().is_empty());
    if !filled.clone().all(|line| serde_json::from_str::<&RawValue>(line).is_ok()) {
        return Ok(false);
    }
    // Quoted lines mean the same in CSV and in JSON, but for their escapes.
    let is_named_json = matches!(ending, "json" | "jsonl" | "ndjson");
    if is_named_json || !text.contains('\\') || matches!(ending, "csv" | "tsv") {
        return Ok(is_named_json);
    }
    ensure!(
        filled.any(|line| line.contains('\\') && lines::unquoted(line).is_none()),
        "its backslashes are escapes in JSON lines, and part of the ids in CSV; end the file's name in .jsonl or .csv"
    );
    Ok(true)
}

pub fn read(text: &str, column: &Column) -> Result<Ids> {
    let values = serde_json::Deserializer::from_str(text).into_iter().try_collect();
    let mut items: Vec<&RawValue> = values.context("it looks like JSON, but is not valid")?;
    if let [only] = items[..] {
        items = serde_json::from_str(list_in(only, column).get()).unwrap_or(items);
    }
    let objects = items.iter().map(|item| serde_json::from_str::<Object>(item.get()).ok()).collect_vec();
    let keys = objects.iter().flatten().flat_map(Object::keys).unique().collect_vec();
    ensure!(!keys.is_empty() || column.chosen.is_none(), "it is a list without columns; leave out --units-column");
    let key = if keys.is_empty() { None } else { Some(keys[column.position(&keys)?]) };
    let values = items.iter().zip(&objects).enumerate().map(|(index, (item, object))| {
        let value = object.as_ref().zip(key).map_or(Some(item), |(object, key)| object.get(key));
        id(value.map_or("null", |value| value.get())).with_context(|| format!("item {}", index + 1))
    });
    Ok(Ids { values: values.try_collect()?, column: key.cloned() })
}

/// APIs wrap a list in an object, such as `{"count": 2, "rows": [...]}`.
fn list_in<'a>(value: &'a RawValue, column: &Column) -> &'a RawValue {
    let object: Object = serde_json::from_str(value.get()).unwrap_or_default();
    let is_list = |member: &&RawValue| member.get().starts_with('[');
    let list = match column.matches(&object.keys().collect_vec())[..] {
        [named] => Some(object[named]).filter(is_list),
        _ => object.values().copied().filter(is_list).exactly_one().ok(),
    };
    list.unwrap_or(value)
}

/// A number keeps its spelling, since a long one does not fit a float.
fn id(value: &str) -> Result<String> {
    match value.as_bytes()[0] {
        b'"' => Ok(serde_json::from_str(value)?),
        b'n' => Ok(String::new()),
        b'-' | b'0'..=b'9' => ensure_intact(value).map(|()| value.to_owned()),
        _ => bail!("an id is a string or a number, not {}", printable(value, 60)),
    }
}
