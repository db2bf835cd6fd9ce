//! The format of absmartly/cross-sdk-tests: a JSON array.

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::{SourceFile, finish_steps};
use crate::absmartly::actions::{ASYNC_CREATION, Kind, creates_asynchronously};
use crate::model::scenario::{Expect, Level, Matching, Scenario, Step};
use crate::support::json::{RawMap, compact, raw};
use crate::support::text::printable;

/// In this format every other `createContextWith` goes through the SDK's fetch.
const PASSES_DATA_IN: &str = "01 - Context Creation - Ready with Data";
/// What some of its branches call that capability.
const OLDER_ASYNC_CREATION: &str = "asyncContext";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "a scenario")]
struct Written<'a> {
    name: String,
    description: Option<String>,
    category: Option<String>,
    #[serde(borrow)]
    context_data: Option<&'a RawValue>,
    #[serde(default)]
    requires: Vec<String>,
    steps: Vec<WrittenStep>,
}

#[derive(Deserialize)]
#[serde(expecting = "a step")]
struct WrittenStep {
    action: String,
    params: Option<RawMap>,
    expect: Option<Expect>,
}

pub fn parse(file: &SourceFile, unfinished: bool) -> Result<Vec<Scenario>> {
    let (mut scenarios, entries) = (Vec::new(), file.parse::<Vec<&RawValue>>(&file.text, 1, "")?);
    let has_scenarios = !entries.iter().all(|entry| is_no_scenario(entry));
    for (index, &text) in entries.iter().enumerate().filter(|(_, entry)| !(has_scenarios && is_no_scenario(entry))) {
        let line = file.line(text.get());
        let written: Written = file.parse(text.get(), line, Subject(index, text))?;
        if !written.steps.is_empty() {
            let scenario = translate(written, file, line, unfinished);
            scenarios.push(scenario.with_context(|| format!("{}:{line}: {}", file.name, Subject(index, text).name()))?);
        }
    }
    if scenarios.len() < entries.len() {
        let (name, left_out) = (printable(&file.name, 500), entries.len() - scenarios.len());
        note!("{name}: left out {left_out} of {} entries for having no steps.", entries.len());
    }
    Ok(scenarios)
}

/// Their runner passes over entries without `steps`. One that has its steps under another key is a mistake.
fn is_no_scenario(entry: &RawValue) -> bool {
    let is_meant_as_steps = |(key, value): (&String, &&RawValue)| {
        let items = || serde_json::from_str::<Vec<RawMap>>(value.get()).unwrap_or_default();
        strsim::damerau_levenshtein(&key.trim().to_lowercase(), "steps") <= 1
            || items().iter().any(|item| item.contains_key("action"))
    };
    let keys = serde_json::from_str::<HashMap<String, &RawValue>>(entry.get());
    keys.is_ok_and(|keys| !keys.contains_key("steps") && !keys.iter().any(is_meant_as_steps))
}

fn translate(written: Written, file: &SourceFile, line: usize, unfinished: bool) -> Result<Scenario> {
    let renamed = |name: String| if name == OLDER_ASYNC_CREATION { ASYNC_CREATION.to_owned() } else { name };
    let mut requires: Vec<_> = written.requires.into_iter().map(renamed).collect();
    let mut steps = Vec::new();
    for (index, WrittenStep { action, params, expect }) in written.steps.into_iter().enumerate() {
        ensure!(expect.is_some() || unfinished, "steps[{index}] has no `expect`; `conformance record` can fill it in");
        let fetch = action == "createContext" || action == "createContextWith" && written.name != PASSES_DATA_IN;
        let step = Step { action, params: params.unwrap_or_default(), expect: expect.unwrap_or_default(), fetch };
        if step.kind() == Kind::Create {
            ensure!(
                written.context_data.is_some() || step.action == "createContextFailed",
                "it creates a context but has no `contextData`"
            );
            requires.extend(creates_asynchronously(&step).then(|| ASYNC_CREATION.to_owned()));
        }
        steps.push(step);
    }
    Ok(Scenario {
        name: written.name,
        description: written.description.unwrap_or_default(),
        topic: written.category.unwrap_or_else(|| file.stem()),
        level: Level::Must,
        tags: Vec::new(),
        file: file.name.clone(),
        line,
        requires,
        matching: Matching::Partial,
        payload: written.context_data.map_or_else(|| Ok(raw(&())), compact).context("contextData")?.into(),
        script: Default::default(),
        steps: finish_steps(steps)?,
    })
}

/// Names a scenario in an error, even one that does not parse.
struct Subject<'a>(usize, &'a RawValue);

impl Subject<'_> {
    fn name(&self) -> String {
        let fields = serde_json::from_str::<RawMap>(self.1.get()).unwrap_or_default();
        fields.get("name").map_or_else(|| format!("scenario {}", self.0 + 1), |name| format!("scenario {name}"))
    }
}

impl std::fmt::Display for Subject<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{}: ", self.name())
    }
}
