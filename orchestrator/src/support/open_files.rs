//! The limit on open files. Each connection takes one, and an SDK whose call we cannot accept looks broken.

use std::io;
use std::sync::OnceLock;

use anyhow::{Result, ensure};
use nix::errno::Errno;
use nix::sys::resource::{Resource, getrlimit, rlim_t, setrlimit};

/// The most that macOS grants. Children inherit the limit, and some are slow under a huge one.
const WANTED: rlim_t = 10_240;
/// For locks, reports and the runtime.
const RESERVED: usize = 32;
/// For a wrapper's pipes, and its installer's.
const FOR_A_TARGET: usize = 8;
/// One to the wrapper, and those that its SDK opens to the collector and is slow to close.
const FOR_A_REQUEST: usize = 8;

static SHORTAGE: OnceLock<String> = OnceLock::new();

/// Raises the soft limit as far as the hard one allows.
pub fn raise_limit() {
    if let Ok((soft, hard)) = getrlimit(Resource::RLIMIT_NOFILE) {
        let _ = setrlimit(Resource::RLIMIT_NOFILE, soft.max(WANTED.min(hard)), hard);
    }
}

fn limit() -> usize {
    getrlimit(Resource::RLIMIT_NOFILE).map_or(WANTED, |(soft, _)| soft) as usize
}

fn advice() -> String {
    format!("the limit on open files is {}; raise it with `ulimit -n {WANTED}`, or run fewer SDKs at once", limit())
}

/// How many requests each of so many targets can have in flight.
pub fn requests_for_each(targets: usize) -> Result<usize> {
    let share = limit().saturating_sub(RESERVED) / targets.max(1);
    let requests = share.saturating_sub(FOR_A_TARGET) / FOR_A_REQUEST;
    ensure!(requests > 0, advice());
    Ok(requests)
}

pub fn is_exhausted(error: &io::Error) -> bool {
    matches!(error.raw_os_error().map(Errno::from_raw), Some(Errno::EMFILE | Errno::ENFILE))
}

/// Records that this machine failed a connection. What is observed from then on says nothing about an SDK.
pub fn note_shortage(doing: &str, error: &io::Error) {
    let advice = if is_exhausted(error) { format!(": {}", advice()) } else { String::new() };
    SHORTAGE.get_or_init(|| format!("this machine could not {doing}: {error}{advice}"));
}

pub fn shortage() -> Option<&'static str> {
    SHORTAGE.get().map(String::as_str)
}
