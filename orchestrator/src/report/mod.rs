//! Gathers, stores, merges and compares results. It renders none of them.

pub mod archive;
pub mod changes;
pub mod explainer;
pub mod folder;
pub mod history;
pub mod inputs;
pub mod issues;
pub mod merge;
pub mod sdk_results;
pub mod store;
pub mod suite_run;
mod validate;
pub mod view;
pub mod written;
