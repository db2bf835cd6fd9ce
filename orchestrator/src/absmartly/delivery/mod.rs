//! End-to-end delivery: each SDK sends a plan's events, and what arrives is counted.

mod api;
mod audit;
pub mod counts;
pub mod embedded;
pub mod plan;
pub mod send;

use std::cell::Cell;
use std::collections::{BTreeMap, HashMap};
use std::str::FromStr;

use anyhow::{Context, Result};
use serde::Serialize;
use serde_json::json;

use crate::execute::{Fleet, Worker};
use crate::judge::layers::Layers;
use crate::launch::targets::Target;
use crate::model::attempt::Fault;
use crate::model::cell::Outcome;
use crate::report::sdk_results::SdkResults;
use crate::support::secrets;
use crate::support::text::{counted, file_name};
use counts::Counts;
use plan::{Experiment, Plan};
use send::{Sender, Sent};

pub const VARIABLE_PREFIX: &str = "ABSMARTLY_E2E_";
pub const DEFAULT_APPLICATION: &str = "e2e-tests";
pub const DEFAULT_ENVIRONMENT: &str = "production";
const COLLECTOR_CAPABILITY: &str = "collector";
const UNITS_LIMIT: usize = 1_000_000;

/// How many units each SDK sends.
#[derive(Clone, Copy)]
pub struct Units(pub usize);

impl FromStr for Units {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let units = text.trim().parse().ok().filter(|units| (1..=UNITS_LIMIT).contains(units));
        units.map(Self).with_context(|| format!("expected a whole number from 1 to {UNITS_LIMIT}"))
    }
}

/// What an SDK's client needs to reach a collector.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ClientSettings {
    pub endpoint: String,
    pub api_key: String,
    pub application: String,
    pub environment: String,
}

impl ClientSettings {
    /// The same settings, as a wrapper reads them for `mode: "e2e"`.
    pub fn variables(&self) -> BTreeMap<String, String> {
        let Self { endpoint, api_key, application, environment } = self;
        [("ENDPOINT", endpoint), ("API_KEY", api_key), ("APPLICATION", application), ("ENVIRONMENT", environment)]
            .map(|(name, value)| (format!("{VARIABLE_PREFIX}{name}"), value.clone()))
            .into()
    }
}

/// One run, to either kind of collector.
pub struct Delivery<'a> {
    pub fleet: &'a Fleet<'a>,
    pub sdk_results: &'a SdkResults,
    /// Names the experiment, and begins every unit's id.
    pub run_name: String,
    units: usize,
    known: HashMap<String, Layers>,
    broke_off: Cell<bool>,
}

impl<'a> Delivery<'a> {
    pub fn new(
        fleet: &'a Fleet<'a>,
        sdk_results: &'a SdkResults,
        Units(units): Units,
        known: HashMap<String, Layers>,
    ) -> Self {
        let run_name = format!("e2e-{:016x}", rand::random::<u64>());
        Self { fleet, sdk_results, run_name, units, known, broke_off: Cell::new(false) }
    }

    /// The ids are ASCII, which all SDKs hash alike.
    pub fn plan(&self, target: &Target, experiment: Experiment) -> Plan {
        let id_prefix = format!("{}-{}", self.run_name, file_name(&target.name));
        let position = self.fleet.targets.iter().take_while(|other| other.name != target.name).count();
        Plan { experiment, units: self.units, id_prefix, position }
    }

    /// Whether a wrapper broke down while it was sending.
    pub fn has_uncounted_events(&self) -> bool {
        self.broke_off.get()
    }

    /// Sends the plan, or posts why there is nothing to count.
    pub async fn send(
        &self,
        target: &Target,
        worker: &mut Worker,
        sender: &Sender<'_>,
        mut after_each_chunk: impl FnMut(),
    ) -> Option<Sent> {
        let progress = &self.fleet.progress;
        progress.begin(&target.name, self.units);
        let sending = sender.send(worker, |units| {
            progress.advance(&target.name, units);
            after_each_chunk();
        });
        match sending.await {
            Ok(sent) => {
                progress.status(&target.name, &format!("sent {}", counted(sent.units, "unit")));
                return Some(sent);
            }
            Err(fault) => {
                self.broke_off.set(self.broke_off.get() || !matches!(fault, Fault::Unsupported(_)));
                self.post_fault(target, worker, fault);
            }
        }
        None
    }

    pub fn post_fault(&self, target: &Target, worker: &Worker, fault: Fault) {
        match fault {
            Fault::Unsupported(reason) => self.post_unsupported(target, worker, &reason),
            fault => self.sdk_results.post_error(&target.name, &fault.to_string()),
        }
    }

    fn post_unsupported(&self, target: &Target, worker: &Worker, reason: &str) {
        let entries = self.known[&target.sdk].entries_for(&target.name, &worker.info);
        let known = entries.iter().flat_map(|entry| &entry.capabilities).any(|name| name == COLLECTOR_CAPABILITY);
        let listing = if known { "known" } else { "its known failures do not list the capability `collector`" };
        self.sdk_results.post(
            &target.name,
            Outcome::Unsupported,
            &format!("{reason} ({listing})"),
            json!({"known": known}),
        );
    }

    pub fn post_counts(&self, target: &Target, sent: &Sent, counts: &Counts) {
        let mut faults = counts.faults();
        let of_replies = [
            (sent.wrong_treatments, "treatment", "wrong"),
            (sent.failed_units, "unit", "failed in the SDK"),
            (self.units - sent.units, "unit", "not sent"),
        ];
        let occurred = of_replies.into_iter().filter(|(count, ..)| *count > 0);
        faults.extend(occurred.map(|(count, noun, fate)| format!("{} {fate}", counted(count, noun))));

        let Counts { exposures, goals, .. } = counts;
        let arrived =
            format!("{}/{} exposures, {}/{} goals", exposures.received, exposures.sent, goals.received, goals.sent);
        let mut details = json!(counts);
        details["units"] = json!(self.units);
        details["failed_units"] = json!(sent.failed_units);
        details["wrong_treatments"] = json!(sent.wrong_treatments);
        if faults.is_empty() {
            return self.sdk_results.post(&target.name, Outcome::Pass, &arrived, details);
        }
        details["example"] = json!(sent.example.clone().or(counts.example.clone()).map(secrets::redact));
        self.sdk_results.post(&target.name, Outcome::Fail, &format!("{arrived}: {}", faults.join(", ")), details);
    }
}
