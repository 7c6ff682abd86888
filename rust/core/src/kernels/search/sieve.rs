//! An `f32` copy of a tree, and the bound on how far its distances can be from the true ones.
//!
//! With u = 2^-24, rounding moves a point x by at most u|x|, measured from the centre. A point at
//! distance d from x has a norm of at most |x| + d, so their distance moves by at most
//! 2u|x| + ud. Summing m squares in `f32` adds a relative error of at most (m + 3)u, which the
//! square root halves. So each of the true and the sieved distance is at most
//! (the other + slack)(1 + growth), where the constants below leave room for underflow and for the
//! rounding of true squared distances to 24 bits.

use super::Tree;
use crate::input::Scale;
use crate::input::points::largest_magnitude;
use crate::memory::zeroed;
use crate::{Result, Runtime};

const UNIT_ROUNDOFF: f64 = f32::EPSILON as f64 / 2.0;
/// Coordinates stay below two to this power, so that no sum of squares overflows an `f32`.
const TOP_EXPONENT: i32 = 44;
/// More than underflow can add to a distance, for any number of columns.
const UNDERFLOW: f64 = 1e-15;

pub(super) struct Sieve {
    pub cells: Vec<f32>,
    pub boxes: Vec<f32>,
    scale: Scale,
    dims: usize,
}

/// Converts the squared distances from one point into limits that lose no candidate.
#[derive(Clone, Copy, Default)]
pub(super) struct Margin {
    slack: f64,
    growth: f64,
}

impl Sieve {
    pub fn new(tree: &Tree, rt: &Runtime) -> Result<Self> {
        let (points, dims) = (&tree.points, tree.points.dims());
        let centre = points.rough_median()?;
        let corners = tree.boxes[..2 * dims].iter().zip(centre.iter().cycle());
        let offsets: Vec<f64> = corners.map(|(corner, centre)| corner - centre).collect();
        let scale = Scale::to_exponent(largest_magnitude(&offsets), TOP_EXPONENT);

        let narrow = |cells: &[f64]| -> Result<Vec<f32>> {
            let mut out = zeroed(cells.len())?;
            let tasks = cells.chunks(256 * dims).zip(out.chunks_mut(256 * dims));
            rt.for_work(cells.len()).for_each(tasks, |(cells, out)| {
                for (row, out) in cells.chunks_exact(dims).zip(out.chunks_exact_mut(dims)) {
                    for ((out, cell), centre) in out.iter_mut().zip(row).zip(&centre) {
                        *out = scale.apply(cell - centre) as f32;
                    }
                }
                Ok(())
            })?;
            Ok(out)
        };
        Ok(Self { cells: narrow(points.cells())?, boxes: narrow(&tree.boxes)?, scale, dims })
    }

    pub fn margin(&self, position: usize) -> Margin {
        let row = &self.cells[position * self.dims..][..self.dims];
        let norm = row.iter().map(|&cell| f64::from(cell).powi(2)).sum::<f64>().sqrt();
        Margin {
            slack: 2.01 * UNIT_ROUNDOFF * norm + UNDERFLOW,
            growth: ((self.dims as f64 / 2.0 + 8.0) * UNIT_ROUNDOFF).exp(),
        }
    }

    /// The largest sieved value that a point within the true squared distance `squared` can get.
    pub fn limit(&self, margin: Margin, squared: f64) -> f32 {
        margin.widen(self.scale.apply(squared.sqrt())).powi(2) as f32
    }
}

impl Margin {
    fn widen(self, distance: f64) -> f64 {
        (distance + self.slack) * self.growth
    }

    /// The largest sieved value of a point that is truly no farther than one sieved as `squared`.
    pub fn rival_limit(self, squared: f32) -> f32 {
        self.widen(self.widen(f64::from(squared).sqrt())).powi(2) as f32
    }
}
