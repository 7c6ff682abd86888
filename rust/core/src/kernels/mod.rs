//! The hot loops that all indices share.

pub mod clusters;
pub mod distance;
pub mod distinct;
pub mod geodesics;
pub mod natural;
pub mod nearest_row;
pub mod row_neighbours;
pub mod rowwise;
pub mod search;
pub mod spanning;
