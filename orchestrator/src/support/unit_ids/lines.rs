//! One id on each line: a plain list, or a CSV file with one column.

use std::sync::LazyLock;

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use regex::Regex;

use super::{Column, HEADER_LINES, Ids, ensure_intact};
use crate::support::text::printable;

/// A line's number and its text.
type Line<'a> = (usize, &'a str);

pub fn read(text: &str, column: &Column) -> Result<Ids> {
    let lines = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty()).collect_vec();
    let header = header(&lines, column)?;
    let name = header.map(|position| lines[position].1);
    let below = lines[header.map_or(0, |position| position + 1)..].iter().filter(|(_, line)| Some(*line) != name);
    let below = below.copied().collect_vec();

    let is_csv = header.is_some() || below.iter().all(|(_, line)| unquoted(line).is_some() || is_number(line));
    let is_in_apostrophes = |(_, line): &Line| line.len() > 2 && line.starts_with('\'') && line.ends_with('\'');
    ensure!(
        below.is_empty() || !below.iter().all(is_in_apostrophes),
        "every line is in single quotes, which may be part of the ids or not; use double quotes, or none"
    );
    let id = |line: &str| {
        let id = match unquoted(line) {
            // A CSV writer may quote only the values that need it.
            Some(id) if is_csv || id.is_empty() || id.contains([',', ';', '\t', '|', '"']) => id,
            Some(_) => bail!(
                "{} is in quotes and other lines are not, so they may be part of the id or not; \
                 quote every line, or give a JSON array",
                printable(line, 60)
            ),
            None if is_csv && line.starts_with('"') => bail!("a quote is opened, and not closed at the line's end"),
            None => line.to_owned(),
        };
        ensure_intact(&id).map(|()| id)
    };
    let values = below.iter().map(|(number, line)| id(line).with_context(|| format!("line {number}")));
    Ok(Ids { values: values.try_collect()?, column: name.map(|name| name.trim().trim_matches('"').to_owned()) })
}

/// The value of a line that is one whole quoted CSV field.
pub fn unquoted(line: &str) -> Option<String> {
    let inner = line.trim().strip_prefix('"')?.strip_suffix('"')?;
    (!inner.replace("\"\"", "").contains('"')).then(|| inner.replace("\"\"", "\""))
}

/// Such as `id`, `user_id`, `anonymousId` or `UUID`.
pub fn is_name_for_ids(line: &str) -> bool {
    static NAME: LazyLock<Regex> = LazyLock::new(|| {
        let whole = "(?i:(user|unit|visitor|account|session|device|customer|client|anonymous|u|uu|gu|_)?ids?)";
        Regex::new(&format!(r#"^\s*"?({whole}|[A-Za-z_. -]+([_. -](?i:ids?|uu?id)|[a-z]I[dD]s?))"?\s*$"#))
            .expect("valid")
    });
    NAME.is_match(line)
}

pub fn is_number(line: &str) -> bool {
    line.trim().bytes().all(|byte| byte.is_ascii_digit())
}

/// The position of the line that names the column, if one does.
fn header(lines: &[Line], column: &Column) -> Result<Option<usize>> {
    let Some((&(_, first), others)) = lines.split_first() else { return Ok(None) };
    let is_named = |line| !column.matches(&[line]).is_empty() || column.chosen.is_none() && is_name_for_ids(line);
    let doubt = |(number, line): Line| {
        let (line, otherwise) = (printable(line.trim(), 60), column.how_to_keep_lines());
        format!(
            "line {number}, `{line}`, may be a header or an id. If it is a header, name it with --units-column. {otherwise}"
        )
    };
    if let Some(position) = lines.iter().take(HEADER_LINES).position(|(_, line)| is_named(line)) {
        let is_title =
            |(_, line): &Line| line.trim().contains(' ') || line.starts_with('#') || line.starts_with("sep=");
        let follows_a_title = lines[..position].iter().all(is_title) || lines[position].0 > lines[position - 1].0 + 1;
        ensure!(follows_a_title || column.chosen.is_some(), doubt(lines[position]));
        return Ok(Some(position));
    }
    ensure!(column.chosen.is_none(), column.missing_from(&[first]));

    // A word above ids that all have one shape, such as numbers or UUIDs.
    let is_word = first.trim_matches('"').chars().all(|c| c.is_alphabetic() || "_ ".contains(c));
    let has_digits = others.iter().all(|(_, line)| line.contains(|c: char| c.is_ascii_digit()));
    let are_alike = others.iter().all(|(_, line)| is_number(line.trim_matches('"')))
        || others.iter().map(|(_, line)| line.len()).all_equal_value().is_ok_and(|length| length != first.len());
    ensure!(!(is_word && others.len() > 2 && has_digits && are_alike), doubt(lines[0]));
    Ok(None)
}
