//! Checks published batches against the plan, one at a time, keeping only counts.

use std::cell::OnceCell;
use std::collections::HashMap;

use serde_json::Value;

use super::api::{Requirements, list};
use super::counts::Counts;
use super::plan::{AMOUNT, GOAL, Plan, UNIT_TYPE};
use crate::execute::excerpt;
use crate::model::wire::Exchange;
use crate::support::text::printable;

/// Holds the plain id, so that a batch with a wrong hashed id is still traced to its unit.
pub const ID_ATTRIBUTE: &str = "e2e_unit";

#[derive(Clone, Copy, Default)]
struct Arrived {
    exposures: u32,
    goals: u32,
}

pub struct Audit<'a> {
    plan: &'a Plan,
    requirements: Requirements<'a>,
    /// Made only for an SDK that drops the attribute, since hashing every id holds up the collector.
    by_hashed_id: OnceCell<HashMap<String, usize>>,
    arrived: Vec<Arrived>,
    counts: Counts,
}

impl<'a> Audit<'a> {
    pub fn new(plan: &'a Plan, requirements: Requirements<'a>) -> Self {
        Self {
            plan,
            requirements,
            by_hashed_id: OnceCell::new(),
            arrived: vec![Arrived::default(); plan.units],
            counts: Counts::default(),
        }
    }

    pub fn receive(&mut self, request: &Exchange) {
        if request.method == "GET" {
            return;
        }
        let refusal = match serde_json::from_str::<Value>(&request.body) {
            _ if request.method != "PUT" || request.path != "/context" => "is not PUT /context",
            _ if request.headers.get("x-api-key").is_none_or(|key| *key != self.requirements.client.api_key) => {
                "lacks the API key"
            }
            Ok(batch) if batch.is_object() => {
                for cause in self.requirements.breaches(request, &batch) {
                    *self.counts.invalid_requests.entry(cause.clone()).or_default() += 1;
                    self.note(|| format!("a request came with {cause}: {}", printable(&request.body, 600)));
                }
                return self.receive_batch(&batch);
            }
            _ => "has no JSON object",
        };
        self.counts.refused_requests += 1;
        self.note(|| format!("the request {} {refusal}", excerpt(&format!("{} {}", request.method, request.path))));
    }

    fn receive_batch(&mut self, batch: &Value) {
        let (plan, index) = (self.plan, self.identify(batch));
        for exposure in list(batch, "exposures") {
            let is_ours = exposure["name"] == *plan.experiment.name && number(&exposure["id"], plan.experiment.id);
            let Some(index) = index.filter(|_| is_ours) else {
                self.counts.exposures.add_unexpected();
                self.note(|| format!("nobody sent the exposure {}", shown(exposure)));
                continue;
            };
            self.arrived[index].exposures += 1;
            let variant = plan.variant(index);
            if !number(&exposure["variant"], variant as u64)
                || exposure["assigned"] != true
                || exposure["eligible"] != true
            {
                self.counts.wrong_variants += 1;
                self.note(|| {
                    format!("{} is assigned to variant {variant}, but sent {}", plan.id(index), shown(exposure))
                });
            }
        }
        for goal in list(batch, "goals") {
            let Some((index, amount)) =
                index.and_then(|index| Some((index, plan.amount(index)?))).filter(|_| goal["name"] == GOAL)
            else {
                self.counts.goals.add_unexpected();
                self.note(|| format!("nobody sent the goal {}", shown(goal)));
                continue;
            };
            self.arrived[index].goals += 1;
            if !number(&goal["properties"][AMOUNT], amount) {
                self.counts.wrong_amounts += 1;
                self.note(|| format!("{} tracked the amount {amount}, but sent {}", plan.id(index), shown(goal)));
            }
        }
    }

