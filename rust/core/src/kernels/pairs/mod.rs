//! Work over all pairs of rows, a tile at a time.
//!
//! A tile is measured in *strips* of sixteen points against a block of rows, by [`dense`],
//! [`products`], [`singles`] or [`sparse`]. The other files reduce each strip while it is still in cache.

mod arcs;
mod cluster_pairs;
mod dense;
mod diameter;
mod dissimilarities;
mod exhaustive;
mod gower;
mod matrix;
mod measures;
mod nearest;
mod products;
mod ranks;
mod singles;
mod sparse;
mod sums;

use std::ops::Range;

pub use cluster_pairs::{ClusterPairs, cluster_pairs};
pub use diameter::widest_diameter;
pub use dissimilarities::{Dissimilarities, Table};
pub use matrix::DistanceMatrix;
pub use nearest::nearest_distances;
pub use ranks::RankedPairs;
pub use singles::Singles;
pub use sums::{TileSums, within_sums};

pub use crate::input::Metric;
use crate::input::{Points, SparsePoints};
use crate::{Result, Runtime};

/// Points in a strip: two `f64x8`.
const LANES: usize = 16;

pub enum PointSet {
    Dense(Points),
    /// Euclidean, to about seven digits.
    Single(Singles),
    Sparse(SparsePoints),
    /// Euclidean, and measured already.
    Matrix(DistanceMatrix),
}

/// The distances among a set of points.
pub struct Distances {
    pub points: PointSet,
    pub metric: Metric,
}

/// The distances from one row to the points of a strip.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Lanes([[f64; 8]; 2]);

/// Space that a thread reuses from tile to tile.
#[derive(Default)]
struct Scratch {
    strip: Vec<Lanes>,
    shifted: products::Shifted,
    panel: sparse::Panel,
}

/// Takes the points of a strip and each row's distances to them. Spare lanes repeat the last point.
type Visit<'a> = &'a mut dyn FnMut(Range<usize>, &[Lanes]);

struct Tile<'a> {
    rows: Range<usize>,
    others: Range<usize>,
    /// Whether the rows before a strip's first point may be left unwritten.
    lower_only: bool,
    scratch: &'a mut Scratch,
    rt: &'a Runtime<'a>,
    visit: Visit<'a>,
}

impl Distances {
    pub fn euclidean(points: Points) -> Self {
        Self { points: PointSet::Dense(points), metric: Metric::Euclidean }
    }

    /// By way of their matrix, where that is faster.
    pub fn new(points: Points, metric: Metric, rt: &Runtime) -> Result<Self> {
        let is_short = DistanceMatrix::suits(points.len(), points.dims());
        let points = match metric {
            Metric::Euclidean if is_short => PointSet::Matrix(DistanceMatrix::of(&points, rt)?),
            _ => PointSet::Dense(points),
        };
        Ok(Self { points, metric })
    }

    /// The number of points, and of cells in an average one.
    fn shape(&self) -> (usize, usize) {
        match &self.points {
            PointSet::Dense(points) | PointSet::Single(Singles { points, .. }) => {
                (points.len(), points.dims())
            }
            PointSet::Sparse(points) => (points.len(), points.cells().len() / points.len().max(1)),
            PointSet::Matrix(matrix) => (matrix.rows(), 1),
        }
    }

    /// Whether tiles are matrix products, which can leave out what lies above the diagonal.
    fn uses_products(&self) -> bool {
        let is_dense = matches!(self.points, PointSet::Dense(_) | PointSet::Single(_));
        is_dense && self.metric == Metric::Euclidean && self.shape().1 >= dense::MIN_PRODUCT_DIMS
    }

    /// Points on a side of a tile: fewer in a small set, so that there are tiles for every thread.
    pub fn block(&self) -> usize {
        let (len, dims) = self.shape();
        // A strip of 256 rows stays in the first cache. Wide rows gain more by being read less often.
        let most = if dims < 64 { 256 } else { 512 };
        (len / 16).next_multiple_of(LANES).clamp(4 * LANES, most)
    }

    /// Roughly the time that all pairs take on one core.
    pub fn nanoseconds(&self) -> usize {
        let (len, dims) = self.shape();
        len.saturating_pow(2).saturating_mul(dims + 12) / 50
    }

    /// Visits the strips of `others` against `rows`, in order.
    fn for_each_strip(
        &self,
        [rows, others]: [Range<usize>; 2],
        scratch: &mut Scratch,
        rt: &Runtime,
        visit: Visit,
    ) -> Result<()> {
        self.measure(Tile { rows, others, lower_only: false, scratch, rt, visit })
    }

    fn measure(&self, tile: Tile) -> Result<()> {
        // Kernels write whole groups of rows.
        tile.scratch.strip.resize(tile.rows.len().next_multiple_of(8), Lanes::default());
        match &self.points {
            PointSet::Dense(points) => dense::measure(tile, points, self.metric),
            PointSet::Single(points) => singles::measure(tile, points),
            PointSet::Sparse(points) => sparse::measure(tile, points, self.metric),
            PointSet::Matrix(matrix) => {
                matrix::measure(tile, matrix);
                Ok(())
            }
        }
    }
}

fn strips(others: &Range<usize>) -> impl Iterator<Item = Range<usize>> + use<> {
    let end = others.end;
    others.clone().step_by(LANES).map(move |first| first..end.min(first + LANES))
}

#[cfg(test)]
mod tests;
