//! `conformance report compare`: what changed between two reports.

use std::path::PathBuf;

use clap::Args;

use super::report_file;
use crate::render::changes;
use crate::report::changes::Changes;
use crate::report::store;
use crate::support::exit::Ending;

#[derive(Args)]
pub struct Arguments {
    /// The earlier report, or its folder
    old: PathBuf,
    /// The later report, or its folder
    new: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Show every change
    #[arg(short, long)]
    verbose: bool,
}

pub fn main(arguments: Arguments) -> Ending {
    let (old, new) = (store::read(&report_file(arguments.old))?, store::read(&report_file(arguments.new))?);
    let found = Changes::between(&old, &new);
    if arguments.json {
        say!("{:#}", serde_json::json!(found));
    } else {
        changes::print(&found, arguments.verbose);
    }
    Ok(found.exit())
}
