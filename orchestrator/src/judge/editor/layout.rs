//! Carries changed entries over to a file's text, whether it writes them as `[[tables]]` or inline.

use std::collections::HashMap;
use std::ops::Range;

use anyhow::{Context, Result};
use itertools::Itertools;
use serde_json::{Value, json};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::{Entry, Item, Listed, list_name};
use crate::support::text_file::{Edit, edited};
use crate::support::toml_text::{Comments, Member, TomlText, inline, lines, pairs};

type Node<'a> = Spanned<DeValue<'a>>;
/// The comment of each item that moved, by the entry and the position that it had; empty if it has none of its own.
type Moved = HashMap<(usize, usize), String>;

const LISTS: [&str; 3] = ["cases", "capabilities", "findings"];

/// Adds first, so that no erasure meets an addition. Both leave the items of the file in their places.
pub fn rewrite(text: &str, entries: &[Entry]) -> Result<String> {
    let before = Layout::of(text, entries)?;
    let moved = before.moved()?;
    let grown = edited(text, before.additions(&moved)?);
    Layout::of(&grown, entries)?.without_removed(&moved)
}

struct Layout<'a> {
    text: &'a str,
    tokens: TomlText<'a>,
    root: DeTable<'a>,
    entries: &'a [Entry],
}

impl<'a> Layout<'a> {
    fn of(text: &'a str, entries: &'a [Entry]) -> Result<Self> {
        Ok(Self { text, tokens: TomlText::new(text), root: DeTable::parse(text)?.into_inner(), entries })
    }

