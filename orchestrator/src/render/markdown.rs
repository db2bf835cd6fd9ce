//! `summary.md`, for a pull request or a CI job's page.

use itertools::Itertools;

use super::{scores, step_summary};
use crate::model::findings::{DiffReport, Finding, TOTALS_HEADING};
use crate::model::report::{Divergence, Report};
use crate::report::explainer::{describe_divergence, describe_failure};
use crate::report::issues::{self, Folded};
use crate::report::view::{View, describe_diff, exit_word};
use crate::support::json::word;
use crate::support::text::{counted, printable};

const MOST_ITEMS: usize = 30;
const TEXT_LENGTH: usize = 600;

pub fn summary(view: View) -> String {
    let mut page = format!("## Conformance: {}\n\n{}.\n\n", exit_word(view.exit()), view.extent());
    page += &table(view);
    page += &section("Incomplete", view.incompleteness(), |reason| reason.lines().take(14).map(code).join("<br>"));
    page += &section("Left out", view.left_out(), |left_out| code(&left_out.to_string()));
    page.extend(view.report.map(run_sections));
    page.extend(view.diff.map(diff_sections));
    step_summary::fitted(&page, step_summary::LIMIT).into_owned()
}

fn table(view: View) -> String {
    let heading = [scores::heading(view), vec!["result"]].concat();
    let rows = scores::rows(view).into_iter().map(|row| {
        let is_figure = |cell: &str| cell.chars().all(|c| c.is_ascii_digit() || "/.-".contains(c));
        let cells = row.cells(view).into_iter().map(|cell| if is_figure(&cell) { cell } else { code(&cell) });
        format!("| {} | **{}** |\n", cells.format(" | "), word(row.standing))
    });
    format!("| {} |\n|{}\n{}", heading.join(" | "), "---|".repeat(heading.len()), rows.format(""))
}

fn run_sections(report: &Report) -> String {
    let (known, new): (Vec<_>, Vec<_>) = report.divergences.iter().partition(|divergence| divergence.known);
    let new = new.into_iter().unique_by(|divergence| &divergence.scenario).collect();
    let known = known.into_iter().unique_by(|divergence| &divergence.scenario).collect_vec();
    let stale = report.stale.iter().collect();
    let mut text = section("New disagreements between SDKs", new, divergence);
    text += &section("New failures", issues::new_failures(report), |folded| failure(report, &folded));
    text += &section("Stale known failures", stale, |stale| {
        format!("{}: {}", code(&stale.target), code(&issues::describe_stale(stale)))
    });
    if !known.is_empty() {
        let title = format!("Known disagreements in {}", counted(known.len(), "scenario"));
        let causes = known.into_iter().unique_by(|divergence| &divergence.reasons).collect();
        text += &folded(&title, &list(causes, divergence));
    }
    text
}

fn divergence(divergence: &Divergence) -> String {
    let blame = match &divergence.blamed[..] {
        [] => "No expectation or reference says who is wrong.".to_owned(),
        blamed => format!("Wrong: {}", code(&blamed.join(", "))),
    };
    let reasons = divergence.reasons.iter().take(2).map(|reason| code(reason));
    item(code(&divergence.scenario), [code(&describe_divergence(divergence)), blame].into_iter().chain(reasons))
}

fn failure(report: &Report, Folded { target, result, cell, others }: &Folded) -> String {
    let title = format!("**{}** {} on {}", word(cell.outcome), code(&result.name), code(target));
    let lacking = cell.reason.iter().filter(|_| !cell.missing.is_empty()).cloned();
    let problems = lacking.chain(issues::unlisted(cell).take(3).map(describe_failure)).map(|line| code(&line));
    let alike = others.first().map(|_| format!("The same in {}", counted(others.len(), "more scenario")));
    let rerun = format!("Rerun: {}", code(&issues::rerun_command(report, result, [*target])));
    item(title, problems.chain(alike).chain([rerun]))
}

fn diff_sections(diff: &DiffReport) -> String {
    let mut text = format!("\n### Generated cases\n\n{}.\n", describe_diff(diff));
    if !diff.totals.is_empty() {
        text += &format!("\n| {} |\n|{}\n", TOTALS_HEADING.join(" | "), "---|".repeat(TOTALS_HEADING.len()));
        for (name, inputs, counts) in diff.total_rows() {
            text += &format!("| {} | {inputs} | {} |\n", code(name), counts.parts().iter().format(" | "));
        }
    }
    let (known, new): (Vec<_>, Vec<_>) = diff.findings.iter().partition(|finding| finding.known);
    let findings = |findings| {
        list(findings, |finding: &Finding| {
            let lines = [issues::describe_groups(&finding.groups)].into_iter().chain(finding.remarks());
            let lines = lines.map(|line| code(&line)).chain([format!("Scenario: {}", code(&finding.file))]);
            item(format!("**{}** {}", word(finding.impact), code(&finding.summary)), lines)
        })
    };
    if !new.is_empty() {
        text += &format!("\n{}", findings(new));
    }
    if !known.is_empty() {
        text += &folded(&counted(known.len(), "known finding"), &findings(known));
    }
    text + &section("Limits of the search", diff.notes.iter().collect(), |note| code(note))
}

fn section<T>(title: &str, items: Vec<T>, describe: impl Fn(T) -> String) -> String {
    match items.len() {
        0 => String::new(),
        count => format!("\n### {title} ({count})\n\n{}", list(items, describe)),
    }
}

fn list<T>(items: Vec<T>, describe: impl Fn(T) -> String) -> String {
    let left_out = items.len().saturating_sub(MOST_ITEMS);
    let rest = (left_out > 0).then(|| format!("… and {left_out} more, in `report.html`"));
    items.into_iter().take(MOST_ITEMS).map(describe).chain(rest).map(|item| format!("- {item}\n")).join("")
}

fn item(title: String, lines: impl Iterator<Item = String>) -> String {
    [title].into_iter().chain(lines).join("\n  - ")
}

fn folded(title: &str, body: &str) -> String {
    format!("\n<details><summary>{title}</summary>\n\n{body}\n</details>\n")
}

/// Other people's text is always shown as code, where GitHub makes no links, mentions or emoji of it.
fn code(text: &str) -> String {
    let text = printable(text, TEXT_LENGTH);
    if !text.trim().is_empty() && !text.contains(['`', '|', '<']) {
        return format!("`{text}`");
    }
    let escaped = text.chars().map(|c| if c.is_ascii_punctuation() { format!("&#{};", c as u32) } else { c.into() });
    format!("<code>{}</code>", escaped.format(""))
}

#[cfg(test)]
mod tests {
    use super::code;

    #[test]
    fn markup_cannot_leave_its_span_or_its_table_cell() {
        assert_eq!(code("a/b *c* @d"), "`a/b *c* @d`");
        assert_eq!(code("`|<b>\n#"), "<code>&#96;&#124;&#60;b&#62;&#92;n&#35;</code>");
        assert_eq!(code(""), "<code></code>");
    }
}
