//! The protocol's routes.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::Sender;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use absmartly_sdk::SDK;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::actions::{capabilities, diagnose};
use crate::hosted::{Hosted, Payloads};
use crate::params::{Params, UnitId, context_data};
use crate::reply::{Failure, Http, Outcome, Reply};
use crate::watchdog::{catching, watch, within};

#[derive(Default)]
pub struct Wrapper {
    payloads: Payloads,
    contexts: Mutex<HashMap<String, Arc<Entry>>>,
    last_id: AtomicU64,
}

/// What lies outside the mutex stays in reach while a hung call holds it.
struct Entry {
    hosted: Mutex<Hosted>,
    payload_id: Option<String>,
    hung: AtomicBool,
}

#[derive(Deserialize)]
struct Step {
    action: String,
    params: Option<Params>,
}

impl Wrapper {
    pub async fn route(self: Arc<Self>, method: &str, path: &str, body: &[u8], limit: Duration) -> Outcome<Http> {
        let p = Params::parse(body)?;
        let reply = match (method, &path.split('/').skip(1).collect::<Vec<_>>()[..]) {
            ("GET", ["health"]) => return Ok((200, health().to_string())),
            ("GET", ["capabilities"]) => return Ok((200, capabilities().to_string())),
            ("GET", ["context_payload", id] | ["context_payload", id, "context"]) => {
                let payload = self.payloads.lock().unwrap().get(*id).cloned();
                return Ok((200, payload.ok_or_else(|| missing(path))?.to_string()));
            }
            ("PUT", ["context_payload", id]) => {
                let data = p.raw("data")?.into();
                self.payloads.lock().unwrap().insert(id.to_string(), data);
                Ok(Value::Null).into()
            }
            ("POST", ["context"]) => within(limit, move || self.create(&p)).await?,
            ("GET" | "POST", ["context", id, action]) => self.act(id, action, p, limit).await?,
            ("DELETE", ["context", id]) => {
                let entry = self.contexts.lock().unwrap().remove(*id);
                self.forget_payload(&entry.ok_or_else(|| missing(path))?.payload_id);
                Ok(Value::Null).into()
            }
            ("POST", ["diagnostic"]) => within(limit, move || diagnostic(&p)).await.into(),
            ("POST", ["batch"]) => self.batch(p, limit).await.into(),
            ("POST", ["assign"]) => return assign(p, limit).await,
            _ => return Err(missing(path)),
        };
        Ok(reply.into_http())
    }

    fn next_id(&self) -> String {
        format!("context-{}", self.last_id.fetch_add(1, Relaxed) + 1)
    }

    fn forget_payload(&self, id: &Option<String>) {
        if let Some(id) = id {
            self.payloads.lock().unwrap().remove(id);
        }
    }

    fn create(&self, p: &Params) -> Outcome<Reply> {
        let (id, hosted) = (self.next_id(), Hosted::create(p, &self.payloads)?);
        let reply = hosted.created(&id);
        let entry =
            Entry { payload_id: hosted.payload_id.clone(), hosted: Mutex::new(hosted), hung: AtomicBool::new(false) };
        self.contexts.lock().unwrap().insert(id, Arc::new(entry));
        Ok(reply)
    }

    async fn act(self: Arc<Self>, id: &str, action: &str, p: Params, limit: Duration) -> Outcome<Reply> {
        let entry = self.contexts.lock().unwrap().get(id).cloned();
        let entry = entry.ok_or_else(|| missing(id))?;
        if entry.hung.load(Relaxed) {
            return Err(Failure::Hung);
        }
        let (target, action) = (entry.clone(), action.to_owned());
        let outcome = within(limit, move || {
            let mut hosted = target.hosted.lock().unwrap();
            Ok(hosted.run(&action, &p, &self.payloads, true))
        })
        .await;
        if let Err(Failure::Hung) = outcome {
            entry.hung.store(true, Relaxed);
        }
        outcome
    }

    async fn batch(self: Arc<Self>, p: Params, limit: Duration) -> Outcome {
        let echo = p.field::<Option<bool>>("echo")?.unwrap_or(true);
        let mut results = Vec::new();
        for steps in p.field::<Vec<Vec<Step>>>("scenarios")? {
            let wrapper = self.clone();
            let (mut replies, end) = watch(limit, move |replies| {
                wrapper.play(steps, echo, &replies);
                Ok(())
            })
            .await;
            replies.extend(end.err().map(Reply::from));
            results.push(Value::from_iter(replies.into_iter().map(Reply::into_batch_step)));
        }
        Ok(results.into())
    }

    fn play(&self, steps: Vec<Step>, echo: bool, replies: &Sender<Reply>) {
        let mut contexts: Vec<Hosted> = Vec::new();
        for Step { action, params } in steps {
            let p = params.unwrap_or_default();
            let reply = match (action.as_str(), contexts.last_mut()) {
                ("create", _) => Hosted::create(&p, &self.payloads).map_or_else(Reply::from, |new| {
                    let reply = new.created(&self.next_id());
                    contexts.push(new);
                    reply
                }),
                ("diagnostic", _) => diagnostic(&p).into(),
                (_, Some(hosted)) => hosted.run(&action, &p, &self.payloads, echo),
                (_, None) => missing("context").into(),
            };
            let goes_on = reply.status == 200 || (reply.status == 400 && action != "create");
            if replies.send(reply).is_err() || !goes_on {
                break;
            }
        }
        for hosted in contexts {
            self.forget_payload(&hosted.payload_id);
        }
    }
}

async fn assign(p: Params, limit: Duration) -> Outcome<Http> {
    let (rows, end) = watch(limit, move |rows| {
        let unit_type: String = p.field("unitType")?;
        let experiments: Vec<String> = p.field("experiments")?;
        let (sdk, data) = (SDK::default(), context_data(p.raw("data")?)?);
        for unit in p.arg::<Vec<UnitId>>("units")? {
            let variants = catching(|| {
                let mut context = sdk.create_context_with([(&unit_type, unit)], data.clone(), None);
                Ok(Vec::from_iter(experiments.iter().map(|e| context.peek(e))))
            });
            let _ = rows.send(variants.ok());
        }
        Ok(())
    })
    .await;
    end.map(|()| (200, json!({ "result": rows }).to_string()))
}

fn diagnostic(p: &Params) -> Outcome {
    catching(|| diagnose(p))
}

fn health() -> Value {
    // The crate exports no version, so take it from the lock file of this very build.
    let version = include_str!("../Cargo.lock")
        .lines()
        .skip_while(|line| *line != r#"name = "absmartly-sdk""#)
        .nth(1)
        .and_then(|line| line.split('"').nth(1));
    json!({ "status": "healthy", "sdk": "rust", "sdkVersion": version })
}

fn missing(what: &str) -> Failure {
    Failure::NotFound(format!("not found: {what}"))
}
