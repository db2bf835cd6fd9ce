//! What happened when one scenario ran on one target, before any of it is judged.

use super::answer::Answer;
use super::wire::Exchange;

/// Why a step has no answer from the SDK.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Fault {
    #[error("unsupported: {0}")]
    Unsupported(String),
    /// The wrapper answers for its SDK here. Known failures list the name as a capability.
    #[error("the wrapper cannot show {0}")]
    Hidden(&'static str),
    #[error("protocol error: {0}")]
    Protocol(String),
    #[error("the wrapper gave no whole reply within {0}")]
    TimedOut(humantime::Duration),
    #[error("the connection to the wrapper failed: {0}")]
    Disconnected(String),
}

impl Fault {
    /// Whether the wrapper itself may be gone.
    pub fn is_silence(&self) -> bool {
        matches!(self, Self::TimedOut(_) | Self::Disconnected(_))
    }
}

/// What happened when one scenario ran on one target.
#[derive(Debug, Default)]
pub struct Attempt {
    pub answers: Vec<Answer>,
    /// Belongs to the step after the last answer.
    pub fault: Option<Fault>,
    pub wire: Vec<Exchange>,
}
