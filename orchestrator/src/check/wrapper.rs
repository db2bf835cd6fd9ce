//! Tests that a wrapper speaks the protocol, with cases that any SDK passes. The first fault is the diagnosis.

use std::time::Duration;

use itertools::Itertools;
use reqwest::Method;
use serde_json::{Value, json};

use crate::absmartly::actions::capability_names;
use crate::absmartly::probes;
use crate::absmartly::session::{context_route, fits_batch, run_batch, run_stepwise};
use crate::execute::Link;
use crate::model::answer::{Answer, Status};
use crate::model::attempt::Fault;
use crate::model::cell::{Failure, Observation};
use crate::model::scenario::{Expect, Scenario};
use crate::support::json::{RawMap, equal, raw};

pub struct Diagnosis {
    pub text: String,
    /// Whether the wrapper stopped answering.
    pub is_silence: bool,
}

type Checked<T = ()> = Result<T, Diagnosis>;

fn broken<T>(text: String) -> Checked<T> {
    Err(Diagnosis { text, is_silence: false })
}

fn at(place: &str) -> impl Fn(Fault) -> Diagnosis {
    move |fault| Diagnosis { text: format!("{place}: {fault}"), is_silence: fault.is_silence() }
}

/// Returns how many cases the wrapper passed. Those that need a capability that it does not announce are left out.
pub async fn examine(link: &Link) -> Checked<usize> {
    descriptions(link).await?;
    let cases = probes::cases().into_iter().filter(|case| link.capabilities.missing_for(case).is_empty()).collect_vec();
    let mut stepwise = Vec::new();
    for case in &cases {
        stepwise.push(single_routes(link, case).await?);
    }
    payload_store(link).await?;
    missing_things(link).await?;
    if link.capabilities.has("diagnostics") {
        diagnostics(link).await?;
    }
    if link.capabilities.has("batch") {
        batch(link, cases.iter().zip(&stepwise).filter(|(case, _)| fits_batch(link, case)).collect()).await?;
    }
    if link.capabilities.has("assign") {
        assign(link).await?;
    }
    Ok(cases.len())
}

async fn descriptions(link: &Link) -> Checked {
    let health: Value = link.client.get("/health").await.map_err(at("GET /health"))?;
    if !health["status"].is_string() || !(health["sdkVersion"].is_string() || health["sdkVersion"].is_null()) {
        return broken(format!(
            "GET /health must give a `status`, and `sdkVersion` as text or null, but gave {health}"
        ));
    }
    for (name, value) in &link.capabilities.0 {
        if name == "concurrency" && value.as_u64().is_none_or(|count| count == 0) {
            return broken(format!("the capability `concurrency` must be a whole number above 0, but is {value}"));
        }
        if capability_names().any(|flag| flag == name) && !value.is_boolean() {
            return broken(format!("the capability `{name}` must be true or false, but is {value}"));
        }
    }
    Ok(())
}

async fn single_routes(link: &Link, case: &Scenario) -> Checked<Observation> {
    let attempt = probes::without_early_publishes(case, run_stepwise(link, case).await);
    let place = |step: usize| format!("{} Step {step} ({})", case.description, case.steps[step].action);
    let (fault, answers) = (attempt.fault.clone(), attempt.answers.len());
    let hung = attempt.answers.iter().position(|answer| answer.status == Status::Hung);
    let observation = Observation::of(case, attempt, false);
    // Where a case expects nothing, any answer of the SDK will do, an error too.
    let is_open = |step: usize| case.steps[step].expect == Expect::default() && Some(step) != hung;
    let mut failures = observation.cell.failures.iter().filter(|failure| failure.step < answers);
    if let Some(Failure { step, field, expected, actual, error, .. }) = failures.find(|wrong| !is_open(wrong.step)) {
        let message = error.as_ref().map_or_else(String::new, |message| format!(": {message}"));
        return broken(format!("{}: `{field}` should be {expected}, but is {actual}{message}", place(*step)));
    }
    match fault {
        Some(Fault::Unsupported(why)) if !case.requires.is_empty() => broken(format!(
            "{} answered 501, though the wrapper announces {}: {why}",
            place(answers),
            case.requires.join(" and ")
        )),
        Some(Fault::Unsupported(_)) if is_open(answers) => Ok(observation),
        Some(fault) => Err(at(&place(answers))(fault)),
        None => Ok(observation),
    }
}

async fn payload_store(link: &Link) -> Checked {
    let (route, data) = (format!("/context_payload/check-{:032x}", rand::random::<u128>()), probes::payload());
    let stored = link.client.expect_success(Method::PUT, &route, Some(&json!({"data": data}))).await;
    stored.map_err(at("Storing a payload"))?;
    let served: Value = link.client.get(&format!("{route}/context")).await.map_err(at("Reading a stored payload"))?;
    match served["experiments"][0]["name"] == data["experiments"][0]["name"] {
        true => Ok(()),
        false => broken(format!("GET /context_payload/ID/context must give the stored data, but gave {served}")),
    }
}

