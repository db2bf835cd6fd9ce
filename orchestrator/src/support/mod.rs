//! Plumbing that every stage shares.

/// Like `println!`, but a closed stdout does not end the run.
macro_rules! say {
    ($($arguments:tt)*) => {{
        use std::io::Write;
        let _ = writeln!(std::io::stdout(), $($arguments)*);
    }};
}

/// Like `eprintln!`, but a closed stderr does not end the run.
macro_rules! note {
    ($($arguments:tt)*) => {{
        use std::io::Write;
        let _ = writeln!(std::io::stderr(), $($arguments)*);
    }};
}

pub mod bundled;
pub mod clock;
pub mod exit;
pub mod files;
pub mod inside;
pub mod interrupt;
pub mod json;
pub mod open_files;
pub mod secrets;
pub mod text;
pub mod text_file;
pub mod toml_text;
pub mod unit_ids;
