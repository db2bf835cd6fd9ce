//! The assignment sweep's input: chunks of units, each with a payload to assign them in.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use rand::RngExt;
use serde::Serialize;
use serde_json::{Value, json};

use super::{Call, Case, Dice, UNIT_TYPE, call, ids, items, name_of, peek};
use crate::absmartly::{hashing, payload};
use crate::support::files::{INPUT_LIMIT, read_text};
use crate::support::json::{Raw, RawMap, compact, field, raw};
use crate::support::unit_ids::{self, Column};

pub const EXPERIMENTS: usize = 20;
const ASSIGNMENTS_IN_A_CHUNK: usize = 20_000;
/// Of this many chunks, one has negative seeds and one has seeds above 2^31, which some SDKs reject outright.
const SEED_CYCLE: usize = 12;
/// Each has three split edges: on its probability, and one ulp to either side.
const EDGE_UNITS: usize = 6;
const EDGE_EXPERIMENTS: usize = 4;
const EDGE_CLASS: &str = "on a split edge";

pub struct Population {
    seed: u64,
    pub units: usize,
    own_ids: Option<Vec<String>>,
    own_payload: Option<(Raw, Vec<Value>)>,
}

pub struct Chunk {
    pub units: Vec<String>,
    pub experiments: Vec<Value>,
    payload: Raw,
    /// So many units at the start have split edges placed on them.
    on_edges: usize,
}

/// The body of `POST /assign`.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Request<'a> {
    data: &'a Raw,
    unit_type: &'a str,
    pub units: Vec<&'a str>,
    pub experiments: Vec<&'a str>,
}

impl Population {
    /// Without `units`, all of the user's own ids, or `usual` generated ones.
    pub fn new(
        seed: u64,
        units: Option<usize>,
        usual: usize,
        ids_file: Option<&Path>,
        ids_column: Option<&str>,
        payload_file: Option<&Path>,
    ) -> Result<Self> {
        let own_payload = payload_file.map(read_payload).transpose()?;
        let unit_types = own_payload
            .as_ref()
            .map_or(vec![UNIT_TYPE], |(_, experiments)| experiments.iter().map(unit_type).unique().collect());
        let column = Column { chosen: ids_column, unit_types };
        let own_ids = ids_file.map(|file| unit_ids::read(file, &column)).transpose()?;
        let units = own_ids.as_ref().map_or(units.unwrap_or(usual), |ids| ids.len().min(units.unwrap_or(usize::MAX)));
        Ok(Self { seed, units, own_ids, own_payload })
    }

    fn chunk_size(&self) -> usize {
        let experiments = self.own_payload.as_ref().map_or(EXPERIMENTS, |(_, experiments)| experiments.len());
        self.units.div_ceil(SEED_CYCLE).min(ASSIGNMENTS_IN_A_CHUNK / experiments.max(EXPERIMENTS)).max(1)
    }

    pub fn chunks(&self) -> usize {
        self.units.div_ceil(self.chunk_size())
    }

    pub fn chunk(&self, index: usize) -> Result<Chunk> {
        let dice = &mut Dice::new(self.seed, 2 * index as u64 + 1);
        let span = index * self.chunk_size()..self.units.min((index + 1) * self.chunk_size());
        let mut units = self
            .own_ids
            .as_ref()
            .map_or_else(|| span.clone().map(|_| ids::generate(dice)).collect(), |ids| ids[span.clone()].to_vec());
        if let Some((payload, experiments)) = &self.own_payload {
            return Ok(Chunk { units, experiments: experiments.clone(), payload: payload.clone(), on_edges: 0 });
        }

        // Edges would overstate how many of the user's own ids are at risk.
        let (seeds, may_have_edges) = match index % SEED_CYCLE {
            _ if self.own_ids.is_some() => (0..1 << 31, false),
            3 => (-(1 << 31)..0, false),
            7 => (1 << 31..1 << 32, false),
            _ => (0..1_i64 << 31, true),
        };
        let mut experiments = (0..EXPERIMENTS).map(|position| experiment(dice, position, seeds.clone())).collect_vec();
        let on_edges = if may_have_edges { units.len().div_ceil(3).min(EDGE_UNITS * EDGE_EXPERIMENTS) } else { 0 };
        units[..on_edges].fill_with(|| ids::plain(dice, 8));
        for (position, (experiment, units)) in
            experiments.iter_mut().zip(units[..on_edges].chunks(EDGE_UNITS)).enumerate()
        {
            place_edges(dice, experiment, units, position == EDGE_EXPERIMENTS - 1);
        }
        let written: Vec<RawMap> = serde_json::from_str(raw(&experiments).get())?;
        Ok(Chunk { units, payload: payload::from_experiments(&written, &RawMap::new())?, experiments, on_edges })
    }
}

fn read_payload(file: &Path) -> Result<(Raw, Vec<Value>)> {
    let text = read_text(file, INPUT_LIMIT)?;
    let parse = || {
        let mut experiments = items(&serde_json::from_str::<Value>(&text)?["experiments"]).to_vec();
        ensure!(!experiments.is_empty(), "it has no `experiments`; save the answer of the collector's GET /context");
        for (index, experiment) in experiments.iter().enumerate() {
            ensure_sweepable(experiment).with_context(|| format!("experiments[{index}]"))?;
        }
        // The sweep sets no attributes, so a strict audience would give every unit variant 0 and hide the draw.
        let strict = experiments
            .iter()
            .filter(|experiment| experiment["audienceStrict"] == true && experiment["audience"] != "");
        let admitted = strict.cloned().update(|experiment| {
            experiment["name"] = format!("{} (audience met)", name_of(experiment)).into();
            experiment["audience"] = "".into();
        });
        let admitted = admitted.collect_vec();
        let mut payload: RawMap = serde_json::from_str(&text)?;
        let written: Vec<Raw> = field(&payload, "experiments").unwrap_or_default();
        payload["experiments"] = raw(&written.into_iter().chain(admitted.iter().map(raw)).collect_vec());

        experiments.extend(admitted);
        experiments.sort_by(|a, b| unit_type(a).cmp(unit_type(b)));
        Ok((compact(&raw(&payload))?, experiments))
    };
    parse().with_context(|| format!("{} is not a context payload", file.display()))
}

