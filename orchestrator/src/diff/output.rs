//! Writes findings as scenarios, and judges them against known failures.

use indexmap::IndexMap;
use itertools::Itertools;
use serde_json::{Value, json};

use super::Found;
use crate::absmartly::cases::in_file;
use crate::judge::known::Entry;
use crate::report::findings::{DiffReport, FINDINGS_FOLDER, Finding};
use crate::suite::native::usual_expectation;
use crate::support::exit::Exit;
use crate::support::json::readable;
use crate::support::text::digest;

/// Adds the findings to the report, and returns the text of each one's file.
pub fn judge(report: &mut DiffReport, found: &[Found], known: &IndexMap<String, Vec<Entry>>) -> Vec<String> {
    let listed = |target: &str| known.get(target).into_iter().flatten().flat_map(|entry| &entry.findings);
    let mut files = Vec::new();
    for found in found {
        let (id, name) = (found.id(), scenario_name(found));
        let is_reference = Some(&found.baseline) == report.reference.as_ref();
        let differing = found
            .groups
            .iter()
            .flat_map(|group| &group.sdks)
            .filter(|sdk| !is_reference || found.differing().contains(sdk));
        let differing = differing.cloned().collect_vec();
        let unlisted = found.owners.iter().filter(|owner| !listed(owner).contains(&id)).cloned().collect_vec();
        let summary = summary(found);
        files.push(scenario_file(found, &name, &summary));
        report.findings.push(Finding {
            impact: found.difference.impact(&found.case),
            malformed: found.malformed,
            step: found.difference.step,
            path: found.difference.path.clone(),
            groups: found.groups.clone(),
            reference_alone: is_reference
                && differing.len() > 1
                && found.groups.iter().map(|group| group.sdks.len()).sum::<usize>() == differing.len() + 1,
            varying: found.varying.clone(),
            occurrences: found.occurrences,
            known: unlisted.is_empty(),
            file: format!("{FINDINGS_FOLDER}/{name}.json"),
            id,
            summary,
            differing,
            unlisted,
        });
    }
    report.complete = report.gaps.is_empty() && report.targets.values().all(|target| target.problem.is_none());
    for target in report.targets.keys().filter(|_| report.complete && report.run.shard.is_none()) {
        let is_met = |id: &&String| found.iter().any(|found| found.owners.contains(target) && found.id() == **id);
        let unmet = listed(target).filter(|id| !is_met(id)).cloned().collect_vec();
        if !unmet.is_empty() && Some(target) != report.reference.as_ref() {
            report.unmet.insert(target.clone(), unmet);
        }
    }
    files
}

pub fn exit(report: &DiffReport) -> Exit {
    Exit::of(report.complete, report.findings.iter().any(|finding| !finding.known))
}

fn summary(found: &Found) -> String {
    let traits =
        found.cause.traits.iter().filter(|name| *name != "audience" || found.cause.traits.len() == 1).join(", ");
    let owners = found.owners.iter().sorted().join(", ");
    let is_shared = found.groups.iter().any(|group| found.owners.iter().all(|owner| group.sdks.contains(owner)));
    let symptom =
        if is_shared { found.cause.symptom.clone() } else { format!("other answers in {}", found.cause.area) };
    let traits = if traits.is_empty() { traits } else { format!(" ({traits})") };
    format!("{owners}: {symptom}{traits}, as in {}", found.case.gist())
}

fn scenario_name(found: &Found) -> String {
    let id = found.cause.id().to_lowercase();
    let words = id.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).take(10).join("-");
    format!("{words}-{}", &digest(format!("{} {} {}", found.cause.id(), found.baseline, found.owners[0]))[..6])
}

fn scenario_file(found: &Found, name: &str, summary: &str) -> String {
    let mut written = found.case.written(name);
    for (index, (_, expect)) in
        found.expectations.iter().enumerate().filter(|(_, (step, expect))| *expect != usual_expectation(step))
    {
        written["steps"][index]["expect"] = json!(expect);
    }
    let scenario = json!({
        "id": format!("{FINDINGS_FOLDER}/{name}"),
        "description": format!("Expects what {} does. Found in {summary}.", found.baseline),
        "level": if found.malformed { "should" } else { "must" },
        "experiments": Value::take(&mut written["experiments"]),
        "steps": Value::take(&mut written["steps"]),
    });
    format!("{}\n", readable(&in_file(scenario), 0))
}
