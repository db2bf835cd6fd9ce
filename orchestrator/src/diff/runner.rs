//! The running targets, as something that answers generated cases.

use std::cell::{Cell, RefCell};
use std::collections::{HashMap, HashSet};
use std::time::Duration;

use anyhow::Result;
use futures::future::{join_all, select_all};
use futures::{StreamExt, stream};
use itertools::Itertools;
use tokio::sync::{Mutex, MutexGuard};

use crate::absmartly::cases::Case;
use crate::compare;
use crate::execute::{Fleet, Worker};
use crate::launch::targets::{Origin, Target};
use crate::model::answer::{Answer, Status};
use crate::model::attempt::{Attempt, Fault};
use crate::model::scenario::Scenario;
use crate::model::target::TargetInfo;
use crate::support::clock::Stopwatch;
use crate::support::json::raw;
use crate::support::text::counted;

/// No generated case waits for anything, so a call that takes longer is set aside rather than holding up the rest.
const STALLED_AFTER: Duration = Duration::from_millis(500);
/// A stall that does not come back may have been the machine's, or a deadlock by chance. So many repeats look for one.
const REPEATS_OF_A_STALL: usize = 24;
const RECOVERIES: usize = 10;
/// Stalled cases mostly wait, so each can have a process of its own.
const SPARE_PROCESSES: usize = 8;

pub struct CaseRunner<'a> {
    /// Targets are known by their index in this. The first is the baseline.
    pub names: Vec<String>,
    subjects: Vec<Subject<'a>>,
    fleet: &'a Fleet<'a>,
    /// Each hang costs a whole time-out, so a target that hangs more often is not waited for.
    hang_limit: usize,
}

struct Subject<'a> {
    target: &'a Target,
    /// One for each copy of its wrapper.
    workers: Vec<Mutex<Worker>>,
    /// Its answers to the cases on which it hung for the whole time-out.
    hangs: RefCell<HashMap<String, Vec<Answer>>>,
    hang_count: Cell<usize>,
    /// The cases that stalled and have not been repeated yet.
    stalled: RefCell<HashSet<String>>,
    fault_count: Cell<usize>,
    first_fault: RefCell<Option<String>>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Patience {
    /// A stalled call is answered as hung, which the load on the machine may have caused.
    Brief,
    /// A stalled case is repeated alone with the full time-out.
    Full,
}

/// A case, and the targets that should answer it.
pub type Order<'a> = (&'a Case, &'a [usize]);

fn identity(scenario: &Scenario) -> String {
    raw(&(&scenario.payload, &scenario.steps)).get().to_owned()
}

pub fn ends_hung(answers: &[Answer]) -> bool {
    answers.last().is_some_and(|answer| answer.status == Status::Hung)
}

impl<'a> CaseRunner<'a> {
    pub fn new(fleet: &'a Fleet<'a>, started: Vec<(&'a Target, Vec<Worker>)>, hang_limit: usize) -> Self {
        let subjects = started.into_iter().map(|(target, mut workers)| {
            workers.iter_mut().for_each(|worker| worker.recoveries_left = RECOVERIES);
            let (hangs, hang_count, stalled, fault_count, first_fault) = Default::default();
            Subject {
                target,
                workers: workers.into_iter().map(Mutex::new).collect(),
                hangs,
                hang_count,
                stalled,
                fault_count,
                first_fault,
            }
        });
        let subjects = subjects.collect_vec();
        Self {
            names: subjects.iter().map(|subject| subject.target.name.clone()).collect(),
            subjects,
            fleet,
            hang_limit,
        }
    }

    pub fn everyone(&self) -> Vec<usize> {
        (0..self.names.len()).collect()
    }

    /// The first of the target's workers to be free.
    pub async fn worker(&self, target: usize) -> MutexGuard<'_, Worker> {
        select_all(self.subjects[target].workers.iter().map(|worker| Box::pin(worker.lock()))).await.0
    }

    pub fn begin(&self, work: &str, length: usize) {
        self.fleet.progress.begin_all(work, length);
    }

    pub fn advance(&self, target: usize, done: usize) {
        self.fleet.progress.advance(&self.names[target], done);
    }

    /// Records why a target's answer is missing, which leaves the search incomplete.
    pub fn note_fault(&self, target: usize, fault: impl ToString) {
        let subject = &self.subjects[target];
        subject.fault_count.update(|count| count + 1);
        subject.first_fault.borrow_mut().get_or_insert_with(|| fault.to_string());
    }

