//! Describes a case by what is unusual in it. The traits that survive shrinking name a finding's cause.

use std::collections::BTreeSet;

use itertools::Itertools;
use serde_json::Value;

use super::values::{peculiarities, text_class, type_name};
use super::{Call, Case, REMOVED, UNIT_TYPE, audience_traits, ids, items, members, name_of};
use crate::absmartly::hashing;

/// A simplification may bring this in, since many expressions have it as their value.
pub(super) const NULL_OPERAND: &str = "null operand";
const UNIT_NOT_GIVEN: &str = "unit not given at creation";

#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Traits {
    /// What may be the cause.
    pub suspected: BTreeSet<String>,
    /// Those, and all else that is true of the case.
    pub all: BTreeSet<String>,
    /// Traits so rare that, where they survive shrinking, the rest is only there to make them show.
    decisive: BTreeSet<String>,
    /// Whether production should never send this.
    pub malformed: bool,
}

impl Traits {
    pub fn of(case: &Case) -> Self {
        let mut traits = Self::default();
        for experiment in &case.experiments {
            traits.experiment(experiment, case);
        }
        if case.experiments.len() > 1 {
            traits.tell("several experiments");
        }
        if !case.experiments.iter().map(name_of).all_unique() {
            traits.tell_malformed("repeated experiment name");
        }
        let ids = case
            .experiments
            .iter()
            .zip(1..)
            .map(|(experiment, position)| experiment["id"].as_i64().unwrap_or(position));
        if !ids.is_sorted() {
            traits.tell("experiments out of id order");
        }
        (0..case.steps.len()).for_each(|index| traits.step(case, index));
        if !traits.decisive.is_empty() {
            traits.suspected = std::mem::take(&mut traits.decisive);
        }
        traits
    }

    /// Whether it says only what state the context was in, and nothing of the input.
    pub fn is_state(name: &str) -> bool {
        let states = [
            "after ",
            "before ",
            "changed ",
            "several experiments",
            "unknown experiment",
            UNIT_NOT_GIVEN,
            "audience",
            "full-on",
            "partial traffic",
        ];
        states.iter().any(|state| name == *state || state.ends_with(' ') && name.starts_with(state))
    }

    /// Whether the order of some map could decide the answer.
    pub fn has_unordered_parts(&self) -> bool {
        self.all.iter().any(|name| name.starts_with("several "))
    }

    /// Whether shrinking may move here: a new trait could be another bug's cause.
    pub fn adds_nothing_to(&self, earlier: &Self) -> bool {
        self.malformed <= earlier.malformed
            && self.all.iter().all(|name| name == NULL_OPERAND || earlier.all.contains(name))
    }

    pub(super) fn note(&mut self, name: impl Into<String>) {
        self.all.insert(name.into());
    }

    pub(super) fn tell(&mut self, name: impl Into<String>) {
        let name = name.into();
        self.all.insert(name.clone());
        self.suspected.insert(name);
    }

    pub(super) fn tell_all(&mut self, names: impl IntoIterator<Item = &'static str>) {
        names.into_iter().for_each(|name| self.tell(name));
    }

    pub(super) fn tell_decisive(&mut self, name: impl Into<String>) {
        let name = name.into();
        self.all.insert(name.clone());
        self.decisive.insert(name);
    }

    pub(super) fn tell_malformed(&mut self, name: impl Into<String>) {
        self.malformed = true;
        self.tell_decisive(name);
    }

    /// A value that passes through the SDK. Strings and numbers are the plain ones.
    fn carried(&mut self, role: &str, value: &Value) {
        if !value.is_string() && !value.is_number() {
            self.tell(format!("{} as {role}", type_name(value)));
        }
        self.tell_all(peculiarities(value));
    }

