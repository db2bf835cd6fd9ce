//! What a report says needs attention, in words that every renderer shares. The text is not yet escaped.

use indexmap::IndexMap;
use itertools::Itertools;

use crate::model::answer::Group;
use crate::model::cell::{Cell, Failure, Outcome, Verdict};
use crate::model::known::Item;
use crate::model::report::{Report, ScenarioResult, Stale};
use crate::model::target::TargetInfo;
use crate::suite::BUNDLED;
use crate::support::text::shell_word;

/// New failures of one target that are alike, with the first as the example.
pub struct Folded<'a> {
    pub target: &'a str,
    pub result: &'a ScenarioResult,
    pub cell: &'a Cell,
    pub others: Vec<&'a str>,
}

pub fn new_failures(report: &Report) -> Vec<Folded<'_>> {
    let mut folded: IndexMap<_, Folded> = IndexMap::new();
    for target in report.targets.keys() {
        for (result, cell) in report.results.iter().filter_map(|result| Some((result, result.sdks.get(target)?))) {
            if cell.verdict != Verdict::New || matches!(cell.outcome, Outcome::Pass | Outcome::NotRun) {
                continue;
            }
            // Errors with one message have one cause; wrong values rarely do.
            let likeness = match unlisted(cell).collect_vec()[..] {
                [] if cell.missing.is_empty() => continue,
                [] => cell.reason.as_deref(),
                [failure, ..] => failure.error.as_deref(),
            };
            let key = (target, likeness.ok_or(&result.name));
            let example = Folded { target, result, cell, others: Vec::new() };
            folded.entry(key).and_modify(|first| first.others.push(&result.name)).or_insert(example);
        }
    }
    folded.into_values().collect()
}

pub fn unlisted(cell: &Cell) -> impl Iterator<Item = &Failure> {
    cell.failures.iter().filter(|failure| failure.known.is_none())
}

pub fn place(failure: &Failure) -> String {
    let path = if failure.field.is_empty() { String::new() } else { format!(", {}", failure.field) };
    format!("step {} ({}){path}", failure.step, failure.action)
}

pub fn describe_groups(groups: &[Group]) -> String {
    groups.iter().map(|group| format!("{} from {}", group.value, group.sdks.join(", "))).join("; ")
}

pub fn describe_stale(stale: &Stale) -> String {
    let what = match &stale.item {
        Item::Case(case) => {
            let step = case.step.map_or_else(String::new, |step| format!(" step {step},"));
            format!("{},{step} {} = {}", case.scenario, case.path, case.seen)
        }
        Item::Capability(name) => format!("capability {name}"),
        Item::Finding(finding) => format!("finding {}", finding.id()),
    };
    format!("{what}: {}", stale.why)
}

/// Each reason for which the results are incomplete. `place` goes before a target's problem.
pub fn incompleteness(gaps: &[String], targets: &IndexMap<String, TargetInfo>, place: &str) -> Vec<String> {
    let problems =
        targets.iter().filter_map(|(name, target)| Some(format!("{place}{name} {}", target.problem.as_ref()?)));
    gaps.iter().cloned().chain(problems).collect()
}

/// The command that runs one scenario again on these targets.
pub fn rerun_command<'a>(
    report: &Report,
    result: &ScenarioResult,
    targets: impl IntoIterator<Item = &'a str>,
) -> String {
    let (mut launched, mut words) = (Vec::new(), Vec::new());
    for name in targets {
        let target = report.targets.get(name);
        match target.and_then(TargetInfo::url) {
            Some(url) => words.push(("--url", format!("{name}={url}"))),
            None => launched.push(name),
        }
        words.extend(target.and_then(TargetInfo::compose_file).map(|file| ("--compose", file.to_owned())));
        words.extend(
            report
                .wanted_reference
                .clone()
                .filter(|_| report.reference.as_deref() == Some(name))
                .map(|wanted| ("--reference", wanted)),
        );
    }
    let given = report.run.arguments.iter().flat_map(|word| word.splitn(2, '=')).collect_vec();
    for flag in ["--known-failures", "--timeout", "--collector-host"] {
        words.extend(given.iter().skip_while(|word| **word != flag).nth(1).map(|value| (flag, value.to_string())));
    }
    if !launched.is_empty() {
        words.insert(0, ("--sdk", launched.join(",")));
    }
    if !result.file.starts_with(BUNDLED) {
        words.push(("--scenarios", result.file.clone()));
    }
    words.push(("--filter", result.name.clone()));
    let words = words
        .into_iter()
        .unique()
        .map(|(flag, value)| format!("{flag}{}{}", if value.starts_with('-') { '=' } else { ' ' }, shell_word(&value)));
    let switches =
        ["--loose-error-match", "--no-batch"].into_iter().filter(|flag| given.contains(flag)).map(Into::into);
    format!("conformance run {}", words.chain(switches).format(" "))
}
