//! A loopback stand-in for ABsmartly: the management API as `abs` calls it, and a collector that feeds its metrics.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, MutexGuard};

use axum::Json;
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use serde_json::{Value, json};

pub const COLLECTOR_KEY: &str = "collector-key-3f9a71c2";
pub const MANAGEMENT_KEY: &str = "management-key-b6d04e55";

#[derive(Default)]
pub struct State {
    /// Each as `METHOD /path`.
    pub requests: Vec<String>,
    /// By the name of their route, such as `experiments`. Ids count from 1.
    pub entities: HashMap<String, Vec<Value>>,
    pub batches: Vec<Value>,
    /// Requests whose line ends like this are refused.
    pub refused: Option<&'static str>,
    /// The experiment is stored, but the answer is an error.
    pub loses_creation_answer: bool,
    pub requires_hypothesis: bool,
    pub filtering: Filtering,
    pub withholds_metrics: bool,
}

/// What the service makes of a segment filter.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Filtering {
    #[default]
    Works,
    Ignored,
    Refused,
    FindsNothing,
}

pub struct StandIn {
    pub url: String,
    state: Arc<Mutex<State>>,
}

impl StandIn {
    pub fn start() -> Self {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let stand_in = Self { url: format!("http://{}", listener.local_addr().unwrap()), state: Arc::default() };
        stand_in.state().add("unit_types", json!({"name": "user_id"}));
        stand_in.state().add("environments", json!({"name": "production", "type": "production"}));
        stand_in.state().add("users", json!({"email": "owner@example.com"}));

        let state = stand_in.state.clone();
        let answer = move |method: Method, uri: Uri, headers: HeaderMap, body: String| async move {
            let body = serde_json::from_str(&body).unwrap_or_default();
            match state.lock().unwrap().answer(method.as_str(), &uri, &headers, body) {
                Ok(reply) => (StatusCode::OK, Json(reply)),
                Err((status, error)) => (StatusCode::from_u16(status).unwrap(), Json(json!({"errors": [error]}))),
            }
        };
        std::thread::spawn(move || {
            tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
                let listener = tokio::net::TcpListener::from_std(listener).unwrap();
                axum::serve(listener, axum::Router::new().fallback(answer)).await.unwrap()
            })
        });
        stand_in
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    pub fn collector(&self) -> String {
        format!("{}/collector", self.url)
    }

    pub fn config(&self) -> String {
        format!("ABSMARTLY_E2E_ENDPOINT={}\nABSMARTLY_E2E_API_KEY={COLLECTOR_KEY}\n", self.collector())
    }
}

