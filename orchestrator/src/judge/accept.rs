//! Works out how an SDK's known failures must change to describe a report.

use itertools::Itertools;

use super::editor::Scope;
use super::explains;
use super::layers::{REGISTRY, source_word};
use crate::compare::error_kind;
use crate::launch::targets::sdk_of;
use crate::model::answer::Status;
use crate::model::cell::{Outcome, UNSUPPORTED_PATH, Verdict};
use crate::model::findings::{DiffReport, Finding};
use crate::model::known::{Case, Impact, Item, Kind, KnownFinding};
use crate::model::report::{Report, ScenarioResult};
use crate::model::target::TargetInfo;
use crate::suite::BUNDLED;
use crate::suite::select::Filter;

#[derive(Default)]
pub struct Changes {
    pub add: Vec<(Unlisted, Scope)>,
    pub switch_off: Vec<(Item, Scope)>,
    pub remove: Vec<(Item, Option<Scope>)>,
}

/// Something to list, with the kind and impact that it suggests.
pub struct Unlisted {
    pub item: Item,
    pub kind: Kind,
    pub impact: Impact,
    /// The reason that it had, if it only moves to a narrower scope.
    pub reason: Option<String>,
}

/// `targets` are builds of one SDK. What holds for only some of the run's builds is limited to those.
pub fn changes_for_run(report: &Report, targets: &[&String], filter: &Filter, edits_bundled: bool) -> Changes {
    let builds = report.targets.keys().filter(|name| sdk_of(name) == sdk_of(targets[0])).collect_vec();
    let scope = |target: &String, holds_for_all: bool| {
        let info = &report.targets[target];
        let release = info.version.as_ref().filter(|_| target.contains('@') && info.source == "registry");
        let is_pinned_too =
            builds.iter().any(|other| *other != target && report.targets[*other].version == info.version);
        let versions = release.filter(|_| !is_pinned_too).and_then(|version| format!("={version}").parse().ok());
        // A branch usually has the last release's version, so only its spelling tells it apart.
        Scope { target: (versions.is_none() && !holds_for_all).then(|| target.clone()), versions, source: None }
    };
    let items = |name| {
        unlisted(report, name, filter).into_iter().map(|found| found.item).collect::<std::collections::HashSet<_>>()
    };
    let found = builds.iter().map(|name| items(name)).collect_vec();
    let mut changes = Changes::default();
    for target in targets {
        for unlisted in unlisted(report, target, filter) {
            let everywhere = found.iter().all(|found| found.contains(&unlisted.item));
            changes.add.push((unlisted, scope(target, everywhere)));
        }
        for stale in report.stale.iter().filter(|stale| stale.target == **target) {
            let entry = &report.known_failures[*target][stale.entry];
            if matches!(&stale.item, Item::Case(case) if !filter.matches(&case.scenario, &[])) {
                continue;
            }
            let is_stale_for =
                |name: &String| report.stale.iter().any(|other| other.target == *name && other.item == stale.item);
            let unchanged = builds.iter().filter(|name| !is_stale_for(name)).collect_vec();
            if entry.bundled && !edits_bundled {
                changes.switch_off.push((stale.item.clone(), only_this_build(&report.targets[*target])));
                continue;
            }
            let listed = Scope { versions: entry.versions.clone(), target: entry.target.clone(), source: None };
            for name in unchanged.into_iter().filter(|_| listed == Scope::default()) {
                let moved = Unlisted {
                    item: stale.item.clone(),
                    kind: entry.kind,
                    impact: entry.impact,
                    reason: Some(entry.reason.clone()),
                };
                changes.add.push((moved, scope(name, false)));
            }
            changes.remove.push((stale.item.clone(), Some(listed)));
        }
    }
    changes
}

/// One build's fix says nothing of the others, whether or not they ran beside it.
fn only_this_build(info: &TargetInfo) -> Scope {
    let release = info.version.as_ref().filter(|_| info.source == REGISTRY);
    Scope {
        versions: release.and_then(|version| format!("={version}").parse().ok()),
        target: None,
        source: Some(source_word(info).unwrap_or(&info.source).to_owned()),
    }
}

