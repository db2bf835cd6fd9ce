//! The result of a run, for a terminal or a CI log.

use std::collections::HashMap;

use console::{Style, measure_text_width, style};
use itertools::Itertools;
use serde_json::Value;
use similar::{ChangeTag, TextDiff};

use super::scores::{self, Standing};
use crate::model::answer::Group;
use crate::model::cell::{Failure, Outcome, UNSUPPORTED_PATH, Verdict};
use crate::model::left_out::LeftOut;
use crate::model::report::{Divergence, Report};
use crate::report::issues::{self, Folded};
use crate::report::view::{View, describe_diff, side_exit};
use crate::support::exit::Exit;
use crate::support::json::word;
use crate::support::text::{counted, printable, printable_lines};

const NAME_LENGTH: usize = 160;
const VALUE_LENGTH: usize = 200;
/// How many of each kind of thing are shown without `-v`.
const DEFAULT_COUNT: usize = 12;

pub fn print(report: &Report, verbose: bool) {
    print_view(View::of(report), verbose);
}

pub fn most_shown(verbose: bool) -> usize {
    if verbose { usize::MAX } else { DEFAULT_COUNT }
}

pub fn print_view(view: View, verbose: bool) {
    if let Some(report) = view.report {
        if verbose {
            print_every_cell(report);
        }
        print_issues(report, most_shown(verbose));
    }
    if let Some(diff) = view.diff {
        say!("\n{}: {}.", style("Generated cases").bold(), describe_diff(diff));
        let new = diff.findings.iter().filter(|finding| !finding.known).collect();
        print_some(new, most_shown(verbose), "more new findings", |finding| {
            say!("  {} {}", style("NEW").red().bold(), printable(&finding.summary, 400));
            print_groups(&finding.groups);
            finding.remarks().iter().for_each(|remark| say!("      {}", printable(remark, 300)));
        });
    }
    print_incompleteness(&view.incompleteness());
    print_scores(view);
    print_ending(view);
}

fn print_issues(report: &Report, most: usize) {
    print_consistency(report, most);
    for (target, failures) in &issues::new_failures(report).iter().chunk_by(|folded| folded.target) {
        print_some(failures.collect_vec(), most, &format!("more for {}", name(target)), |folded| {
            print_failure(report, folded)
        });
    }
    if !report.stale.is_empty() {
        say!();
    }
    print_some(report.stale.iter().collect(), most, "more stale entries", |stale| {
        say!(
            "{} {}  {}",
            style("STALE").yellow().bold(),
            name(&stale.target),
            printable(&issues::describe_stale(stale), 400)
        );
    });
}

pub fn print_incompleteness(reasons: &[String]) {
    for reason in reasons {
        say!("\n{} {}", style("INCOMPLETE").red().bold(), printable_lines(reason, "  "));
    }
}

fn name(text: &str) -> String {
    printable(text, NAME_LENGTH)
}

pub fn print_some<T>(items: Vec<T>, most: usize, rest: &str, mut print: impl FnMut(T)) {
    let left_out = items.len().saturating_sub(most);
    items.into_iter().take(most).for_each(&mut print);
    if left_out > 0 {
        say!("  {}", style(format!("… and {left_out} {rest}; -v shows all")).dim());
    }
}

fn print_every_cell(report: &Report) {
    for result in &report.results {
        for (target, cell) in &result.sdks {
            let known = if cell.verdict == Verdict::Known { " (known)" } else { "" };
            say!("{:>11} {}  {}{known}", word(cell.outcome), name(target), name(&result.name));
        }
    }
}

fn print_consistency(report: &Report, most: usize) {
    if report.sdk_stats.values().filter(|stats| !stats.no_tests_run).count() < 2 {
        return;
    }
    let scenarios = report.cross_sdk_consistency.len();
    let assignments = report
        .divergences
        .iter()
        .filter(|divergence| divergence.is_assignment())
        .unique_by(|divergence| &divergence.scenario);
    match scenarios {
        0 => say!("\n{}: the SDKs agree at every step that they ran.", style("Consistency").bold()),
        _ => say!(
            "\n{}: the SDKs disagree in {}, on the variant in {}.",
            style("Consistency").bold(),
            counted(scenarios, "scenario"),
            assignments.count()
        ),
    }
    let results: HashMap<_, _> = report.results.iter().map(|result| (&result.name, result)).collect();
    let (known, new): (Vec<_>, Vec<_>) = report.divergences.iter().partition(|divergence| divergence.known);

    let new = new.into_iter().unique_by(|divergence| &divergence.scenario).collect();
    print_some(new, most, "more new disagreements", |divergence| {
        print_divergence(divergence, style("NEW").red().bold().to_string());
        match &divergence.blamed[..] {
            [] => say!("      No expectation or reference says who is wrong."),
            blamed => say!("      wrong: {}", name(&blamed.join(", "))),
        }
        let targets = divergence.groups.iter().flat_map(|group| &group.sdks).map(String::as_str);
        print_rerun(&issues::rerun_command(report, results[&divergence.scenario], targets));
    });
    let causes =
        known.iter().unique_by(|divergence| &divergence.scenario).unique_by(|divergence| &divergence.reasons).collect();
    print_some(causes, most, "more known causes", |divergence| {
        print_divergence(divergence, style("known").yellow().to_string());
        divergence
            .reasons
            .iter()
            .take(2)
            .for_each(|reason| say!("      {}", style(printable(reason, VALUE_LENGTH)).dim()));
    });
}

fn print_divergence(divergence: &Divergence, label: String) {
    let Divergence { scenario, step, action, path, groups, .. } = divergence;
    say!("  {label} {}  step {step} ({}), {}", name(scenario), name(action), name(path));
    print_groups(groups);
}

