//! Chooses the targets, installs their wrappers into the cache and starts them.

pub mod cache;
pub mod compose;
mod default_sdks;
mod diagnosis;
mod git;
pub mod identity;
pub mod install;
mod inventory;
#[cfg(target_os = "linux")]
pub mod keeper;
mod log;
mod misspelt;
pub mod process;
pub mod sources;
pub mod targets;
pub mod tree;
mod wrapper;

pub use log::Log;
pub use wrapper::{MANIFEST, Wrapper};
