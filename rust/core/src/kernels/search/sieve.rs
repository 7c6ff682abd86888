//! Coarse copies of a tree, and the bound on how far their distances can be from the true ones.
//!
//! With u = 2^-24, rounding moves a point x by at most u|x|, measured from the centre. A point at
//! distance d from x has a norm of at most |x| + d, so their distance moves by at most
//! 2u|x| + ud. Summing m squares in `f32` adds a relative error of at most (m + 3)u, which the
//! square root halves. So each of the true and the sieved distance is at most
//! (the other + slack)(1 + growth), where the constants below leave room for underflow and for the
//! rounding of true squared distances to 24 bits.
//!
//! The same holds for the 16-bit copy, with its error in place of u. Its squared distances come from
//! products, which adds up to 2^-22 (|x|² + (|x| + d)²) to them.

use super::Tree;
use super::lazy::Lazy;
use crate::input::Points;
use crate::input::points::largest_magnitude;
use crate::kernels::quantised::{Frame, Quantised};
use crate::memory::{collected, zeroed};
use crate::{Result, Runtime};

const UNIT_ROUNDOFF: f64 = f32::EPSILON as f64 / 2.0;
/// More than underflow can add to a distance, for any number of columns.
const UNDERFLOW: f64 = 1e-15;
/// With fewer columns, 16-bit products save too little to repay their wider margin.
const MIN_PRODUCT_DIMS: usize = 20;

pub(super) struct Sieve {
    pub frame: Frame,
    /// Needed only where the 16-bit copy is missing or too coarse.
    cells: Lazy<Vec<f32>>,
    pub boxes: Vec<f32>,
    /// The 16-bit copy, and the largest relative error of its points.
    pub integers: Option<(Quantised, f32)>,
}

/// Converts the squared distances from one point into limits that lose no candidate.
#[derive(Clone, Copy, Default)]
pub(super) struct Margin {
    cancellation: f64,
    slack: f64,
    growth: f64,
}

impl Sieve {
    pub fn new(points: &Points, boxes: &[f64], rt: &Runtime) -> Result<Self> {
        let dims = points.dims();
        let centre = points.rough_median()?;
        let offsets = collected((0..2 * dims).map(|at| boxes[at] - centre[at % dims]))?;
        let frame = Frame::new(centre, largest_magnitude(&offsets));

        let mut integers = None;
        if dims >= MIN_PRODUCT_DIMS || rt.forces("products") {
            let copy = Quantised::new(points.len(), &frame, rt, |positions, take| {
                positions.for_each(|position| take(points.row(position)));
                Ok(())
            })?;
            let error = copy.largest_error();
            integers = Some((copy, error));
        }
        Ok(Self { cells: Lazy::new(), boxes: to_f32(boxes, &frame, rt)?, frame, integers })
    }

    /// The points of `tree` in `f32`.
    pub fn cells(&self, tree: &Tree, rt: &Runtime) -> Result<&[f32]> {
        Ok(self.cells.get_or_make(|| to_f32(tree.points.cells(), &self.frame, rt))?)
    }

    /// The largest sieved value that a point within the true squared distance `squared` can get.
    pub fn limit(&self, margin: Margin, squared: f64) -> f32 {
        margin.widen(self.frame.scale.apply(squared.sqrt())).powi(2) as f32
    }
}

fn to_f32(cells: &[f64], frame: &Frame, rt: &Runtime) -> Result<Vec<f32>> {
    let (dims, mut out) = (frame.origin.len(), zeroed(cells.len())?);
    let block = (1usize << 15).div_ceil(dims) * dims;
    let tasks = cells.chunks(block).zip(out.chunks_mut(block));
    rt.for_work(cells.len()).for_each(tasks, |(cells, out)| {
        for (row, out) in cells.chunks_exact(dims).zip(out.chunks_exact_mut(dims)) {
            out.iter_mut().zip(frame.place(row)).for_each(|(out, cell)| *out = cell as f32);
        }
        Ok(())
    })?;
    Ok(out)
}

impl Margin {
    /// For `f32` differences from a point whose length in the frame is `norm`.
    pub fn of_differences(norm: f64, dims: usize) -> Self {
        Self {
            cancellation: 0.0,
            slack: 2.01 * UNIT_ROUNDOFF * norm + UNDERFLOW,
            growth: ((dims as f64 / 2.0 + 8.0) * UNIT_ROUNDOFF).exp(),
        }
    }

    /// This margin, widened for products of points with a relative `error`. Boxes stay in `f32`.
    pub fn with_products(self, norm: f64, error: f32) -> Self {
        let error = f64::from(error);
        Self {
            cancellation: 16.0 * UNIT_ROUNDOFF * norm * norm,
            slack: self.slack + 2.0 * error * norm,
            growth: self.growth * (1.0 + 8.0 * UNIT_ROUNDOFF) / (1.0 - error),
        }
    }

    /// Whether distances near `distance` keep two digits or more.
    pub fn resolves(self, distance: f64) -> bool {
        self.widen(distance) < 1.005 * distance
    }

    fn widen(self, distance: f64) -> f64 {
        let is_difference = self.cancellation == 0.0;
        let distance =
            if is_difference { distance } else { (distance * distance + self.cancellation).sqrt() };
        (distance + self.slack) * self.growth
    }

    /// The largest sieved value of a point that is truly no farther than one sieved as `squared`.
    pub fn rival_limit(self, squared: f32) -> f32 {
        self.widen(self.widen(f64::from(squared).sqrt())).powi(2) as f32
    }
}
