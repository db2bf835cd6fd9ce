//! The wrappers of absmartly/cross-sdk-tests answer for their SDK in places. What they hide is not held against it.

use std::time::Duration;

use serde_json::{Value, json};

use super::actions::{Kind, is_extension};
use super::probes;
use super::session::context_route;
use crate::execute::{Capabilities, Client, reply};
use crate::model::answer::{Answer, Status};
use crate::model::attempt::{Attempt, Fault};
use crate::model::scenario::{Matching, Scenario, Step};
use crate::support::json::{RawMap, field};

/// They announce these whether or not the loaded release has the call. Each is also the name of its action.
const ANNOUNCED_BLINDLY: [&str; 5] =
    ["getUnits", "getAttributes", "readyError", "variableKeysMap", "globalCustomFieldKeys"];
/// How JavaScript, Python, Ruby, PHP, Elixir and Dart say that there is no such method.
const NO_SUCH_METHOD: [&str; 5] =
    ["is not a function", "has no attribute", "undefined method", "is undefined or private", "NoSuchMethodError"];

pub struct Incumbent {
    /// The announced capabilities that its SDK turned out to lack.
    pub lacking: Vec<&'static str>,
    /// Theirs have no `sdkVersion`. One that gives null may be a new wrapper, whose expected errors are then believed.
    is_certain: bool,
}

impl Incumbent {
    /// `None` for a wrapper that shows any sign of our protocol.
    pub async fn recognize(client: &Client, capabilities: &Capabilities, health: &Value) -> Option<Self> {
        if health["sdkVersion"].is_string() || capabilities.0.keys().any(|name| is_extension(name)) {
            return None;
        }
        let is_certain = health.get("sdkVersion").is_none();
        // A wrapper that fails here is left for the scenarios to show.
        let lacking = if is_certain { lacking(client, capabilities).await.unwrap_or_default() } else { Vec::new() };
        Some(Self { lacking, is_certain })
    }

    /// Ends the attempt at the first answer that may be the wrapper's own. Their own scenarios were written for that.
    pub fn leave_out_own_answers(&self, scenario: &Scenario, attempt: &mut Attempt) {
        if scenario.matching == Matching::Partial {
            return;
        }
        let lacking = self.lacking.iter().find(|name| scenario.requires.iter().any(|needed| needed == *name));
        if let Some((step, name)) =
            lacking.map(|name| (0, *name)).or_else(|| first_hidden(scenario, &attempt.answers, self.is_certain))
        {
            attempt.answers.truncate(step);
            attempt.fault = Some(Fault::Hidden(name));
        }
    }
}

async fn lacking(client: &Client, capabilities: &Capabilities) -> Result<Vec<&'static str>, Fault> {
    let mut announced = ANNOUNCED_BLINDLY.into_iter().filter(|name| capabilities.has(name)).peekable();
    let mut lacking = Vec::new();
    if announced.peek().is_some() {
        let body =
            json!({"data": probes::payload(), "units": {probes::UNIT_TYPE: "a"}, "options": {"publishDelay": -1}});
        let (status, created) = client.send(reqwest::Method::POST, "/context", Some(&body), Duration::ZERO).await?;
        let context = context_route(&reply::single(status, &created)?.result)?;
        for name in announced {
            let answer = client.action(&format!("{context}/{name}"), Some(&RawMap::new()), Duration::ZERO).await;
            let is_missing = |answer: Answer| NO_SUCH_METHOD.iter().any(|words| answer.message.contains(words));
            lacking.extend(answer.is_ok_and(is_missing).then_some(name));
        }
        client.discard(&context).await;
    }
    Ok(lacking)
}

#[derive(Clone, Copy, Default)]
struct State {
    is_loading: bool,
    is_finalized: bool,
}

/// The step, and the name under which known failures list what is hidden there.
fn first_hidden(
    scenario: &Scenario,
    answers: &[Answer],
    doubts_expected_errors: bool,
) -> Option<(usize, &'static str)> {
    let mut state = State::default();
    scenario.steps.iter().zip(answers).enumerate().find_map(|(index, (step, answer))| {
        let is_expected_error = answer.status == Status::Raised && step.expect.error_text().is_some();
        let hidden = hidden(step, answer, state).filter(|_| doubts_expected_errors || !is_expected_error);
        match step.kind() {
            Kind::Create => {
                let is_loading = answer.result["ready"] == false && answer.result["failed"] != true;
                state = State { is_loading, is_finalized: false };
            }
            Kind::WaitForReady => state.is_loading &= answer.result != true,
            _ => state.is_finalized |= step.action == "finalize" && answer.status == Status::Returned,
        }
        Some((index, hidden?))
    })
}

/// Only the answer that a wrapper would make up is doubted, so an SDK that gives another still fails.
fn hidden(step: &Step, answer: &Answer, state: State) -> Option<&'static str> {
    let is_read = matches!(
        step.action.as_str(),
        "treatment"
            | "peek"
            | "variableValue"
            | "peekVariableValue"
            | "variableKeys"
            | "variableKeysMap"
            | "experiments"
    ) || step.action.to_lowercase().contains("customfield");
    let has_odd_properties =
        || field::<Value>(&step.params, "properties").is_some_and(|given| !given.is_object() && !given.is_null());
    let should_raise = state.is_loading
        || state.is_finalized
        || step.expect.error_text().is_some()
        || answer.event_types().any(|kind| kind == "error");
    match answer.status {
        Status::Returned if step.kind() == Kind::Refresh && should_raise => Some("refreshErrors"),
        Status::Returned if state.is_loading && is_read && answer.events.is_empty() => Some("readsBeforeReady"),
        Status::Raised if state.is_finalized && answer.message.to_lowercase().contains("finalized") => {
            Some("errorsAfterFinalize")
        }
        Status::Raised if step.action == "track" && has_odd_properties() => Some("goalValidation"),
        _ => None,
    }
}
