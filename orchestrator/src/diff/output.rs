//! Writes a finding as a scenario, and words it for people.

use itertools::Itertools;
use serde_json::{Value, json};

use super::findings::Found;
use super::suspects::Nature;
use crate::absmartly::cases::in_file;
use crate::model::findings::FINDINGS_FOLDER;
use crate::suite::native::default_expectation;
use crate::support::json::readable;
use crate::support::text::digest;

/// `owners` are the names of the targets in which it was found.
pub fn summary(found: &Found, owners: &[&String]) -> String {
    let (example, cause) = (found.example(), found.example().cause());
    let traits = cause.traits.iter().filter(|name| *name != "audience" || cause.traits.len() == 1).join(", ");
    let is_shared = found.groups.iter().any(|group| owners.iter().all(|owner| group.sdks.contains(owner)));
    let symptom = if is_shared { cause.symptom.to_string() } else { format!("other answers in {}", cause.area) };
    let title = match example.nature {
        Nature::Steady if traits.is_empty() => symptom,
        Nature::Steady => format!("{symptom} ({traits})"),
        Nature::Flaky | Nature::Surplus => found.title().trim_end_matches(',').to_owned(),
    };
    format!("{}: {title}, as in {}", owners.iter().sorted().format(", "), example.case.gist())
}

/// The scenario's id, which is its file below the output folder without `.json`.
pub fn scenario_id(found: &Found, owner: &str) -> String {
    let (title, manner) = (found.title(), &found.example().difference.manner);
    let words = title.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).take(10).join("-");
    let identity = digest(format!("{title} {} {owner} {manner:?}", found.baseline));
    format!("{FINDINGS_FOLDER}/{}-{}", words.to_lowercase(), &identity[..6])
}

pub fn scenario_file(found: &Found, id: &str, summary: &str) -> String {
    let mut written = found.example().case.written(id);
    for (index, (_, expect)) in
        found.expectations.iter().enumerate().filter(|(_, (step, expect))| *expect != default_expectation(step))
    {
        written["steps"][index]["expect"] = json!(expect);
    }
    let scenario = json!({
        "id": id,
        "description": format!("Expects what {} does. Found in {summary}.", found.baseline),
        "level": if found.example().traits.malformed { "should" } else { "must" },
        "experiments": Value::take(&mut written["experiments"]),
        "steps": Value::take(&mut written["steps"]),
    });
    format!("{}\n", readable(&in_file(scenario), 0))
}
