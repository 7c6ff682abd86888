//! A k-d tree over flat arrays, in which every leaf but the last is full.

use std::ops::Range;

use super::boxes::wide_boxes;
use super::build::build;
use super::lazy::Lazy;
use super::sieve::Sieve;
use super::sparse_rows::SparseRows;
use crate::input::Points;
use crate::kernels::pairs::DistanceMatrix;
use crate::memory::{collected, zeroed};
use crate::{Error, Result, Runtime};

/// Points in a leaf of narrow data: one `f64x8`.
pub(super) const NARROW_LEAF: usize = 8;
/// Points in a leaf of wide data: two `f32x16`.
pub(super) const WIDE_LEAF: usize = 32;
/// Where the two searches were level on Gaussian and uniform data of 1e4 to 1e6 rows.
const MAX_NARROW_DIMS: usize = 7;
/// In more columns, ordering a block of points costs more than it lets a search prune.
const MAX_ORDERED_DIMS: usize = 64;
/// A point's id shares a word with a rounded distance, which leaves it this many bits.
pub(super) const ID_BITS: u32 = 29;

/// A run of leaves. Nodes lie in preorder, so the left child comes next.
#[derive(Clone, Copy, Default)]
pub(super) struct Node {
    pub first_leaf: u32,
    pub leaves: u32,
}

/// A *position* is a point's place in the tree's order; its *id* is its row in the input.
pub struct Tree {
    pub(super) points: Points,
    pub(super) ids: Vec<u32>,
    pub(super) leaf_size: usize,
    pub(super) nodes: Vec<Node>,
    /// For each node, the lower corner and then the upper corner of its points. Wide data gets them
    /// with its sieve.
    pub(super) boxes: Lazy<Vec<f64>>,
    /// Whether the points are few and long, so that their `matrix` serves searches among them.
    pub(super) is_short: bool,
    /// Present for wide data in which most cells equal their column's median.
    pub(super) sparse_rows: Option<SparseRows>,
    pub(super) sieve: Lazy<Sieve>,
    pub(super) matrix: Lazy<DistanceMatrix>,
}

fn leaf_size(points: &Points, rt: &Runtime) -> usize {
    let is_forced = rt.forces("wide") || rt.forces("products");
    let is_wide = is_forced || (points.dims() > MAX_NARROW_DIMS && !rt.forces("narrow"));
    if is_wide { WIDE_LEAF } else { NARROW_LEAF }
}

impl Tree {
    /// Needs at least one point. Many copies of one point make searches slow, so pass distinct ones.
    pub fn new(points: Points, rt: &Runtime) -> Result<Self> {
        Self::of_rows(points, None, rt)
    }

    /// A tree over some `rows` of `points`, or else all. Ids are places in `rows`.
    pub fn of_rows(points: Points, rows: Option<&[u32]>, rt: &Runtime) -> Result<Self> {
        let len = rows.map_or(points.len(), <[u32]>::len);
        if len >> ID_BITS > 0 {
            let limit = (1 << ID_BITS) - 1;
            return Err(Error::Invalid(format!(
                "a neighbour search takes at most {limit} rows; use a sample"
            )));
        }
        let is_forced = ["narrow", "wide", "products"].iter().any(|path| rt.forces(path));
        let is_short = DistanceMatrix::suits(len, points.dims()) && !is_forced;
        let leaf_size = leaf_size(&points, rt);
        let mut tree = build(points, rows, leaf_size, is_short, rt)?;
        if tree.is_wide() {
            tree.sparse_rows = SparseRows::if_sparse(&tree.points, rt)?;
            if !is_short {
                tree.sieve(rt)?;
            }
        }
        Ok(tree)
    }

    /// The points in a tree's order, which keeps near ones together, and their ids.
    pub fn order(points: Points, rt: &Runtime) -> Result<(Points, Vec<u32>)> {
        if points.dims() > MAX_ORDERED_DIMS {
            let ids = collected(0..points.len() as u32)?;
            return Ok((points, ids));
        }
        let leaf_size = leaf_size(&points, rt);
        build(points, None, leaf_size, false, rt).map(|tree| (tree.points, tree.ids))
    }

    /// The points, by position.
    pub fn points(&self) -> &Points {
        &self.points
    }

    /// The id at each position.
    pub fn ids(&self) -> &[u32] {
        &self.ids
    }

    /// The position of each id.
    pub fn positions(&self) -> Result<Vec<u32>> {
        let mut positions = zeroed(self.ids.len())?;
        self.ids.iter().zip(0..).for_each(|(&id, position)| positions[id as usize] = position);
        Ok(positions)
    }

    /// Values given by id, rearranged by position.
    pub fn arrange<T: Copy>(&self, by_id: &[T]) -> Vec<T> {
        self.ids.iter().map(|&id| by_id[id as usize]).collect()
    }

    pub(super) fn is_wide(&self) -> bool {
        self.leaf_size == WIDE_LEAF
    }

    pub(super) fn sieve(&self, rt: &Runtime) -> Result<&Sieve> {
        self.sieve.get_or_make(|| {
            Sieve::new(&self.points, self.boxes.get_or_make(|| wide_boxes(self, rt))?, rt)
        })
    }

    pub(super) fn matrix(&self, rt: &Runtime) -> Result<&DistanceMatrix> {
        self.matrix.get_or_make(|| DistanceMatrix::of(&self.points, rt))
    }

    #[inline(always)]
    pub(super) fn children(&self, node: usize) -> [usize; 2] {
        [node + 1, node + 2 * self.nodes[node + 1].leaves as usize]
    }

    #[inline(always)]
    pub(super) fn span(&self, node: usize) -> Range<usize> {
        let Node { first_leaf, leaves } = self.nodes[node];
        let end = (first_leaf + leaves) as usize * self.leaf_size;
        first_leaf as usize * self.leaf_size..end.min(self.ids.len())
    }

    /// How many points one task searches for: whole leaves, and fewer where each costs more.
    pub(super) fn task_size(&self) -> usize {
        if self.is_wide() { WIDE_LEAF } else { (1024 >> self.points.dims().min(6)) * 2 }
    }
}
