//! Reads the experiment's metrics, or one SDK's share of them, and compares them with the plan.

use std::collections::BTreeMap;
use std::ops::Add;

use anyhow::{Context, Result};
use itertools::Itertools;
use serde::Deserialize;
use serde_json::{Value, json};

use super::abs::Abs;
use super::resources::Resources;
use crate::absmartly::delivery::counts::Counts;
use crate::absmartly::delivery::plan::Plan;

/// The attribute by which results are filtered.
pub const SDK_ATTRIBUTE: &str = "sdk_name";

#[derive(Clone, Copy, Default, PartialEq)]
struct Totals {
    units: usize,
    goals: usize,
    amount: f64,
}

/// Totals by variant.
#[derive(Default, PartialEq)]
pub struct Reading(BTreeMap<usize, Totals>);

#[derive(Deserialize)]
struct Metric {
    metric_id: u64,
    variants: Vec<Value>,
}

/// Where an experiment's metrics are read.
pub struct Results<'a> {
    pub abs: &'a Abs,
    pub experiment: String,
    pub resources: &'a Resources,
}

impl Results<'_> {
    /// Results are computed on demand too, so this only speeds things up.
    pub async fn request_update(&self) {
        let _ = self.abs.run(&["experiments", "request-update", &self.experiment]).await;
    }

    /// One SDK's share, or the totals.
    pub async fn read(&self, sdk: Option<&str>) -> Result<Reading> {
        // A segment filter is written as an audience is.
        let filter = sdk.map(|sdk| {
            json!({"filter": [{"and": [{"eq": [{"var": {"path": SDK_ATTRIBUTE}}, {"value": sdk}]}]}]}).to_string()
        });
        let mut arguments = vec!["experiments", "metrics", "results", &self.experiment];
        arguments.extend(filter.iter().flat_map(|filter| ["--filter", filter]));
        let metrics: Vec<Metric> = self.abs.json(&arguments).await?;
        let rows = |id: &str| {
            let metric = metrics.iter().find(|metric| metric.metric_id.to_string() == id);
            metric.map(|metric| &metric.variants).with_context(|| format!("the results lack the metric {id}"))
        };
        let mut reading = Reading::default();
        for row in rows(&self.resources.goals_metric)? {
            let totals = reading.0.entry(number(row, "variant")? as usize).or_default();
            totals.units += number(row, "unit_count")? as usize;
            totals.goals += number(row, "count")? as usize;
        }
        for row in rows(&self.resources.amount_metric)? {
            reading.0.entry(number(row, "variant")? as usize).or_default().amount += number(row, "count")?;
        }
        Ok(reading)
    }
}

impl Reading {
    pub fn planned(plan: &Plan, units: usize) -> Self {
        let mut reading = Self::default();
        for index in 0..units {
            let totals = reading.0.entry(plan.variant(index)).or_default();
            totals.units += 1;
            totals.goals += usize::from(plan.amount(index).is_some());
            totals.amount += plan.amount(index).unwrap_or(0) as f64;
        }
        reading
    }

    pub fn total<'a>(readings: impl Iterator<Item = &'a Self>) -> Self {
        Self(readings.flat_map(|reading| reading.0.clone()).into_grouping_map().sum().into_iter().collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.values().all(|totals| *totals == Totals::default())
    }

    /// Whether no more events need to arrive.
    pub fn covers(&self, planned: &Self) -> bool {
        let (read, planned) = (self.sum(), planned.sum());
        read.units >= planned.units && read.goals >= planned.goals && read.amount >= planned.amount
    }

    /// Metrics are sums, so faults are counted for each variant: a unit in the wrong one is both lost and duplicated.
    pub fn counts(&self, planned: &Self) -> Counts {
        let mut counts = Counts::default();
        let variants: std::collections::BTreeSet<_> = self.0.keys().chain(planned.0.keys()).collect();
        for variant in variants {
            let [read, planned] = [self, planned].map(|reading| reading.0.get(variant).copied().unwrap_or_default());
            counts.exposures.add(planned.units, read.units);
            counts.goals.add(planned.goals, read.goals);
            counts.wrong_amounts += usize::from(read.goals == planned.goals && read.amount != planned.amount);
            if read != planned {
                counts.example.get_or_insert_with(|| format!("variant {variant} has {read}, but was sent {planned}"));
            }
        }
        counts
    }

    fn sum(&self) -> Totals {
        self.0.values().copied().fold(Totals::default(), Add::add)
    }
}

impl Add for Totals {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { units: self.units + other.units, goals: self.goals + other.goals, amount: self.amount + other.amount }
    }
}

impl std::fmt::Display for Totals {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{} units and {} goals worth {}", self.units, self.goals, self.amount)
    }
}

/// `abs` hands on the API's cells as they are, and null for a column that is missing.
fn number(row: &Value, key: &str) -> Result<f64> {
    let cell = &row[key];
    cell.as_f64()
        .or_else(|| cell.as_str()?.parse().ok())
        .with_context(|| format!("a row of the results has no `{key}`"))
}