pub fn print_groups(groups: &[Group]) {
    for group in groups {
        say!(
            "      {}  {}",
            style(printable(&group.value.to_string(), VALUE_LENGTH)).bold(),
            printable(&group.sdks.join(", "), 400)
        );
    }
}

fn print_rerun(command: &str) {
    say!("      {} {}", style("rerun:").dim(), printable(command, 1000));
}

fn print_failure(report: &Report, Folded { target, result, cell, others }: &Folded) {
    say!(
        "\n{} {}  {}",
        style(word(cell.outcome).to_uppercase()).red().bold(),
        name(target),
        style(name(&result.name)).bold()
    );
    say!("  {}", style(printable(&format!("{}:{}  {}", result.file, result.line, result.description), 300)).dim());
    if !cell.missing.is_empty() {
        say!("  {}, and no known failure lists that", name(cell.reason.as_deref().unwrap_or("")));
    }
    let failures = issues::unlisted(cell).collect_vec();
    failures.iter().take(4).for_each(|failure| print_mismatch(failure));
    if failures.len() > 4 {
        say!("  … and {} more in the report", failures.len() - 4);
    }
    for request in cell.wire.iter().filter(|_| cell.outcome == Outcome::Fail).take(8) {
        let line =
            format!("{:>5} ms {} {} -> {}  {}", request.at, request.method, request.path, request.reply, request.body);
        say!("  {} {}", style("wire").dim(), printable(&line, VALUE_LENGTH));
    }
    if !others.is_empty() {
        say!("  The same in {}, such as {}", counted(others.len(), "more scenario"), name(others[0]));
    }
    print_rerun(&issues::rerun_command(report, result, [*target]));
}

fn print_mismatch(failure: &Failure) {
    say!("  {}", name(&issues::place(failure)));
    if !matches!(&*failure.field, "" | UNSUPPORTED_PATH) {
        let (expected, actual) = (failure.expected.to_string(), failure.actual.to_string());
        if expected.len().max(actual.len()) <= 100 {
            say!("      expected: {}\n      actual:   {}", printable(&expected, 100), printable(&actual, 100));
        } else {
            print_diff(&failure.expected, &failure.actual);
        }
    }
    if let Some(message) = &failure.error {
        say!("      {}", printable(message, 2 * VALUE_LENGTH));
    }
}

fn print_diff(expected: &Value, actual: &Value) {
    say!("      {} {}", style("- expected").red(), style("+ actual").green());
    let (expected, actual) = (format!("{expected:#}\n"), format!("{actual:#}\n"));
    let diff = TextDiff::from_lines(&expected, &actual);
    let operations = diff.grouped_ops(2).concat();
    for change in operations.iter().flat_map(|operation| diff.iter_changes(operation)).take(30) {
        let (sign, colour) = match change.tag() {
            ChangeTag::Delete => ('-', Style::new().red()),
            ChangeTag::Insert => ('+', Style::new().green()),
            ChangeTag::Equal => ('|', Style::new().dim()),
        };
        say!("      {}", colour.apply_to(format!("{sign} {}", printable(change.value().trim_end(), VALUE_LENGTH))));
    }
}

fn print_scores(view: View) {
    let rows = scores::rows(view);
    let lines = rows.iter().map(|row| {
        let status = match row.standing {
            Standing::Incomplete | Standing::Failed | Standing::Disagrees => Style::new().red(),
            Standing::KnownFailures => Style::new().yellow(),
            Standing::Conformant | Standing::Passed => Style::new().green(),
        };
        let cells = row.cells(view).into_iter().map(|cell| name(&cell));
        cells.chain([status.apply_to(word(row.standing)).to_string()]).collect()
    });
    print_table(&[scores::heading(view), vec![""]].concat(), lines.collect());
}

/// The cells must already be printable.
pub fn print_table(heading: &[&str], rows: Vec<Vec<String>>) {
    let heading = heading.iter().map(|title| style(title).bold().to_string()).collect_vec();
    let lines = || [&heading].into_iter().chain(&rows);
    let widths = (0..heading.len())
        .map(|column| lines().map(|line| measure_text_width(&line[column])).max().unwrap_or(0))
        .collect_vec();
    say!();
    for line in lines() {
        let cells = line
            .iter()
            .zip(&widths)
            .map(|(cell, width)| format!("{cell}{}", " ".repeat(width - measure_text_width(cell))));
        say!("{}", cells.format("  ").to_string().trim_end());
    }
}

pub fn label(exit: Exit) -> console::StyledObject<&'static str> {
    match exit {
        Exit::Green => style("OK").green().bold(),
        Exit::Failed => style("FAILED").red().bold(),
        Exit::Usage | Exit::Incomplete => style("INCOMPLETE").red().bold(),
    }
}

/// A sentence to end a closing line with, or nothing.
pub fn left_out<'a>(sdks: impl IntoIterator<Item = &'a LeftOut>) -> String {
    let names = sdks.into_iter().join(", ");
    if names.is_empty() { names } else { format!(" Left out: {}.", printable(&names, 1000)) }
}

fn print_ending(view: View) {
    let (took, left_out) = (view.extent(), left_out(view.left_out()));
    match view.exit() {
        Exit::Green => say!("\n{} {took}, and nothing new.{left_out}", label(Exit::Green)),
        Exit::Failed => {
            let listable = view.sides.iter().all(|side| side_exit(side) == Exit::Green);
            let advice = if listable { " Fix what is new, or list it with `conformance accept`." } else { "" };
            say!("\n{} after {took}.{left_out}{advice}", label(Exit::Failed))
        }
        _ => say!("\n{} {took}; not everything ran.{left_out}", label(Exit::Incomplete)),
    }
}
