//! The actions that a step can take: their routes, parameters and capabilities.

use Kind::*;
use anyhow::{Result, bail, ensure};
use serde_json::Value;

use crate::model::scenario::{Scenario, Step};
use crate::support::json::{RawMap, field};
use crate::support::text::suggestion;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Create,
    Diagnostic,
    Get,
    Post,
    /// A `Post` that may first change the payload.
    Refresh,
    /// Waits on the wrapper for background events.
    Events,
    WaitForReady,
    Serve,
    Requests,
    Release,
}

struct Action {
    name: &'static str,
    kind: Kind,
    /// A name that ends in `?` is optional.
    params: &'static [&'static str],
    capability: &'static str,
}

const fn action(name: &'static str, kind: Kind, params: &'static [&'static str], capability: &'static str) -> Action {
    Action { name, kind, params, capability }
}

const ACTIONS: &[Action] = &[
    action("createContextWith", Create, &["units", "options?", "client?", "preset?"], ""),
    action("createContext", Create, &["units", "options?", "client?", "preset?", "wait?"], ""),
    action("createContextFailed", Create, &["units", "options?"], ""),
    action("diagnostic", Diagnostic, &["operation", "value?", "seed?"], "diagnostics"),
    action("setUnit", Post, &["unitType", "uid"], ""),
    action("getUnit", Post, &["unitType"], ""),
    action("getUnits", Post, &[], "getUnits"),
    action("attribute", Post, &["name", "value"], ""),
    action("getAttribute", Post, &["name"], ""),
    action("getAttributes", Post, &[], "getAttributes"),
    action("override", Post, &["experimentName", "variant"], ""),
    action("customAssignment", Post, &["experimentName", "variant"], ""),
    action("setUnits", Post, &["values"], "bulkSetters"),
    action("setAttributes", Post, &["values"], "bulkSetters"),
    action("setOverrides", Post, &["values"], "bulkSetters"),
    action("setCustomAssignments", Post, &["values"], "bulkSetters"),
    action("treatment", Post, &["experimentName"], ""),
    action("peek", Post, &["experimentName"], ""),
    action("variableValue", Post, &["key", "defaultValue?"], ""),
    action("peekVariableValue", Post, &["key", "defaultValue?"], ""),
    action("variableKeys", Post, &[], ""),
    action("variableKeysMap", Post, &[], "variableKeysMap"),
    action("mergeConfig", Post, &["config", "read"], "mergeConfig"),
    action("customFieldValue", Post, &["experimentName", "fieldName"], ""),
    action("customFieldValueType", Post, &["experimentName", "fieldName"], ""),
    action("customFieldKeys", Post, &["experimentName?"], ""),
    action("globalCustomFieldKeys", Post, &[], "globalCustomFieldKeys"),
    action("experiments", Get, &[], ""),
    action("contextData", Post, &[], "contextData"),
    action("track", Post, &["goalName", "properties?"], ""),
    action("pending", Get, &[], ""),
    action("isReady", Get, &[], ""),
    action("isFailed", Get, &[], ""),
    action("isFinalized", Get, &[], ""),
    action("isFinalizing", Post, &[], "isFinalizing"),
    action("ready", Post, &[], "ready"),
    action("readyError", Post, &[], "readyError"),
    action("publish", Post, &["blocking?"], ""),
    action("finalize", Post, &["blocking?"], ""),
    action("refresh", Refresh, &["newData?", "blocking?"], ""),
    action("publishFail", Post, &[], "publishFail"),
    action("publishAsync", Post, &["handle"], "overlap"),
    action("finalizeAsync", Post, &["handle"], "overlap"),
    action("refreshAsync", Refresh, &["handle", "newData?"], "overlap"),
    action("await", Post, &["handle"], "overlap"),
    action("abort", Post, &["handle"], "cancel"),
    action("events", Events, &["count?", "within?"], "backgroundEvents"),
    action("waitForReady", WaitForReady, &["timeout?"], ""),
    action("serve", Serve, &["newData"], "collector"),
    action("requests", Requests, &["method?", "count?", "within?", "quiet?", "first?", "discard?"], "collector"),
    action("release", Release, &[], "collector"),
];

/// The keys of `client` that need a capability of their own.
const CLIENT_OPTIONS: [(&str, &str); 4] = [
    ("retries", "clientRetries"),
    ("timeout", "clientTimeout"),
    ("agent", "clientAgent"),
    ("applicationVersion", "applicationVersion"),
];

/// The keys of `options` that need a capability of their own.
const LOGGING_OPTIONS: [(&str, &str); 2] = [("logger", "loggerChoice"), ("logs", "logs")];

/// The one capability that a wrapper has unless it says otherwise, since older wrappers do not announce it.
pub const ASYNC_CREATION: &str = "asyncCreation";

/// Every flag of `/capabilities` that has a meaning.
pub fn capability_names() -> impl Iterator<Item = &'static str> {
    let of_actions = ACTIONS.iter().map(|action| action.capability).filter(|name| !name.is_empty());
    let others = ["batch", "assign", "murmur3", "timers", "dataRefresh", "attrsSeq", "preset", ASYNC_CREATION];
    of_actions.chain(CLIENT_OPTIONS.into_iter().chain(LOGGING_OPTIONS).map(|(_, name)| name)).chain(others)
}

