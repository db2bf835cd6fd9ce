//! Turns a scenario's short experiments into the payload that a collector would serve.

use std::sync::LazyLock;

use anyhow::{Context, Result};
use serde::de::IgnoredAny;

use crate::support::json::{Raw, RawMap, compact, field, raw};

static PLAIN_EXPERIMENT: LazyLock<RawMap> = LazyLock::new(|| {
    serde_json::from_str(
        r#"{"id": 0, "name": "exp", "unitType": "visitor", "iteration": 1, "seedHi": 0, "seedLo": 0,
            "split": [0.5,0.5], "trafficSeedHi": 0, "trafficSeedLo": 0, "trafficSplit": [0,1], "fullOnVariant": 0,
            "applications": [{"name":"shop"}], "audience": "", "audienceStrict": false, "customFieldValues": null}"#,
    )
    .expect("the text above is a JSON object")
});

pub fn from_experiments(experiments: &[RawMap], defaults: &RawMap) -> Result<Raw> {
    let completed = experiments.iter().enumerate().map(|(index, experiment)| {
        complete(experiment, index + 1, defaults).with_context(|| format!("experiments[{index}]"))
    });
    compact(&raw(&RawMap::from([("experiments".to_owned(), raw(&completed.collect::<Result<Vec<_>>>()?))])))
}

fn complete(written: &RawMap, position: usize, defaults: &RawMap) -> Result<RawMap> {
    let mut experiment = PLAIN_EXPERIMENT.clone();
    experiment.insert("id".to_owned(), raw(&position));
    experiment.extend(defaults.iter().chain(written).map(|(key, value)| (key.clone(), value.clone())));
    experiment["audience"] = as_json_text(&experiment["audience"])?;

    let configs = experiment.shift_remove("configs");
    if configs.is_some() && !written.contains_key("variants") || !experiment.contains_key("variants") {
        let mut configs: Vec<Raw> = serde_json::from_str(configs.as_ref().map_or("[]", |list| list.get()))
            .context("`configs` must be a list")?;
        let splits = field::<Vec<IgnoredAny>>(&experiment, "split").map_or(0, |split| split.len());
        configs.resize(configs.len().max(splits), raw(&()));
        let variants = configs.into_iter().enumerate().map(|(index, config)| {
            RawMap::from([("name".to_owned(), raw(&format!("v{index}"))), ("config".to_owned(), config)])
        });
        experiment.insert("variants".to_owned(), raw(&variants.collect::<Vec<_>>()));
    }
    if let Some(mut variants) = field::<Vec<RawMap>>(&experiment, "variants") {
        for config in variants.iter_mut().filter_map(|variant| variant.get_mut("config")) {
            *config = as_json_text(config)?;
        }
        experiment["variants"] = raw(&variants);
    }
    Ok(experiment)
}

/// Audiences and configs travel as strings that hold JSON.
fn as_json_text(value: &Raw) -> Result<Raw> {
    let is_ready = value.get().starts_with('"') || value.get() == "null";
    Ok(if is_ready { value.clone() } else { raw(compact(value)?.get()) })
}
