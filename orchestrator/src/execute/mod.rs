//! Talks to running wrappers. It observes, and leaves all verdicts to later stages.

mod callback;
mod client;
mod fleet;
mod progress;
pub mod reply;
mod silence;
mod suite_run;
mod worker;

use serde_json::{Map, Value};

use crate::absmartly::actions::{ASYNC_CREATION, Kind};
use crate::absmartly::collector::Collector;
use crate::absmartly::incumbent::Incumbent;
use crate::absmartly::wire::Exchange;
use crate::compare::{Answer, Status};
use crate::suite::{Scenario, Step};
pub use client::{Client, http_client_for};
pub use fleet::{Building, Fleet};
pub use progress::Progress;
pub use reply::excerpt;
pub use suite_run::run_suite;
pub use worker::Worker;

/// Why a step has no answer from the SDK.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Fault {
    #[error("unsupported: {0}")]
    Unsupported(String),
    /// The wrapper answers for its SDK here. Known failures list the name as a capability.
    #[error("the wrapper cannot show {0}")]
    Hidden(&'static str),
    #[error("protocol error: {0}")]
    Protocol(String),
    #[error("the wrapper gave no whole reply within {0}")]
    TimedOut(humantime::Duration),
    #[error("the connection to the wrapper failed: {0}")]
    Disconnected(String),
}

impl Fault {
    /// Whether the wrapper itself may be gone.
    pub fn is_silence(&self) -> bool {
        matches!(self, Self::TimedOut(_) | Self::Disconnected(_))
    }
}

/// What happened when one scenario ran on one target.
#[derive(Debug, Default)]
pub struct Attempt {
    pub answers: Vec<Answer>,
    /// Belongs to the step after the last answer.
    pub fault: Option<Fault>,
    pub wire: Vec<Exchange>,
}

impl Attempt {
    /// Adds a step's reply, and says whether the scenario can go on.
    pub fn push(&mut self, step: &Step, reply: Result<Answer, Fault>) -> bool {
        match reply {
            Ok(answer) => {
                let usable =
                    answer.status == Status::Returned || answer.status == Status::Raised && step.kind() != Kind::Create;
                self.answers.push(answer);
                usable
            }
            Err(fault) => {
                self.fault = Some(fault);
                false
            }
        }
    }
}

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
