//! The page of SDK bugs, made from the bundled known failures.

use std::fmt::Write;

use anyhow::Result;
use indexmap::IndexMap;
use itertools::Itertools;
use serde_json::Value;
use serde_json::json;

use crate::judge::known::KnownFile;
use crate::model::known::{Entry, Impact, Kind};

const INTRODUCTION: &str = "# SDK bugs found

Each line is one cause, in the release that the SDK's wrapper pins. To see one, run its scenario:

    conformance run --sdk javascript,python --filter SCENARIO -v

`conformance list bugs` writes this page from the wrappers' `known-failures.toml`. The causes are model-labelled, from each
SDK's source and from calling it directly.
";

const SECTIONS: [&str; 6] = [
    "A user gets another variant",
    "Events are lost, repeated or wrong",
    "Other bugs",
    "Bugs of an older SDK inside a binding",
    "Missing features",
    "Differences from the reference that are no bugs",
];

fn section(entry: &Entry) -> usize {
    match (entry.kind, entry.impact) {
        (Kind::SuiteAssumption, _) => 5,
        (_, Impact::Variant) => 0,
        (Kind::SdkBug | Kind::VersionDrift, Impact::Events) => 1,
        (Kind::SdkBug, Impact::Other) => 2,
        (Kind::VersionDrift, Impact::Other) => 3,
        (Kind::MissingFeature, _) => 4,
    }
}

/// For each section and reason, the SDKs that list it, with their entries.
type Causes = IndexMap<(usize, String), Vec<(String, Entry)>>;

fn causes(sdks: &[String]) -> Result<Causes> {
    let mut causes = Causes::new();
    for sdk in sdks {
        for entry in KnownFile::bundled(sdk)?.known {
            causes.entry((section(&entry), entry.reason.clone())).or_default().push((sdk.clone(), entry));
        }
    }
    causes.sort_by_key(|(section, _), _| *section);
    Ok(causes)
}

/// One item for each line of the page.
pub fn json(sdks: &[String]) -> Result<Value> {
    let bugs = causes(sdks)?.into_iter().map(|((_, reason), listed)| {
        let entries = || listed.iter().map(|(_, entry)| entry);
        json!({
            "sdks": listed.iter().map(|(sdk, _)| sdk).unique().collect_vec(),
            "kind": listed[0].1.kind,
            "impact": listed[0].1.impact,
            "reason": reason,
            "scenarios": entries().flat_map(|entry| &entry.cases).map(|case| &case.scenario).unique().collect_vec(),
            "capabilities": entries().flat_map(|entry| &entry.capabilities).unique().collect_vec(),
        })
    });
    Ok(json!({"bugs": bugs.collect_vec()}))
}

pub fn page(sdks: &[String]) -> Result<String> {
    let causes = causes(sdks)?;
    let mut page = INTRODUCTION.to_owned();
    for (index, title) in SECTIONS.iter().enumerate() {
        let mut rows = causes.iter().filter(|((section, _), _)| *section == index).peekable();
        if rows.peek().is_some() {
            write!(page, "\n## {title}\n\n| SDKs | Cause | Shown by |\n|---|---|---|\n")?;
        }
        for ((_, reason), listed) in rows {
            let sdks = listed.iter().map(|(sdk, _)| sdk).unique().join(", ");
            writeln!(page, "| {sdks} | {} | {} |", escape(reason), evidence(&listed[0].1))?;
        }
    }
    Ok(page)
}

fn evidence(entry: &Entry) -> String {
    match entry.cases.iter().map(|case| &case.scenario).unique().collect_vec()[..] {
        [] => entry.capabilities.iter().map(|name| format!("no `{name}`")).join(", "),
        [only] => format!("`{only}`"),
        [first, ref others @ ..] => format!("`{first}` and {} more", others.len()),
    }
}

fn escape(text: &str) -> String {
    text.chars().flat_map(|c| "\\|<>*_[]".contains(c).then_some('\\').into_iter().chain([c])).collect()
}
