//! Weighted graphs of the rows, and the neighbour lists that they are made from.

mod approximate;
mod groups;
mod lists;
mod sparse;
mod weighted;

pub use lists::{Accuracy, NeighbourLists};
pub use weighted::{Graph, Tally};

#[cfg(test)]
mod tests;
