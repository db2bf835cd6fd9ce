//! Tests of the binary, built as one program so that it is linked once.

mod bundled;
mod check;
mod collector;
mod compose;
mod consistency;
mod delivery;
mod diff;
mod editing;
mod failure_modes;
mod false_greens;
mod git_sources;
mod known_failures;
mod limits;
mod processes;
mod quirks;
mod record;
mod remote;
mod reports;
mod scenario_files;
mod selection;
mod sources;
mod support;
mod suspension;
mod targets;
mod unit_ids;
