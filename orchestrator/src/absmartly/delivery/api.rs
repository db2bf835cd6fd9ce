//! What the collector's API requires of `PUT /context` beside the events: its headers, and a time on everything.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::time::{Duration, SystemTime};

use serde_json::Value;

use super::ClientSettings;
use crate::model::wire::Exchange;

const TIMES: [(&str, &str); 3] = [("exposures", "exposedAt"), ("goals", "achievedAt"), ("attributes", "setAt")];

pub struct Requirements<'a> {
    pub client: &'a ClientSettings,
    began: SystemTime,
    /// How far the wrapper's clock may be from ours.
    leeway: Duration,
}

impl<'a> Requirements<'a> {
    pub fn starting_now(client: &'a ClientSettings, shares_our_clock: bool) -> Self {
        // No time zone is closer to UTC than an hour.
        let leeway = Duration::from_secs(if shares_our_clock { 10 * 60 } else { 24 * 60 * 60 });
        Self { client, began: SystemTime::now(), leeway }
    }

    /// What is wrong with the request, each cause once, in words that follow `20 requests with`.
    pub fn breaches(&self, request: &Exchange, batch: &Value) -> BTreeSet<String> {
        let check = |name: &str, is_right: &dyn Fn(&str) -> bool| match request
            .headers
            .get(&name.to_lowercase())
            .filter(|value| !value.is_empty())
        {
            None => Some(format!("no {name}")),
            Some(value) => (!is_right(value)).then(|| format!("a wrong {name}")),
        };
        let of_headers = [
            check("X-Agent", &|_| true),
            check("X-Application", &|value| value == self.client.application),
            check("X-Environment", &|value| value == self.client.environment),
            check("X-Application-Version", &|value| value.parse::<i64>().is_ok()),
        ];
        let window = milliseconds(self.began - self.leeway)..=milliseconds(SystemTime::now() + self.leeway);
        let events = TIMES.into_iter().flat_map(|(key, time)| list(batch, key).map(move |event| (event, time)));
        let stamped = [(batch, "publishedAt")].into_iter().chain(events);
        let of_times = stamped.map(|(holder, key)| time_breach(key, &holder[key], &window));
        of_headers.into_iter().chain(of_times).flatten().collect()
    }
}

pub fn list<'a>(batch: &'a Value, key: &str) -> impl Iterator<Item = &'a Value> + use<'a> {
    batch[key].as_array().into_iter().flatten()
}

fn milliseconds(time: SystemTime) -> f64 {
    time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_millis() as f64
}

fn time_breach(key: &str, time: &Value, window: &RangeInclusive<f64>) -> Option<String> {
    let fault = match time.as_f64() {
        None if time.is_null() => return Some(format!("no {key}")),
        Some(time) if window.contains(&(time * 1e3)) => "in seconds",
        Some(time) if window.contains(&(time / 1e3)) => "in microseconds",
        Some(time) if !window.contains(&time) => "far from now",
        Some(time) if time.fract() == 0.0 => return None,
        _ => "not a whole number",
    };
    Some(format!("{key} {fault}"))
}
