//! Feeds scenarios to one wrapper as fast as it allows, and deals with a wrapper that goes silent.

use std::cmp::Reverse;
use std::collections::VecDeque;
use std::time::Duration;

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use itertools::Itertools;
use reqwest::Method;

use super::Link;
use super::callback::Callback;
use super::silence::{Silence, WrapperState};
use crate::absmartly::actions::expected_wait;
use crate::absmartly::session::{fits_batch, needs_echo, run_batch, run_stepwise};
use crate::config::Settings;
use crate::launch::Log;
use crate::launch::process::{Group, Invocation};
use crate::model::attempt::{Attempt, Fault};
use crate::model::scenario::Scenario;
use crate::model::target::{Problem, TargetInfo};
use crate::support::clock::{self, MOST_REPEATS, Stopwatch};
use crate::support::open_files;

const BATCH_SIZE: usize = 32;
/// More would only queue inside the wrapper, with their time-outs running.
const BATCHES_AT_ONCE: usize = 3;
const RECOVERIES: usize = 3;

/// Indices of scenarios.
enum Job {
    Batch(Vec<usize>),
    Stepwise(usize),
    /// With nothing else in flight, so that a silence is this scenario's doing.
    Alone(usize),
}

pub struct Worker {
    pub link: Link,
    pub info: TargetInfo,
    pub batching: bool,
    /// How many more times the wrapper may go silent before it is given up.
    pub recoveries_left: usize,
    given_up: bool,
    pub(super) callback: Callback,
    launched: Option<(Invocation, Group)>,
    log: Log,
    pub in_flight_limit: usize,
    start_timeout: Duration,
}

impl Worker {
    pub fn new(
        link: Link,
        info: TargetInfo,
        launched: Option<(Invocation, Group)>,
        log: Log,
        settings: &Settings,
    ) -> Self {
        Self {
            batching: link.capabilities.has("batch"),
            in_flight_limit: link.capabilities.concurrency().min(settings.jobs.map_or(usize::MAX, Into::into)),
            start_timeout: settings.start_timeout(),
            recoveries_left: RECOVERIES,
            given_up: false,
            callback: if launched.is_some() { Callback::Works } else { Callback::Untried },
            link,
            info,
            launched,
            log,
        }
    }

    pub fn is_given_up(&self) -> bool {
        self.given_up
    }

    /// Calls `finished` once for each scenario that ran. If the wrapper is given up, the rest never do, and nor do
    /// those that need a collector that it cannot reach.
    pub async fn run(&mut self, scenarios: &[&Scenario], mut finished: impl FnMut(usize, Attempt)) {
        let (calling_back, mut runnable): (Vec<_>, Vec<_>) =
            (0..scenarios.len()).partition(|&index| self.link.calls_back_in(scenarios[index]));
        let obstacle = if calling_back.is_empty() { None } else { self.ensure_callback().await.err() };
        if obstacle.is_none() {
            runnable = (0..scenarios.len()).collect();
        }
        self.work_through(scenarios, self.plan(scenarios, runnable), &mut finished).await;
        let shortage = open_files::shortage().map(|cause| Problem::Host(cause.to_owned()));
        self.given_up |= shortage.is_some();
        self.info.problem = shortage.or(self.info.problem.take()).or(obstacle);
    }

    async fn work_through(
        &mut self,
        scenarios: &[&Scenario],
        mut queue: VecDeque<Job>,
        finished: &mut impl FnMut(usize, Attempt),
    ) {
        let (mut culprit_is_named, mut repeats) = (false, 0);
        while !queue.is_empty() && !self.given_up {
            let silence = self.run_until_silence(scenarios, &mut queue, repeats < MOST_REPEATS, finished).await;
            if open_files::shortage().is_some() {
                return;
            }
            repeats += usize::from(silence.suspended);
            let Some(fault) = silence.fault().cloned() else {
                // Its SDK may not have survived a collector that stood still.
                if silence.suspended && self.launched.is_some() && !self.is_healthy().await {
                    self.restart().await;
                }
                continue;
            };
            let wrapper = WrapperState {
                is_healthy: self.is_healthy().await,
                is_launched: self.launched.is_some(),
                reuses_connections: self.link.client.reuses_connections,
                recoveries_left: self.recoveries_left,
            };
            let (recovery, place) = (silence.recovery(wrapper), silence.place(scenarios));
            if recovery.stops_reusing_connections {
                self.link.client.stop_reusing_connections();
            }
            if recovery.stops_batching {
                self.stop_batching(&mut queue);
            }
            let retry = if recovery.repeats_batches_alone { Job::Alone } else { Job::Stepwise };
            let batched = silence.batches.into_iter().flat_map(|(indices, _)| indices);
            batched.sorted().rev().for_each(|index| queue.push_front(retry(index)));
            for (index, attempt) in silence.suspects.into_iter().rev() {
                if recovery.blames_suspect { finished(index, attempt) } else { queue.push_front(Job::Alone(index)) }
            }
            if recovery.is_incident {
                if recovery.blames_suspect && !std::mem::replace(&mut culprit_is_named, true) {
                    self.info.problem = None;
                }
                self.recover(format!("{fault} ({place})"), wrapper.is_healthy).await;
            }
        }
    }

