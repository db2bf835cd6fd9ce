//! Installs wrappers into the cache and starts them.

pub mod cache;
pub mod compose;
mod git;
pub mod identity;
pub mod install;
mod log;
pub mod process;
pub mod sources;
pub mod tree;
mod wrapper;

pub use log::Log;
pub use wrapper::{MANIFEST, Wrapper};
