//! The running targets, as something that answers generated cases.

use std::time::Duration;

use anyhow::Result;
use futures::future::{join_all, select_all};
use itertools::Itertools;
use tokio::sync::{Mutex, MutexGuard};

use crate::absmartly::cases::Case;
use crate::compare::{self, Answer, Status};
use crate::execute::{Fault, Progress, Worker};
use crate::report::TargetInfo;
use crate::suite::Scenario;

/// No generated case waits for anything, and each hang is met many times while it is shrunk.
const HANG_AFTER: Duration = Duration::from_millis(500);
const RECOVERIES: usize = 10;

pub struct Lab<'a> {
    /// Targets are known by their index in this.
    pub names: Vec<String>,
    /// For each target, one for each copy of its wrapper.
    benches: Vec<Vec<Mutex<Bench>>>,
    progress: &'a Progress,
}

pub struct Bench {
    pub worker: Worker,
    pub faults: Faults,
}

#[derive(Default)]
pub struct Faults {
    pub count: usize,
    pub first: Option<Fault>,
}

impl Faults {
    pub fn add(&mut self, fault: Fault) {
        self.count += 1;
        self.first.get_or_insert(fault);
    }
}

/// Some cases, and the targets that should answer each.
pub type Order<'a> = (&'a Case, &'a [usize]);

impl<'a> Lab<'a> {
    pub fn new(workers: Vec<(String, Vec<Worker>)>, progress: &'a Progress) -> Self {
        let bench = |mut worker: Worker| {
            worker.recoveries_left = RECOVERIES;
            Mutex::new(Bench { worker, faults: Faults::default() })
        };
        let benches = workers.into_iter().map(|(name, copies)| (name, copies.into_iter().map(bench).collect()));
        let (names, benches) = benches.unzip();
        Self { names, benches, progress }
    }

    /// The first of the target's benches to be free.
    pub async fn bench(&self, target: usize) -> MutexGuard<'_, Bench> {
        select_all(self.benches[target].iter().map(|bench| Box::pin(bench.lock()))).await.0
    }

    pub fn begin(&self, work: &str, length: usize) {
        self.progress.begin_all(work, length);
    }

    pub fn advance(&self, target: usize, done: usize) {
        self.progress.advance(&self.names[target], done);
    }

    /// For each case, the answers of every target.
    pub async fn answer_everywhere(&self, cases: &[Case]) -> Result<Vec<Vec<Vec<Answer>>>> {
        let everyone = (0..self.names.len()).collect_vec();
        let answers = self.answer(&cases.iter().map(|case| (case, &everyone[..])).collect_vec()).await?;
        everyone.iter().for_each(|target| self.advance(*target, cases.len()));
        Ok(answers)
    }

    /// For each order, the comparable answers of its targets. A target that cannot take a step has none from there on.
    pub async fn answer(&self, orders: &[Order<'_>]) -> Result<Vec<Vec<Vec<Answer>>>> {
        let (mut answers, scenarios) = self.answer_in_full(orders).await?;
        for (answers, scenario) in answers.iter_mut().zip(&scenarios) {
            for (step, answer) in answers.iter_mut().flat_map(|answers| scenario.steps.iter().zip(answers)) {
                compare::make_comparable(step, answer);
            }
        }
        Ok(answers)
    }

    pub async fn answer_in_full(&self, orders: &[Order<'_>]) -> Result<(Vec<Vec<Vec<Answer>>>, Vec<Scenario>)> {
        let scenarios: Vec<_> = orders.iter().map(|(case, _)| case.scenario()).try_collect()?;
        let work = (0..self.names.len()).map(async |target| {
            let own = orders.iter().zip(&scenarios).filter(|((_, targets), _)| targets.contains(&target));
            let own = own.map(|(_, scenario)| scenario).collect_vec();
            let shares = own.chunks(own.len().div_ceil(self.benches[target].len()).max(1));
            join_all(shares.map(async |share| self.bench(target).await.answer(share).await)).await.into_iter().flatten()
        });
        let mut by_target = join_all(work).await;
        let answers = orders
            .iter()
            .map(|(_, targets)| targets.iter().map(|target| by_target[*target].next().unwrap_or_default()).collect());
        Ok((answers.collect(), scenarios))
    }

    pub fn finish(self) -> impl Iterator<Item = (String, TargetInfo, Faults)> {
        self.names.into_iter().zip(self.benches).filter_map(|(name, copies)| {
            let all = copies.into_iter().map(Mutex::into_inner).reduce(Bench::join)?;
            Some((name, all.worker.info.clone(), all.faults))
        })
    }
}

impl Bench {
    /// What went wrong in any copy is the target's.
    fn join(mut self, mut other: Self) -> Self {
        self.worker.info.problem = self.worker.info.problem.take().or(other.worker.info.problem.take());
        self.faults =
            Faults { count: self.faults.count + other.faults.count, first: self.faults.first.or(other.faults.first) };
        self
    }

    pub async fn answer(&mut self, scenarios: &[&Scenario]) -> Vec<Vec<Answer>> {
        let usual = self.worker.link.client.call_timeout;
        self.worker.link.client.call_timeout = usual.min(HANG_AFTER);
        let mut answers = vec![Vec::new(); scenarios.len()];
        let capabilities = &self.worker.link.capabilities;
        let mut waiting =
            (0..scenarios.len()).filter(|index| capabilities.missing_for(scenarios[*index]).is_empty()).collect_vec();
        // A busy machine can look like a hang once, but hardly twice.
        for _ in 0..2 {
            let chosen = waiting.iter().map(|index| scenarios[*index]).collect_vec();
            let keep = |position: usize, attempt: crate::execute::Attempt| {
                answers[waiting[position]] = attempt.answers;
                if let Some(fault @ (Fault::Protocol(_) | Fault::Disconnected(_))) = attempt.fault {
                    self.faults.add(fault);
                }
            };
            self.worker.run(&chosen, keep).await;
            waiting.retain(|index| answers[*index].last().is_some_and(|answer| answer.status == Status::Hung));
        }
        self.worker.link.client.call_timeout = usual;
        answers
    }
}
