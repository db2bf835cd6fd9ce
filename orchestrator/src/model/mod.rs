//! The plain types that several stages share.

pub mod answer;
pub mod attempt;
pub mod cell;
pub mod findings;
pub mod known;
pub mod left_out;
pub mod report;
pub mod scenario;
pub mod shard;
pub mod side;
pub mod target;
pub mod wire;
