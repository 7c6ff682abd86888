//! The hot loops that all indices share.

pub mod bins;
mod by_column;
pub mod centres;
pub mod cholesky;
pub mod clusters;
pub mod contingency;
pub mod counts;
pub mod deviations;
pub mod distance;
pub mod distinct;
pub mod flags;
pub mod geodesics;
pub mod graph;
pub mod moments;
pub mod natural;
pub mod nearest_row;
pub mod pairs;
pub mod patterns;
pub mod quantised;
pub mod row_neighbours;
pub mod rowwise;
pub mod scatter;
pub mod search;
pub mod spanning;
pub mod summary;

#[cfg(test)]
mod tests;
