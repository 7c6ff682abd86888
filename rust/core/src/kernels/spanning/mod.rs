//! Minimum spanning trees, without a distance matrix.
//!
//! An edge's length is its squared distance, raised to the `floors` of both ends if those are given
//! (mutual reachability).

mod boruvka;
mod longest;
mod prim;
mod sets;

pub use boruvka::{boruvka, seeded_boruvka};
pub use prim::prim;
pub use sets::DisjointSets;

use super::search::{Tree, resolved};
use crate::input::Points;
use crate::{Result, Runtime};

/// Up to here Prim's quadratic scan costs less than building and searching a k-d tree.
const MAX_PRIM_POINTS: usize = 256;
/// It reads all cells for each point, so they must also stay in the second cache.
const MAX_PRIM_CELLS: usize = 1 << 16;

#[derive(Clone, Copy)]
pub struct Edge {
    pub squared: f64,
    pub ends: [u32; 2],
}

fn suits_prim(points: &Points, rt: &Runtime) -> bool {
    let is_search_forced = ["narrow", "wide", "products"].iter().any(|path| rt.forces(path));
    let is_small = points.len() <= MAX_PRIM_POINTS && points.cells().len() <= MAX_PRIM_CELLS;
    points.len() < 2 || rt.forces("prim") || (is_small && !is_search_forced)
}

/// The squared lengths of a minimum spanning tree of distinct points, by the faster algorithm.
pub fn tree_lengths(points: Points, rt: &Runtime) -> Result<Vec<f64>> {
    let edges = if suits_prim(&points, rt) {
        prim(&points, None, rt)?
    } else {
        boruvka(&Tree::new(points, rt)?, None, rt)?
    };
    edges.iter().map(|edge| resolved(edge.squared)).collect()
}

/// The greatest of [`tree_lengths`]; 0 for a single point.
pub fn longest_edge(points: Points, rt: &Runtime) -> Result<f64> {
    if suits_prim(&points, rt) {
        Ok(tree_lengths(points, rt)?.into_iter().fold(0.0, f64::max))
    } else {
        longest::longest_edge(&Tree::new(points, rt)?, rt)
    }
}

#[cfg(test)]
mod tests;
