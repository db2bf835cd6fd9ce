//! Drives one wrapper through a plan. No request is ever repeated, since that would duplicate events.

use std::cell::Cell;
use std::ops::Range;
use std::time::Duration;

use futures::{StreamExt, stream};
use itertools::Itertools;
use reqwest::Method;
use serde::Serialize;
use serde_json::{Value, json};

use super::plan::{AMOUNT, GOAL, Plan, UNIT_TYPE};
use crate::absmartly::session::context_route;
use crate::execute::{Client, Worker};
use crate::model::answer::{Answer, Status};
use crate::model::attempt::Fault;
use crate::support::json::{RawMap, raw};

const BATCHES_AT_ONCE: usize = 3;
/// A broken SDK may take seconds to fail each unit, so sending stops early.
const FAILED_UNITS_LIMIT: usize = 20;

/// How a context learns where its collector is.
#[derive(Clone)]
pub enum Route {
    /// The `client` of the creation request.
    Client(Value),
    /// `ABSMARTLY_E2E_*` in the wrapper's own environment.
    Environment,
}

pub struct Sender<'a> {
    pub plan: &'a Plan,
    pub route: Route,
    /// The name and value of the attribute that the unit with this index carries.
    pub attribute: &'a dyn Fn(usize) -> (&'static str, String),
    pub batch_size: usize,
}

/// What the wrapper's replies showed.
#[derive(Default)]
pub struct Sent {
    /// The units from the first on that were handed to the wrapper.
    pub units: usize,
    /// Units for which a call raised or hung.
    pub failed_units: usize,
    /// Units for which `treatment` returned the wrong variant.
    pub wrong_treatments: usize,
    pub example: Option<String>,
}

#[derive(Serialize)]
struct Call {
    action: &'static str,
    params: RawMap,
}

type Replies = Vec<Result<Answer, Fault>>;

impl Sender<'_> {
    /// Calls `progress` with the number of units each time that some have finished.
    pub async fn send(&self, worker: &mut Worker, mut progress: impl FnMut(usize)) -> Result<Sent, Fault> {
        // Wrappers that predate `concurrency` may close an idle connection unannounced.
        if !worker.link.capabilities.0.contains_key("concurrency") {
            worker.link.client.stop_reusing_connections();
        }
        let (size, at_once) = match worker.batching {
            true => (self.batch_size, worker.in_flight_limit.min(BATCHES_AT_ONCE)),
            false => (1, worker.in_flight_limit),
        };
        let (units, gave_up) = (self.plan.units, Cell::new(false));
        let chunks = (0..units).step_by(size).map(|first| first..units.min(first + size));
        let mut finished = stream::iter(chunks.take_while(|_| !gave_up.get()))
            .map(async |chunk| (chunk.clone(), self.send_chunk(worker, chunk).await))
            .buffer_unordered(at_once);

        let mut sent = Sent::default();
        while let Some((chunk, replies)) = finished.next().await {
            for (index, replies) in chunk.clone().zip(replies?) {
                self.read_replies(index, replies, &mut sent)?;
            }
            sent.units += chunk.len();
            gave_up.set(sent.failed_units >= FAILED_UNITS_LIMIT);
            progress(chunk.len());
        }
        Ok(sent)
    }

    async fn send_chunk(&self, worker: &Worker, chunk: Range<usize>) -> Result<Vec<Replies>, Fault> {
        #[derive(Serialize)]
        struct Batch {
            echo: bool,
            scenarios: Vec<Vec<Call>>,
        }
        let client = &worker.link.client;
        if !worker.batching {
            return Ok(vec![send_stepwise(client, &self.calls(chunk.start)).await?]);
        }
        let scenarios = chunk.clone().map(|index| self.calls(index)).collect();
        match client.batch(&Batch { echo: false, scenarios }).await? {
            replies if replies.len() == chunk.len() => Ok(replies),
            _ => Err(Fault::Protocol("the batch reply does not have one list for each scenario".to_owned())),
        }
    }

    fn calls(&self, index: usize) -> Vec<Call> {
        let call = |action, params: Value| {
            let members = params.as_object().into_iter().flatten();
            Call { action, params: members.map(|(key, value)| (key.clone(), raw(value))).collect() }
        };
        let (units, (name, value)) = (json!({UNIT_TYPE: self.plan.id(index)}), (self.attribute)(index));
        let mut calls = match &self.route {
            Route::Client(client) => vec![
                call("create", json!({"client": client, "units": units, "options": {}})),
                call("attribute", json!({"name": name, "value": value})),
            ],
            Route::Environment => {
                vec![call("create", json!({"mode": "e2e", "units": units, "attributes": {name: value}}))]
            }
        };
        calls.push(call("treatment", json!({"experimentName": self.plan.experiment.name})));
        calls.extend(
            self.plan
                .amount(index)
                .map(|amount| call("track", json!({"goalName": GOAL, "properties": {AMOUNT: amount}}))),
        );
        calls.push(call("publish", json!({})));
        calls
    }

    fn read_replies(&self, index: usize, replies: Replies, sent: &mut Sent) -> Result<(), Fault> {
        let mut replies = replies.into_iter();
        for action in self.calls(index).iter().map(|call| call.action).collect_vec() {
            let answer = replies.next().ok_or_else(|| Fault::Protocol(format!("`{action}` got no reply")))??;
            let failure = match answer.status {
                Status::Raised => Some(format!("raised: {}", answer.message)),
                Status::Hung => Some("hung".to_owned()),
                Status::Returned if answer.result["failed"] == true => Some("could not load its data".to_owned()),
                Status::Returned => None,
            };
            if let Some(failure) = failure {
                sent.failed_units += 1;
                sent.example.get_or_insert_with(|| format!("`{action}` for {} {failure}", self.plan.id(index)));
                break;
            }
            if action == "treatment" && answer.result.as_f64() != Some(self.plan.variant(index) as f64) {
                sent.wrong_treatments += 1;
                let (id, variant) = (self.plan.id(index), self.plan.variant(index));
                let returned = answer.result.as_f64().map_or_else(|| "no number".to_owned(), |got| got.to_string());
                sent.example.get_or_insert_with(|| format!("`treatment` for {id} returned {returned}, not {variant}"));
            }
        }
        Ok(())
    }
}

async fn send_stepwise(client: &Client, calls: &[Call]) -> Result<Replies, Fault> {
    let created = client.action("/context", Some(&calls[0].params), Duration::ZERO).await?;
    if created.status != Status::Returned {
        return Ok(vec![Ok(created)]);
    }
    let context = context_route(&created.result)?;
    let mut replies = vec![Ok(created)];
    for Call { action, params } in &calls[1..] {
        replies.push(Ok(client.action(&format!("{context}/{action}"), Some(params), Duration::ZERO).await?));
    }
    // A failure here shows in the next request, and says nothing about this unit.
    let _ = client.expect_success(Method::DELETE, &context, None::<&()>).await;
    Ok(replies)
}