/// Whether the key of `/capabilities` is one that no wrapper of absmartly/cross-sdk-tests knows.
pub fn is_extension(key: &str) -> bool {
    let shared = [
        "diagnostics",
        "attrsSeq",
        "publishFail",
        "variableKeysMap",
        "globalCustomFieldKeys",
        "getUnits",
        "getAttributes",
        "readyError",
    ];
    key == "concurrency" || capability_names().any(|name| name == key) && !shared.contains(&key)
}

/// SDKs hang most often after this, so it is kept out of batches and started early.
pub const INJECTS_FAULT: &str = "publishFail";

fn find(name: &str) -> Option<&'static Action> {
    ACTIONS.iter().find(|action| action.name == name)
}

/// An action that is not listed is posted to the context.
pub fn kind(name: &str) -> Kind {
    find(name).map_or(Post, |action| action.kind)
}

impl Step {
    pub fn kind(&self) -> Kind {
        kind(&self.action)
    }
}

pub fn gives_variant(name: &str) -> bool {
    matches!(name, "treatment" | "peek")
}

/// Refuses unknown actions, and missing or misspelt parameters.
pub fn validate(step: &Step) -> Result<()> {
    let Some(action) = find(&step.action) else {
        bail!("unknown action `{}`{}", step.action, suggestion(&step.action, ACTIONS.iter().map(|action| action.name)));
    };
    validate_keys(&step.params, action.params, "parameter")?;
    if let Some(options) = field(&step.params, "options") {
        validate_keys(
            &options,
            &["publishDelay?", "refreshPeriod?", "payloadThrottle?", "logger?", "logs?"],
            "option",
        )?;
        ensure!(field::<Value>(&options, "logs").is_none_or(|flag| flag == true), "`options.logs` can only be true");
        ensure!(
            field::<Value>(&options, "logger").is_none_or(|place| place == "context" || place == "none"),
            "`options.logger` can only be \"context\" or \"none\""
        );
    }
    ensure!(
        field::<Value>(&step.params, "blocking").is_none_or(|flag| flag.is_boolean()),
        "`blocking` must be true or false"
    );
    if let Some(preset) = field(&step.params, "preset") {
        validate_keys(&preset, &["attributes?", "overrides?", "customAssignments?"], "preset")?;
    }
    if let Some(client) = field(&step.params, "client") {
        let keys = ["endpoint?", "apiKey?", "application?", "environment?"];
        let keys: Vec<_> = keys.into_iter().chain(["retries?", "timeout?", "agent?", "applicationVersion?"]).collect();
        validate_keys(&client, &keys, "client option")?;
        ensure!(
            field::<String>(&client, "endpoint").is_none_or(|endpoint| endpoint.is_empty()),
            "`client.endpoint` can only be null or empty; requests always go to the embedded collector"
        );
    }
    for key in ["count", "within", "quiet", "timeout"].into_iter().filter(|key| step.params.contains_key(*key)) {
        ensure!(
            field::<u64>(&step.params, key).is_some_and(|number| number <= 60_000),
            "`{key}` must be a whole number from 0 to 60000"
        );
    }
    Ok(())
}

