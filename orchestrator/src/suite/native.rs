//! Our scenario format: a JSON object with a `version`.

use std::fmt;

use anyhow::{Context, Result, bail, ensure};
use indexmap::IndexMap;
use itertools::Itertools;
use schemars::JsonSchema;
use serde::de::{IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::{SourceFile, finish_steps};
use crate::absmartly::actions::{self, Kind};
use crate::absmartly::{contract, payload};
use crate::model::scenario::{Expect, Level, Matching, Scenario, Step};
use crate::model::wire::Script;
use crate::support::json::{Raw, RawMap, compact, field, raw};

pub const VERSION: u64 = 1;

/// A scenario file.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ScenarioFile<'a> {
    #[serde(rename = "$schema")]
    _schema: Option<String>,
    #[serde(rename = "version")]
    _version: u64,
    #[serde(rename = "description")]
    _description: Option<String>,
    #[serde(default)]
    defaults: Defaults,
    #[serde(borrow)]
    #[schemars(with = "Vec<Written>")]
    pub(super) scenarios: Vec<&'a RawValue>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
struct Defaults {
    experiment: RawMap,
    units: Option<RawMap>,
    exposure: Map<String, Value>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "a scenario")]
#[schemars(rename = "Scenario")]
struct Written {
    id: String,
    #[serde(default)]
    description: String,
    #[serde(default)]
    level: Level,
    #[serde(default)]
    tags: Vec<String>,
    #[serde(default)]
    requires: Vec<String>,
    experiments: Option<Vec<RawMap>>,
    context_data: Option<Raw>,
    #[serde(default)]
    collector: Script,
    steps: Vec<WrittenStep>,
    /// Each case's values replace the strings `"{{name}}"`.
    #[serde(rename = "cases")]
    _cases: Option<IndexMap<String, RawMap>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a step")]
#[schemars(rename = "Step")]
struct WrittenStep {
    action: String,
    #[serde(default)]
    params: RawMap,
    expect: Option<Expect>,
}

/// What must be known of a scenario before its cases are filled in.
#[derive(Deserialize)]
#[serde(expecting = "a scenario")]
pub(super) struct Table<'a> {
    pub id: String,
    #[serde(borrow)]
    pub cases: Option<&'a RawValue>,
}

/// Cases in the order written. Unlike a map it keeps a repeated name, for the suite to refuse.
pub(super) struct Cases<'a>(pub Vec<(String, &'a RawValue)>);

pub fn parse(file: &SourceFile, unfinished: bool) -> Result<Vec<Scenario>> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u64,
    }
    let Versioned { version } = file.parse(&file.text, 1, "")?;
    ensure!(version == VERSION, "{}: this release reads version {VERSION}, not {version}", file.name);
    let ScenarioFile { defaults, scenarios: written, .. } = file.parse(&file.text, 1, "")?;

    let mut scenarios = Vec::new();
    for text in written.into_iter().map(RawValue::get) {
        let first_line = file.line(text);
        let Table { id, cases } = file.parse(text, first_line, "")?;
        let mut add = |name: String, text: &str, line, level: Option<Level>| {
            let written: Written = file.parse(text, first_line, format_args!("scenario `{name}`: "))?;
            let scenario = translate(written, &defaults, file, unfinished)
                .with_context(|| format!("{}:{line}: scenario `{name}`", file.name))?;
            scenarios.push(Scenario { name, line, level: level.unwrap_or(scenario.level), ..scenario });
            anyhow::Ok(())
        };
        let Some(cases) = cases.map(RawValue::get) else {
            add(id, text, first_line, None)?;
            continue;
        };

        // Values go in as text, so that they keep their spelling.
        let (whole, table) = (file.span(text), file.span(cases));
        let template = format!("{}null{}", &file.text[whole.start..table.start], &file.text[table.end..whole.end]);
        let Cases(cases) = file.parse(cases, file.line(cases), format_args!("scenario `{id}`: cases: "))?;
        ensure!(!cases.is_empty(), "{}:{first_line}: scenario `{id}` has no cases", file.name);
        for (case, values) in cases {
            let (name, line) = (format!("{id}/{case}"), file.line(values.get()));
            let place = || format!("{}:{line}: scenario `{name}`", file.name);
            let values: RawMap = file.parse(values.get(), line, format_args!("scenario `{name}`: "))?;
            let level = values.get("level").map(|level| serde_json::from_str(level.get())).transpose();
            let filled = fill(&template, &values, unfinished).with_context(place)?;
            add(name.clone(), &filled, line, level.with_context(place)?)?;
        }
    }
    Ok(scenarios)
}

/// The name in `"{{name}}"`.
pub(super) fn variable(json_text: &str) -> Option<&str> {
    json_text.strip_prefix("\"{{")?.strip_suffix("}}\"").filter(|name| !name.contains(['"', '{', '}']))
}

