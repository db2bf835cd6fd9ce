//! The cases that are one step simpler than a given one, boldest first.

use itertools::Itertools;
use serde_json::{Value, json};

use super::audience_traits::attribute;
use super::{Case, PLAIN_ID, items, members};

/// Keys that decide the draw. Changing one hides a difference half of the time, so they go last.
const DRAW_KEYS: [&str; 5] = ["split", "seedHi", "seedLo", "trafficSeedHi", "trafficSeedLo"];
const SHRINKABLE_PARAMS: [&str; 5] = ["value", "properties", "variant", "uid", "units"];

impl Case {
    /// Some are invalid or no simpler; the caller weighs them.
    pub fn simpler(&self, may_change_draw: bool) -> Vec<Self> {
        let mut found = Vec::new();
        let mut edit = |change: &dyn Fn(&mut Self)| {
            let mut case = self.clone();
            change(&mut case);
            found.push(case);
        };

        for index in (1..self.steps.len().saturating_sub(1)).rev() {
            edit(&|case| drop(case.steps.remove(index)));
        }
        edit(&|case| case.steps[0].action = "createContextWith");
        for (index, experiment) in self.experiments.iter().enumerate().rev() {
            edit(&|case| drop(case.experiments.remove(index)));
            edit(&|case| case.inline_attributes(index));
            // A name goes together with the steps that use it.
            edit(&|case| {
                let name = remove(&mut case.experiments[index], "name");
                case.steps
                    .iter_mut()
                    .filter_map(|step| step.params.get_mut("experimentName"))
                    .filter(|used| Some(&**used) == name.as_ref())
                    .for_each(|used| *used = super::EXPERIMENT.into());
            });
            for (key, value) in
                members(experiment).filter(|(key, _)| may_change_draw || !DRAW_KEYS.contains(&key.as_str()))
            {
                edit(&|case| drop(remove(&mut case.experiments[index], key)));
                for simpler in simpler_setting(key, value) {
                    edit(&|case| case.experiments[index][key] = simpler.clone());
                }
            }
        }
        for (index, step) in self.steps.iter().enumerate() {
            for (key, value) in members(&step.params) {
                if step.action == "refresh" || matches!(key.as_str(), "options" | "properties") {
                    edit(&|case| drop(remove(&mut case.steps[index].params, key)));
                }
                if key == "defaultValue" {
                    edit(&|case| case.steps[index].params[key] = 0.into());
                }
                if SHRINKABLE_PARAMS.contains(&key.as_str()) {
                    let kept = simpler_value(value)
                        .into_iter()
                        .filter(|simpler| key != "units" || members(simpler).count() > 0);
                    for simpler in kept {
                        edit(&|case| case.steps[index].params[key] = simpler.clone());
                    }
                }
            }
        }
        found
    }

    /// Writes the attributes into the audience, which saves their steps.
    fn inline_attributes(&mut self, experiment: usize) {
        fn inline(expression: &mut Value, case: &Case) {
            let path = expression["var"].as_str().or(expression["var"]["path"].as_str());
            match (path, &*expression) {
                (Some(path), _) => {
                    let (name, rest) = path.split_at(path.find('/').unwrap_or(path.len()));
                    *expression = json!({"value": attribute(case, name).and_then(|value| value.pointer(rest))});
                }
                (None, Value::Object(map)) if map.contains_key("value") => {}
                _ => children(expression).into_iter().for_each(|child| inline(child, case)),
            }
        }
        if let Some(mut audience) = self.experiments[experiment].get("audience").cloned() {
            inline(&mut audience, self);
            self.experiments[experiment]["audience"] = audience;
            self.steps.retain(|step| step.action != "attribute");
        }
    }
}

fn remove(object: &mut Value, key: &str) -> Option<Value> {
    object.as_object_mut()?.shift_remove(key)
}

fn children(value: &mut Value) -> Vec<&mut Value> {
    match value {
        Value::Array(items) => items.iter_mut().collect(),
        Value::Object(map) => map.values_mut().collect(),
        _ => Vec::new(),
    }
}

