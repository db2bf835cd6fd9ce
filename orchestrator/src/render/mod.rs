//! Outputs for people and for other tools, each made from a report alone.

pub mod badge;
pub mod bugs;
pub mod changes;
pub mod checks;
pub mod diff_terminal;
pub mod html;
pub mod junit;
pub mod markdown;
pub mod outputs;
mod scores;
pub mod search;
pub mod step_summary;
pub mod terminal;