    fn experiment(&mut self, experiment: &Value, case: &Case) {
        for (key, value) in members(experiment) {
            let whole = value.as_i64().unwrap_or(0);
            match key.as_str() {
                "audience" => audience_traits::describe(value, case, self),
                "customFieldValues" => self.custom_fields(items(value)),
                _ if value.is_null() => {
                    self.tell_malformed(if ["split", "trafficSplit", "variants"].contains(&&**key) {
                        "null list in experiment"
                    } else {
                        "null setting in experiment"
                    })
                }
                "seedHi" | "seedLo" | "trafficSeedHi" | "trafficSeedLo" => match whole {
                    _ if !value.is_i64() || whole >= 1 << 32 => self.tell_malformed("seed that is no 32-bit integer"),
                    ..0 => self.tell("negative seed"),
                    0x8000_0000.. => self.tell("seed above 2^31"),
                    _ => {}
                },
                "split" | "trafficSplit" => self.split(key, experiment, case),
                "fullOnVariant" if !(0..=1).contains(&whole) => self.tell_malformed("full-on variant out of range"),
                "fullOnVariant" if whole > 0 => self.tell("full-on"),
                "unitType" if value == "" => self.tell_malformed("empty unit type"),
                "unitType" if case.steps[0].params["units"].get(value.as_str().unwrap_or("")).is_none() => {
                    self.tell(UNIT_NOT_GIVEN)
                }
                "id" | "iteration" if !(1..1 << 31).contains(&whole) => {
                    self.tell_malformed(format!("{key} out of range"))
                }
                "name" if value == "" || value == "constructor" || !name_of(experiment).is_ascii() => {
                    self.tell_decisive("unusual name")
                }
                "configs" => items(value).iter().for_each(|config| self.config(config)),
                "variants" if items(value).len() < items(&experiment["split"]).len() => {
                    self.tell_malformed("too few variants")
                }
                "unknownKey" => self.tell("unknown key in experiment"),
                _ => {}
            }
        }
    }

    fn split(&mut self, key: &str, experiment: &Value, case: &Case) {
        let shares = items(&experiment[key]).iter().filter_map(Value::as_f64).collect_vec();
        let is_traffic = key == "trafficSplit";
        if is_traffic && shares != [0.0, 1.0] {
            self.note("partial traffic");
        }
        if shares.is_empty() {
            return self.tell_malformed(format!("empty {key}"));
        }
        if (shares.iter().sum::<f64>() - 1.0).abs() > 0.001
            || shares.iter().any(|share| *share < -1e-9)
            || is_traffic && shares.len() != 2
        {
            return self.tell_malformed(format!("improper {key}"));
        }
        let seeds = if is_traffic { ["trafficSeedHi", "trafficSeedLo"] } else { ["seedHi", "seedLo"] };
        let [high, low] = seeds.map(|key| experiment[key].as_i64().unwrap_or(0));
        let id = case.steps[0].params["units"][UNIT_TYPE].as_str().unwrap_or("");
        let probability = hashing::probability(&hashing::hash_unit(id), high, low);
        if hashing::variant(&shares, probability - 1e-9) != hashing::variant(&shares, probability + 1e-9) {
            self.tell("unit on a split edge");
        } else if is_traffic && shares[0] > 0.0 {
            self.tell("partial traffic");
        }
    }

    fn config(&mut self, config: &Value) {
        match config {
            Value::Null => {}
            Value::String(text) if text.is_empty() => self.tell("empty config"),
            Value::String(text) if serde_json::from_str::<Value>(text).is_err() => {
                self.tell_malformed("config that is not JSON")
            }
            Value::Object(variables) => {
                self.note("variables");
                for (key, value) in variables {
                    self.carried("variable", value);
                    self.tell_all(key.contains('.').then_some("dotted key"));
                }
            }
            _ => self.tell_malformed("config that is no object"),
        }
    }