type Reply = Result<Value, (u16, &'static str)>;

impl State {
    pub fn add(&mut self, kind: &str, mut entity: Value) -> Value {
        let entities = self.entities.entry(kind.to_owned()).or_default();
        entity["id"] = json!(entities.len() + 1);
        entities.push(entity.clone());
        entity
    }

    pub fn all(&self, kind: &str) -> &[Value] {
        self.entities.get(kind).map_or(&[], Vec::as_slice)
    }

    pub fn one(&mut self, kind: &str, id: &str) -> &mut Value {
        &mut self.entities.get_mut(kind).unwrap()[id.parse::<usize>().unwrap() - 1]
    }

    fn answer(&mut self, method: &str, uri: &Uri, headers: &HeaderMap, body: Value) -> Reply {
        let line = format!("{method} {}", uri.path());
        self.requests.push(line.clone());
        let path: Vec<_> = uri.path().split('/').skip(1).collect();
        let (header, key) = match path[0] {
            "collector" => ("x-api-key", COLLECTOR_KEY.to_owned()),
            _ => ("authorization", format!("Api-Key {MANAGEMENT_KEY}")),
        };
        // SDKs fetch their payload without the key.
        if line != "GET /collector/context" && headers.get(header).is_none_or(|given| *given != key) {
            return Err((401, "wrong key"));
        }
        if self.refused.is_some_and(|ending| line.ends_with(ending)) {
            return Err((400, "refused by the stand-in"));
        }
        match (method, &path[1..]) {
            ("GET", ["context"]) => Ok(self.payload()),
            ("PUT", ["context"]) => {
                self.batches.push(body);
                Ok(json!({}))
            }
            ("GET", [kind]) => Ok(json!({*kind: self.list(kind, uri.query().unwrap_or(""))})),
            ("POST", ["experiments"]) => self.create_experiment(body),
            ("POST", [kind]) => Ok(json!({kind.trim_end_matches('s'): self.add(kind, body)})),
            ("GET", ["experiments", id]) => Ok(json!({"experiment": self.one("experiments", id)})),
            ("PUT", ["experiments", id, change]) => self.change_experiment(id, change),
            ("POST", ["experiments", _, "metrics", _]) if self.filtering == Filtering::Refused && !body.is_null() => {
                Err((400, "no such segment"))
            }
            ("POST", ["experiments", id, "metrics", metric]) => Ok(self.results(id, metric, &body)),
            ("POST", ["experiments", _, "request_update"] | ["metrics", _, "review", _]) => Ok(json!({"ok": true})),
            ("PUT", ["metrics", id, "activate"]) => {
                self.one("metrics", id)["active"] = json!(true);
                Ok(json!({"metric": self.one("metrics", id)}))
            }
            _ => Err((404, "no such route")),
        }
    }

    /// As loose as a search can be: it finds everything.
    fn list(&self, kind: &str, query: &str) -> Vec<Value> {
        let is_listed =
            |entity: &&Value| kind != "metrics" || entity["active"] == true || query.contains("include_drafts");
        self.all(kind).iter().filter(is_listed).cloned().collect()
    }

    fn create_experiment(&mut self, mut experiment: Value) -> Reply {
        if self.requires_hypothesis && experiment["custom_section_field_values"]["1"]["value"] == "" {
            return Err((400, "The following custom field values are required: 'Hypothesis' (id: 1)"));
        }
        experiment["primary_metric_id"] = experiment["primary_metric"]["metric_id"].clone();
        experiment["primary_metric"] = self.one("metrics", &experiment["primary_metric_id"].to_string()).clone();
        for secondary in experiment["secondary_metrics"].as_array_mut().unwrap() {
            secondary["metric"] = self.one("metrics", &secondary["metric_id"].to_string()).clone();
        }
        if self.loses_creation_answer {
            self.add("experiments", json!({"name": format!("{}-copy", experiment["name"].as_str().unwrap())}));
        }
        let experiment = self.add("experiments", experiment);
        if self.loses_creation_answer {
            Err((400, "the answer was lost"))
        } else {
            Ok(json!({"experiment": experiment}))
        }
    }

    fn change_experiment(&mut self, id: &str, change: &str) -> Reply {
        let experiment = self.one("experiments", id);
        match (change, experiment["state"] == "running") {
            ("start", false) => experiment["state"] = json!("running"),
            ("stop", true) => experiment["state"] = json!("stopped"),
            ("archive", false) => experiment["archived"] = json!(true),
            _ => return Err((400, "not in this state")),
        }
        Ok(json!({"ok": true, "experiment": experiment}))
    }

    fn payload(&self) -> Value {
        let running = self.all("experiments").iter().filter(|experiment| experiment["state"] == "running");
        let served = running.map(|experiment| {
            json!({"id": experiment["id"], "name": experiment["name"], "unitType": "user_id", "iteration": 1,
                "seedHi": 3603515, "seedLo": -233373850, "split": [0.5, 0.5], "trafficSeedHi": 4, "trafficSeedLo": 5,
                "trafficSplit": [0, 1], "fullOnVariant": 0, "applications": [{"name": "e2e-tests"}],
                "variants": [{"name": "control", "config": null}, {"name": "treatment", "config": null}],
                "audience": "", "audienceStrict": false})
        });
        json!({"experiments": served.collect::<Vec<_>>()})
    }

    fn results(&mut self, experiment: &str, metric: &str, query: &Value) -> Value {
        let property = self.one("metrics", metric)["value_source_property"].as_str().map(str::to_owned);
        let filter = query["filters"]["segments"].as_str().map(|text| serde_json::from_str::<Value>(text).unwrap());
        let passes = |batch: &&Value| {
            let Some(filter) = filter.as_ref().filter(|_| self.filtering != Filtering::Ignored) else { return true };
            let (name, value) = (&batch["attributes"][0]["name"], &batch["attributes"][0]["value"]);
            let documented = json!({"filter": [{"and": [{"eq": [{"var": {"path": name}}, {"value": value}]}]}]});
            self.filtering == Filtering::Works && *filter == documented
        };
        let rows = [0, 1].map(|variant| {
            let is_exposed = |batch: &&Value| {
                batch["exposures"][0]["id"] == experiment.parse::<u64>().unwrap()
                    && batch["exposures"][0]["variant"] == variant
            };
            let batches = self.batches.iter().filter(|_| !self.withholds_metrics).filter(passes).filter(is_exposed);
            let units: HashSet<_> = batches.clone().map(|batch| &batch["units"][0]["uid"]).collect();
            let goals = batches.flat_map(|batch| batch["goals"].as_array().into_iter().flatten());
            let values =
                goals.map(|goal| property.as_ref().map_or(1.0, |key| goal["properties"][key].as_f64().unwrap()));
            json!([variant, units.len(), values.sum::<f64>()])
        });
        json!({"columnNames": ["variant", "unit_count", format!("metric_{metric}")], "rows": rows})
    }
}
