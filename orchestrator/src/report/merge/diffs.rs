//! Joins the shards of one `diff`.

use std::path::{Component, Path, PathBuf};

use anyhow::{Result, ensure};
use itertools::Itertools;

use super::{joint_run, missing_shards};
use crate::model::findings::{DiffReport, Finding, Rebucketing};
use crate::report::inputs::Saved;

/// The scenario that replays a finding.
pub struct FindingFile {
    pub source: PathBuf,
    /// Its path below the output folder.
    pub name: String,
}

pub fn merge(parts: Vec<Saved<DiffReport>>) -> Result<(DiffReport, Vec<FindingFile>)> {
    for (a, b) in parts.iter().tuple_combinations() {
        let both = format!("{} and {}", a.path.display(), b.path.display());
        let (a, b) = (&a.content, &b.content);
        ensure!(a.seed == b.seed, "{both} have different seeds ({} and {})", a.seed, b.seed);
        ensure!(a.targets.keys().sorted().eq(b.targets.keys().sorted()), "{both} compare different targets");
        ensure!(a.reference == b.reference, "{both} have different references");
        let are_apart = a.run.shard.zip(b.run.shard).is_some_and(|(a, b)| a.count == b.count && a.index != b.index);
        ensure!(are_apart, "{both} hold repeated cases: they are not different shards of one `diff`");
    }
    let mut files = Vec::new();
    for Saved { path, content } in &parts {
        for Finding { file, .. } in content.findings.iter().filter(|finding| !finding.file.is_empty()) {
            let stays_inside = Path::new(file).components().all(|part| matches!(part, Component::Normal(_)));
            ensure!(
                stays_inside && file.starts_with("findings/"),
                "{}: `{file}` is not below findings/",
                path.display()
            );
            files.push(FindingFile { source: path.with_file_name(file), name: file.clone() });
        }
    }
    let run = joint_run(&parts.iter().map(|part| &part.content.run).collect_vec());
    let missing = missing_shards(parts.iter().filter_map(|part| part.content.run.shard));

    let mut merged = parts.into_iter().map(|part| part.content).reduce(join).unwrap_or_default();
    merged.run = run;
    merged.complete &= missing.is_none();
    merged.gaps.extend(missing.map(|shards| format!("`diff` lacks {shards}")));
    merged.findings.sort_by_key(|finding| (finding.malformed, finding.impact));
    files.retain(|file| merged.findings.iter().any(|finding| finding.file == file.name));
    Ok((merged, files.into_iter().unique_by(|file| file.name.clone()).collect()))
}

fn join(mut joined: DiffReport, part: DiffReport) -> DiffReport {
    joined.complete &= part.complete;
    joined.cases = joined.cases.saturating_add(part.cases);
    add_new(&mut joined.gaps, part.gaps);
    add_new(&mut joined.notes, part.notes);
    for (name, info) in part.targets.into_iter().filter(|(_, info)| info.problem.is_some()) {
        joined.targets.insert(name, info);
    }
    for (name, count) in part.assignments {
        let total = joined.assignments.entry(name).or_default();
        *total = total.saturating_add(count);
    }
    for (name, totals) in part.totals {
        let joint = joined.totals.entry(name).or_default();
        joint.cases.add(totals.cases);
        joint.units.add(totals.units);
    }
    // A known finding is unmet only if no shard met it.
    for (name, ids) in &mut joined.unmet {
        ids.retain(|id| part.unmet.get(name).is_some_and(|others| others.contains(id)));
    }
    joined.unmet.retain(|_, ids| !ids.is_empty());
    part.rebucketing.into_iter().for_each(|row| add_rebucketing(&mut joined.rebucketing, row));
    part.findings.into_iter().for_each(|finding| add_finding(&mut joined.findings, finding));
    joined
}

fn add_rebucketing(rows: &mut Vec<Rebucketing>, row: Rebucketing) {
    let is_alike =
        |other: &&mut Rebucketing| other.class == row.class && other.sdks.iter().all(|sdk| row.sdks.contains(sdk));
    let Some(joint) = rows.iter_mut().find(is_alike) else { return rows.push(row) };
    joint.units = joint.units.saturating_add(row.units);
    joint.differing = joint.differing.saturating_add(row.differing);
    joint.share = joint.differing as f64 / joint.units.max(1) as f64;
}

fn add_finding(findings: &mut Vec<Finding>, finding: Finding) {
    let Some(joint) = findings.iter_mut().find(|other| other.id == finding.id) else { return findings.push(finding) };
    let compared = |finding: &Finding| finding.rate.map(|rate| finding.occurrences as f64 / rate);
    let compared = compared(joint).zip(compared(&finding)).map(|(a, b)| a + b);
    joint.occurrences = joint.occurrences.saturating_add(finding.occurrences);
    joint.rate = compared.map(|compared| joint.occurrences as f64 / compared).or(joint.rate);
    joint.listings.extend(finding.listings);
    add_new(&mut joint.changes, finding.changes);
    joint.known &= finding.known;
    add_new(&mut joint.unlisted, finding.unlisted);
    add_new(&mut joint.varying, finding.varying);
}

fn add_new(list: &mut Vec<String>, more: Vec<String>) {
    *list = list.drain(..).chain(more).unique().collect();
}