    fn custom_fields(&mut self, fields: &[Value]) {
        if !fields.iter().map(|field| field["name"].as_str()).all_unique() {
            self.tell_malformed("repeated field name");
        }
        for field in fields {
            let (kind, text) = (field["type"].as_str().unwrap_or(""), field["value"].as_str());
            let parsed = text.and_then(|text| serde_json::from_str::<Value>(text).ok());
            match kind {
                "string" | "text" => self.note("text field"),
                "number" | "boolean" | "json" => self.tell(format!("{kind} field")),
                _ => self.tell_malformed("field of an unknown type"),
            }
            match (kind, text, parsed) {
                (_, None, _) => self.tell_malformed("field without a value"),
                (_, Some(""), _) => self.tell("empty string"),
                ("json", _, None) => self.tell_malformed("json field that is not JSON"),
                ("json", _, Some(value @ Value::Object(_))) => self.tell_all(peculiarities(&value)),
                ("json", _, Some(value)) => {
                    self.tell(if value.is_null() { "JSON null" } else { "JSON that is no object" })
                }
                ("number", Some(text), Some(Value::Number(_))) if text.trim() == text => {
                    self.tell_all(text_class(text))
                }
                ("number", Some(text), _) => {
                    let has_digit = text.contains(char::is_numeric);
                    self.tell_malformed(if has_digit {
                        "loosely written number field"
                    } else {
                        "number field that is no number"
                    })
                }
                ("boolean", Some(text), _) if text != "true" && text != "false" => {
                    self.tell_malformed("boolean field that is no boolean")
                }
                (_, Some(text), _) => self.tell_all(text_class(text).filter(|_| kind != "boolean")),
            }
        }
    }

    fn id(&mut self, id: &Value) {
        match id.as_str() {
            Some(id) => self.tell_all(ids::peculiarities(id)),
            None => self.tell("number as id"),
        }
    }

    fn step(&mut self, case: &Case, index: usize) {
        let Call { action, params } = &case.steps[index];
        let is_read = |call: &Call| matches!(call.action, "treatment" | "peek" | "variableValue" | "peekVariableValue");
        let sends = case.steps.last().is_some_and(|last| matches!(last.action, "publish" | "finalize"));
        match *action {
            "createContextWith" => self.tell_all(params.get("options").map(|_| "before ready")),
            "createContextFailed" => {
                self.tell("after a failed load");
                self.note("unknown experiment");
            }
            // The last call is part of the symptom, and these only give it something to work on.
            _ if index + 1 == case.steps.len() => {}
            "track" => self.note("after track"),
            "attribute" if !case.steps[..index].iter().any(is_read) => self.note("after attribute"),
            _ if is_read(&case.steps[index]) && sends => self.note("after a read"),
            _ if is_read(&case.steps[index]) => self.tell("after a read"),
            _ => self.tell(format!("after {action}")),
        }
        for (key, value) in members(params) {
            match (*action, key.as_str()) {
                ("refresh", "audience") => {
                    self.tell("changed audience");
                    audience_traits::describe(value, case, self);
                }
                ("refresh", "audienceStrict") => self.tell("changed audience"),
                ("refresh", key) => {
                    self.tell(if key == REMOVED { "removed experiment".to_owned() } else { format!("changed {key}") });
                    // A fault that shows in this state needs no refresh to get there.
                    let states = [
                        (REMOVED, "unknown experiment"),
                        ("trafficSplit", "partial traffic"),
                        ("fullOnVariant", "full-on"),
                        ("unitType", UNIT_NOT_GIVEN),
                    ];
                    states.into_iter().filter(|(changed, _)| *changed == key).for_each(|(_, state)| self.note(state));
                }
                (_, "units") => members(value).for_each(|(_, id)| self.id(id)),
                (_, "uid") => self.id(value),
                (_, "variant") if value.as_i64() < Some(0) => self.tell_malformed("negative variant"),
                (_, "variant") if value.as_i64() > Some(1) => self.tell_decisive("variant beyond the last"),
                (_, "experimentName" | "key") if value == "constructor" => self.tell_decisive("unusual name"),
                (_, "experimentName") if !case.experiments.iter().any(|experiment| name_of(experiment) == value) => {
                    self.tell("unknown experiment")
                }
                (_, "key" | "fieldName") if value == "unknown" => self.tell(format!("unknown {key}")),
                (_, "goalName") if value == "" => self.tell_malformed("empty goal name"),
                (_, "properties") if value.is_object() => {
                    members(value).for_each(|(_, value)| self.carried("goal property", value))
                }
                (_, "properties") if !value.is_null() => self.tell_malformed(if value.is_array() {
                    "list as goal properties"
                } else {
                    "scalar as goal properties"
                }),
                (_, "defaultValue") => self.carried("default", value),
                // An audience describes the attributes that it reads.
                ("attribute", "value")
                    if case.experiments.iter().all(|experiment| experiment.get("audience").is_none()) =>
                {
                    self.carried("attribute", value)
                }
                _ => {}
            }
        }
    }
}
