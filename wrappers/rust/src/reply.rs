//! The protocol's replies.

use serde_json::{Map, Value};

/// A status and a JSON body.
pub type Http = (u16, String);
pub type Outcome<T = Value> = Result<T, Failure>;

pub enum Failure {
    /// The SDK returned an error or panicked.
    Sdk(String),
    Unsupported(String),
    Hung,
    NotFound(String),
    /// The request was malformed, or the wrapper failed.
    Fault(String),
}

/// The SDK's errors are plain strings.
impl From<String> for Failure {
    fn from(message: String) -> Self {
        Self::Sdk(message)
    }
}

pub struct Reply {
    pub status: u16,
    body: Map<String, Value>,
}

impl Reply {
    pub fn new(outcome: Outcome, events: Vec<Value>) -> Self {
        let (status, key, value) = match outcome {
            Ok(result) => (200, "result", result),
            Err(Failure::Sdk(text)) => (400, "error", text.into()),
            Err(Failure::NotFound(text)) => (404, "error", text.into()),
            Err(Failure::Fault(text)) => (500, "error", text.into()),
            Err(Failure::Unsupported(text)) => (501, "error", text.into()),
            Err(Failure::Hung) => (504, "error", "the SDK call did not finish in time".into()),
        };
        let mut body = Map::from_iter([(key.into(), value)]);
        match status {
            200 | 400 => body.insert("events".into(), events.into()),
            500 => body.insert("wrapperFault".into(), true.into()),
            504 => body.insert("hung".into(), true.into()),
            _ => None,
        };
        Self { status, body }
    }

    pub fn into_http(self) -> Http {
        (self.status, Value::Object(self.body).to_string())
    }

    pub fn into_batch_step(mut self) -> Value {
        self.body.insert("status".into(), self.status.into());
        self.body.into()
    }
}

impl From<Outcome> for Reply {
    fn from(outcome: Outcome) -> Self {
        Self::new(outcome, Vec::new())
    }
}

impl From<Failure> for Reply {
    fn from(failure: Failure) -> Self {
        Err(failure).into()
    }
}
