//! Talks to running wrappers. It observes, and leaves all verdicts to later stages.

mod callback;
mod client;
mod fleet;
mod progress;
pub mod reply;
mod silence;
mod worker;

use serde_json::{Map, Value};

use crate::absmartly::actions::ASYNC_CREATION;
use crate::absmartly::collector::Collector;
use crate::absmartly::incumbent::Incumbent;
use crate::model::attempt::Fault;
use crate::model::scenario::Scenario;
pub use client::{Client, http_client_for};
pub use fleet::{Building, Fleet};
pub use progress::Progress;
pub use reply::excerpt;
pub use worker::Worker;

/// A wrapper that is ready for scenarios.
pub struct Link {
    pub client: Client,
    pub capabilities: Capabilities,
    /// Present when the wrapper can use it.
    pub collector: Option<Collector>,
    pub incumbent: Option<Incumbent>,
    /// Why it can create no context at all, once a refused creation has raised the question.
    pub creation_fault: tokio::sync::OnceCell<Option<Fault>>,
}

#[derive(Default)]
pub struct Capabilities(pub Map<String, Value>);

impl Capabilities {
    pub fn has(&self, name: &str) -> bool {
        self.0.get(name).map_or(name == ASYNC_CREATION, |flag| flag == true)
    }

    pub fn missing_for(&self, scenario: &Scenario) -> Vec<String> {
        scenario.requires.iter().filter(|name| !self.has(name)).cloned().collect()
    }

    pub fn concurrency(&self) -> usize {
        self.0.get("concurrency").and_then(Value::as_u64).unwrap_or(1).clamp(1, 32) as usize
    }
}
