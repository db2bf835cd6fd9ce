//! Pure functions that compare answers with expectations, and with each other.

pub mod divergence;
pub mod error_kind;
mod error_text;
mod expectation;
#[cfg(test)]
mod properties;

pub use expectation::{Mismatch, Rules, check, make_comparable};
