//! The command line: one file for each command.

mod accept;
mod agent;
mod check;
mod completions;
mod diff;
mod e2e;
mod flags;
mod list;
mod record;
mod report;
mod run;
mod schema;
mod serve;
mod side;
mod unit;

use std::process::ExitCode;

use clap::{Parser, Subcommand};
use console::style;

use crate::support::exit::{Ending, Stop};
use crate::support::text::printable_lines;
use crate::support::{open_files, secrets};

/// Checks that ABsmartly's SDKs give every user the same variants and events.
#[derive(Parser)]
#[command(version, after_help = "Exit codes: 0 nothing new, 1 a new failure, 2 bad usage or input, 3 incomplete.")]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run scenarios on SDKs and compare their answers
    Run(run::Arguments),
    /// Generate cases, find where SDKs disagree, and shrink each disagreement
    Diff(diff::Arguments),
    /// Write and prune known failures from the last report
    Accept(accept::Arguments),
    /// Fill in a scenario file's missing expectations from the reference
    Record(record::Arguments),
    /// Validate scenario and config files; with targets, test that their wrappers speak the protocol
    Check(check::Arguments),
    /// List the targets and the scenarios
    List(list::Arguments),
    /// Start one wrapper, print its URL, and run until interrupted
    Serve(serve::Arguments),
    /// Send real events through each SDK's HTTP client, and count what arrives
    E2e(e2e::Arguments),
    /// Run each SDK's own tests on its source
    Unit(unit::Arguments),
    /// Run one configured command on the files that `unit` sends from another host
    Agent(agent::Arguments),
    /// Merge, render and compare saved reports, and keep their history
    #[command(subcommand)]
    Report(report::Command),
    /// Print the JSON Schema of a kind of file
    Schema(schema::Arguments),
    /// Print a shell's completion script
    Completions(completions::Arguments),
}

async fn dispatch(command: Command) -> Ending {
    match command {
        Command::Run(arguments) => run::main(arguments).await,
        Command::Diff(arguments) => diff::main(arguments).await,
        Command::Accept(arguments) => accept::main(arguments),
        Command::Record(arguments) => record::main(arguments).await,
        Command::Check(arguments) => check::main(arguments).await,
        Command::List(arguments) => list::main(arguments).await,
        Command::Serve(arguments) => serve::main(arguments).await,
        Command::E2e(arguments) => e2e::main(arguments).await,
        Command::Unit(arguments) => unit::main(arguments).await,
        Command::Agent(arguments) => agent::main(arguments).await,
        Command::Report(command) => report::main(command).await,
        Command::Schema(arguments) => schema::main(arguments),
        Command::Completions(arguments) => completions::main(arguments),
    }
}

fn print_error(cause: &anyhow::Error) {
    let text = secrets::redact(format!("{cause:#}"));
    note!("{} {}", style("error:").for_stderr().red().bold(), printable_lines(&text, "  "));
}

pub fn main() -> ExitCode {
    #[cfg(target_os = "linux")]
    if let Some(status) = crate::launch::keeper::main() {
        return status;
    }
    let command = Cli::parse().command;
    open_files::raise_limit();
    // One thread is enough to keep every wrapper busy, and leaves the other cores to them.
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let ending = runtime.map_err(Stop::incomplete).and_then(|runtime| {
        let ending = runtime.block_on(dispatch(command));
        // A name look-up that hangs must not hold up the exit.
        runtime.shutdown_background();
        ending
    });
    let exit = ending.unwrap_or_else(|Stop { exit, cause }| {
        print_error(&cause);
        exit
    });
    ExitCode::from(exit as u8)
}
