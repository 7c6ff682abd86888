//! The metrics of the distance kernel.

use crate::{Error, Result};

#[derive(Clone, Copy, PartialEq)]
pub enum Metric {
    Euclidean,
    Manhattan,
    Chebyshev,
    /// Euclidean, between rows of 0 and 1.
    BitEuclidean,
    /// Between the sets of non-zero cells. Two empty rows are at distance 0.
    Jaccard,
}

impl Metric {
    pub fn named(name: &str) -> Result<Self> {
        Ok(match name {
            "euclidean" => Self::Euclidean,
            "manhattan" => Self::Manhattan,
            "chebyshev" => Self::Chebyshev,
            "bit euclidean" => Self::BitEuclidean,
            "jaccard" => Self::Jaccard,
            _ => return Err(Error::Invalid(format!("no kernel measures {name:?}"))),
        })
    }

    /// Whether dense points must be [`bit_rows`](crate::input::bit_rows).
    pub fn reads_bits(self) -> bool {
        matches!(self, Self::BitEuclidean | Self::Jaccard)
    }
}
