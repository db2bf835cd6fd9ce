//! Drives SDKs through their wrappers and compares what they answer.
//!
//! Each folder imports only from those below it; `docs/architecture.md` has the order.

#[macro_use]
mod support;

mod absmartly;
mod agent;
mod check;
pub mod cli;
mod compare;
mod config;
mod diff;
mod execute;
mod judge;
mod launch;
mod model;
mod render;
mod report;
mod suite;
mod unit;