fn validate_keys(given: &RawMap, allowed: &[&str], noun: &str) -> Result<()> {
    let names = || allowed.iter().map(|name| name.trim_end_matches('?'));
    if let Some(key) = given.keys().find(|key| !names().any(|name| name == *key)) {
        bail!("unknown {noun} `{key}`{}", suggestion(key, names()));
    }
    match allowed.iter().find(|name| !name.ends_with('?') && !given.contains_key(**name)) {
        Some(name) => bail!("missing {noun} `{name}`"),
        None => Ok(()),
    }
}

fn option(step: &Step, name: &str) -> Option<f64> {
    field::<Value>(&step.params, "options")?.get(name)?.as_f64()
}

pub fn creates_asynchronously(step: &Step) -> bool {
    step.action == "createContextFailed"
        || option(step, "payloadThrottle").is_some_and(|delay| delay > 0.0)
        || field(&step.params, "wait") == Some(false)
}

/// A rough guess at the milliseconds that a scenario spends waiting.
pub fn expected_wait(scenario: &Scenario) -> u64 {
    let of_step = |step: &Step| {
        let timers = ["publishDelay", "refreshPeriod"]
            .into_iter()
            .filter_map(|name| option(step, name))
            .filter(|delay| *delay < 1000.0);
        let open_ended = if step.kind() == WaitForReady || step.action == INJECTS_FAULT { 500 } else { 0 };
        field(&step.params, "quiet").unwrap_or(0) + 2 * timers.sum::<f64>() as u64 + open_ended
    };
    // Each scripted reply may cost a retry's back-off.
    let replies = scenario.script.get.iter().chain(&scenario.script.put);
    let of_replies = replies.map(|reply| reply.delay.saturating_add(100 * reply.times.unwrap_or(1).min(10) as u64));
    scenario.steps.iter().map(of_step).chain(of_replies).fold(0, u64::saturating_add)
}

/// The capabilities without which a wrapper cannot take this step.
pub fn capabilities(step: &Step) -> Vec<&'static str> {
    let mut needed = vec![find(&step.action).map_or("", |action| action.capability)];
    if step.kind() == Diagnostic && field::<String>(&step.params, "operation").as_deref() == Some("murmur3") {
        needed = vec!["murmur3"];
    }
    if step.kind() == Create {
        if field::<RawMap>(&step.params, "client").is_some() {
            needed.push("collector");
        }
        for (param, options) in [("client", &CLIENT_OPTIONS[..]), ("options", &LOGGING_OPTIONS)] {
            let given: RawMap = field(&step.params, param).unwrap_or_default();
            needed.extend(options.iter().filter(|(key, _)| given.contains_key(*key)).map(|(_, name)| name));
        }
        if step.params.contains_key("preset") {
            needed.push("preset");
        }
        if option(step, "publishDelay") >= Some(0.0) || option(step, "refreshPeriod") > Some(0.0) {
            needed.push("timers");
        }
        if creates_asynchronously(step) {
            needed.push(ASYNC_CREATION);
        }
    }
    needed.retain(|name| !name.is_empty());
    needed
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use itertools::Itertools;

    use super::*;
    use crate::absmartly::probes;

    fn sent_to_contexts() -> impl Iterator<Item = &'static Action> {
        ACTIONS.iter().filter(|action| matches!(action.kind, Get | Post | Refresh | Events))
    }

    #[test]
    fn the_openapi_file_has_each_action_with_its_method_and_capability() {
        let lines = include_str!("../../../wrapper-spec/openapi.yaml").lines().map(str::trim).tuple_windows();
        let described = lines.filter_map(|(path, method, next)| {
            let name = path.strip_prefix("/context/{id}/")?.strip_suffix(':')?;
            Some((name, method, next.strip_prefix("x-capability: ").unwrap_or("")))
        });
        let method = |action: &Action| if action.kind == Get { "get:" } else { "post:" };
        let known = sent_to_contexts().map(|action| (action.name, method(action), action.capability));
        let aliases = [("setOverride", "post:", ""), ("setCustomAssignment", "post:", "")];
        assert_eq!(described.collect::<BTreeSet<_>>(), known.chain(aliases).collect());
    }

    #[test]
    fn check_tries_every_action() {
        let cases = probes::cases();
        let tried = |name| cases.iter().flat_map(|case| case.steps.iter()).any(|step| step.action == name);
        assert_eq!(sent_to_contexts().map(|action| action.name).find(|name| !tried(*name)), None);
    }
}
