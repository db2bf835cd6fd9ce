//! Judges findings against known failures, and accounts for every case and unit.

use std::cmp::Reverse;
use std::collections::HashSet;

use indexmap::IndexMap;
use itertools::Itertools;

use super::findings::Found;
use super::suspects::{Cluster, Nature, Suspect};
use super::{Searched, output};
use crate::judge::known_finding::objection;
use crate::model::findings::{Counts, DiffReport, Finding, Listing, Totals};
use crate::model::known::{Entry, ExactFinding, KnownFinding};

/// Adds the findings and totals to the report, and returns the text of each finding's file.
pub fn judge(report: &mut DiffReport, searched: &Searched, known: &IndexMap<String, Vec<Entry>>) -> Vec<String> {
    let listed = |target: &str| known.get(target).into_iter().flatten().flat_map(|entry| &entry.findings).collect_vec();
    let (mut findings, mut known_clusters) = (Vec::new(), HashSet::<Cluster>::new());
    for found in &searched.found {
        let mut finding = describe(found, searched, report.reference.as_ref());
        for owner in &found.owners {
            let (target, seen) = (&searched.names[owner.targets[1]], as_known(found, owner, searched));
            match objection(&listed(target), &seen) {
                None => known_clusters.extend(&owner.clusters),
                Some(objection) => {
                    finding.unlisted.push(target.clone());
                    finding.changes.extend(objection.change().map(|change| format!("{target} {change}")));
                    finding.listings.push(Listing { target: target.clone(), finding: seen });
                }
            }
        }
        finding.known = finding.unlisted.is_empty();
        let file = output::scenario_file(found, finding.file.trim_end_matches(".json"), &finding.summary);
        findings.push((finding, file));
    }
    findings.sort_by_cached_key(|(finding, _)| {
        (finding.malformed, finding.impact, Reverse(finding.occurrences), finding.file.clone())
    });
    let (findings, files) = findings.into_iter().unzip();
    report.findings = findings;

    for (name, tally) in searched.names.iter().zip(&searched.tallies) {
        let [cases, units] = [&tally.cases, &tally.units].map(|all| all.counts(|one| known_clusters.contains(one)));
        report.totals.insert(name.clone(), Totals { cases, units });
    }
    if let Some(Totals { cases, units }) = report.totals.values().next().copied() {
        let [cases, units] = [cases, units].map(|counts| Counts { not_compared: counts.sum(), ..Counts::default() });
        report.targets.keys().for_each(|name| _ = report.totals.entry(name.clone()).or_insert(Totals { cases, units }));
    }

    report.complete = report.gaps.is_empty() && report.targets.values().all(|target| target.problem.is_none());
    for target in report.targets.keys().filter(|_| report.complete && report.run.shard.is_none()) {
        let owns = |found: &&Found| found.owners.iter().any(|owner| searched.names[owner.targets[1]] == *target);
        let met: HashSet<_> = searched.found.iter().filter(owns).map(Found::id).collect();
        let ids = listed(target).into_iter().map(|listed| listed.id().to_owned()).unique();
        let unmet = ids.filter(|id| !met.contains(id)).collect_vec();
        if !unmet.is_empty() && Some(target) != report.reference.as_ref() {
            report.unmet.insert(target.clone(), unmet);
        }
    }
    files
}

/// The finding as if no known failure listed it.
fn describe(found: &Found, searched: &Searched, reference: Option<&String>) -> Finding {
    let example = found.example();
    let owners = found.owners.iter().map(|owner| &searched.names[owner.targets[1]]).collect_vec();
    let is_reference = Some(&found.baseline) == reference;
    let parties = found.groups.iter().flat_map(|group| &group.sdks).collect_vec();
    let differing = if is_reference { found.differing() } else { parties.clone() };
    let occurrences = found.owners.iter().map(|owner| searched.inputs_in(owner, |_| true)).sum::<u64>();
    let is_flaky = example.nature == Nature::Flaky;
    Finding {
        id: found.id(),
        summary: output::summary(found, &owners),
        impact: found.impact(),
        malformed: example.traits.malformed,
        step: example.difference.step,
        path: example.difference.path.clone(),
        groups: found.groups.clone(),
        message: example.seen.iter().rev().map(|answer| answer.message.clone()).find(|text| !text.is_empty()),
        reference_alone: is_reference && differing.len() > 1 && parties.len() == differing.len() + 1,
        differing: differing.into_iter().cloned().collect(),
        varying: owners.iter().filter(|_| is_flaky).map(|name| name.to_string()).collect(),
        rate: is_flaky.then(|| occurrences as f64 / searched.inputs_like(example).max(1) as f64),
        occurrences: occurrences as usize,
        known: false,
        unlisted: Vec::new(),
        changes: Vec::new(),
        listings: Vec::new(),
        file: format!("{}.json", output::scenario_id(found, owners[0])),
    }
}

/// What would list this target's part of the finding, and nothing more.
fn as_known(found: &Found, owner: &Suspect, searched: &Searched) -> KnownFinding {
    // The order of a map shows in other ways on each run.
    if owner.nature == Nature::Flaky && owner.is_unordered() {
        return KnownFinding::Id(found.id());
    }
    let (id, manner) = (found.id(), &owner.difference.manner);
    let is_alike = |other: &&Suspect| other.targets[1] == owner.targets[1] && other.difference.manner == *manner;
    let alike = searched.found.iter().filter(|other| other.id() == id).flat_map(|other| &other.owners).filter(is_alike);
    let (seen, error) = (manner.status, manner.error.clone());
    let kind =
        ExactFinding { id: id.clone(), seen, error, search: None, differences: None, answers: None, one_in: None };
    KnownFinding::Exact(if owner.nature == Nature::Flaky {
        let differences = searched.inputs_in(owner, |_| true).max(1);
        ExactFinding { differences: Some(differences), one_in: Some(searched.inputs_like(owner) / differences), ..kind }
    } else {
        let differences = alike.clone().map(|other| searched.inputs_in(other, |cluster| cluster.is_repeatable)).sum();
        let clusters = alike.flat_map(|other| &other.clusters).filter(|cluster| cluster.is_repeatable);
        let answers = format!("{:08x}", searched.tallies[owner.targets[1]].checksum(clusters));
        ExactFinding {
            search: Some(searched.digest.clone()),
            differences: Some(differences),
            answers: Some(answers),
            ..kind
        }
    })
}

impl Searched {
    /// How many cases and units had a difference that was folded into the suspect.
    fn inputs_in(&self, suspect: &Suspect, counts: impl Fn(&Cluster) -> bool) -> u64 {
        let clusters: HashSet<_> = suspect.clusters.iter().filter(|cluster| counts(cluster)).collect();
        let tally = &self.tallies[suspect.targets[1]];
        [&tally.cases, &tally.units].iter().map(|inputs| inputs.with(|cluster| clusters.contains(cluster))).sum()
    }

    /// How many were compared on its target: of the cases, the units or both, as it showed in them.
    fn inputs_like(&self, suspect: &Suspect) -> u64 {
        let clusters: HashSet<_> = suspect.clusters.iter().collect();
        let tally = &self.tallies[suspect.targets[1]];
        let kinds = [&tally.cases, &tally.units].into_iter();
        kinds
            .filter(|inputs| inputs.with(|cluster| clusters.contains(cluster)) > 0)
            .map(|inputs| inputs.compared())
            .sum()
    }
}
