//! Runs one configured command on the files that another host sends.

mod folder;
pub mod job;
pub mod protocol;
pub mod server;
pub mod settings;
