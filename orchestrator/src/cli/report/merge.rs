//! `conformance report merge`: joins the results of separate jobs.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;

use crate::config::Settings;
use crate::launch::targets;
use crate::render::search::Replay;
use crate::render::{outputs, terminal};
use crate::report::history::History;
use crate::report::inputs::Inputs;
use crate::report::merge::{self, FindingFile, Wishes};
use crate::report::store::{self, PAGE_FILE};
use crate::report::view::View;
use crate::support::exit::{Ending, Stop};
use crate::support::files::{INPUT_LIMIT, read_text};
use crate::support::text::printable;

#[derive(Args)]
pub struct Arguments {
    /// report.json, diff.json, unit.json and e2e.json files, or folders that hold them at any depth
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// SDKs whose results must be there, or `all`
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    sdk: Vec<String>,
    /// The target that decides blame where a scenario expects nothing [default: as the reports say]
    #[arg(long, value_name = "NAME", env = "CONFORMANCE_REFERENCE")]
    reference: Option<String>,
    /// The history for the page's trend [default: OUT/history.json]
    #[arg(long, value_name = "FILE")]
    history: Option<PathBuf>,
    /// The folder for the merged results [default: test-results]
    #[arg(short, long, value_name = "DIR", env = "CONFORMANCE_OUT")]
    out: Option<PathBuf>,
    /// Show every result and every known disagreement
    #[arg(short, long)]
    verbose: bool,
}

pub async fn main(arguments: Arguments) -> Ending {
    let settings = Settings { out: arguments.out, ..Settings::default() }.over_files()?;
    let out = settings.out();
    let named = arguments.sdk.iter().map(|name| name.trim()).filter(|name| !name.is_empty());
    let expand = |name: &str| {
        if name.eq_ignore_ascii_case("all") { targets::available(&settings) } else { vec![name.to_owned()] }
    };
    let wishes = Wishes { sdks: named.flat_map(expand).collect(), reference: arguments.reference };
    let mut merged = merge::merge(Inputs::read(&arguments.paths, Some(out))?, &wishes)?;
    let history = arguments.history.as_deref().map(History::read).transpose()?;
    let replays = read_replays(&merged.finding_files, out)?;
    store::claim_for_merge(out, merged.view()).await?;

    let saved = outputs::save_merged(out, &mut merged, history.as_ref(), replays).await;
    let view = View { history: history.as_ref(), ..merged.view() };
    terminal::print_view(view, arguments.verbose);
    saved.map_err(Stop::incomplete)?;
    say!("Report: {}", printable(&out.join(PAGE_FILE).display().to_string(), 500));
    Ok(view.exit())
}

/// A `diff.json` may travel without its scenarios. Those that are in the output folder already are not touched.
fn read_replays(files: &[FindingFile], out: &Path) -> Result<Vec<Replay>> {
    let is_in_place = |file: &FindingFile| file.source.canonicalize().ok() == out.join(&file.name).canonicalize().ok();
    let elsewhere = files.iter().filter(|file| file.source.is_file() && !is_in_place(file));
    elsewhere.map(|file| Ok(Replay { name: file.name.clone(), text: read_text(&file.source, INPUT_LIMIT)? })).collect()
}
