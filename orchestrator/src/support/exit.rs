//! Exit codes, and the errors that lead to them.

/// Ordered so that the greater code wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    Green = 0,
    Failed = 1,
    Usage = 2,
    Incomplete = 3,
}

impl Exit {
    pub fn of(complete: bool, failed: bool) -> Self {
        match (complete, failed) {
            (false, _) => Self::Incomplete,
            (true, true) => Self::Failed,
            (true, false) => Self::Green,
        }
    }
}

/// An error that ends a command. `?` makes it a usage error, since most come from reading the user's input.
#[derive(Debug)]
pub struct Stop {
    pub exit: Exit,
    pub cause: anyhow::Error,
}

impl Stop {
    pub fn incomplete(cause: impl Into<anyhow::Error>) -> Self {
        Self { exit: Exit::Incomplete, cause: cause.into() }
    }
}

impl From<anyhow::Error> for Stop {
    fn from(cause: anyhow::Error) -> Self {
        Self { exit: Exit::Usage, cause }
    }
}

pub type Ending = Result<Exit, Stop>;
