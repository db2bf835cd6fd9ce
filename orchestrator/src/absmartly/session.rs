//! Translates a scenario's steps into requests, one at a time or many scenarios to a batch.

use std::time::{Duration, Instant};

use reqwest::Method;
use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tokio::time::sleep;

use super::actions::{INJECTS_FAULT, Kind, creates_asynchronously};
use super::collector::Mailbox;
use super::contract::echoes_input;
use super::probes;
use super::wire::requests_answer;
use crate::execute::{Link, reply};
use crate::model::answer::{Answer, Status};
use crate::model::attempt::{Attempt, Fault};
use crate::model::scenario::{Matching, Scenario, Step};
use crate::model::wire::Script;
use crate::support::json::{Raw, RawMap, field, raw};

const DEFAULT_WAIT_MS: u64 = 3000;

/// Where the SDK gets the payload from.
#[derive(Clone, Copy, PartialEq)]
enum Delivery {
    Inline,
    Collector,
    WrapperStore,
}

fn delivery(link: &Link, scenario: &Scenario, creation: &Step) -> Delivery {
    let refreshes = scenario.steps.iter().any(|step| step.kind() == Kind::Refresh);
    // They hold back only a payload that the SDK fetches.
    let ignores_throttle = link.incumbent.is_some() && creates_asynchronously(creation);
    if creation.params.contains_key("client") {
        Delivery::Collector
    } else if !creation.fetch && (!refreshes || link.capabilities.has("dataRefresh")) && !ignores_throttle {
        Delivery::Inline
    } else if link.collector.is_some() {
        Delivery::Collector
    } else {
        Delivery::WrapperStore
    }
}

/// Whether the scenario can run without the orchestrator stepping in.
pub fn fits_batch(link: &Link, scenario: &Scenario) -> bool {
    let refreshes = scenario.steps.iter().any(|step| step.kind() == Kind::Refresh);
    scenario.script == Script::default()
        && scenario.steps.iter().all(|step| match step.kind() {
            Kind::Create => match delivery(link, scenario, step) {
                Delivery::Inline => true,
                Delivery::Collector => !refreshes && !step.params.contains_key("client"),
                Delivery::WrapperStore => false,
            },
            _ if step.action == INJECTS_FAULT => false,
            kind => matches!(kind, Kind::Get | Kind::Post | Kind::Refresh | Kind::Diagnostic),
        })
}

/// Whether the scenario looks at event data that only repeats the payload.
pub fn needs_echo(scenario: &Scenario) -> bool {
    let mut expected = scenario.steps.iter().flat_map(|step| step.expect.events.iter().flatten());
    expected.any(|event| echoes_input(&event.kind) && event.data.is_some())
}

pub async fn run_stepwise(link: &Link, scenario: &Scenario) -> Attempt {
    vetted(link, scenario, take_steps(link, scenario).await).await
}

/// Leaves in the attempt only what the SDK answered.
async fn vetted(link: &Link, scenario: &Scenario, mut attempt: Attempt) -> Attempt {
    let refused = match (&attempt.fault, attempt.answers.last()) {
        (Some(Fault::Unsupported(_)), _) => Some(attempt.answers.len()),
        (None, Some(Answer { status: Status::Raised, .. })) => Some(attempt.answers.len() - 1),
        _ => None,
    };
    if let Some(step) = refused.filter(|step| scenario.steps[*step].kind() == Kind::Create)
        && let Some(fault) = link.creation_fault.get_or_init(|| creation_fault(link)).await
    {
        attempt.answers.truncate(step);
        attempt.fault = Some(fault.clone());
    }
    link.incumbent.iter().for_each(|incumbent| incumbent.leave_out_own_answers(scenario, &mut attempt));
    attempt
}

/// A wrapper that refuses every creation is not set up, and its refusals are not the SDK's.
async fn creation_fault(link: &Link) -> Option<Fault> {
    let mut refusals = Vec::new();
    for plain in probes::plain_creations() {
        let Attempt { answers, fault, .. } = take_steps(link, &plain).await;
        refusals.push(match (answers.first(), fault) {
            (Some(Answer { status: Status::Raised, message, .. }), _) => message.clone(),
            (None, Some(fault)) if !fault.is_silence() => fault.to_string(),
            _ => return None,
        });
    }
    Some(Fault::Protocol(format!("even the plainest context cannot be created: {}", reply::excerpt(&refusals[0]))))
}

async fn take_steps(link: &Link, scenario: &Scenario) -> Attempt {
    let mut session = Session::new(link, scenario);
    let mut attempt = Attempt::default();
    for step in scenario.steps.iter() {
        if !attempt.push(step, session.take(step).await) {
            break;
        }
    }
    if !attempt.fault.as_ref().is_some_and(Fault::is_silence) {
        session.delete_context().await;
    }
    session.finish(attempt)
}

