//! Weighted graphs of the rows, and the neighbour lists that they are made from.

mod lists;
mod sparse;
mod weighted;

pub use lists::{Accuracy, NeighbourLists};
pub use weighted::{Graph, Tally};
