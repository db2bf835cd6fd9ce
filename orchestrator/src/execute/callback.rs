//! Finds out, once and only when it matters, whether a wrapper can reach the collector.

use super::Worker;
use crate::model::attempt::Fault;
use crate::model::target::Problem;
use crate::support::clock::without_suspension;

pub(super) enum Callback {
    Untried,
    /// Also for a wrapper that we launched: nothing stands in its way, so a missing call is its SDK's fault.
    Works,
    Fails(Problem),
}

impl Worker {
    /// Fails if the wrapper announces `collector` and cannot reach ours.
    pub async fn ensure_callback(&mut self) -> Result<(), Problem> {
        if matches!(self.callback, Callback::Untried) && self.link.capabilities.has("collector") {
            self.callback = self.obstacle().await.map_or(Callback::Works, |why| Callback::Fails(Problem::Host(why)));
        }
        match &self.callback {
            Callback::Fails(problem) => Err(problem.clone()),
            _ => Ok(()),
        }
    }

    async fn obstacle(&self) -> Option<String> {
        let Some(collector) = &self.link.collector else {
            return Some("it cannot reach the collector; name this machine with --collector-host".to_owned());
        };
        let attempt = without_suspension(async || self.link.probe_callback().await).await;
        // A wrapper that is broken or gone is left for the scenarios to show.
        let has_tried = match attempt.fault {
            None => true,
            Some(Fault::TimedOut(_)) => self.is_healthy().await,
            Some(_) => false,
        };
        (has_tried && attempt.wire.is_empty()).then(|| {
            format!(
                "it cannot reach the collector: a test call to {} never arrived. Give --collector-host the name under \
                 which the wrapper reaches this machine (from a container, host.docker.internal), and let it through \
                 any firewall or proxy",
                collector.address()
            )
        })
    }
}
