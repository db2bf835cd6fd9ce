//! Reads unit ids as people export them: plain lines, CSV or JSON. What could be read in two ways is refused.

mod json;
mod lines;
mod table;
#[cfg(test)]
mod tests;

use std::path::Path;
use std::sync::LazyLock;

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use regex::Regex;

use super::files::{INPUT_LIMIT, read_text};
use super::text::{counted, printable};

/// A header is looked for in so many lines, since exports may start with a title.
const HEADER_LINES: usize = 10;

const AS_TEXT: &str = "export the ids as text. If it is the real id, give it as a string in a JSON array";

/// How to tell which column holds the ids.
pub struct Column<'a> {
    /// The name that the user gave.
    pub chosen: Option<&'a str>,
    pub unit_types: Vec<&'a str>,
}

struct Ids {
    /// Blank where a row has no id.
    values: Vec<String>,
    column: Option<String>,
}

pub fn read(file: &Path, column: &Column) -> Result<Vec<String>> {
    let text = read_text(file, INPUT_LIMIT)?.replace("\r\n", "\n").replace('\r', "\n");
    let ending = file.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let found = parse(&text, &ending, column).with_context(|| format!("cannot read the ids in {}", file.display()))?;
    let (blank, ids): (Vec<_>, Vec<_>) = found.values.into_iter().partition(|id| id.trim().is_empty());
    ensure!(!ids.is_empty(), "{} has no ids; put one on each line", file.display());
    if let Some(name) = found.column {
        let blank =
            if blank.is_empty() { String::new() } else { format!("; {} had none", counted(blank.len(), "row")) };
        note!("Read {} from the column `{}`{blank}.", counted(ids.len(), "id"), printable(&name, 100));
    }
    Ok(ids)
}

fn parse(text: &str, ending: &str, column: &Column) -> Result<Ids> {
    if json::is_meant(text, ending)? {
        return json::read(text, column);
    }
    let ids = table::read(text, column)?.map_or_else(|| lines::read(text, column), Ok)?;
    if ids.column.is_some() {
        ensure_only_ids(&ids.values)?;
    }
    Ok(ids)
}

/// A spreadsheet adds totals to a column, and writes whole numbers as amounts.
fn ensure_only_ids(column: &[String]) -> Result<()> {
    static AMOUNT: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"^(\d+\.0+|\d{1,3}(,\d{3})+)$").expect("valid"));
    let mut filled = column.iter().map(|id| id.trim()).filter(|id| !id.is_empty());
    if let Some(last) = filled.clone().next_back() {
        let is_total = ["total", "totals", "grand total", "sum"].contains(&last.to_lowercase().trim_end_matches(':'));
        ensure!(!is_total, "its last row, `{last}`, is a total and not an id; remove it");
    }
    let are_numbers = filled.clone().all(|id| AMOUNT.is_match(id) || lines::is_number(id));
    match filled.find(|id| are_numbers && AMOUNT.is_match(id)) {
        Some(amount) => bail!("`{amount}` is written as an amount; {AS_TEXT}"),
        None => Ok(()),
    }
}

impl Column<'_> {
    fn wanted(&self) -> Vec<&str> {
        self.chosen.map_or_else(|| self.unit_types.clone(), |name| vec![name])
    }

    /// The positions of the names that fit best: `Visitor ID` fits the unit type `visitor`, unless `visitor` is there.
    fn matches(&self, names: &[impl AsRef<str>]) -> Vec<usize> {
        let letters = |name: &str| name.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
        let stem = |name: &str| letters(name).trim_end_matches('s').trim_end_matches("id").to_owned();
        let as_typed = |name: &str| name.trim().to_owned();
        let spellings: [&dyn Fn(&str) -> String; 2] =
            if self.chosen.is_some() { [&as_typed, &letters] } else { [&letters, &stem] };
        let best = |wanted: &str| {
            let fitting = spellings.iter().filter(|spell| !spell(wanted).is_empty());
            let mut found =
                fitting.map(|spell| names.iter().positions(|name| spell(name.as_ref()) == spell(wanted)).collect_vec());
            found.find(|found| !found.is_empty()).unwrap_or_default()
        };
        self.wanted().into_iter().flat_map(best).unique().collect()
    }

    fn position(&self, names: &[impl AsRef<str>]) -> Result<usize> {
        match self.matches(names)[..] {
            [position] => Ok(position),
            [] if names.len() == 1 && self.chosen.is_none() => Ok(0),
            [] => bail!(self.missing_from(names)),
            _ => bail!("more than one column could hold them. {}", choice_among(names)),
        }
    }

    fn missing_from(&self, names: &[impl AsRef<str>]) -> String {
        format!("no column is named like `{}`. {}", self.wanted().join("` or `"), choice_among(names))
    }

    /// The way out for a list that is taken for something else.
    fn how_to_keep_lines(&self) -> String {
        format!("If each whole line is an id, add the header `{}` as the first line", self.wanted()[0])
    }
}

fn choice_among(names: &[impl AsRef<str>]) -> String {
    let names = names.iter().take(50).map(|name| format!("`{}`", printable(name.as_ref().trim(), 60))).join(", ");
    format!("The columns are {names}; choose one with --units-column NAME")
}

/// Sweeping what a spreadsheet made of an id would say nothing about the real one.
fn ensure_intact(id: &str) -> Result<()> {
    static ROUNDED: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"^\s*-?\d([.,]\d+)?[eE]\+\d+\s*$").expect("valid"));
    ensure!(!ROUNDED.is_match(id), "`{id}` is a long number that a spreadsheet has rounded; {AS_TEXT}");
    ensure!(!id.starts_with("=\""), "`{}` is a spreadsheet formula; export the values", printable(id, 60));
    Ok(())
}
