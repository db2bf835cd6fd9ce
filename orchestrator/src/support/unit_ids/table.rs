//! Ids in one of several columns of a CSV file.

use anyhow::{Context, Result, bail, ensure};
use csv::{ReaderBuilder, StringRecord};
use itertools::Itertools;

use super::{Column, HEADER_LINES, Ids, ensure_intact, lines};

const SEPARATORS: [u8; 4] = *b"|\t;,";
/// So many rows tell a table from a list in which some ids hold a separator.
const SAMPLE_ROWS: usize = 1000;

struct Row<'a> {
    /// The file up to this row.
    before: &'a str,
    text: &'a str,
    cells: Vec<String>,
}

impl Row<'_> {
    fn line(&self) -> usize {
        self.before.matches('\n').count() + 1
    }
}

/// Leaves out empty rows, and the rule that a database's shell draws below the header.
fn rows(text: &str, separator: u8) -> impl Iterator<Item = Row<'_>> {
    let mut reader =
        ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(text.as_bytes());
    let mut record = StringRecord::new();
    let rows = std::iter::from_fn(move || {
        let start = reader.position().byte() as usize;
        reader.read_record(&mut record).expect("text in memory can be read in rows of any length").then(|| {
            let end = reader.position().byte() as usize;
            let own = text[start..end].trim_start_matches('\n');
            Row { before: &text[..end - own.len()], text: own, cells: record.iter().map(Into::into).collect() }
        })
    });
    let is_rule = |row: &Row| row.text.contains("---") && row.text.chars().all(|c| "-+|: \n".contains(c));
    rows.filter(move |row| !is_rule(row) && row.cells.iter().any(|cell| !cell.trim().is_empty()))
}

/// `None` if the text has only one column.
pub fn read(text: &str, column: &Column) -> Result<Option<Ids>> {
    let headers = SEPARATORS.into_iter().flat_map(|separator| {
        let named = rows(text, separator).take(HEADER_LINES).filter(|row| !column.matches(&row.cells).is_empty());
        named.map(move |row| (separator, row))
    });
    let headers = headers.collect_vec();
    let Some((separator, header)) = headers.iter().rev().max_by_key(|(_, row)| row.cells.len()) else {
        return ensure_one_column(text, column).map(|()| None);
    };
    let is_alone_on_top =
        |row: &Row| row.before.trim().is_empty() && !row.text.bytes().any(|c| SEPARATORS.contains(&c));
    let rival = headers.iter().find(|(by, row)| by == separator && row.cells.len() > 1 && row.cells != header.cells);
    // The top line heads a single column, unless it is the title of a table.
    let is_list =
        headers.iter().any(|(_, row)| is_alone_on_top(row)) && (rival.is_some() || !is_table(text, *separator));
    if header.cells.len() == 1 || is_list {
        return Ok(None);
    }
    if let Some((_, other)) = rival {
        bail!(
            "both line {} and line {} could be the header. {}",
            header.line(),
            other.line(),
            column.how_to_keep_lines()
        );
    }

    let position = column.position(&header.cells)?;
    let below =
        rows(text, *separator).filter(|row| row.before.len() > header.before.len() && row.cells != header.cells);
    let values = below.map(|row| id(&row, header, position).with_context(|| format!("line {}", row.line())));
    Ok(Some(Ids { values: values.try_collect()?, column: Some(header.cells[position].trim().to_owned()) }))
}

fn id(row: &Row, header: &Row, position: usize) -> Result<String> {
    let has_open_quote = row.text.matches('"').count() % 2 == 1 && row.cells.iter().any(|cell| cell.contains('\n'));
    ensure!(!has_open_quote, "a quote is opened and not closed");
    let filled = |row: &Row| row.cells.iter().rposition(|cell| !cell.trim().is_empty()).map_or(0, |last| last + 1);
    ensure!(
        row.cells.len() >= filled(header) && filled(row) <= header.cells.len(),
        "the header has {} columns and this row has {}; quote a value that holds the separator, and remove any footer",
        header.cells.len(),
        row.cells.len()
    );
    // Spaces belong to an id, unless the header shows that the columns are padded.
    let (cell, is_padded) = (&row.cells[position], header.cells[position].trim() != header.cells[position]);
    let id = if is_padded { lines::unquoted(cell.trim()).unwrap_or_else(|| cell.trim().into()) } else { cell.clone() };
    ensure_intact(&id).map(|()| id)
}

fn is_table(text: &str, separator: u8) -> bool {
    let widths = rows(text, separator).take(SAMPLE_ROWS).map(|row| row.cells.len()).collect_vec();
    widths.iter().filter(|width| **width > 1).count() * 2 > widths.len()
}

fn ensure_one_column(text: &str, column: &Column) -> Result<()> {
    let has_own_header = text.lines().find(|line| !line.trim().is_empty()).is_some_and(lines::is_name_for_ids);
    let tables = SEPARATORS.into_iter().filter(|separator| !has_own_header && is_table(text, *separator));
    let tops = tables.filter_map(|separator| {
        rows(text, separator).take(HEADER_LINES).min_by_key(|row| std::cmp::Reverse(row.cells.len()))
    });
    match tops.max_by_key(|row| row.cells.len()) {
        Some(top) => bail!("{}. {}", column.missing_from(&top.cells), column.how_to_keep_lines()),
        None => Ok(()),
    }
}
