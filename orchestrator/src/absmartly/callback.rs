//! Whether a wrapper that runs elsewhere can call the collector.

use super::actions::Kind;
use super::session::run_stepwise;
use crate::execute::Link;
use crate::model::attempt::Attempt;
use crate::model::scenario::{Scenario, Step};
use crate::suite::{self, SourceFile};

const PROBE: &str = r#"{"version": 1, "defaults": {"units": {"visitor": "v-1"}}, "scenarios": [{
    "id": "callback", "experiments": [{}],
    "steps": [
        {"action": "createContext", "params": {"client": {}}},
        {"action": "requests", "params": {"method": "GET", "count": 1, "discard": true}}
    ]
}]}"#;

impl Link {
    /// Without a collector, a scenario that only fetches gets its payload from the wrapper's own store.
    pub fn calls_back_in(&self, scenario: &Scenario) -> bool {
        let fetches = |step: &Step| step.fetch || step.kind() == Kind::Refresh && !self.capabilities.has("dataRefresh");
        scenario.requires.iter().any(|name| name == "collector")
            || self.collector.is_some() && scenario.steps.iter().any(fetches)
    }

    /// Has the SDK fetch once. The attempt's wire shows whether that arrived.
    pub async fn probe_callback(&self) -> Attempt {
        let file = SourceFile::new("the probe".to_owned(), PROBE.to_owned());
        run_stepwise(self, &suite::parse(&file, true).expect("a test sends this probe")[0]).await
    }
}
