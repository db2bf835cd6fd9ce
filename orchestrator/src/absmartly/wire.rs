//! What a scenario can assert about the requests that the collector received.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use super::contract;
use crate::model::answer::Answer;
use crate::model::wire::Exchange;

impl Exchange {
    /// The fields and headers that the expectation names; the rest varies by HTTP client.
    fn view(&self, expected: &Map<String, Value>, wrong_time: &mut Option<String>) -> Value {
        let mut body = |normalize: &dyn Fn(&mut Value)| {
            let mut body = match self.body.as_str() {
                "" => Value::Null,
                text => serde_json::from_str(text).unwrap_or_else(|_| text.into()),
            };
            normalize(&mut body);
            *wrong_time = wrong_time.take().or(contract::mask_times(&mut body));
            body
        };
        let fields = expected.iter().filter_map(|(key, wanted)| {
            let value = match key.as_str() {
                "method" => json!(self.method),
                "path" => json!(self.path),
                "query" => json!(self.query),
                "headers" => {
                    let named = self.headers.iter().filter(|(name, _)| wanted.get(name).is_some());
                    json!(named.collect::<BTreeMap<_, _>>())
                }
                "body" => body(&|batch| contract::normalize_batch(batch, wanted)),
                "rawBody" => body(&|_| ()),
                "gap" => json!(self.gap),
                _ => return None,
            };
            Some((key.clone(), value))
        });
        Value::Object(fields.collect())
    }
}

/// The answer of a `requests` step. When the count is wrong, the request lines say all that matters.
pub fn requests_answer(received: &[Exchange], expected: Option<&Value>) -> Answer {
    let mut wrong_time = None;
    let usual = json!({"method": null, "path": null, "body": null});
    let expected = expected.and_then(Value::as_array);
    let views = received.iter().enumerate().map(|(index, request)| {
        let fields = match expected {
            Some(expected) if expected.len() == received.len() => expected[index].as_object(),
            Some(_) => None,
            None => usual.as_object(),
        };
        fields.map_or_else(
            || format!("{} {}", request.method, request.path).into(),
            |fields| request.view(fields, &mut wrong_time),
        )
    });
    Answer { result: views.collect(), message: wrong_time.unwrap_or_default(), ..Answer::default() }
}
