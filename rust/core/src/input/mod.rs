//! The caller's data, checked and put in the shapes that kernels read.

mod bit_rows;
pub mod codes;
pub mod columns;
pub mod distances;
pub mod features;
pub mod geometry;
pub mod matrix;
mod metric;
pub mod partition;
pub mod points;
pub mod space;
pub mod sparse;
mod sparse_points;
pub mod stream;

pub use bit_rows::bit_rows;
pub use geometry::Geometry;
pub use matrix::{Cell, Matrix};
pub use metric::Metric;
pub use partition::{NOISE, Partition};
pub use points::{Points, Scale};
pub use space::Space;
pub use sparse::Csr;
pub use sparse_points::SparsePoints;

#[cfg(test)]
mod tests;