    fn entry(&self, index: usize) -> Option<&Node<'a>> {
        let section = self.entries[index].section();
        let position = self.entries[..index].iter().filter(|entry| entry.section() == section).count();
        self.root.get(section)?.get_ref().get(position)
    }

    fn item(&self, index: usize, position: usize) -> Result<&Node<'a>> {
        let items = &self.entries[index].items;
        let list = list_name(&items[position].item);
        let position = items[..position].iter().filter(|listed| list_name(&listed.item) == list).count();
        self.entry(index)
            .and_then(|entry| entry.get_ref().get(list)?.get_ref().get(position))
            .context("an item is not found")
    }

    /// Whether it is a table below a `[[header]]`, or an array of those. Its span is then that of the header.
    fn has_header(&self, node: &Node) -> bool {
        let table = node.get_ref().get(0).unwrap_or(node);
        table.get_ref().is_table() && self.text[table.span()].starts_with('[')
    }

    /// The spans that make up a value: for a table below a header, the header and then each pair.
    fn spans(&self, node: &Node) -> Vec<Range<usize>> {
        let members = node.get_ref().as_table().filter(|_| self.has_header(node)).into_iter().flatten();
        let pairs = members.filter(|(_, value)| !self.has_header(value));
        let pairs = pairs.map(|(key, value)| key.span().start..value.span().end);
        [node.span()].into_iter().chain(pairs).sorted_by_key(|span| span.start).collect()
    }

    fn below(&self, table: &Node, text: String) -> Edit {
        let start = self.tokens.next_line(self.spans(table).last().expect("it has a header"));
        (start..start, text)
    }

    fn moved(&self) -> Result<Moved> {
        let origins = self.entries.iter().flat_map(Entry::remaining).filter_map(|listed| listed.moved_from);
        let in_the_file = origins.filter(|&(index, position)| !self.entries[index].items[position].is_new);
        let comment = |(index, position)| {
            let comment = self.tokens.own_comment(&self.item(index, position)?.span());
            Ok(((index, position), comment.unwrap_or_default().to_owned()))
        };
        in_the_file.map(comment).collect()
    }

    fn additions(&self, moved: &Moved) -> Result<Vec<Edit>> {
        let (mut edits, mut tables) = (Vec::new(), String::new());
        let mut inline_entries: HashMap<&str, Vec<Member>> = HashMap::new();
        for (index, entry) in self.entries.iter().enumerate().filter(|(_, entry)| !entry.is_emptied()) {
            let lists = LISTS.map(|list| NewItems::of(entry, list, moved));
            let lists = lists.iter().filter(|list| !list.items.is_empty()).collect_vec();
            if let Some(node) = self.entry(index) {
                edits.extend(self.add_to(node, entry.section(), &lists));
                continue;
            }
            let (cause, scope) = (json!(entry.cause), json!(entry.scope));
            let keys = || pairs(&cause).chain(pairs(&scope));
            if self.root.get(entry.section()).is_some_and(|section| !self.has_header(section)) {
                let text = format!("{{ {} }}", keys().chain(lists.iter().map(|list| list.pair("  "))).join(", "));
                inline_entries.entry(entry.section()).or_default().push(Member { text, comment: String::new() });
            } else {
                let body = keys().chain(lists.iter().map(|list| list.pair(""))).join("\n");
                tables += &format!("\n[[{}]]\n{body}\n", entry.section());
            }
        }
        for (section, members) in inline_entries {
            edits.extend(
                self.tokens.append(&self.root.get(section).context("a section is not found")?.span(), &members),
            );
        }
        let ends_blank = self.text.lines().last().is_some_and(|line| line.trim().is_empty());
        let tables = if ends_blank { tables.trim_start() } else { &tables };
        edits.push((self.text.len()..self.text.len(), tables.to_owned()));
        Ok(edits)
    }

    fn add_to(&self, entry: &Node, section: &str, lists: &[&NewItems]) -> Vec<Edit> {
        let (mut edits, mut missing) = (Vec::new(), Vec::new());
        let indent = self.tokens.indent(self.spans(entry).last().expect("it has a span").start);
        for list in lists {
            match entry.get_ref().get(list.name) {
                None => missing.push(Member { text: list.pair(indent), comment: String::new() }),
                Some(node) if !self.has_header(node) => edits.extend(self.tokens.append(&node.span(), &list.members())),
                Some(tables) => {
                    let last = tables.get_ref().as_array().and_then(|tables| tables.last()).unwrap_or(tables);
                    edits.push(self.below(last, list.tables(section, self.tokens.indent(last.span().start))));
                }
            }
        }
        if self.has_header(entry) {
            edits.push(self.below(entry, missing.iter().map(|pair| format!("{indent}{}\n", pair.text)).collect()));
        } else if !missing.is_empty() {
            edits.extend(self.tokens.append(&entry.span(), &missing));
        }
        edits
    }

    fn without_removed(mut self, moved: &Moved) -> Result<String> {
        let mut erased = Vec::new();
        for (index, entry) in self.entries.iter().enumerate() {
            for position in entry.items.iter().positions(|listed| listed.is_removed && !listed.is_new) {
                for (part, span) in self.spans(self.item(index, position)?).into_iter().enumerate() {
                    // An item that only moves loses no comment: those that did not go with it stay here.
                    let stays = moved.get(&(index, position)).is_some_and(|taken| taken.is_empty() || part > 0);
                    erased.push((span, if stays { Comments::Keep } else { Comments::Erase }));
                }
            }
            let is_in_the_file = entry.items.iter().any(|listed| !listed.is_new);
            if let Some(node) = self.entry(index).filter(|_| is_in_the_file && entry.is_emptied()) {
                erased.extend(self.spans(node).into_iter().map(|span| (span, Comments::Keep)));
            }
        }
        erased.iter().for_each(|(span, comments)| self.tokens.erase(span, *comments));
        Ok(self.tokens.without_erased())
    }
}

/// What is added to one list of an entry: each value, with its comment.
struct NewItems {
    name: &'static str,
    items: Vec<(Value, String)>,
}

impl NewItems {
    fn of(entry: &Entry, name: &'static str, moved: &Moved) -> Self {
        let written = |listed: &Listed| {
            let value = match &listed.item {
                Item::Case(case) => json!(case),
                Item::Capability(name) => json!(name),
                Item::Finding(finding) => json!(finding),
            };
            (value, listed.moved_from.and_then(|origin| moved.get(&origin).cloned()).unwrap_or_default())
        };
        let new = entry.remaining().filter(|listed| listed.is_new && list_name(&listed.item) == name);
        Self { name, items: new.map(written).collect() }
    }

    fn members(&self) -> Vec<Member> {
        self.items.iter().map(|(value, comment)| Member { text: inline(value), comment: comment.clone() }).collect()
    }

    fn pair(&self, indent: &str) -> String {
        format!("{} = [\n{}{indent}]", self.name, lines(&self.members(), &format!("{indent}  ")))
    }

    fn tables(&self, section: &str, indent: &str) -> String {
        let table = |(value, comment): &(Value, String)| {
            let body: String = pairs(value).map(|pair| format!("{indent}{pair}\n")).collect();
            format!("\n{indent}[[{section}.{}]]{comment}\n{body}", self.name)
        };
        self.items.iter().map(table).collect()
    }
}