    /// The scenarios that wait longest go first, so that their waits overlap the rest.
    fn plan(&self, scenarios: &[&Scenario], indices: Vec<usize>) -> VecDeque<Job> {
        let (batched, stepwise): (Vec<_>, Vec<_>) =
            indices.into_iter().partition(|&index| self.batching && fits_batch(&self.link, scenarios[index]));
        let (echoing, quiet): (Vec<_>, Vec<_>) = batched.into_iter().partition(|&index| needs_echo(scenarios[index]));
        let batches =
            echoing.chunks(BATCH_SIZE).chain(quiet.chunks(BATCH_SIZE)).map(|indices| Job::Batch(indices.to_vec()));
        let overlaps = self.in_flight_limit > 1;
        let stepwise = stepwise
            .into_iter()
            .sorted_by_cached_key(|&index| Reverse(if overlaps { expected_wait(scenarios[index]) } else { 0 }))
            .map(Job::Stepwise);
        stepwise.chain(batches).collect()
    }

    /// Runs jobs until none is left or one meets silence or a suspension, and then lets those in flight end.
    async fn run_until_silence(
        &self,
        scenarios: &[&Scenario],
        queue: &mut VecDeque<Job>,
        may_repeat: bool,
        finished: &mut impl FnMut(usize, Attempt),
    ) -> Silence {
        let run = async |job: Job| {
            let started = Stopwatch::start();
            let attempts = match &job {
                Job::Batch(indices) => {
                    run_batch(&self.link, &indices.iter().map(|&index| scenarios[index]).collect_vec()).await
                }
                Job::Stepwise(index) | Job::Alone(index) => Ok(vec![run_stepwise(&self.link, scenarios[*index]).await]),
            };
            (job, attempts, started.was_suspended())
        };
        let (mut in_flight, mut silence) = (FuturesUnordered::new(), Silence::default());
        let (mut batches_in_flight, mut exclusive) = (0, false);
        loop {
            while silence.suspects.is_empty()
                && silence.batches.is_empty()
                && !silence.suspended
                && open_files::shortage().is_none()
                && !exclusive
                && in_flight.len() < self.in_flight_limit
            {
                match queue.front() {
                    Some(Job::Batch(_)) if batches_in_flight < BATCHES_AT_ONCE => batches_in_flight += 1,
                    Some(Job::Alone(_)) if in_flight.is_empty() => exclusive = true,
                    Some(Job::Stepwise(_)) => {}
                    _ => break,
                }
                silence.crowded = !in_flight.is_empty() || !exclusive && self.in_flight_limit > 1;
                in_flight.extend(queue.pop_front().map(&run));
            }
            let Some((job, attempts, was_suspended)) = in_flight.next().await else { return silence };
            exclusive = false;
            match (job, attempts) {
                _ if open_files::shortage().is_some() => {}
                // The collector stood still with us, while the clocks of the SDK and its wrapper ran on.
                (job, _) if was_suspended && may_repeat => {
                    silence.suspended = true;
                    queue.push_front(job);
                }
                (Job::Batch(indices), attempts) => {
                    batches_in_flight -= 1;
                    match attempts {
                        Ok(attempts) => {
                            indices.into_iter().zip(attempts).for_each(|(index, attempt)| finished(index, attempt))
                        }
                        Err(fault) if fault.is_silence() => silence.batches.push((indices, fault)),
                        // Single steps confine a bad reply to its own scenario.
                        Err(_) => queue.extend(indices.into_iter().map(Job::Stepwise)),
                    }
                }
                (Job::Stepwise(index) | Job::Alone(index), attempts) => {
                    for attempt in attempts.into_iter().flatten() {
                        match attempt.fault.as_ref().is_some_and(Fault::is_silence) {
                            true => silence.suspects.push((index, attempt)),
                            false => finished(index, attempt),
                        }
                    }
                }
            }
        }
    }

    fn stop_batching(&mut self, queue: &mut VecDeque<Job>) {
        self.batching = false;
        let split = |job| match job {
            Job::Batch(indices) => indices.into_iter().map(Job::Stepwise).collect(),
            other => vec![other],
        };
        *queue = queue.drain(..).flat_map(split).collect();
    }

    pub async fn is_healthy(&self) -> bool {
        let client = &self.link.client;
        let ask =
            async || matches!(client.send(Method::GET, "/health", None::<&()>, Duration::ZERO).await, Ok((200, _)));
        // The first request may take another connection that is already closed.
        clock::timeout(client.timeout / 2, async { ask().await || ask().await }).await.unwrap_or(false)
    }

    /// Records that the wrapper went silent, and restarts it if it is ours.
    pub async fn recover(&mut self, cause: String, healthy: bool) {
        self.log.line(&format!("-- {cause}"));
        self.info.problem.get_or_insert(Problem::Silent(cause));
        self.given_up = self.recoveries_left == 0 || !healthy && self.launched.is_none();
        self.recoveries_left = self.recoveries_left.saturating_sub(1);
        if self.given_up { self.launched = None } else { self.restart().await }
    }

    async fn restart(&mut self) {
        let Some((start, process)) = self.launched.take() else { return };
        drop(process);
        match start.start_server(&self.log, self.start_timeout).await {
            Ok((process, url)) => {
                self.launched = Some((start, process));
                self.link.client.move_to(url);
            }
            Err(error) => {
                self.given_up = true;
                self.info.problem.get_or_insert(Problem::Down(format!("{error:#}")));
            }
        }
    }
}
