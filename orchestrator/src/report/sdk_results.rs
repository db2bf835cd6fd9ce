//! The results of `unit` or `e2e` while they come in. An SDK that never reports stays `not_run`.

use std::cell::RefCell;

use indexmap::IndexMap;
use serde_json::{Value, json};

use crate::model::cell::Outcome;
use crate::model::side::SideResult;
use crate::support::secrets;

pub struct SdkResults {
    results: RefCell<IndexMap<String, SideResult>>,
    gaps: RefCell<Vec<String>>,
}

impl SdkResults {
    pub fn new<'a>(names: impl Iterator<Item = &'a String>) -> Self {
        let planned = SideResult { outcome: Outcome::NotRun, summary: "did not finish".to_owned(), details: json!({}) };
        Self {
            results: RefCell::new(names.map(|name| (name.clone(), planned.clone())).collect()),
            gaps: RefCell::default(),
        }
    }

    pub fn post(&self, name: &str, outcome: Outcome, summary: &str, details: Value) {
        self.results.borrow_mut()[name] = SideResult { outcome, summary: secrets::redact(summary.to_owned()), details };
    }

    /// Records that an SDK has no verdict. The reason may have many lines.
    pub fn post_error(&self, name: &str, reason: &str) {
        let reason = secrets::redact(reason.to_owned());
        self.post(name, Outcome::Error, reason.lines().next().unwrap_or(""), json!({"error": reason}));
    }

    /// Records why the run as a whole is incomplete.
    pub fn post_gap(&self, reason: &str) {
        self.gaps.borrow_mut().push(secrets::redact(reason.to_owned()));
    }

    pub fn into_parts(self) -> (IndexMap<String, SideResult>, Vec<String>) {
        (self.results.into_inner(), self.gaps.into_inner())
    }
}
