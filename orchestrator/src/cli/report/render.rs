//! `conformance report render`: one output from a saved report.

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::{Args, ValueEnum};
use itertools::Itertools;

use super::{default_out, report_file};
use crate::render::{badge, checks, junit, markdown, outputs, terminal};
use crate::report::history::History;
use crate::report::inputs::Inputs;
use crate::report::store;
use crate::report::view::View;

#[derive(Args)]
pub struct Arguments {
    /// A report, or its folder; or a diff.json, unit.json or e2e.json [default: test-results]
    file: Option<PathBuf>,
    /// [default: by the name after --out, or else terminal]
    #[arg(short, long)]
    format: Option<Format>,
    /// The file to write [default: stdout]
    #[arg(short, long, value_name = "FILE", alias = "output")]
    out: Option<PathBuf>,
    /// The SDK that a badge is for [default: all together]
    #[arg(long, value_name = "NAME")]
    sdk: Option<String>,
    /// Findings to show too [default for html: the diff.json beside the report]
    #[arg(long, value_name = "FILE")]
    diff: Option<PathBuf>,
    /// The history for the page's trend [default: the history.json beside the report]
    #[arg(long, value_name = "FILE")]
    history: Option<PathBuf>,
    /// Show every result in the terminal
    #[arg(short, long)]
    verbose: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    Html,
    #[value(alias = "xml")]
    Junit,
    #[value(aliases = ["md", "summary"])]
    Markdown,
    Badge,
    FailedTests,
    #[value(alias = "text")]
    Terminal,
}

pub async fn main(arguments: Arguments) -> Result<()> {
    let format = arguments.format.map_or_else(|| format_of(arguments.out.as_deref()), Ok)?;
    ensure!(arguments.sdk.is_none() || format == Format::Badge, "--sdk goes with --format badge");
    let file = report_file(arguments.file.map_or_else(default_out, Ok)?);
    let inputs = Inputs::read(std::slice::from_ref(&file), None)?;
    let diff = arguments.diff.as_deref().map(store::read_diff).transpose()?;
    let history = arguments.history.as_deref().map(History::read).transpose()?;
    let sides = inputs.sides.into_iter().map(|side| side.content).collect_vec();
    let view = View {
        report: inputs.reports.first().map(|report| &report.content),
        diff: diff.as_ref().or(inputs.diffs.first().map(|diff| &diff.content)),
        sides: &sides,
        gaps: &[],
        history: history.as_ref(),
    };

    let write = |to: &mut dyn Write| match format {
        Format::Html => outputs::write_page(view, file.parent().unwrap_or(&file), to),
        Format::Junit => junit::write(&checks::suites(view), to),
        Format::Markdown => Ok(to.write_all(markdown::summary(view).as_bytes())?),
        Format::Badge => Ok(writeln!(to, "{:#}", badge::badge(view, arguments.sdk.as_deref())?)?),
        Format::FailedTests => {
            Ok(writeln!(to, "{}", serde_json::to_string_pretty(&checks::failed_tests(view, &checks::suites(view)))?)?)
        }
        Format::Terminal => bail!("the terminal format goes only to stdout; redirect it instead of using --out"),
    };
    match &arguments.out {
        None if format == Format::Terminal => terminal::print_view(view, arguments.verbose),
        None => write_stdout(write)?,
        Some(out) => {
            let mut sources = [&file].into_iter().chain(&arguments.diff).chain(&arguments.history);
            let is_source = out.exists() && sources.any(|source| source.canonicalize().ok() == out.canonicalize().ok());
            ensure!(!is_source, "--out would overwrite {}, which is an input", out.display());
            outputs::save_rendered(out, write).await?;
        }
    }
    Ok(())
}

fn format_of(out: Option<&Path>) -> Result<Format> {
    let Some(out) = out else { return Ok(Format::Terminal) };
    let named = [out.extension(), out.file_stem()].into_iter().flatten();
    let mut formats = named.filter_map(|name| Format::from_str(name.to_str()?, true).ok());
    formats.next().with_context(|| format!("the name {} does not tell the format; give --format", out.display()))
}

/// A reader that has seen enough, such as `head`, is no error.
fn write_stdout(write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let mut content = Vec::new();
    write(&mut content)?;
    let mut stdout = std::io::stdout();
    match stdout.write_all(&content).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error).context("cannot write to stdout"),
        _ => Ok(()),
    }
}
