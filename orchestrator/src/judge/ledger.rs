//! Matches one target's known failures against what happened, and finds the ones that are stale.

use std::collections::{HashMap, HashSet};

use globset::GlobMatcher;
use serde_json::Value;

use crate::model::answer::Answer;
use crate::model::cell::{Cell, Failure, Outcome};
use crate::model::known::{Case, Entry, Item};
use crate::model::report::{Report, ScenarioResult, Stale};
use crate::support::json::equal;

struct Line<'a> {
    entry: usize,
    case: &'a Case,
    seen: Value,
    glob: Option<GlobMatcher>,
}

pub struct Ledger<'a> {
    entries: &'a [Entry],
    lines: Vec<Line<'a>>,
    by_name: HashMap<&'a str, Vec<usize>>,
    globs: Vec<usize>,
    /// The lines that described something in this run.
    confirmed: HashSet<usize>,
}

impl<'a> Ledger<'a> {
    pub fn new(entries: &'a [Entry]) -> Self {
        let mut ledger =
            Self { entries, lines: Vec::new(), by_name: HashMap::new(), globs: Vec::new(), confirmed: HashSet::new() };
        for (entry, case) in
            entries.iter().enumerate().flat_map(|(index, entry)| entry.cases.iter().map(move |case| (index, case)))
        {
            let line = Line { entry, case, seen: case.seen_value(), glob: case.glob() };
            let list =
                if line.glob.is_some() { &mut ledger.globs } else { ledger.by_name.entry(&case.scenario).or_default() };
            list.push(ledger.lines.len());
            ledger.lines.push(line);
        }
        ledger
    }

    pub fn reason(&self, entry: usize) -> &'a str {
        &self.entries[entry].reason
    }

    pub fn capability(&self, name: &str) -> Option<usize> {
        self.entries.iter().position(|entry| entry.capabilities.iter().any(|listed| listed == name))
    }

    /// The entry that lists this very failure.
    pub fn failure(&mut self, scenario: &str, failure: &Failure) -> Option<usize> {
        let (seen, message) = (failure.seen(), failure.error.as_deref().unwrap_or(""));
        self.confirm(scenario, |line| {
            line.is_at(failure.step)
                && line.case.path == failure.field
                && equal(&line.seen, &seen)
                && line.case.allows_error(message)
        })
    }

    /// The entry that accepts what this answer holds at a path that `explains` the divergence.
    pub fn divergence(
        &mut self,
        scenario: &str,
        step: usize,
        answer: &Answer,
        explains: impl Fn(&str) -> bool,
    ) -> Option<usize> {
        self.confirm(scenario, |line| line.case.divergence && line.holds(step, answer) && explains(&line.case.path))
    }

    /// Keeps accepted divergences from going stale where there was no reference to differ from.
    pub fn confirm_unchanged(&mut self, scenario: &str, answers: &[Answer]) {
        self.confirm(scenario, |line| {
            line.case.divergence && answers.iter().enumerate().any(|(step, answer)| line.holds(step, answer))
        });
    }

    pub fn accepts_divergence_in(&self, scenario: &str) -> bool {
        self.lines_for(scenario).any(|index| self.lines[index].case.divergence)
    }

    fn lines_for(&self, scenario: &str) -> impl Iterator<Item = usize> {
        let globs = self.globs.iter().filter(move |&&index| self.lines[index].names(scenario));
        self.by_name.get(scenario).into_iter().flatten().chain(globs).copied()
    }

    fn confirm(&mut self, scenario: &str, describes: impl Fn(&Line) -> bool) -> Option<usize> {
        let found: Vec<_> = self.lines_for(scenario).filter(|&index| describes(&self.lines[index])).collect();
        self.confirmed.extend(&found);
        found.first().map(|&index| self.lines[index].entry)
    }

    /// Whether another fault keeps the cell from showing that the line's own is gone.
    fn is_masked(&self, line: &Line, cell: &Cell, steps: usize) -> bool {
        let step = line.case.step.unwrap_or(usize::MAX);
        let is_unreached = match line.case.step {
            Some(step) => (cell.steps_run..steps).contains(&step),
            None => cell.steps_run < steps,
        };
        // A bundled case that goes stale is filed as fixed, which takes a build that is otherwise as bundled.
        let is_foreign =
            |failure: &Failure| failure.step <= step && failure.known.is_none_or(|entry| !self.entries[entry].bundled);
        is_unreached || self.entries[line.entry].bundled && cell.failures.iter().any(is_foreign)
    }

    pub fn stale(&self, target: &str, report: &Report) -> Vec<Stale> {
        let results: HashMap<_, _> = report.results.iter().map(|result| (result.name.as_str(), result)).collect();
        let unselected: HashSet<_> = report.suite.unselected.iter().map(String::as_str).collect();
        let mut stale = Vec::new();
        let mut add =
            |entry, item, why: &str| stale.push(Stale { target: target.to_owned(), entry, item, why: why.to_owned() });

        for (_, line) in self.lines.iter().enumerate().filter(|(index, _)| !self.confirmed.contains(index)) {
            let (named, partly_unselected): (Vec<&ScenarioResult>, _) = match line.glob {
                Some(_) => (
                    report.results.iter().filter(|result| line.names(&result.name)).collect(),
                    unselected.iter().any(|name| line.names(name)),
                ),
                None => (
                    results.get(&*line.case.scenario).copied().into_iter().collect(),
                    unselected.contains(&*line.case.scenario),
                ),
            };
            let cells = || named.iter().filter_map(|result| result.sdks.get(target));
            let untried = cells().any(|cell| matches!(cell.outcome, Outcome::Error | Outcome::NotRun))
                || !named.is_empty()
                    && named.iter().all(|result| self.is_masked(line, &result.sdks[target], result.steps.len()));
            if partly_unselected || untried || line.case.varies && !named.is_empty() {
                continue;
            }
            let why = match (named.is_empty(), cells().all(|cell| cell.passed)) {
                (true, _) => "it names no scenario",
                (_, true) if line.case.divergence => "it no longer differs in this way",
                (_, true) => "it passes now",
                _ => "it no longer fails in this way",
            };
            add(line.entry, Item::Case(line.case.clone()), why);
        }
        for (index, entry) in self.entries.iter().enumerate() {
            for name in entry.capabilities.iter().filter(|name| report.targets[target].capabilities.contains(name)) {
                add(index, Item::Capability(name.clone()), "the wrapper has it now");
            }
        }
        stale
    }
}

impl Line<'_> {
    fn names(&self, scenario: &str) -> bool {
        self.case.scenario == scenario || self.glob.as_ref().is_some_and(|glob| glob.is_match(scenario))
    }

    fn is_at(&self, step: usize) -> bool {
        self.case.step.is_none_or(|listed| listed == step)
    }

    fn holds(&self, step: usize, answer: &Answer) -> bool {
        self.is_at(step) && equal(&self.seen, &answer.at(&self.case.path)) && self.case.allows_error(&answer.message)
    }
}
