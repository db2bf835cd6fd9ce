//! `conformance report`: one file for each subcommand.

mod compare;
mod history;
mod merge;
mod render;

use std::path::PathBuf;

use anyhow::Result;
use clap::Subcommand;

use crate::config::Settings;
use crate::report::store::REPORT_FILE;
use crate::support::exit::{Ending, Exit};

#[derive(Subcommand)]
pub enum Command {
    /// Join per-SDK and per-shard results, and compare the SDKs' values
    Merge(merge::Arguments),
    /// Write one output from a saved report
    Render(render::Arguments),
    /// List what changed between two reports; fails on new failures or less coverage
    Compare(compare::Arguments),
    /// Append reports to a rolling history
    History(history::Arguments),
}

pub async fn main(command: Command) -> Ending {
    match command {
        Command::Merge(arguments) => merge::main(arguments).await,
        Command::Render(arguments) => Ok(render::main(arguments).await.map(|()| Exit::Green)?),
        Command::Compare(arguments) => compare::main(arguments),
        Command::History(arguments) => history::main(arguments).await,
    }
}

fn default_out() -> Result<PathBuf> {
    let out = std::env::var_os("CONFORMANCE_OUT").filter(|out| !out.is_empty()).map(PathBuf::from);
    Ok(Settings { out, ..Settings::default() }.over_files()?.out().to_owned())
}

fn report_file(path: PathBuf) -> PathBuf {
    if path.is_dir() { path.join(REPORT_FILE) } else { path }
}