fn simpler_setting(key: &str, value: &Value) -> Vec<Value> {
    match key {
        "audience" => in_each_part(value, &simpler_expression),
        "split" => {
            let totals = items(value).iter().filter_map(Value::as_f64).scan(0.0, |total, share| {
                *total += share;
                Some(*total)
            });
            [json!([0, 1])].into_iter().chain(totals.map(|edge| json!([edge, 1.0 - edge]))).collect()
        }
        "configs" => in_each_part(value, &|config| {
            [vec![Value::Null], if config.is_object() { simpler_value(config) } else { Vec::new() }].concat()
        }),
        "customFieldValues" => {
            let simpler_field = |field: &Value| {
                let text = field["value"].as_str().unwrap_or("");
                let parsed = serde_json::from_str(text).map(|value| simpler_value(&value)).unwrap_or_default();
                let values = parsed.iter().map(|value| value.to_string().into()).chain(simpler_value(&field["value"]));
                values.map(|value| json!({"name": field["name"], "type": field["type"], "value": value})).collect()
            };
            [without_a_part(value), in_each_part(value, &simpler_field)].concat()
        }
        "seedHi" | "seedLo" | "trafficSeedHi" | "trafficSeedLo" => vec![json!(1), json!(-1)],
        _ => Vec::new(),
    }
}

fn simpler_expression(expression: &Value) -> Vec<Value> {
    if let Some(literal) = expression.get("value").filter(|_| members(expression).count() == 1) {
        return simpler_value(literal).into_iter().map(|value| json!({"value": value})).collect();
    }
    if expression.is_array() {
        let inner = items(expression).iter().filter(|item| item.is_array()).cloned().collect();
        return [inner, without_a_part(expression), in_each_part(expression, &simpler_expression)].concat();
    }
    let constants = [json!(false), json!(true), Value::Null].map(|value| json!({"value": value}));
    let arguments = members(expression).flat_map(|(_, argument)| [argument].into_iter().chain(items(argument)));
    // Both operands change together where the bug needs them equal.
    let level = members(expression).filter(|(_, operands)| items(operands).len() == 2).flat_map(|(operator, _)| {
        [json!(1), json!(PLAIN_ID)].map(|value| json!({operator: [{"value": value}, {"value": value}]}))
    });
    let inside = in_each_part(expression, &|argument| {
        if argument.is_string() { Vec::new() } else { simpler_expression(argument) }
    });
    constants
        .into_iter()
        .chain(arguments.filter(|argument| argument.is_object()).cloned())
        .chain(level)
        .chain(inside)
        .collect()
}

fn simpler_value(value: &Value) -> Vec<Value> {
    match value {
        Value::Null | Value::Bool(_) => Vec::new(),
        Value::Number(_) => vec![json!(1), json!(0), json!(1.0), json!(0.5)],
        Value::String(text) => simpler_text(text).into_iter().map(Value::from).collect(),
        Value::Array(_) | Value::Object(_) => [without_a_part(value), in_each_part(value, &simpler_value)].concat(),
    }
}

fn simpler_text(text: &str) -> Vec<String> {
    let characters = text.chars().collect_vec();
    let mut found = vec![PLAIN_ID.to_owned(), "1".to_owned()];
    // Cuts ever smaller pieces, but no more than a few of each size from a long text.
    let sizes = std::iter::successors(Some(characters.len() / 2), |size| Some(size / 2)).take_while(|size| *size > 0);
    for size in sizes {
        let starts = (0..characters.len()).step_by(size).collect_vec();
        for &start in starts.iter().take(4).chain(starts.last()) {
            found.push(characters[..start].iter().chain(characters.iter().skip(start + size)).collect());
        }
    }
    let unusual =
        characters.iter().unique().filter(|character| !character.is_ascii_alphanumeric() || character.is_uppercase());
    found.push(characters.iter().map(|_| 'a').collect());
    found.extend(unusual.take(4).map(|character| text.replace(*character, "a")));
    found.into_iter().unique().collect()
}

fn without_a_part(value: &Value) -> Vec<Value> {
    match value {
        Value::Array(items) => {
            (0..items.len()).map(|index| [&items[..index], &items[index + 1..]].concat().into()).collect()
        }
        Value::Object(map) => map
            .keys()
            .map(|gone| map.iter().filter(|(key, _)| *key != gone).map(|(key, part)| (key, part.clone())).collect())
            .collect(),
        _ => Vec::new(),
    }
}

/// The value with one of its parts replaced by each of that part's simpler forms.
fn in_each_part(value: &Value, simpler: &dyn Fn(&Value) -> Vec<Value>) -> Vec<Value> {
    let parts = items(value).iter().chain(members(value).map(|(_, part)| part)).enumerate();
    let replace = |index: usize, part: Value| {
        let mut whole = value.clone();
        *children(&mut whole)[index] = part;
        whole
    };
    parts
        .flat_map(|(index, part)| simpler(part).into_iter().map(move |part| (index, part)))
        .map(|(index, part)| replace(index, part))
        .collect()
}
