//! Groups SDKs by the values that they gave.

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use serde_json::Value;

use crate::model::answer::{Answer, ERROR_PATH, Group, Status, event_path};
use crate::support::json::{differences, equal};

#[derive(Debug, PartialEq)]
pub struct Disagreement {
    pub step: usize,
    pub path: String,
    pub groups: Vec<Group>,
}

/// The paths at which two comparable answers differ. What follows from a difference is not listed again.
pub fn differing_paths(a: &Answer, b: &Answer) -> Vec<String> {
    let mut paths = Vec::new();
    if a.status != b.status {
        paths.push(ERROR_PATH.to_owned());
    } else if a.status == Status::Returned {
        differences("result", &a.result, &b.result, &mut paths);
        if a.event_types().eq(b.event_types()) {
            for (index, (a, b)) in a.events.iter().zip(&b.events).enumerate() {
                differences(&event_path(index), &a.data, &b.data, &mut paths);
            }
        } else {
            paths.push("events".to_owned());
        }
    }
    paths
}

/// Every disagreement among the SDKs that reached each step. Paths come from pairs, so that a third SDK never moves one.
pub fn disagreements(transcripts: &[(&str, &[Answer])]) -> Vec<Disagreement> {
    let steps = transcripts.iter().map(|(_, answers)| answers.len()).max().unwrap_or(0);
    let mut found = Vec::new();
    for step in 0..steps {
        let reached = || transcripts.iter().filter_map(|(sdk, answers)| Some((*sdk, answers.get(step)?)));
        let mut distinct: Vec<&Answer> = Vec::new();
        for (_, answer) in reached() {
            if !distinct.contains(&answer) {
                distinct.push(answer);
            }
        }
        let mut involved: IndexMap<String, IndexSet<usize>> = IndexMap::new();
        for (a, b) in (0..distinct.len()).tuple_combinations() {
            for path in differing_paths(distinct[a], distinct[b]) {
                involved.entry(path).or_default().extend([a, b]);
            }
        }
        involved.sort_by_cached_key(|path, _| (!path.starts_with("result"), path.clone()));
        for (path, indices) in involved {
            let parties = reached().filter(|(_, answer)| indices.iter().any(|&index| distinct[index] == *answer));
            found.push(Disagreement {
                step,
                groups: group(parties.map(|(sdk, answer)| (sdk, answer.at(&path)))),
                path,
            });
        }
    }
    found
}

/// Groups appear in the order of their first SDK.
pub fn group<'a>(values: impl IntoIterator<Item = (&'a str, Value)>) -> Vec<Group> {
    let mut groups: Vec<Group> = Vec::new();
    for (sdk, value) in values {
        match groups.iter_mut().find(|group| equal(&group.value, &value)) {
            Some(group) => group.sdks.push(sdk.to_owned()),
            None => groups.push(Group { value, sdks: vec![sdk.to_owned()] }),
        }
    }
    groups
}
