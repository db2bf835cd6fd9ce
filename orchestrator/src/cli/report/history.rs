//! `conformance report history`: appends to a rolling history.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow};
use clap::Args;

use super::default_out;
use crate::report::history::{Entry, HISTORY_FILE, History};
use crate::report::inputs::Inputs;
use crate::support::exit::{Ending, Exit, Stop};
use crate::support::files::{lock, write_json};
use crate::support::text::{counted, printable};

#[derive(Args)]
pub struct Arguments {
    /// report.json and diff.json files, or folders that hold them [default: test-results]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The history to append to [default: test-results/history.json]
    #[arg(long, value_name = "FILE", alias = "file")]
    history: Option<PathBuf>,
    /// How many runs to keep
    #[arg(long, value_name = "N", default_value = "50")]
    keep: NonZeroUsize,
}

pub async fn main(arguments: Arguments) -> Ending {
    let paths = if arguments.paths.is_empty() { vec![default_out()?] } else { arguments.paths };
    let path = arguments.history.map_or_else(|| default_out().map(|out| out.join(HISTORY_FILE)), Ok)?;
    let Inputs { reports, diffs, .. } = Inputs::read(&paths, None)?;
    if reports.is_empty() && diffs.is_empty() {
        return Err(anyhow!("a history takes the results of `run` and `diff`, and none was given").into());
    }
    let reports = reports.iter().map(|report| Entry::of_report(&report.content));
    let entries = reports.chain(diffs.iter().map(|diff| Entry::of_diff(&diff.content)));

    let _lock = lock(&Path::new(".").join(path.parent().unwrap_or(&path))).await?;
    let exists = path.symlink_metadata().is_ok();
    let mut history =
        if exists { History::read(&path).context("the history is left as it is")? } else { History::default() };
    let added = history.append(entries, arguments.keep.get());
    write_json(&path, &history).map_err(Stop::incomplete)?;
    let (added, held) = (counted(added, "new run"), counted(history.runs.len(), "run"));
    say!("Added {added}; {} holds {held}.", printable(&path.display().to_string(), 500));
    Ok(Exit::Green)
}
