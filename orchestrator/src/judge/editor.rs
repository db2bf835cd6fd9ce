//! Edits a known-failure file. Changes are made to a list of its entries, and `layout` carries them over to the text.

mod layout;
#[cfg(test)]
mod tests;

use std::path::Path;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use semver::VersionReq;
use serde::{Deserialize, Serialize};

use super::known::{KnownFile, VERSION};
use crate::model::known::{Case, Impact, Item, Kind, KnownFinding};
use crate::support::files::parse_toml;
use crate::support::text_file::{TextFile, edited};

/// Stands in for a reason, and never replaces one.
pub const UNREVIEWED: &str = "Accepted without review. Replace this with the cause.";

/// The builds of an SDK that an entry holds for; by default, all. Each field is a key of the entry.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Scope {
    pub versions: Option<VersionReq>,
    pub target: Option<String>,
    /// Only for `[[fixed]]`.
    pub source: Option<String>,
}

#[derive(Clone, PartialEq, Serialize)]
struct Cause {
    kind: Kind,
    impact: Impact,
    reason: String,
}

struct Entry {
    /// A `[[fixed]]` entry has none.
    cause: Option<Cause>,
    scope: Scope,
    /// Those in the file come first, and keep their places when they are removed.
    items: Vec<Listed>,
}

struct Listed {
    item: Item,
    /// The same for items that excuse the same thing.
    identity: Item,
    is_new: bool,
    is_removed: bool,
    /// The entry and the position that it came from.
    moved_from: Option<(usize, usize)>,
}

impl Listed {
    fn new(item: Item) -> Self {
        Self { identity: identity(&item), item, is_new: false, is_removed: false, moved_from: None }
    }
}

fn identity(item: &Item) -> Item {
    let Item::Case(case) = item else { return item.clone() };
    Item::Case(Case { seen: case.seen_value().to_string(), varies: false, file: None, ..case.clone() })
}

impl Entry {
    fn section(&self) -> &'static str {
        if self.cause.is_some() { "known" } else { "fixed" }
    }

    fn remaining(&self) -> impl Iterator<Item = &Listed> {
        self.items.iter().filter(|listed| !listed.is_removed)
    }

    fn is_emptied(&self) -> bool {
        !self.items.is_empty() && self.remaining().next().is_none()
    }
}

pub struct Editor {
    file: TextFile,
    /// The file's text with a version and a final newline.
    text: String,
    /// Those in the file come first, in its order within each section.
    entries: Vec<Entry>,
}

impl Editor {
    pub fn open(path: &Path) -> Result<Self> {
        let (file, name) = (TextFile::read(path)?, path.display().to_string());
        let newline = if file.text.is_empty() || file.text.ends_with('\n') { "" } else { "\n" };
        let has_keys = !parse_toml::<toml::Table>(&file.text, &name)?.is_empty();
        let version = if has_keys { String::new() } else { format!("version = {VERSION}\n") };
        let text = edited(&file.text, vec![(file.text.len()..file.text.len(), format!("{newline}{version}"))]);
        Ok(Self { entries: entries(&text, &name)?, text, file })
    }

    /// An item that another entry of this scope lists moves from there.
    pub fn add(&mut self, item: &Item, kind: Kind, impact: Impact, reason: &str, scope: &Scope) -> Result<bool> {
        let is_reviewed = |entry: &Entry| entry.cause.as_ref().is_some_and(|cause| cause.reason != UNREVIEWED);
        if reason == UNREVIEWED && !self.places(item, |entry| is_reviewed(entry) && entry.scope == *scope).is_empty() {
            return Ok(false);
        }
        Ok(self.insert(item, Some(Cause { kind, impact, reason: reason.to_owned() }), scope))
    }

    /// Switches off something that a bundled entry lists.
    pub fn mark_fixed(&mut self, item: &Item, scope: &Scope) -> Result<bool> {
        Ok(self.insert(item, None, scope))
    }

    /// Removes the item from the entries of this scope, or from all without one. An entry goes with its last item.
    pub fn remove(&mut self, item: &Item, scope: Option<&Scope>) -> Result<bool> {
        let is_chosen = |entry: &Entry| entry.cause.is_some() && scope.is_none_or(|scope| entry.scope == *scope);
        Ok(self.mark_removed(&self.places(item, is_chosen)))
    }

