//! What the page shows; `page/types.d.ts` has the same shapes. A scenario's detail is parsed only when it is opened.

use indexmap::IndexSet;
use itertools::Itertools;
use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::model::cell::{Cell, Outcome, Verdict};
use crate::model::findings::{DiffReport, TOTALS_HEADING};
use crate::model::known::Kind;
use crate::model::report::{Divergence, Report, ScenarioResult};
use crate::model::scenario::{Level, Step};
use crate::model::target::RunInfo;
use crate::render::scores;
use crate::report::explainer::Explainer;
use crate::report::history::{Entry, Verdicts};
use crate::report::issues;
use crate::report::view::{View, describe_diff, exit_word};
use crate::support::json::word;
use crate::support::text::shell_word;

#[derive(Serialize)]
pub struct Overview<'a> {
    endings: Vec<(String, &'static str)>,
    extent: String,
    incomplete: Vec<String>,
    left_out: Vec<String>,
    rows: Vec<scores::Row<'a>>,
    sides: Vec<String>,
    runs: Vec<Value>,
    matrix: Option<Matrix<'a>>,
    diff: Option<Value>,
    trend: Vec<Value>,
}

#[derive(Serialize)]
struct Matrix<'a> {
    suite: &'a str,
    reference: Option<&'a str>,
    sdks: Vec<Value>,
    stale: Vec<String>,
    states: IndexSet<State>,
    scenarios: Vec<Line<'a>>,
}

/// All that the matrix and its filters need of a cell. Most cells share a few of these.
#[derive(PartialEq, Eq, Hash, Serialize)]
struct State {
    outcome: Outcome,
    verdict: Verdict,
    kinds: Vec<Kind>,
    answered: bool,
}

#[derive(Serialize)]
struct Line<'a> {
    name: &'a str,
    description: &'a str,
    topic: &'a str,
    level: Level,
    /// An index of `states` for each SDK.
    cells: Vec<usize>,
    /// Each way in which the SDKs split, as groups of their indices.
    splits: Vec<Vec<Vec<usize>>>,
}

pub fn overview(view: View<'_>) -> Overview<'_> {
    let of_report = view.report.into_iter().flat_map(|report| match &report.merged_from[..] {
        [] => std::slice::from_ref(&report.run),
        parts => parts,
    });
    let runs = of_report.chain(view.diff.map(|diff| &diff.run)).chain(view.sides.iter().map(|side| &side.run));
    Overview {
        endings: view.endings().into_iter().map(|(command, exit)| (command, exit_word(exit))).collect(),
        extent: view.extent(),
        incomplete: view.incompleteness(),
        left_out: view.left_out().iter().map(ToString::to_string).collect(),
        rows: scores::rows(view),
        sides: view.sides.iter().map(|side| word(side.kind)).collect(),
        runs: runs.map(run).collect(),
        matrix: view.report.map(matrix),
        diff: view.diff.map(findings),
        trend: trend(view),
    }
}

fn run(run: &RunInfo) -> Value {
    let command = format!("conformance {}", run.arguments.iter().map(|word| shell_word(word)).format(" "));
    json!({"started": run.started, "version": run.tool_version, "commit": run.tool_commit, "command": command})
}

fn matrix(report: &Report) -> Matrix<'_> {
    let (explainer, mut states) = (Explainer::new(report), IndexSet::new());
    let known = |name| report.known_failures.get(name).map_or(&[][..], Vec::as_slice);
    let lines = report.results.iter().map(|result| {
        let cells = report.targets.keys().map(|name| {
            let cell = &result.sdks[name];
            let kinds = cell.known.iter().map(|&entry| known(name)[entry].kind).unique().collect();
            let (outcome, verdict) = (cell.outcome, cell.verdict);
            states.insert_full(State { outcome, verdict, kinds, answered: cell.transcript.is_some() }).0
        });
        let indices = |sdks: &[String]| sdks.iter().filter_map(|name| report.targets.get_index_of(name)).collect_vec();
        let split = |found: &&Divergence| found.groups.iter().map(|group| indices(&group.sdks)).collect_vec();
        let splits = explainer.divergences(result).iter().map(split).unique().collect();
        let ScenarioResult { name, description, topic, .. } = result;
        Line { name, description, topic, level: result.level, cells: cells.collect(), splits }
    });
    let scenarios = lines.collect();
    let sdks = report.targets.iter().map(|(name, info)| {
        let known = known(name).iter().map(|entry| json!({"kind": entry.kind, "reason": entry.reason})).collect_vec();
        json!({"name": name, "version": info.version, "source": info.source, "commit": info.commit, "known": known})
    });
    Matrix {
        suite: &report.suite.digest,
        reference: report.reference.as_deref(),
        sdks: sdks.collect(),
        stale: report
            .stale
            .iter()
            .map(|stale| format!("{}: {}", stale.target, issues::describe_stale(stale)))
            .collect(),
        states,
        scenarios,
    }
}

