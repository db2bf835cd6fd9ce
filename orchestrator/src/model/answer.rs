//! What an SDK did at one step.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::support::json::{self, ABSENT, is_default};

/// The path that says whether a step raised.
pub const ERROR_PATH: &str = "error";

/// What an SDK did at one step.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Answer {
    #[serde(skip_serializing_if = "is_default")]
    pub status: Status,
    #[serde(skip_serializing_if = "Value::is_null")]
    pub result: Value,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub events: Vec<Event>,
    /// The SDK's error, or what a wrong time was.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub message: String,
    /// Whether the wrapper gave the error without saying which events came with it.
    #[serde(skip)]
    pub hides_events: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    #[default]
    Returned,
    Raised,
    Hung,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(expecting = "an event with a `type`")]
pub struct Event {
    #[serde(rename = "type")]
    pub kind: String,
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub data: Value,
}

impl Answer {
    pub fn event_types(&self) -> impl Iterator<Item = &str> {
        self.events.iter().map(|event| event.kind.as_str())
    }

    /// The value at a path such as `error`, `result.ready`, `events` or `events[0].data.variant`.
    pub fn at(&self, path: &str) -> Value {
        match path {
            ERROR_PATH => json!(self.status),
            "events" => self.event_types().collect(),
            _ => {
                let mut events = self.events.iter().enumerate();
                json::find("result", &self.result, path)
                    .or_else(|| events.find_map(|(index, event)| json::find(&event_path(index), &event.data, path)))
                    .map_or_else(|| ABSENT.into(), Value::clone)
            }
        }
    }
}

pub fn event_path(index: usize) -> String {
    format!("events[{index}].data")
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Group {
    pub value: Value,
    pub sdks: Vec<String>,
}