pub async fn run_batch(link: &Link, scenarios: &[&Scenario]) -> Result<Vec<Attempt>, Fault> {
    #[derive(Serialize)]
    struct Call<'a> {
        action: &'a str,
        params: Raw,
    }
    #[derive(Serialize)]
    struct Batch<'a> {
        echo: bool,
        scenarios: Vec<Vec<Call<'a>>>,
    }

    let mut sessions: Vec<_> = scenarios.iter().map(|scenario| Session::new(link, scenario)).collect();
    let mut batch = Batch { echo: scenarios.iter().any(|scenario| needs_echo(scenario)), scenarios: Vec::new() };
    for session in &mut sessions {
        let mut calls = Vec::new();
        for step in session.scenario.steps.iter() {
            calls.push(match step.kind() {
                Kind::Create => Call { action: "create", params: raw(&session.creation_body(step).await?) },
                _ => Call { action: &step.action, params: raw(&step.params) },
            });
        }
        batch.scenarios.push(calls);
    }

    let replies = link.client.batch(&batch).await?;
    let mismatch = || Fault::Protocol("the batch reply does not have one answer for each step".to_owned());
    if replies.len() != sessions.len() {
        return Err(mismatch());
    }
    let mut attempts = Vec::new();
    for (session, replies) in sessions.into_iter().zip(replies) {
        let mut attempt = Attempt::default();
        let mut replies = replies.into_iter();
        for step in session.scenario.steps.iter() {
            if !attempt.push(step, replies.next().ok_or_else(mismatch)?) {
                break;
            }
        }
        attempts.push(vetted(link, session.scenario, session.finish(attempt)).await);
    }
    Ok(attempts)
}

struct Session<'a> {
    link: &'a Link,
    scenario: &'a Scenario,
    mailbox: Option<Mailbox>,
    /// The route of the payload in the wrapper's store.
    stored_payload: Option<String>,
    /// What a step has put in the place of the scenario's payload.
    payload: Option<Raw>,
    /// The route of the latest context.
    context: Option<String>,
}

impl<'a> Session<'a> {
    fn new(link: &'a Link, scenario: &'a Scenario) -> Self {
        Self { link, scenario, mailbox: None, stored_payload: None, payload: None, context: None }
    }

    /// Adds the wire trace. The mailbox's URL never repeats, so a logged message that quotes it could not be listed.
    fn finish(self, mut attempt: Attempt) -> Attempt {
        let Some(mailbox) = self.mailbox else { return attempt };
        for event in attempt.answers.iter_mut().flat_map(|answer| &mut answer.events) {
            if let Some(Value::String(message)) = event.data.get_mut("message") {
                *message = message.replace(&mailbox.url, "<collector>");
            }
        }
        Attempt { wire: mailbox.into_trace(), ..attempt }
    }

    async fn take(&mut self, step: &Step) -> Result<Answer, Fault> {
        let milliseconds = |key, usual| Duration::from_millis(field(&step.params, key).unwrap_or(usual));
        match step.kind() {
            Kind::Create => self.create(step).await,
            Kind::Diagnostic => self.link.client.action("/diagnostic", Some(&step.params), Duration::ZERO).await,
            Kind::Get => self.call(&step.action, None, Duration::ZERO).await,
            Kind::Post => self.call(&step.action, Some(&step.params), Duration::ZERO).await,
            Kind::Refresh => {
                self.change_payload(step).await?;
                let mut params = step.params.clone();
                // Some refresh from the request alone.
                if self.link.incumbent.is_some() {
                    let current = self.payload.as_deref().unwrap_or(&self.scenario.payload);
                    params.insert("newData".to_owned(), current.to_owned());
                }
                self.call(&step.action, Some(&params), Duration::ZERO).await
            }
            Kind::Events => {
                let counts = field(&step.params, "count").unwrap_or(0) > 0;
                let within = milliseconds("within", if counts { DEFAULT_WAIT_MS } else { 0 });
                let mut params = step.params.clone();
                params.insert("within".to_owned(), raw(&within.as_millis()));
                self.call(&step.action, Some(&params), within).await
            }
            Kind::WaitForReady => self.wait_for_ready(milliseconds("timeout", 5000)).await,
            Kind::Serve => self.change_payload(step).await.map(|()| Answer::default()),
            Kind::Release => {
                self.mailbox()?.release();
                Ok(Answer::default())
            }
            Kind::Requests => {
                let (method, count) =
                    (field::<String>(&step.params, "method"), field(&step.params, "count").unwrap_or(0));
                let mailbox = self.mailbox()?;
                mailbox.wait_for(method.as_deref(), count, milliseconds("within", DEFAULT_WAIT_MS)).await;
                sleep(milliseconds("quiet", 0)).await;
                let mut received = mailbox.take(method.as_deref());
                if field(&step.params, "first") == Some(true) {
                    received.truncate(count);
                }
                let discard = field(&step.params, "discard") == Some(true);
                Ok(if discard { Answer::default() } else { requests_answer(&received, step.expect.result.as_ref()) })
            }
        }
    }