fn findings(diff: &DiffReport) -> Value {
    let findings = diff.findings.iter().map(|finding| {
        let mut shown = json!(finding);
        // As text, since the browser would round large numbers.
        let groups = finding.groups.iter().map(|group| json!({"text": group.value.to_string(), "sdks": group.sdks}));
        shown["groups"] = groups.collect();
        shown["remarks"] = json!(finding.remarks());
        shown["replay"] = format!("conformance run --scenarios {}", shell_word(&finding.file)).into();
        shown
    });
    let rebucketing = diff.rebucketing.iter().filter(|row| row.differing > 0).collect_vec();
    let totals = diff
        .total_rows()
        .map(|(name, inputs, counts)| json!({"name": name, "inputs": inputs, "counts": counts.parts()}));
    json!({"summary": describe_diff(diff), "totals": {"heading": TOTALS_HEADING, "rows": totals.collect_vec()},
           "findings": findings.collect_vec(), "rebucketing": rebucketing, "notes": diff.notes})
}

/// The history, and this run if it is not there yet.
fn trend(view: View) -> Vec<Value> {
    let Some(history) = view.history.filter(|history| !history.runs.is_empty()) else { return Vec::new() };
    let current = view.report.map(Entry::of_report).into_iter().chain(view.diff.map(Entry::of_diff));
    let current = current.filter(|entry| !history.holds(entry)).collect_vec();
    let counts = |verdicts: &Verdicts| json!({"new": verdicts.new.len(), "known": verdicts.known.len()});
    let points = history.runs.iter().chain(&current).sorted_by_key(|entry| &entry.started).map(|entry| {
        let sdks = entry.sdks.iter().map(|(name, sdk)| json!({"name": name, "must": sdk.must, "should": sdk.should}));
        let findings = entry.diff.as_ref().map(|diff| counts(&diff.findings));
        json!({"started": entry.started, "complete": entry.complete, "sdks": sdks.collect_vec(), "findings": findings})
    });
    points.collect()
}

#[derive(Serialize)]
pub struct Detail<'a> {
    place: String,
    payload: &'a RawValue,
    steps: &'a [Step],
    transcripts: Vec<&'a RawValue>,
    /// For each SDK, an index of `transcripts`.
    answers: Vec<Option<usize>>,
    /// For each SDK, unless all is well.
    cells: Vec<Option<&'a Cell>>,
    reruns: Vec<Option<String>>,
    divergences: &'a [&'a Divergence],
}

pub fn detail<'a>(result: &'a ScenarioResult, explainer: &'a Explainer) -> Detail<'a> {
    let names = || explainer.report.targets.keys();
    let cells = || names().map(|name| &result.sdks[name]);
    let answers = |cell: &Cell| result.transcripts.keys().position(|id| Some(id) == cell.transcript.as_ref());
    Detail {
        place: format!("{}:{}", result.file, result.line),
        payload: &result.payload,
        steps: &result.steps,
        transcripts: result.transcripts.values().map(|answers| &**answers).collect(),
        answers: cells().map(answers).collect(),
        cells: cells().map(|cell| Some(cell).filter(|cell| cell.verdict != Verdict::Ok)).collect(),
        reruns: names().map(|name| explainer.rerun(result, name)).collect(),
        divergences: explainer.divergences(result),
    }
}
