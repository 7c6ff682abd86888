//! Cluster validity indices. Data flows one way: [`input`], then [`kernels`], then [`indices`].

pub mod clustering;
pub mod error;
pub mod generate;
pub mod indices;
pub mod input;
pub mod kernels;
pub mod memory;
pub mod runtime;

pub use error::{Error, Result};
pub use runtime::Runtime;

#[cfg(test)]
mod testing;
