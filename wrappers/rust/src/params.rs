//! A request's parameters, kept as JSON text until their type is known.

use std::collections::BTreeMap;

use absmartly_sdk::ContextData;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Number;
use serde_json::value::RawValue;

use crate::reply::{Failure, Outcome};

#[derive(Default, Deserialize)]
pub struct Params(BTreeMap<String, Box<RawValue>>);

impl Params {
    pub fn parse(body: &[u8]) -> Outcome<Self> {
        if body.is_empty() {
            return Ok(Self::default());
        }
        serde_json::from_slice(body).map_err(|error| Failure::Fault(format!("malformed body: {error}")))
    }

    pub fn raw(&self, key: &str) -> Outcome<&str> {
        let value = self.0.get(key).map(|value| value.get());
        value.ok_or_else(|| Failure::Fault(format!("missing parameter {key}")))
    }

    /// A part of the protocol: a value of another type is a malformed request.
    pub fn field<T: DeserializeOwned>(&self, key: &str) -> Outcome<T> {
        serde_json::from_str(self.raw(key).unwrap_or("null"))
            .map_err(|error| Failure::Fault(format!("missing or malformed {key}: {error}")))
    }

    /// An argument for the SDK: a value of another type is one that its API cannot express.
    pub fn arg<T: DeserializeOwned>(&self, key: &str) -> Outcome<T> {
        serde_json::from_str(self.raw(key)?)
            .map_err(|error| Failure::Unsupported(format!("the SDK cannot take {key}: {error}")))
    }

    pub fn optional_arg<T: DeserializeOwned + Default>(&self, key: &str) -> Outcome<T> {
        self.raw(key).map_or(Ok(T::default()), |_| self.arg(key))
    }

    pub fn text(&self, key: &str) -> Outcome<String> {
        self.arg(key)
    }
}

/// The SDK takes only strings, so a number becomes its decimal text.
#[derive(Deserialize)]
#[serde(untagged, expecting = "a unit id is a string or a number")]
pub enum UnitId {
    Text(String),
    Number(Number),
}

impl From<UnitId> for String {
    fn from(id: UnitId) -> Self {
        match id {
            UnitId::Text(text) => text,
            UnitId::Number(number) => number.to_string(),
        }
    }
}

/// Reads a payload from its original text with the SDK's own `Deserialize`.
pub fn context_data(json: &str) -> Outcome<ContextData> {
    serde_json::from_str(json).map_err(|error| Failure::Sdk(error.to_string()))
}