    /// Says whether anything had changed.
    pub fn save(&self, path: &Path) -> Result<bool> {
        if self.entries.iter().flat_map(|entry| &entry.items).all(|listed| listed.is_new == listed.is_removed) {
            return Ok(false);
        }
        let rewrite = || {
            let text = layout::rewrite(&self.text, &self.entries)?;
            ensure!(content(&entries(&text, "the result")?) == content(&self.entries), "the result would differ");
            Ok(text)
        };
        let text = rewrite().with_context(|| format!("cannot edit {} as it is laid out", path.display()))?;
        let had_newline = self.file.text.is_empty() || self.file.text.ends_with('\n');
        let unended = text.strip_suffix("\r\n").or(text.strip_suffix('\n')).filter(|_| !had_newline);
        self.file.write_back(path, unended.unwrap_or(&text))?;
        Ok(true)
    }

    /// Each entry and position at which the chosen entries list the item.
    fn places(&self, item: &Item, is_chosen: impl Fn(&Entry) -> bool) -> Vec<(usize, usize)> {
        let wanted = identity(item);
        let is_it = |listed: &Listed| !listed.is_removed && listed.identity == wanted;
        let chosen = self.entries.iter().enumerate().filter(|(_, entry)| is_chosen(entry));
        chosen.flat_map(|(index, entry)| entry.items.iter().positions(is_it).map(move |at| (index, at))).collect()
    }

    fn mark_removed(&mut self, places: &[(usize, usize)]) -> bool {
        places.iter().for_each(|&(entry, position)| self.entries[entry].items[position].is_removed = true);
        !places.is_empty()
    }

    fn insert(&mut self, item: &Item, cause: Option<Cause>, scope: &Scope) -> bool {
        let is_alike = |entry: &Entry| entry.scope == *scope && entry.cause.is_some() == cause.is_some();
        let fits = |entry: &Entry| is_alike(entry) && entry.cause == cause;
        let elsewhere = self.places(item, |entry| is_alike(entry) && !fits(entry));
        let has_moved = self.mark_removed(&elsewhere);
        if !self.places(item, fits).is_empty() {
            return has_moved;
        }
        // What the user wrote of it, such as `varies`, moves with it.
        let moved_from = elsewhere.first().copied();
        let item = moved_from.map_or(item, |(entry, position)| &self.entries[entry].items[position].item).clone();
        let index = self.entries.iter().position(fits).unwrap_or(self.entries.len());
        if index == self.entries.len() {
            self.entries.push(Entry { cause, scope: scope.clone(), items: Vec::new() });
        }
        let items = &mut self.entries[index].items;
        let listed = Listed { is_new: true, moved_from, ..Listed::new(item) };
        match items.iter_mut().find(|removed| removed.identity == listed.identity) {
            Some(removed) => removed.is_removed = false,
            None => items.push(listed),
        }
        true
    }
}

fn entries(text: &str, name: &str) -> Result<Vec<Entry>> {
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Scopes {
        known: Vec<Scope>,
        fixed: Vec<Scope>,
    }
    let (file, scopes) = (KnownFile::parse(text, name)?, parse_toml::<Scopes>(text, name)?);
    let entry = |cause, scope, cases: Vec<Case>, capabilities: Vec<String>, findings: Vec<KnownFinding>| {
        let names = capabilities.into_iter().map(Item::Capability).chain(findings.into_iter().map(Item::Finding));
        Entry { cause, scope, items: cases.into_iter().map(Item::Case).chain(names).map(Listed::new).collect() }
    };
    let known = file.known.into_iter().zip(scopes.known).map(|(known, scope)| {
        let cause = Cause { kind: known.kind, impact: known.impact, reason: known.reason };
        entry(Some(cause), scope, known.cases, known.capabilities, known.findings)
    });
    let fixed = file.fixed.into_iter().zip(scopes.fixed);
    Ok(known
        .chain(fixed.map(|(fixed, scope)| entry(None, scope, fixed.cases, fixed.capabilities, Vec::new())))
        .collect())
}

/// What the entries say, in the order in which a file gives it.
fn content(entries: &[Entry]) -> Vec<(&Option<Cause>, &Scope, Vec<&Item>)> {
    let kept = entries.iter().filter(|entry| !entry.is_emptied()).sorted_by_key(|entry| entry.section());
    kept.map(|entry| {
        let items = entry.remaining().map(|listed| &listed.item).sorted_by_key(|item| list_name(item));
        (&entry.cause, &entry.scope, items.collect())
    })
    .collect()
}

fn list_name(item: &Item) -> &'static str {
    match item {
        Item::Case(_) => "cases",
        Item::Capability(_) => "capabilities",
        Item::Finding(_) => "findings",
    }
}
