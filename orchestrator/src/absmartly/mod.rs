//! Everything that is particular to ABsmartly's SDKs.

pub mod actions;
mod callback;
pub mod cases;
pub mod collector;
pub mod contract;
pub mod delivery;
pub mod hashing;
pub mod incumbent;
pub mod live;
pub mod payload;
pub mod probes;
pub mod session;
pub mod wire;
