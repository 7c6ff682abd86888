//! The caller's data, checked and put in the shapes that kernels read.

pub mod codes;
pub mod features;
pub mod matrix;
pub mod partition;
pub mod points;
pub mod space;
pub mod sparse;

pub use matrix::{Cell, Matrix};
pub use partition::{NOISE, Partition};
pub use points::{Points, Scale};
pub use space::Space;
pub use sparse::Csr;
