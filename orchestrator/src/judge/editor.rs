//! Edits a known-failure file, keeping its comments and layout.

use std::path::Path;

use anyhow::{Context, Result};
use semver::VersionReq;
use serde::Serialize;
use toml_edit::{Array, ArrayOfTables, DocumentMut, Table, value};

use super::known::{Impact, Item, Kind, KnownFile, VERSION};
use crate::support::files::{INPUT_LIMIT, read_text, write_text};
use crate::support::json::word;

/// The builds of an SDK that an entry holds for; by default, all.
#[derive(Clone, Default, PartialEq)]
pub struct Scope {
    pub versions: Option<VersionReq>,
    pub target: Option<String>,
}

impl Scope {
    fn of(table: &Table) -> Self {
        Self {
            versions: text(table, "versions").and_then(|range| range.parse().ok()),
            target: text(table, "target").map(Into::into),
        }
    }
}

fn text<'a>(table: &'a Table, key: &str) -> Option<&'a str> {
    table.get(key)?.as_str()
}

pub struct Editor {
    document: DocumentMut,
    original: String,
}

impl Editor {
    pub fn open(path: &Path) -> Result<Self> {
        let text = if path.exists() { read_text(path, INPUT_LIMIT)? } else { String::new() };
        KnownFile::parse(&text, &path.display().to_string())?;
        let mut document: DocumentMut = text.parse()?;
        document.entry("version").or_insert(value(VERSION));
        Ok(Self { original: document.to_string(), document })
    }

    pub fn add(&mut self, item: &Item, kind: Kind, impact: Impact, reason: &str, scope: &Scope) -> Result<bool> {
        let cause = [("kind", word(kind)), ("impact", word(impact)), ("reason", reason.to_owned())];
        self.insert("known", &cause, scope, item)
    }

    /// Switches off something that a bundled entry lists.
    pub fn mark_fixed(&mut self, item: &Item, scope: &Scope) -> Result<bool> {
        self.insert("fixed", &[], scope, item)
    }

    /// Removes the item from the entries of this scope, or from all without one, and then the entries that list nothing.
    pub fn remove(&mut self, item: &Item, scope: Option<&Scope>) -> Result<bool> {
        let (list, mut removed) = (list_name(item), false);
        let entries = self.tables("known")?;
        for items in entries
            .iter_mut()
            .filter(|entry| scope.is_none_or(|scope| *scope == Scope::of(entry)))
            .filter_map(|entry| entry.get_mut(list)?.as_array_mut())
        {
            let before = items.len();
            items.retain(|listed| !is_item(listed, item));
            removed |= items.len() < before;
        }
        let is_empty = |list: &toml_edit::Item| list.as_array().is_some_and(Array::is_empty);
        entries.iter_mut().for_each(|entry| entry.retain(|_, list| !is_empty(list)));
        entries.retain(|entry| ["cases", "capabilities", "findings"].iter().any(|list| entry.contains_key(list)));
        Ok(removed)
    }

    /// Says whether anything had changed.
    pub fn save(&self, path: &Path) -> Result<bool> {
        let text = self.document.to_string();
        if text != self.original {
            write_text(path, &text)?;
        }
        Ok(text != self.original)
    }

    fn tables(&mut self, name: &str) -> Result<&mut ArrayOfTables> {
        let tables = self.document.entry(name).or_insert(ArrayOfTables::new().into());
        if tables.as_array().is_some_and(Array::is_empty) {
            *tables = ArrayOfTables::new().into();
        }
        tables.as_array_of_tables_mut().with_context(|| format!("write each entry as a [[{name}]] table"))
    }

    /// Puts the item in the table that has these keys, unless it is there.
    fn insert(&mut self, name: &str, keys: &[(&str, String)], scope: &Scope, item: &Item) -> Result<bool> {
        let tables = self.tables(name)?;
        let fits = |table: &Table| {
            Scope::of(table) == *scope && keys.iter().all(|(key, wanted)| text(table, key) == Some(wanted))
        };
        let position = tables.iter().position(fits);
        let index = position.unwrap_or_else(|| {
            let limits =
                [("versions", scope.versions.as_ref().map(ToString::to_string)), ("target", scope.target.clone())];
            let limits = limits.into_iter().filter_map(|(key, limit)| Some((key, limit?)));
            tables.push(keys.iter().cloned().chain(limits).map(|(key, text)| (key, value(text))).collect());
            tables.len() - 1
        });
        let list = tables.get_mut(index).map(|table| table.entry(list_name(item)).or_insert(value(Array::new())));
        let list = list
            .and_then(|list| list.as_array_mut())
            .with_context(|| format!("write `{}` as a list", list_name(item)))?;
        if list.iter().any(|listed| is_item(listed, item)) {
            return Ok(false);
        }
        let written = match item {
            Item::Case(case) => case.serialize(toml_edit::ser::ValueSerializer::new())?,
            Item::Capability(name) | Item::Finding(name) => name.into(),
        };
        list.push_formatted(written.decorated("\n  ", ""));
        list.set_trailing_comma(true);
        list.set_trailing("\n");
        Ok(true)
    }
}

fn list_name(item: &Item) -> &'static str {
    match item {
        Item::Case(_) => "cases",
        Item::Capability(_) => "capabilities",
        Item::Finding(_) => "findings",
    }
}

fn is_item(listed: &toml_edit::Value, item: &Item) -> bool {
    match item {
        Item::Case(case) => listed.as_inline_table().is_some_and(|table| {
            let text = |key| table.get(key).and_then(|found| found.as_str());
            (text("scenario"), text("path"), text("seen")) == (Some(&case.scenario), Some(&case.path), Some(&case.seen))
                && table.get("step").and_then(|step| step.as_integer()) == case.step.map(|step| step as i64)
        }),
        Item::Capability(name) | Item::Finding(name) => listed.as_str() == Some(name),
    }
}
