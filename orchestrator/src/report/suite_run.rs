//! Runs scenarios on every target at once. Workers send events to one consumer, which owns the report.

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};

use crate::execute::Fleet;
use crate::launch::targets::Target;
use crate::model::cell::Observation;
use crate::model::report::Report;
use crate::model::scenario::Scenario;
use crate::model::target::{Problem, TargetInfo};
use crate::support::interrupt::unless_interrupted;
use crate::support::text::counted;

enum Event {
    Described(Box<TargetInfo>),
    Unavailable(Problem),
    Observed(usize, Box<Observation>),
}

/// Fills in the report's planned cells. Those that never run stay as they are.
pub async fn run_suite(fleet: &mut Fleet<'_>, scenarios: &[&Scenario], batching: bool, report: &mut Report) {
    let (sender, mut events) = unbounded_channel();
    let work = async move {
        fleet.start_containers().await;
        let targets = fleet.targets.iter().map(|target| run_target(fleet, target, scenarios, batching, &sender));
        targets.collect::<FuturesUnordered<_>>().count().await
    };
    let consume = async {
        while let Some((name, event)) = events.recv().await {
            match event {
                Event::Described(info) => report.targets[name] = *info,
                Event::Unavailable(problem) => report.targets[name].problem = Some(problem),
                Event::Observed(index, observation) => report.results[index].record(name, *observation),
            }
        }
    };
    if futures::join!(unless_interrupted(work), consume).0.is_none() {
        report.gaps.push("the run was interrupted".to_owned());
    }
}

async fn run_target<'a>(
    fleet: &Fleet<'_>,
    target: &'a Target,
    scenarios: &[&Scenario],
    batching: bool,
    sender: &UnboundedSender<(&'a str, Event)>,
) {
    let send = |event| drop(sender.send((&target.name, event)));
    let mut worker = match fleet.start(target).await {
        Ok(worker) => worker,
        Err(problem) => return send(Event::Unavailable(problem)),
    };
    worker.batching &= batching;
    send(Event::Described(worker.info.clone().into()));

    let (mut indices, mut supported) = (Vec::new(), Vec::new());
    for (index, scenario) in scenarios.iter().enumerate() {
        match worker.link.capabilities.missing_for(scenario) {
            missing if !missing.is_empty() => send(Event::Observed(index, Observation::lacking(missing).into())),
            _ => {
                indices.push(index);
                supported.push(*scenario);
            }
        }
    }
    fleet.progress.begin(&target.name, supported.len());
    let (loose_errors, mut finished) = (fleet.settings.loose_error_match == Some(true), 0);
    let observe = |position: usize, attempt| {
        let mut observation = Observation::of(supported[position], attempt, loose_errors);
        observation.cell.wire.iter_mut().for_each(|request| request.redact());
        send(Event::Observed(indices[position], observation.into()));
        fleet.progress.advance(&target.name, 1);
        finished += 1;
    };
    worker.run(&supported, observe).await;
    send(Event::Described(worker.info.clone().into()));
    fleet.progress.status(&target.name, &format!("ran {}", counted(finished, "scenario")));
}
