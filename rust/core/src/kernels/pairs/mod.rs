//! Work over all pairs of rows, a tile at a time, from coordinate differences.
//!
//! [`strips`] turns the distance kernel into the distances of one tile. The other files reduce
//! them while they are still in cache.

mod diameter;
mod nearest;
mod strips;
mod sums;

pub use diameter::widest_diameter;
pub use nearest::nearest_distances;
pub use strips::{Distances, Metric};
pub use sums::{TileSums, within_sums};
