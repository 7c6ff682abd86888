//! The one neighbour search, exact in any dimension.
//!
//! A [`Tree`] orders the points into leaves. The points of one leaf search together, each in a
//! vector lane of its own. Narrow data is compared in `f64` directly. Wide data, where boxes prune
//! little and the search nears tiled brute force, is sifted in `f32` or 16-bit integers under a
//! proven bound first. Where that leaves too many in doubt, it too is compared in `f64`.
//! A few long rows are not searched at all, but looked up in the matrix of their distances.

mod boxes;
mod build;
mod lazy;
mod measuring;
mod nearest;
mod outsiders;
mod sieve;
mod sifting;
mod sparse_rows;
mod split_keys;
mod tree;
mod walk;

pub use measuring::{rounded, rounded_squared};
pub use nearest::{GrowingSearch, Neighbours};
pub use outsiders::{Bounds, Link, Search as Outsiders, Seeds, group_gaps, nearest_outsiders};
pub use tree::Tree;
pub use walk::lanes;

use crate::{Error, Result};

/// Passes on the squared distance between two distinct points, unless it has underflowed.
pub fn resolved(squared: f64) -> Result<f64> {
    if squared >= f64::MIN_POSITIVE {
        return Ok(squared);
    }
    Err(Error::Invalid(
        "some rows of X differ by less than 1e-288 of its largest value, too little to measure; \
         round X, or remove its extreme values"
            .into(),
    ))
}

#[cfg(test)]
mod tests;