/// Without a unit type every SDK answers 0, so the sweep would agree without having compared a draw.
fn ensure_sweepable(experiment: &Value) -> Result<()> {
    ensure!(experiment["name"].is_string(), "it has no `name`");
    ensure!(experiment["unitType"].as_str().is_some_and(|name| !name.is_empty()), "it has no `unitType`");
    for key in ["seedHi", "seedLo", "trafficSeedHi", "trafficSeedLo", "split", "trafficSplit", "fullOnVariant"] {
        let has_text = items(&experiment[key]).iter().chain([&experiment[key]]).any(Value::is_string);
        ensure!(!has_text, "`{key}` holds text where the collector sends numbers");
    }
    Ok(())
}

fn unit_type(experiment: &Value) -> &str {
    experiment["unitType"].as_str().unwrap_or(UNIT_TYPE)
}

fn experiment(dice: &mut Dice, position: usize, seeds: std::ops::Range<i64>) -> Value {
    let mut experiment = json!({"name": format!("e{position}")});
    for key in ["seedHi", "seedLo", "trafficSeedHi", "trafficSeedLo"] {
        let anywhere = dice.0.random_range(seeds.clone());
        experiment[key] = if dice.chance(90) { anywhere } else { dice.pick(&[seeds.start, seeds.end - 1]) }.into();
    }
    let weights = if dice.chance(50) {
        vec![1; dice.pick(&[2, 2, 3, 4, 10])]
    } else {
        dice.several(2..=5, |dice| 1 + dice.below(50))
    };
    let total: usize = weights.iter().sum();
    experiment["split"] = weights.iter().map(|weight| *weight as f64 / total as f64).collect();
    if dice.chance(40) {
        let percent = dice.below(101);
        experiment["trafficSplit"] = json!([(100 - percent) as f64 / 100.0, percent as f64 / 100.0]);
    }
    experiment
}

/// Random ids never meet an error of one ulp, so the edges are put where the units are.
fn place_edges(dice: &mut Dice, experiment: &mut Value, units: &[String], on_traffic: bool) {
    let hashed = units.iter().map(|unit| hashing::hash_unit(unit)).collect_vec();
    let seed_hi = dice.0.random_range(0..1 << 31);
    // Only a draw that falls next to a rounding tie can tell equivalent formulas apart.
    let rounds_delicately = |seed_lo: &i64| {
        let (probability, most) = (hashing::probability(&hashed[0], seed_hi, *seed_lo), f64::from(u32::MAX));
        (probability * most).round() / most != probability
    };
    let seed_lo = (0..100_000).find(rounds_delicately).unwrap_or(0);
    let probabilities = hashed.iter().map(|unit| hashing::probability(unit, seed_hi, seed_lo)).collect_vec();
    let around = |probability: f64| [probability.next_down(), probability, probability.next_up()];

    let name = experiment["name"].take();
    *experiment = if on_traffic {
        let edge = dice.pick(&around(probabilities[0]));
        json!({"name": name, "trafficSeedHi": seed_hi, "trafficSeedLo": seed_lo, "trafficSplit": [edge, 1.0 - edge], "split": [0, 1]})
    } else {
        let mut total = 0.0;
        let shares = probabilities.into_iter().flat_map(around).sorted_by(f64::total_cmp).chain([1.0]).map(|edge| {
            let share = edge - total;
            total += share;
            share
        });
        json!({"name": name, "seedHi": seed_hi, "seedLo": seed_lo, "split": shares.collect_vec()})
    };
}

impl Chunk {
    pub fn class(&self, unit: usize) -> &'static str {
        if unit < self.on_edges { EDGE_CLASS } else { ids::class(&self.units[unit]) }
    }

    /// Equal for units that would have the same traits in any one experiment.
    pub fn likeness(&self, unit: usize) -> (Vec<&'static str>, Option<usize>) {
        let peculiarities = ids::peculiarities(&self.units[unit]).into_iter().sorted().dedup().collect();
        (peculiarities, (unit < self.on_edges).then_some(unit))
    }

    /// One for each unit type. Their answers, side by side, are in the order of `experiments`.
    pub fn requests(&self, units: &[usize]) -> Vec<Request<'_>> {
        let groups = self.experiments.chunk_by(|a, b| unit_type(a) == unit_type(b));
        let requests = groups.map(|group| Request {
            data: &self.payload,
            unit_type: unit_type(&group[0]),
            units: units.iter().map(|unit| &*self.units[*unit]).collect(),
            experiments: group.iter().map(name_of).collect(),
        });
        requests.collect()
    }

    /// The case that assigns one unit in some of the experiments.
    pub fn case(&self, unit: usize, experiments: &[Value]) -> Case {
        let units: Value =
            experiments.iter().map(|experiment| (unit_type(experiment), self.units[unit].clone())).collect();
        let peeks = experiments.iter().map(|experiment| peek(name_of(experiment)));
        let steps: Vec<Call> = [call("createContextWith", json!({"units": units}))].into_iter().chain(peeks).collect();
        Case { experiments: experiments.to_vec(), steps }
    }
}
