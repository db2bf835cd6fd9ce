//! Generated cases: how they are made, described and simplified.

mod audience_traits;
mod audiences;
mod behaviour;
pub mod ids;
mod patterns;
pub mod population;
mod simplify;
pub mod symptom;
pub mod traits;
mod values;

use anyhow::{Context, Result};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::model::scenario::Scenario;
use crate::suite::{self, SourceFile, native};
pub use behaviour::generate;

/// The unit type and the experiment name that the scenario format assumes.
const UNIT_TYPE: &str = "visitor";
const EXPERIMENT: &str = "exp";
const PLAIN_ID: &str = "a";
/// Among a refresh's changes, drops the experiment.
const REMOVED: &str = "removed";

/// A scenario without expectations. Experiments hold only what differs from the format's defaults.
#[derive(Clone, Debug, Serialize)]
pub struct Case {
    pub experiments: Vec<Value>,
    pub steps: Vec<Call>,
}

/// The parameters of `refresh` are its changes to the first experiment, so that they shrink on their own.
#[derive(Clone, Debug, Serialize)]
pub struct Call {
    pub action: &'static str,
    pub params: Value,
}

fn call(action: &'static str, params: Value) -> Call {
    Call { action, params }
}

fn create(id: impl Into<Value>) -> Call {
    call("createContextWith", json!({"units": {UNIT_TYPE: id.into()}}))
}

fn peek(name: &str) -> Call {
    call("peek", json!({"experimentName": name}))
}

fn name_of(experiment: &Value) -> &str {
    experiment["name"].as_str().unwrap_or(EXPERIMENT)
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn members(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flat_map(Map::iter)
}

impl Case {
    /// The case as one scenario of a file.
    pub fn written(&self, id: &str) -> Value {
        let mut served = self.experiments.clone();
        let steps = self.steps.iter().map(|Call { action, params }| match *action {
            "refresh" => {
                if params.get(REMOVED).is_some() {
                    served = served.iter().skip(1).cloned().collect();
                } else if let Some(first) = served.first_mut() {
                    members(params).for_each(|(key, value)| first[key] = value.clone());
                }
                json!({"action": action, "params": {"experiments": served}})
            }
            _ if members(params).next().is_none() => json!({"action": action}),
            _ => json!({"action": action, "params": params}),
        });
        json!({"id": id, "experiments": self.experiments, "steps": steps.collect::<Vec<_>>()})
    }

    /// Goes through the loader, so that a finding's file replays exactly what was run.
    pub fn scenario(&self) -> Result<Scenario> {
        let file = SourceFile::new("generated".to_owned(), in_file(self.written("generated")).to_string());
        suite::parse(&file, true)?.pop().context("a generated file has one scenario")
    }

    /// The part of a shrunk case that says most about it, in a few words.
    pub fn gist(&self) -> String {
        const LENGTH: usize = 100;
        let mut parts = Vec::new();
        for (key, value) in self.experiments.iter().flat_map(members) {
            match key.as_str() {
                "audience" => parts.push(value.pointer("/filter/0").unwrap_or(value).to_string()),
                "audienceStrict" => {}
                "split" if *value == json!([0, 1]) => {}
                _ => parts.push(format!("{key} {value}")),
            }
        }
        for Call { action, params } in &self.steps {
            let values = members(params)
                .filter(|(key, _)| *key != "experimentName")
                .map(|(_, value)| value.get(UNIT_TYPE).unwrap_or(value));
            let values: Vec<_> = values.map(Value::to_string).collect();
            match *action {
                "createContextWith" if values == [json!(PLAIN_ID).to_string()] => {}
                "refresh" if !values.is_empty() => parts.push(format!("refresh({params})")),
                _ => parts.push(format!("{}({})", action.replace("ContextWith", ""), values.join(", "))),
            }
        }
        let gist = parts.join(" ");
        if gist.chars().count() > LENGTH { gist.chars().take(LENGTH).chain(['…']).collect() } else { gist }
    }

    /// Falls with every simplification, which ends shrinking.
    pub fn weight(&self) -> usize {
        let text = serde_json::to_string(self).unwrap_or_default();
        text.bytes().map(|byte| if matches!(byte, b'a' | b'0' | b'1') { 2 } else { 3 }).sum()
    }
}

pub fn in_file(scenario: Value) -> Value {
    json!({"version": native::VERSION, "scenarios": [scenario]})
}

/// Seeded choices. Each stream is independent, so one case never depends on how many came before.
struct Dice(ChaCha8Rng);

impl Dice {
    fn new(seed: u64, stream: u64) -> Self {
        let mut generator = ChaCha8Rng::seed_from_u64(seed);
        generator.set_stream(stream);
        Self(generator)
    }

    fn below(&mut self, limit: usize) -> usize {
        self.0.random_range(0..limit as u64) as usize
    }

    fn chance(&mut self, percent: usize) -> bool {
        self.below(100) < percent
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices.choose(&mut self.0).expect("there is a choice").clone()
    }

    /// One item of a JSON array.
    fn among(&mut self, choices: Value) -> Value {
        self.pick(items(&choices))
    }

    fn several<T>(&mut self, counts: std::ops::RangeInclusive<usize>, mut make: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..counts.start() + self.below(counts.end() - counts.start() + 1)).map(|_| make(self)).collect()
    }
}