async fn missing_things(link: &Link) -> Checked {
    let context = create(link, "a").await?;
    must_be_missing(link, &format!("{context}/noSuchAction"), "An unknown action").await?;
    must_be_missing(link, "/context/no-such-context/peek", "An unknown context").await?;
    delete(link, &context).await?;
    must_be_missing(link, &format!("{context}/peek"), "A deleted context").await
}

/// Any other error would pass for the SDK's own.
async fn must_be_missing(link: &Link, route: &str, what: &str) -> Checked {
    let params = json!({"experimentName": "exp"});
    match link.client.send(Method::POST, route, Some(&params), Duration::ZERO).await.map_err(at(what))? {
        (404 | 405 | 501, _) => Ok(()),
        (status, _) => broken(format!("{what} must answer 404, but answered {status}")),
    }
}

async fn diagnostics(link: &Link) -> Checked {
    let mut offered = 0;
    for operation in probes::HELPERS {
        let params = params(&json!({"operation": operation, "value": "abc"}));
        match link.client.action("/diagnostic", Some(&params), Duration::ZERO).await {
            Ok(_) => offered += 1,
            Err(Fault::Unsupported(_)) => {}
            Err(fault) => return Err(at(&format!("POST /diagnostic with `{operation}`"))(fault)),
        }
    }
    if offered == 0 { broken("the wrapper announces diagnostics, but has none of them".to_owned()) } else { Ok(()) }
}

async fn batch(link: &Link, cases: Vec<(&Scenario, &Observation)>) -> Checked {
    let attempts = run_batch(link, &cases.iter().map(|(case, _)| *case).collect_vec()).await;
    for ((case, stepwise), attempt) in cases.into_iter().zip(attempts.map_err(at("POST /batch"))?) {
        let attempt = probes::without_early_publishes(case, attempt);
        let [single, batched] = [stepwise, &Observation::of(case, attempt, false)].map(|observation| {
            let text = observation.answers.as_ref().map_or("[]", |answers| answers.get());
            serde_json::from_str::<Vec<Answer>>(text).unwrap_or_default()
        });
        // An error's text may name its context.
        let shown = |answers: &[Answer], step: usize| {
            json!(answers.get(step).map(|answer| Answer { message: String::new(), ..answer.clone() }))
        };
        if let Some(step) = (0..case.steps.len()).find(|&step| shown(&single, step) != shown(&batched, step)) {
            return broken(format!(
                "POST /batch must answer as the single routes do, but `{}` gave {} instead of {}",
                case.steps[step].action,
                shown(&batched, step),
                shown(&single, step)
            ));
        }
    }
    Ok(())
}

async fn assign(link: &Link) -> Checked {
    let units = (1..=8).map(|number| format!("unit-{number}")).collect_vec();
    let mut peeked = Vec::new();
    for unit in &units {
        let context = create(link, unit).await?;
        let mut variants = Vec::new();
        for name in probes::EXPERIMENTS {
            variants.push(post(link, &format!("{context}/peek"), &json!({"experimentName": name})).await?);
        }
        delete(link, &context).await?;
        peeked.push(variants);
    }
    let request = json!({
        "data": probes::payload(), "unitType": probes::UNIT_TYPE, "units": units, "experiments": probes::EXPERIMENTS
    });
    match (post(link, "/assign", &request).await?, json!(peeked)) {
        (assigned, peeked) if equal(&assigned, &peeked) => Ok(()),
        (assigned, peeked) => broken(format!("POST /assign must give what `peek` does, {peeked}, but gave {assigned}")),
    }
}

/// Returns the context's route.
async fn create(link: &Link, unit: &str) -> Checked<String> {
    let options = json!({"publishDelay": -1, "refreshPeriod": 0});
    let request = json!({"data": probes::payload(), "units": {probes::UNIT_TYPE: unit}, "options": options});
    context_route(&post(link, "/context", &request).await?).map_err(at("POST /context"))
}

async fn delete(link: &Link, context: &str) -> Checked {
    link.client.expect_success(Method::DELETE, context, None::<&()>).await.map(drop).map_err(at("Deleting a context"))
}

async fn post(link: &Link, route: &str, body: &Value) -> Checked<Value> {
    let place = format!("POST {route}");
    match link.client.action(route, Some(&params(body)), Duration::ZERO).await.map_err(at(&place))? {
        Answer { status: Status::Returned, result, .. } => Ok(result),
        Answer { status, message, .. } => broken(format!("{place} should return, but {}: {message}", json!(status))),
    }
}

fn params(object: &Value) -> RawMap {
    object.as_object().into_iter().flatten().map(|(key, value)| (key.clone(), raw(value))).collect()
}
