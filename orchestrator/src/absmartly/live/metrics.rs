//! Reads one SDK's share of the experiment's metrics, and compares it with the plan.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use super::abs::Abs;
use super::resources::{AMOUNT_METRIC, GOALS_METRIC};
use crate::absmartly::delivery::counts::Counts;
use crate::absmartly::delivery::plan::{Plan, amount};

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
    name: String,
    variants: Vec<Value>,
}

impl Reading {
    pub fn planned(plan: &Plan, units: usize) -> Self {
        let mut reading = Self::default();
        for index in 0..units {
            let totals = reading.0.entry(plan.variant(index)).or_default();
            totals.units += 1;
            totals.goals += usize::from(amount(index).is_some());
            totals.amount += amount(index).unwrap_or(0) as f64;
        }
        reading
    }

    pub async fn fetch(abs: &Abs, experiment: u64, sdk: &str) -> Result<Self> {
        let filter = json!({"attributes": {SDK_ATTRIBUTE: sdk}}).to_string();
        let metrics: Vec<Metric> =
            abs.json(&["experiments", "metrics", "results", &experiment.to_string(), "--filter", &filter]).await?;
        let rows = |name: &str| {
            let metric = metrics.iter().find(|metric| metric.name == name);
            metric.map(|metric| &metric.variants).with_context(|| format!("the results lack the metric {name}"))
        };
        let mut reading = Self::default();
        for row in rows(GOALS_METRIC)? {
            let totals = reading.0.entry(number(row, "variant")? as usize).or_default();
            totals.units += number(row, "unit_count")? as usize;
            totals.goals += number(row, "count")? as usize;
        }
        for row in rows(AMOUNT_METRIC)? {
            reading.0.entry(number(row, "variant")? as usize).or_default().amount += number(row, "count")?;
        }
        Ok(reading)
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
        self.0.values().fold(Totals::default(), |sum, totals| Totals {
            units: sum.units + totals.units,
            goals: sum.goals + totals.goals,
            amount: sum.amount + totals.amount,
        })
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
