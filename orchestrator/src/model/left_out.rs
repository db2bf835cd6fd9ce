//! The default SDKs that a run left out, since this machine cannot have them.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::report::Report;
use super::target::RunInfo;

const TOO_FEW: &str =
    "fewer than two of the default SDKs can run here, so nothing was compared; --sdk NAME runs one alone";

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct LeftOut {
    pub sdk: String,
    pub reason: String,
}

impl fmt::Display for LeftOut {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} ({})", self.sdk, self.reason)
    }
}

impl Report {
    /// In a merge, another job may have run what one left out.
    pub fn take_in_left_out(&mut self) {
        self.run.left_out.retain(|left_out| !self.targets.contains_key(&left_out.sdk));
        self.gaps.retain(|gap| gap != TOO_FEW || self.targets.len() < 2);
    }
}

impl RunInfo {
    /// Why a run on so many targets is incomplete, if it is for those that were left out.
    pub fn too_few(&self, targets: usize) -> Option<String> {
        (targets < 2 && !self.left_out.is_empty()).then(|| TOO_FEW.to_owned())
    }
}
