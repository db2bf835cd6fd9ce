//! Outputs for people and for other tools, each made from a report alone.

pub mod badge;
pub mod bugs;
pub mod changes;
pub mod checks;
pub mod diff_terminal;
pub mod html;
pub mod issues;
pub mod junit;
pub mod markdown;
mod scores;
pub mod step_summary;
pub mod terminal;
pub mod view;
