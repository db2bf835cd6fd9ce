//! One SDK context, the source of its data, and the events that it logs.

use std::collections::{BTreeMap, HashMap};
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex};

use absmartly_sdk::{Context, ContextOptions, SDK};
use serde_json::{Value, json};

use crate::actions::{act, lacks};
use crate::params::{Params, UnitId, context_data};
use crate::reply::{Failure, Outcome, Reply};
use crate::watchdog::catching;

/// Stored payloads as JSON text, by id.
pub type Payloads = Mutex<HashMap<String, Arc<str>>>;

pub struct Hosted {
    context: Context,
    events: Receiver<(String, Option<Value>)>,
    data: Arc<str>,
    pub payload_id: Option<String>,
}

impl Hosted {
    pub fn create(p: &Params, payloads: &Payloads) -> Outcome<Self> {
        let options: Params = p.field::<Option<_>>("options")?.unwrap_or_default();
        if p.raw("client").is_ok() || p.field::<Option<String>>("mode")?.as_deref() == Some("e2e") {
            return lacks("HTTP client");
        }
        if p.optional_arg("failLoad")? || options.optional_arg::<f64>("payloadThrottle")? > 0.0 {
            return lacks("asynchronous creation");
        }
        if p.raw("preset").is_ok() {
            return lacks("settings at creation");
        }
        let has_logger = options.field::<Option<String>>("logger")?.as_deref() != Some("none");
        let (data, payload_id) = match p.raw("data") {
            Ok(data) => (data.into(), None),
            Err(_) => {
                let id = payload_id(&p.field::<String>("endpoint")?)?;
                (stored(payloads, &id)?, Some(id))
            }
        };
        let units: BTreeMap<String, UnitId> = p.optional_arg("units")?;
        let options = ContextOptions {
            publish_delay: options.field::<Option<_>>("publishDelay")?.unwrap_or(-1),
            refresh_period: options.field::<Option<_>>("refreshPeriod")?.unwrap_or(0),
        };
        let mut context =
            catching(|| Ok(SDK::default().create_context_with(units, context_data(&data)?, Some(options))))?;
        let (sender, events) = mpsc::channel();
        if has_logger {
            context.set_event_logger(Box::new(move |_, kind, data| {
                let _ = sender.send((kind.to_owned(), data));
            }));
        }
        Ok(Self { context, events, data, payload_id })
    }

    /// The reply to its creation.
    pub fn created(&self, id: &str) -> Reply {
        Reply::from(Ok(json!({
            "contextId": id,
            "ready": self.context.is_ready(),
            "failed": self.context.is_failed(),
            "finalized": self.context.is_finalized(),
        })))
    }

    pub fn run(&mut self, action: &str, p: &Params, payloads: &Payloads, echo: bool) -> Reply {
        let outcome = catching(|| match action {
            "refresh" => self.refresh(p, payloads),
            _ => act(&mut self.context, action, p),
        });
        let events = self.events.try_iter().map(|(kind, data)| match &*kind {
            "ready" | "refresh" if !echo => json!({ "type": kind }),
            _ => json!({ "type": kind, "data": data }),
        });
        Reply::new(outcome, events.collect())
    }

    fn refresh(&mut self, p: &Params, payloads: &Payloads) -> Outcome {
        match (p.raw("newData"), &self.payload_id) {
            (Ok(data), _) => self.data = data.into(),
            (_, Some(id)) => self.data = stored(payloads, id)?,
            _ => {}
        }
        Ok(json!(self.context.refresh(context_data(&self.data)?)))
    }
}

fn payload_id(endpoint: &str) -> Outcome<String> {
    match endpoint.split_once("/context_payload/") {
        Some((_, id)) => Ok(id.to_owned()),
        None => lacks("HTTP client"),
    }
}

fn stored(payloads: &Payloads, id: &str) -> Outcome<Arc<str>> {
    let payload = payloads.lock().unwrap().get(id).cloned();
    payload.ok_or_else(|| Failure::Fault(format!("no stored payload {id}")))
}
