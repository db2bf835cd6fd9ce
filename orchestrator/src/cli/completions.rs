//! `conformance completions`: a shell's completion script.

use clap::{Args, CommandFactory};
use clap_complete::Shell;

use crate::support::exit::{Ending, Exit};

#[derive(Args)]
pub struct Arguments {
    shell: Shell,
}

pub fn main(arguments: Arguments) -> Ending {
    // The generator panics on a closed stdout.
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut super::Cli::command(), env!("CARGO_PKG_NAME"), &mut script);
    say!("{}", String::from_utf8_lossy(&script).trim_end());
    Ok(Exit::Green)
}