fn fill(template: &str, values: &RawMap, unfinished: bool) -> Result<String> {
    let (mut filled, mut rest, mut used) = (String::new(), template, vec!["level"]);
    while let Some(start) = rest.find("\"{{") {
        let end = rest[start + 1..].find('"').map_or(rest.len(), |length| start + length + 2);
        let before = &rest[..start];
        let follows = |key: &str| before.trim_end().trim_end_matches(':').trim_end().ends_with(key);
        filled.push_str(before);
        filled.push_str(match variable(&rest[start..end]).inspect(|name| used.push(name)) {
            None => &rest[start..end],
            Some(name) => match values.get(name) {
                Some(value) => value.get(),
                None if unfinished && (follows("\"result\"") || follows("\"events\"")) => "null",
                None => {
                    bail!("the case has no value for `{name}`; `conformance record` can fill in results and events")
                }
            },
        });
        rest = &rest[end..];
    }
    if let Some(name) = values.keys().find(|name| !used.contains(&name.as_str())) {
        bail!("the scenario never uses the case's value `{name}`");
    }
    Ok(filled + rest)
}

fn translate(written: Written, defaults: &Defaults, file: &SourceFile, unfinished: bool) -> Result<Scenario> {
    ensure!(!written.steps.is_empty(), "it has no steps");
    let payload = match (&written.experiments, &written.context_data) {
        (Some(_), Some(_)) => bail!("it has both `experiments` and `contextData`"),
        (None, Some(data)) => compact(data).context("contextData")?,
        (experiments, None) => payload::from_experiments(experiments.as_deref().unwrap_or(&[]), &defaults.experiment)?,
    };
    let mut replies = written.collector.get.iter().chain(&written.collector.put);
    ensure!(
        replies.all(|reply| reply.status.is_none_or(|status| (200..600).contains(&status))),
        "a scripted `status` must be from 200 to 599"
    );
    let steps = written.steps.into_iter().enumerate();
    let steps = steps
        .map(|(index, step)| translate_step(step, defaults, unfinished).with_context(|| format!("steps[{index}]")));
    let steps = finish_steps(steps.try_collect()?)?;

    let scripted = (written.collector != Script::default()).then_some("collector");
    let implied = steps.iter().flat_map(actions::capabilities).chain(scripted).map(str::to_owned);
    Ok(Scenario {
        topic: written.id.split_once('/').map_or_else(|| file.stem(), |(topic, _)| topic.to_owned()),
        name: written.id,
        description: written.description,
        level: written.level,
        tags: written.tags,
        file: file.name.clone(),
        line: 0,
        requires: written.requires.into_iter().chain(implied).unique().collect(),
        matching: Matching::Exact,
        payload: payload.into(),
        script: written.collector,
        steps,
    })
}

fn translate_step(written: WrittenStep, defaults: &Defaults, unfinished: bool) -> Result<Step> {
    let WrittenStep { action, params, expect } = written;
    let mut step = Step { fetch: action == "createContext", action, params, expect: Expect::default() };
    step.expect = expect.unwrap_or_else(|| if unfinished { Expect::default() } else { default_expectation(&step) });
    ensure!(
        step.expect.error_text().is_none() || step.expect.result.is_none(),
        "it expects both an error and a result"
    );
    contract::complete_exposures(&mut step, &defaults.exposure);

    if step.kind() == Kind::Create {
        if let Some(units) = &defaults.units {
            step.params.entry("units".to_owned()).or_insert_with(|| raw(units));
        }
        let mut options = RawMap::from([("publishDelay".to_owned(), raw(&-1)), ("refreshPeriod".to_owned(), raw(&0))]);
        options.extend(take::<RawMap>(&mut step.params, "options")?.unwrap_or_default());
        step.params.insert("options".to_owned(), raw(&options));
        ensure!(
            !step.params.contains_key("client")
                || field::<IndexMap<String, IgnoredAny>>(&step.params, "client").is_some(),
            "`client` must be an object"
        );
    }
    if let Some(experiments) = take::<Vec<RawMap>>(&mut step.params, "experiments")? {
        step.params.insert("newData".to_owned(), payload::from_experiments(&experiments, &defaults.experiment)?);
    }
    actions::validate(&step)?;
    Ok(step)
}

fn take<T: serde::de::DeserializeOwned>(params: &mut RawMap, key: &str) -> Result<Option<T>> {
    let value = params.shift_remove(key).map(|value| serde_json::from_str(value.get()));
    value.transpose().with_context(|| format!("params.{key}"))
}

/// What a step without `expect` must do.
pub fn default_expectation(step: &Step) -> Expect {
    match step.kind() {
        Kind::Create => Expect { result: Some(contract::created()), ..Expect::default() },
        _ => Expect { result: Some(Value::Null), events: Some(Vec::new()), ..Expect::default() },
    }
}

impl<'de> Deserialize<'de> for Cases<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Cases(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Cases<'de> {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a map from the name of each case to its values")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(case) = map.next_entry()? {
            self.0.push(case);
        }
        Ok(self)
    }
}