    /// Finds the batch's unit, and checks how it is named.
    fn identify(&mut self, batch: &Value) -> Option<usize> {
        let plan = self.plan;
        let uid = list(batch, "units").find(|unit| unit["type"] == UNIT_TYPE).and_then(|unit| unit["uid"].as_str());
        let hash_all = || (0..plan.units).map(|index| (plan.hashed_id(index), index)).collect();
        let by_hash = || self.by_hashed_id.get_or_init(hash_all).get(uid?).copied();
        let attribute = list(batch, "attributes").find(|attribute| attribute["name"] == ID_ATTRIBUTE);
        let index = attribute.and_then(|attribute| plan.index_of(attribute["value"].as_str()?)).or_else(by_hash)?;
        if uid != Some(&plan.hashed_id(index)) || batch["hashed"] != true {
            self.counts.wrong_hashed_ids += 1;
            let (units, hashed) = (shown(&batch["units"]), shown(&batch["hashed"]));
            self.note(|| {
                format!(
                    "{} hashes to {}, but sent {units} with `hashed` {hashed}",
                    plan.id(index),
                    plan.hashed_id(index)
                )
            });
        }
        Some(index)
    }

    fn note(&mut self, example: impl FnOnce() -> String) {
        self.counts.example.get_or_insert_with(example);
    }

    /// The counts so far, given that this many units from the first on were sent.
    pub fn counts(&self, units_sent: usize) -> Counts {
        let mut counts = self.counts.clone();
        for (index, &Arrived { exposures, goals }) in self.arrived.iter().enumerate().take(units_sent) {
            let goals_sent = u32::from(self.plan.amount(index).is_some());
            counts.exposures.add(1, exposures as usize);
            counts.goals.add(goals_sent as usize, goals as usize);
            if (exposures, goals) != (1, goals_sent) && counts.example.is_none() {
                let id = self.plan.id(index);
                counts.example =
                    Some(format!("{exposures} of 1 exposures and {goals} of {goals_sent} goals arrived for {id}"));
            }
        }
        counts
    }
}

/// 1 equals 1.0.
fn number(value: &Value, expected: u64) -> bool {
    value.as_f64() == Some(expected as f64)
}

fn shown(value: &Value) -> String {
    excerpt(&value.to_string())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::super::ClientSettings;
    use super::super::plan::Experiment;
    use super::*;

    fn plan() -> Plan {
        let experiment =
            Experiment { id: 7, name: "exp".to_owned(), seed_hi: 1101, seed_lo: 2202, split: vec![0.5; 2] };
        Plan { experiment, units: 2, id_prefix: "visitor".to_owned(), position: 0 }
    }

    fn put(key: &str, batch: &Value) -> Exchange {
        let request = json!({"at": 0, "gap": 0, "method": "PUT", "path": "/context", "query": {},
            "headers": {"x-api-key": key}, "body": batch.to_string(), "reply": "200"});
        serde_json::from_value(request).unwrap()
    }

    /// The hashed id and variant are the reference's for `visitor-1`.
    fn second_unit() -> Value {
        json!({"hashed": true, "units": [{"type": "user_id", "uid": "HYSYqRo6du2cSO0UjAplKA"}],
            "exposures": [{"id": 7, "name": "exp", "variant": 1.0, "assigned": true, "eligible": true}]})
    }

    fn faults(requests: &[Exchange]) -> Vec<String> {
        let plan = plan();
        let [endpoint, api_key, application, environment] = ["", "key", "", ""].map(String::from);
        let client = ClientSettings { endpoint, api_key, application, environment };
        let mut audit = Audit::new(&plan, Requirements::starting_now(&client, true));
        requests.iter().for_each(|request| audit.receive(request));
        Counts { invalid_requests: Default::default(), ..audit.counts(2) }.faults()
    }

    #[test]
    fn a_duplicate_does_not_make_up_for_a_loss() {
        let twice = [put("key", &second_unit()), put("key", &second_unit())];
        assert_eq!(faults(&twice), ["1 exposure lost", "1 exposure duplicated", "1 goal lost"]);
    }

    #[test]
    fn a_batch_without_the_key_delivers_nothing() {
        assert_eq!(faults(&[put("other", &second_unit())]), ["2 exposures lost", "1 goal lost", "1 request refused"]);
    }

    #[test]
    fn events_that_nobody_sent_are_unexpected() {
        let mut batch = second_unit();
        batch["goals"] = json!([{"name": "purchase", "properties": {"amount": 101}}]);
        batch["exposures"][0]["id"] = json!(8);
        let expected = ["2 exposures lost", "1 exposure unexpected", "1 goal lost", "1 goal unexpected"];
        assert_eq!(faults(&[put("key", &batch)]), expected);
    }
}
