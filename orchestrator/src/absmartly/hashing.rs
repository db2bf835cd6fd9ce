//! The assignment algorithm, for placing split edges and for checking what SDKs deliver.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use md5::{Digest, Md5};
use murmur3::murmur3_32_of_slice;

/// The id must already be trimmed. Beyond the Basic Multilingual Plane, the reference hashes other bytes.
pub fn hash_unit(id: &str) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(Md5::digest(id))
}

/// Seeds wrap, so a negative one equals its unsigned twin.
fn draw(hashed_unit: &str, seed_hi: i64, seed_lo: i64) -> u32 {
    let words = [seed_lo as u32, seed_hi as u32, murmur3_32_of_slice(hashed_unit.as_bytes(), 0)];
    murmur3_32_of_slice(words.map(u32::to_le_bytes).as_flattened(), 0)
}

pub fn probability(hashed_unit: &str, seed_hi: i64, seed_lo: i64) -> f64 {
    f64::from(draw(hashed_unit, seed_hi, seed_lo)) * (1.0 / f64::from(u32::MAX))
}

pub fn variant(split: &[f64], probability: f64) -> usize {
    let mut total = 0.0;
    let reached = split.iter().position(|share| {
        total += share;
        probability < total
    });
    reached.unwrap_or(split.len().saturating_sub(1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_draws_as_the_reference_does() {
        let hashed = hash_unit("1234567890");
        assert_eq!(hashed, "6Afx_PgtEy-bsBjKZzihnw");
        assert_eq!((draw(&hashed, 1, 0), draw(&hashed, 0, 1)), (473_300_828, 2_518_574_934));
        assert_eq!(variant(&[0.34, 0.33, 0.33], probability(&hashed, 0, 1)), 1);
        assert_eq!(draw(&hashed, -1, 0), draw(&hashed, u32::MAX.into(), 0));
        assert_eq!(variant(&[0.5, 0.5], 0.5), 1);
    }
}