    async fn call(&self, action: &str, params: Option<&RawMap>, patience: Duration) -> Result<Answer, Fault> {
        let context = self.context.as_ref().ok_or_else(|| Fault::Protocol("there is no context".to_owned()))?;
        self.link.client.action(&format!("{context}/{action}"), params, patience).await
    }

    async fn create(&mut self, step: &Step) -> Result<Answer, Fault> {
        self.delete_context().await;
        let body = self.creation_body(step).await?;
        let mut answer = self.link.client.action("/context", Some(&body), Duration::ZERO).await?;
        if answer.status == Status::Returned {
            self.context = Some(context_route(&answer.result)?);
            // Some say that a failed context is not ready without asking it.
            let is_doubted = self.link.incumbent.is_some() && self.scenario.matching == Matching::Exact;
            if is_doubted && body.contains_key("failLoad") && answer.result["ready"] == false {
                answer.result["ready"] = (self.call("isReady", None, Duration::ZERO).await?.result == true).into();
            }
        }
        self.payload = None;
        Ok(answer)
    }

    async fn creation_body(&mut self, step: &Step) -> Result<RawMap, Fault> {
        let scenario = self.scenario;
        let mut body = step.params.clone();
        body.entry("options".to_owned()).or_insert_with(|| raw(&json!({})));
        let (key, value) = match delivery(self.link, scenario, step) {
            _ if step.action == "createContextFailed" => ("failLoad", raw(&true)),
            Delivery::Inline => ("data", scenario.payload.as_ref().to_owned()),
            Delivery::WrapperStore => {
                let route = format!("/context_payload/payload-{:032x}", rand::random::<u128>());
                self.store_payload(&route, &scenario.payload).await?;
                ("endpoint", raw(&format!("{}{}", self.link.client.own_url(), self.stored_payload.insert(route))))
            }
            Delivery::Collector => match field::<RawMap>(&step.params, "client") {
                None => ("endpoint", raw(&self.mailbox()?.url)),
                Some(written) => {
                    if !step.fetch {
                        body.insert("data".to_owned(), scenario.payload.as_ref().to_owned());
                    }
                    ("client", raw(&client_settings(&self.mailbox()?.url, written)))
                }
            },
        };
        body.insert(key.to_owned(), value);
        Ok(body)
    }

    fn mailbox(&mut self) -> Result<&Mailbox, Fault> {
        let unreachable = "this remote wrapper cannot reach the collector; name this machine with --collector-host";
        let collector = self.link.collector.as_ref().ok_or_else(|| Fault::Protocol(unreachable.to_owned()))?;
        Ok(self.mailbox.get_or_insert_with(|| collector.open(&self.scenario.payload, self.scenario.script.clone())))
    }

    async fn change_payload(&mut self, step: &Step) -> Result<(), Fault> {
        let Some(payload) = step.params.get("newData") else { return Ok(()) };
        self.payload = Some(payload.clone());
        if let Some(mailbox) = &self.mailbox {
            mailbox.serve(payload);
        }
        match &self.stored_payload {
            Some(route) => self.store_payload(route, payload).await,
            None => Ok(()),
        }
    }

    async fn store_payload(&self, route: &str, payload: &RawValue) -> Result<(), Fault> {
        let body = RawMap::from([("data".to_owned(), payload.to_owned())]);
        self.link.client.expect_success(Method::PUT, route, Some(&body)).await.map(drop)
    }

    async fn wait_for_ready(&self, timeout: Duration) -> Result<Answer, Fault> {
        let started = Instant::now();
        loop {
            let answer = self.call("isReady", None, Duration::ZERO).await?;
            if answer.result != false || started.elapsed() >= timeout {
                return Ok(Answer { events: Vec::new(), ..answer });
            }
            sleep(Duration::from_millis(4)).await;
        }
    }

    /// A failure here shows in the next request, and says nothing about this scenario.
    async fn delete_context(&mut self) {
        if let Some(context) = self.context.take() {
            self.link.client.discard(&context).await;
        }
    }
}

/// The route of the context whose creation gave this result.
pub fn context_route(created: &Value) -> Result<String, Fault> {
    let id = match &created["contextId"] {
        Value::String(id) if !id.is_empty() => form_urlencoded::byte_serialize(id.as_bytes()).collect(),
        Value::Number(id) => id.to_string(),
        _ => return Err(Fault::Protocol("the reply to POST /context has no `contextId`".to_owned())),
    };
    Ok(format!("/context/{}", id.replace('+', "%20")))
}

/// The `client` of a creation request: the written settings over the usual ones, where null leaves one out.
pub fn client_settings(endpoint: &str, written: RawMap) -> RawMap {
    let usual = [("endpoint", endpoint), ("apiKey", "test-key"), ("application", "shop"), ("environment", "staging")];
    let mut client: RawMap = usual.into_iter().map(|(key, value)| (key.to_owned(), raw(value))).collect();
    client.extend(written);
    client.retain(|_, value| value.get() != "null");
    client
}

impl Attempt {
    /// Adds a step's reply, and says whether the scenario can go on.
    fn push(&mut self, step: &Step, reply: Result<Answer, Fault>) -> bool {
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
