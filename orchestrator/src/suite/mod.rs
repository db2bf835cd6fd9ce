//! Scenarios, as the later stages see them whichever format they were written in.

mod legacy;
pub mod native;
pub mod record;
pub mod select;
mod source;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::absmartly::actions::{self, Kind};
use crate::absmartly::wire::Script;
use crate::support::json::{NESTING_LIMIT, RawMap, compact, ensure_shallow, is_default, present};
use crate::support::text::digest;
pub use source::{BUNDLED, SourceFile, find_files, is_visible, read_files};

#[derive(Debug)]
pub struct Scenario {
    pub name: String,
    pub description: String,
    pub topic: String,
    pub level: Level,
    pub tags: Vec<String>,
    pub file: String,
    pub line: usize,
    pub requires: Vec<String>,
    pub matching: Matching,
    pub payload: Arc<RawValue>,
    pub script: Script,
    pub steps: Arc<Vec<Step>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    /// A promise to users.
    #[default]
    Must,
    /// Particular to the reference.
    Should,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Matching {
    Exact,
    /// Objects match as subsets, and lists of scalars in any order.
    Partial,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Step {
    pub action: String,
    #[serde(default, skip_serializing_if = "RawMap::is_empty")]
    pub params: RawMap,
    pub expect: Expect,
    /// Whether a creation step lets the SDK fetch the payload.
    #[serde(skip)]
    pub fetch: bool,
}

impl Step {
    pub fn kind(&self) -> Kind {
        actions::kind(&self.action)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default, rename_all = "camelCase")]
pub struct Expect {
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub result: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub events: Option<Vec<ExpectedEvent>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error_contains: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub ordered_result: bool,
}

impl Expect {
    pub fn error_text(&self) -> Option<&str> {
        self.error_contains.as_deref().or(self.error.as_deref())
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ExpectedEvent {
    #[serde(rename = "type")]
    pub kind: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub data: Option<Value>,
}

pub struct Suite {
    pub scenarios: Vec<Scenario>,
    /// Stands for the scenarios' content, however their files were saved.
    pub digest: String,
}

impl Suite {
    /// Loads files and folders; with no paths, the bundled suite.
    pub fn load(paths: &[PathBuf]) -> Result<Self> {
        let mut scenarios = Vec::new();
        for file in read_files(paths)? {
            scenarios.extend(parse(&file, false)?);
        }
        ensure_distinct(&scenarios)?;
        let mut digests: Vec<_> = scenarios.iter().map(Scenario::digest).collect();
        digests.sort();
        Ok(Self { scenarios, digest: digest(digests.concat()) })
    }
}

pub fn ensure_distinct(scenarios: &[Scenario]) -> Result<()> {
    let mut places = HashMap::new();
    for scenario in scenarios {
        if let Some(first) = places.insert(&scenario.name, scenario) {
            let (Scenario { file, line, name, .. }, first) = (scenario, format!("{}:{}", first.file, first.line));
            bail!("{file}:{line}: the scenario name `{name}` is repeated; it is first used at {first}");
        }
    }
    Ok(())
}

/// `unfinished` lets expectations be missing, for `record` to fill in.
pub fn parse(file: &SourceFile, unfinished: bool) -> Result<Vec<Scenario>> {
    crate::support::secrets::declare_public(&file.text);
    match file.text.trim_start().chars().next() {
        Some('[') => legacy::parse(file, unfinished),
        Some('{') => native::parse(file, unfinished),
        Some(_) => bail!("{}:1: a scenario file is JSON without comments, and starts with `{{` or `[`", file.name),
        None => bail!("{}: the file is empty", file.name),
    }
}

impl Scenario {
    pub fn digest(&self) -> String {
        let content = (&self.name, self.level, &self.requires, &self.payload, &self.script, &self.steps);
        digest(serde_json::to_vec(&content).expect("all map keys are strings"))
    }
}

/// Checks what both formats ask of a list of steps, and drops the layout of their parameters.
fn finish_steps(mut steps: Vec<Step>) -> Result<Arc<Vec<Step>>> {
    let (mut has_context, count) = (false, steps.len());
    for (index, step) in steps.iter_mut().enumerate() {
        let mut finish = || {
            ensure!(
                !step.action.is_empty() && step.action.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c)),
                "`{}` is not the name of an action",
                step.action
            );
            if step.kind() == Kind::Create {
                has_context = true;
                ensure!(step.params.contains_key("units"), "missing parameter `units`");
                ensure!(
                    step.expect.error_text().is_none() || index + 1 == count,
                    "no step can follow a creation that raises"
                );
            }
            ensure!(
                has_context || step.kind() == Kind::Diagnostic,
                "`{}` comes before any context is created",
                step.action
            );
            for value in step.params.values_mut() {
                *value = compact(value)?;
            }
            let event_data = step.expect.events.iter().flatten().flat_map(|event| &event.data);
            ensure_shallow(event_data.chain(&step.expect.result), NESTING_LIMIT).context("expect")
        };
        finish().with_context(|| format!("steps[{index}]"))?;
    }
    Ok(Arc::new(steps))
}