    /// For each order, the comparable answers of its targets. A target that cannot take a step has none from there on.
    pub async fn answer(&self, orders: &[Order<'_>], patience: Patience) -> Result<Vec<Vec<Vec<Answer>>>> {
        let (mut answers, scenarios) = self.answer_in_full(orders, patience).await?;
        for (answers, scenario) in answers.iter_mut().zip(&scenarios) {
            for (step, answer) in answers.iter_mut().flat_map(|answers| scenario.steps.iter().zip(answers)) {
                compare::make_comparable(step, answer);
            }
        }
        Ok(answers)
    }

    pub async fn answer_in_full(
        &self,
        orders: &[Order<'_>],
        patience: Patience,
    ) -> Result<(Vec<Vec<Vec<Answer>>>, Vec<Scenario>)> {
        let scenarios: Vec<_> = orders.iter().map(|(case, _)| case.scenario()).try_collect()?;
        let work = (0..self.names.len()).map(async |target| {
            let own = orders.iter().zip(&scenarios).filter(|((_, targets), _)| targets.contains(&target));
            self.ask(target, &own.map(|(_, scenario)| scenario).collect_vec(), patience).await.into_iter()
        });
        let mut by_target = join_all(work).await;
        let answers = orders
            .iter()
            .map(|(_, targets)| targets.iter().map(|target| by_target[*target].next().unwrap_or_default()).collect());
        Ok((answers.collect(), scenarios))
    }

    async fn ask(&self, target: usize, scenarios: &[&Scenario], patience: Patience) -> Vec<Vec<Answer>> {
        let subject = &self.subjects[target];
        if subject.hang_count.get() >= self.hang_limit {
            return vec![Vec::new(); scenarios.len()];
        }
        let shares = scenarios.chunks(scenarios.len().div_ceil(subject.workers.len()).max(1));
        let shares =
            shares.map(async |share| self.run(target, &mut *self.worker(target).await, share, Patience::Brief).await);
        let mut answers = join_all(shares).await.into_iter().flatten().collect_vec();
        let stalled = scenarios.iter().zip(&answers).filter(|(_, answers)| ends_hung(answers));
        subject.stalled.borrow_mut().extend(stalled.map(|(scenario, _)| identity(scenario)));
        if patience == Patience::Full && !subject.stalled.borrow().is_empty() {
            let has_stalled = |scenario: &Scenario| subject.stalled.borrow_mut().remove(&identity(scenario));
            let stalled = scenarios
                .iter()
                .zip(&mut answers)
                .filter(|(scenario, answers)| has_stalled(scenario) || ends_hung(answers));
            let stalled = stalled.enumerate();
            let repeats =
                stream::iter(stalled).for_each_concurrent(SPARE_PROCESSES, async |(turn, (scenario, answers))| {
                    *answers = self.repeat_alone(target, scenario, turn > 0).await;
                });
            repeats.await;
        }
        answers
    }

    /// One case of each round stays in a process that has been at work, in case it is that process which is stuck.
    async fn repeat_alone(&self, target: usize, scenario: &Scenario, may_use_spare: bool) -> Vec<Answer> {
        let subject = &self.subjects[target];
        let key = identity(scenario);
        if let Some(answers) = subject.hangs.borrow().get(&key) {
            return answers.clone();
        }
        let can_launch = may_use_spare && matches!(subject.target.origin, Origin::Launched { .. });
        let is_worth_it = || subject.hang_count.get() < self.hang_limit;
        let mut spare = if can_launch && is_worth_it() { self.fleet.start(subject.target).await.ok() } else { None };
        let worker = match &mut spare {
            Some(spare) => spare,
            None => &mut *self.worker(target).await,
        };
        if !is_worth_it() {
            return Vec::new();
        }
        let mut first = None;
        for _ in 0..REPEATS_OF_A_STALL {
            let started = Stopwatch::start();
            let answers = self.run(target, worker, &[scenario], Patience::Full).await.concat();
            if ends_hung(&answers) {
                subject.hang_count.update(|count| count + 1);
                if first.is_none() {
                    subject.hangs.borrow_mut().insert(key, answers.clone());
                }
                return answers;
            }
            first.get_or_insert(answers);
            // A slow case explains its own stall.
            if started.elapsed() > STALLED_AFTER {
                break;
            }
        }
        first.unwrap_or_default()
    }

    async fn run(
        &self,
        target: usize,
        worker: &mut Worker,
        scenarios: &[&Scenario],
        patience: Patience,
    ) -> Vec<Vec<Answer>> {
        let full = worker.link.client.call_timeout;
        worker.link.client.call_timeout = if patience == Patience::Brief { full.min(STALLED_AFTER) } else { full };
        let takes = |scenario: &&Scenario| worker.link.capabilities.missing_for(scenario).is_empty();
        let taken = scenarios.iter().positions(takes).collect_vec();
        let mut answers = vec![Vec::new(); scenarios.len()];
        let keep = |position: usize, attempt: Attempt| {
            answers[taken[position]] = attempt.answers;
            if let Some(fault) =
                attempt.fault.filter(|fault| !matches!(fault, Fault::Unsupported(_) | Fault::Hidden(_)))
            {
                self.note_fault(target, fault);
            }
        };
        worker.run(&taken.iter().map(|index| scenarios[*index]).collect_vec(), keep).await;
        worker.link.client.call_timeout = full;
        answers
    }

    /// Each target as it ended, and why its part of the search is incomplete. What went wrong in any copy is the target's.
    pub fn finish(self) -> impl Iterator<Item = (String, TargetInfo, Vec<String>)> {
        self.names.into_iter().zip(self.subjects).map(move |(name, subject)| {
            let infos = subject.workers.into_iter().map(|worker| worker.into_inner().info.clone());
            let info = infos.find_or_first(|info| info.problem.is_some()).unwrap_or_default();
            let times = counted(subject.fault_count.get(), "time");
            let faults =
                subject.first_fault.take().map(|first| format!("{name} gave no answer {times}, first with: {first}"));
            let hangs = (subject.hang_count.get() >= self.hang_limit)
                .then(|| format!("{name} hung on {}, so it was given no more", counted(self.hang_limit, "case")));
            (name, info, faults.into_iter().chain(hangs).collect())
        })
    }
}