/// `listed` are the findings that the targets' file has now.
pub fn changes_for_diff(
    diff: &DiffReport,
    targets: &[&String],
    filter: &Filter,
    prune: bool,
    listed: &[&KnownFinding],
) -> Changes {
    let is_wanted = |finding: &&Finding| {
        finding.unlisted.iter().any(|name| targets.contains(&name))
            && (filter.matches(&finding.id, &[]) || filter.matches(&finding.file, &[]))
    };
    let listings = diff.findings.iter().filter(is_wanted).flat_map(|finding| {
        let own = finding.listings.iter().filter(|listing| targets.contains(&&listing.target));
        let by_id = finding.listings.is_empty().then(|| KnownFinding::Id(finding.id.clone()));
        own.map(|listing| listing.finding.clone()).chain(by_id).map(|listing| (listing, finding.impact))
    });
    let is_unmet_by = |id: &String, target: &String| {
        Some(target) == diff.reference.as_ref() || diff.unmet.get(target).is_some_and(|ids| ids.contains(id))
    };
    let unmet = targets.iter().filter_map(|target| diff.unmet.get(*target)).flatten();
    let unmet = unmet.filter(|id| prune && targets.iter().all(|target| is_unmet_by(id, target)));
    let unmet = unmet.collect_vec();
    let gone = listed.iter().filter(|old| unmet.iter().any(|id| *id == old.id()));
    let add = listings.map(|(listing, impact)| {
        let item = Item::Finding(listing);
        (Unlisted { item, kind: Kind::SdkBug, impact, reason: None }, Scope::default())
    });
    Changes {
        add: add.collect(),
        remove: gone.map(|old| (Item::Finding((*old).clone()), None)).collect(),
        ..Changes::default()
    }
}

/// All that fails the run for one target and can be excused. Errors never can.
fn unlisted(report: &Report, target: &str, filter: &Filter) -> Vec<Unlisted> {
    let divergences =
        report.divergences.iter().filter(|divergence| divergence.unlisted.iter().any(|name| name == target));
    let divergences = divergences.into_group_map_by(|divergence| &divergence.scenario);
    let mut found = Vec::new();
    for result in report.results.iter().filter(|result| filter.matches(&result.name, &[])) {
        let Some(cell) = result.sdks.get(target).filter(|cell| cell.outcome != Outcome::Error) else { continue };
        if cell.verdict == Verdict::New {
            let lacks = |name: &String| Unlisted {
                item: Item::Capability(name.clone()),
                kind: Kind::MissingFeature,
                impact: Impact::Other,
                reason: None,
            };
            found.extend(cell.missing.iter().map(lacks));
        }
        for failure in cell.failures.iter().filter(|failure| failure.known.is_none()) {
            let error = failure.error.as_deref().filter(|_| failure.field != UNSUPPORTED_PATH);
            found.push(unlisted_case(result, case(result, failure.step, &failure.field, &failure.seen(), error)));
        }
        let mut listed: Vec<(usize, &str)> = Vec::new();
        for divergence in divergences.get(&result.name).into_iter().flatten() {
            let own = divergence.groups.iter().find(|group| group.sdks.iter().any(|name| name == target));
            let explained =
                listed.iter().any(|(step, cause)| *step == divergence.step && explains(cause, &divergence.path));
            if let (Some(own), false) = (own, explained) {
                listed.push((divergence.step, &divergence.path));
                let answers = cell.transcript.as_deref().and_then(|id| result.parsed_transcripts().remove(id));
                let answer = answers.as_ref().and_then(|answers| answers.get(divergence.step));
                let error = answer.filter(|answer| answer.status == Status::Raised).map(|answer| &*answer.message);
                let case = case(result, divergence.step, &divergence.path, &own.value, error);
                found.push(unlisted_case(result, Case { divergence: true, ..case }));
            }
        }
    }
    found.into_iter().unique_by(|unlisted| unlisted.item.clone()).collect()
}

fn case(result: &ScenarioResult, step: usize, path: &str, seen: &serde_json::Value, error: Option<&str>) -> Case {
    Case {
        scenario: if result.name.contains('*') { globset::escape(&result.name) } else { result.name.clone() },
        step: Some(step),
        path: path.to_owned(),
        seen: seen.to_string(),
        error: error.map(error_kind::wording),
        divergence: false,
        varies: false,
        file: Some(result.file.clone()).filter(|file| !file.starts_with(BUNDLED)),
    }
}

fn unlisted_case(result: &ScenarioResult, case: Case) -> Unlisted {
    let kind = if case.path == UNSUPPORTED_PATH { Kind::MissingFeature } else { Kind::SdkBug };
    let impact = Impact::of(case.step.map_or("", |step| result.action(step)), &case.path);
    Unlisted { item: Item::Case(case), kind, impact, reason: None }
}
