//! Finds what is wrong with files and wrappers, before a run turns it into hundreds of failures.

pub mod files;
pub mod wrapper;
