//! Reads scenario files of both formats.

mod legacy;
pub mod native;
pub mod record;
pub mod select;
mod source;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};

use crate::absmartly::actions::Kind;
use crate::model::scenario::{Scenario, Step};
use crate::support::json::{NESTING_LIMIT, compact, ensure_shallow};
use crate::support::text::digest;
pub use source::{BUNDLED, SourceFile, find_files, is_visible, read_files};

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
