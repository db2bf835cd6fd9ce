//! Drives SDKs through their wrappers and compares what they answer.
//!
//! `config` + `suite` → `launch` → `execute` → `compare` → `judge` → `report` → `render`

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
mod render;
mod report;
mod suite;
mod unit;
