//! Tells the SDK's answers from the wrapper's and the transport's faults.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::model::answer::{Answer, Event, Status};
use crate::model::attempt::Fault;
use crate::support::json::{NESTING_LIMIT, ensure_shallow, present};
use crate::support::secrets;

const EVENTS_LIMIT: usize = 10_000;
/// Leaves room for the batch around a value from a scenario.
const REPLY_NESTING_LIMIT: usize = NESTING_LIMIT + 10;
const MESSAGE_LIMIT: usize = 200_000;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Body<'a> {
    /// Only in a batch.
    status: Value,
    result: Value,
    #[serde(borrow, deserialize_with = "present")]
    events: Option<&'a RawValue>,
    error: Value,
    hung: bool,
    wrapper_fault: bool,
}

pub fn single(status: u16, text: &str) -> Result<Answer, Fault> {
    let body = match text.trim_start().starts_with('{').then(|| serde_json::from_str(text)) {
        Some(Ok(body)) => body,
        // Real wrappers send errors as plain text and HTML too.
        _ if status >= 400 => Body { error: visible_text(text.trim()).into(), ..Body::default() },
        Some(Err(error)) => {
            return Err(Fault::Protocol(format!("the reply is not valid JSON ({error}): {}", excerpt(text))));
        }
        None => {
            return Err(Fault::Protocol(format!("the HTTP {status} reply is not a JSON object: {}", excerpt(text))));
        }
    };
    interpret(status, body)
}

/// The words of a web framework's error page, which may follow kilobytes of styles.
fn visible_text(reply: &str) -> String {
    static PAGE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?i)^<(!doctype|html)").expect("the pattern is valid"));
    static MARKUP: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?is)<style.*?</style>|<script.*?</script>|<!--.*?-->|<[!/a-z][^>]*>")
            .expect("the pattern is valid")
    });
    if !PAGE.is_match(reply) {
        return reply.to_owned();
    }
    let text = MARKUP.replace_all(reply, " ");
    text.split_whitespace().map(|word| quick_xml::escape::unescape(word).unwrap_or(word.into())).join(" ")
}

pub fn batch(text: &str) -> Result<Vec<Vec<Result<Answer, Fault>>>, Fault> {
    #[derive(Deserialize)]
    struct Batch<'a> {
        #[serde(borrow)]
        result: Vec<Vec<Body<'a>>>,
    }
    let Batch { result } =
        serde_json::from_str(text).map_err(|error| Fault::Protocol(format!("bad batch reply: {error}")))?;
    let step =
        |body: Body| interpret(body.status.as_u64().and_then(|status| status.try_into().ok()).unwrap_or(0), body);
    Ok(result.into_iter().map(|steps| steps.into_iter().map(step).collect()).collect())
}

fn interpret(status: u16, body: Body) -> Result<Answer, Fault> {
    let protocol = |problem: String| Err(Fault::Protocol(problem));
    let message = match body.error {
        Value::Null => None,
        Value::String(text) => Some(text.chars().take(MESSAGE_LIMIT).collect::<String>()),
        other => return protocol(format!("`error` is not a string: {}", excerpt(&other.to_string()))),
    };
    let events: Vec<Event> = match body.events.map(RawValue::get) {
        None | Some("[]") => Vec::new(),
        Some(text) => match serde_json::from_str(text) {
            Ok(events) => events,
            Err(_) => return protocol(format!("`events` is not an array of events: {}", excerpt(text))),
        },
    };
    if events.len() > EVENTS_LIMIT {
        return protocol(format!("the reply has more events than the limit of {EVENTS_LIMIT}"));
    }
    let values = events.iter().map(|event| &event.data).chain([&body.result]);
    ensure_shallow(values, REPLY_NESTING_LIMIT).map_err(|error| Fault::Protocol(format!("bad reply: {error}")))?;

    let from_transport = matches!(status, 401 | 403 | 404 | 405 | 408 | 413 | 415 | 429);
    match (status, message) {
        (200..300, None) => Ok(Answer { result: body.result, events, ..Answer::default() }),
        (200..300, Some(message)) => {
            protocol(format!("an HTTP {status} reply carries an error: {}", excerpt(&message)))
        }
        (501, message) => {
            Err(Fault::Unsupported(secrets::redact(message.unwrap_or_default()).chars().take(2000).collect()))
        }
        (504, _) if body.hung => Ok(Answer { status: Status::Hung, ..Answer::default() }),
        (502..=504, _) => Err(gateway_fault(status)),
        (400..600, Some(message))
            if !from_transport && !body.wrapper_fault && (!message.is_empty() || body.events.is_some()) =>
        {
            Ok(Answer {
                status: Status::Raised,
                message,
                events,
                hides_events: body.events.is_none(),
                result: Value::Null,
            })
        }
        (_, message) => {
            protocol(format!("HTTP {status} is not the SDK's answer: {}", excerpt(&message.unwrap_or_default())))
        }
    }
}

/// A proxy answers so when the wrapper behind it is gone.
pub fn gateway_fault(status: u16) -> Fault {
    Fault::Disconnected(format!("HTTP {status}"))
}

pub fn excerpt(text: &str) -> String {
    match secrets::redact(text.trim().to_owned()) {
        text if text.is_empty() => "(nothing)".to_owned(),
        text => text.chars().take(200).collect(),
    }
}
