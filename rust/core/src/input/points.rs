//! Finite `f64` coordinates, scaled so that squared distances neither overflow nor vanish.

use super::Matrix;
use super::stream::{Storage, Stream, Units};
use crate::memory::{collected, zeroed};
use crate::runtime::blocks;
use crate::{Error, Result, Runtime};

/// Cells that one task reads: 128 kB as `f64`, which stays in cache between its passes.
const BLOCK_CELLS: usize = 1 << 14;

/// A power of two, which changes no rounding. It takes two factors to span all exponents.
#[derive(Clone, Copy)]
pub struct Scale([f64; 2]);

impl Scale {
    /// Scaled coordinates stay below two to this power. Sums of their squares cannot overflow, and
    /// differences down to 1e-288 of the largest coordinate keep a square of full precision.
    pub const TOP_EXPONENT: i32 = 448;

    pub const NONE: Self = Self([1.0; 2]);

    /// The scale that brings `largest` just below `2^exponent`.
    pub fn to_exponent(largest: f64, exponent: i32) -> Self {
        let shift = exponent - ((largest.to_bits() >> 52) as i32 - 1022);
        let power = |shift: i32| f64::from_bits(((1023 + shift) as u64) << 52);
        Self([power(shift / 2), power(shift - shift / 2)])
    }

    /// The scale for `matrix`, whose cells are checked to be finite.
    pub fn of(matrix: &Matrix, rt: &Runtime) -> Result<Self> {
        let largest = Stream { storage: Storage::Dense(matrix.reborrowed()), units: Units::Raw }
            .largest(rt)?;
        let scale = Self::to_exponent(largest, Self::TOP_EXPONENT);
        if scale.apply(1.0) < 1.0 {
            scale.check_nothing_vanishes(matrix, largest, rt)?;
        }
        Ok(scale)
    }

    /// Scaling huge data down must not turn its tiny values into zeros, and so rows into copies.
    fn check_nothing_vanishes(self, matrix: &Matrix, largest: f64, rt: &Runtime) -> Result<()> {
        let mut buffer = Vec::new();
        for rows in blocks(matrix.rows(), BLOCK_CELLS.div_ceil(matrix.columns())) {
            rt.check()?;
            let vanishes = |&&cell: &&f64| cell != 0.0 && !self.apply(cell).is_normal();
            if let Some(tiny) = matrix.read_rows(rows, &mut buffer).iter().find(vanishes) {
                return Err(Error::Invalid(format!(
                    "X holds both {tiny:e} and {largest:e}, which no one scale can measure; \
                     round X, or remove its extreme values"
                )));
            }
        }
        Ok(())
    }

    /// The scale that suits the larger data.
    pub fn min(self, other: Self) -> Self {
        if self.0 <= other.0 { self } else { other }
    }

    /// Scales a coordinate, and turns -0.0 into 0.0.
    #[inline(always)]
    pub fn apply(self, value: f64) -> f64 {
        value * self.0[0] * self.0[1] + 0.0
    }

    /// A scaled length in the caller's unit.
    pub fn undo(self, length: f64) -> f64 {
        length / self.0[0] / self.0[1]
    }
}

/// The largest absolute value; NaN if there is one.
#[inline(always)]
pub fn largest_magnitude(cells: &[f64]) -> f64 {
    f64::from_bits(cells.iter().fold(0, |largest, cell| cell.abs().to_bits().max(largest)))
}

/// Row-major coordinates.
#[derive(Clone)]
pub struct Points {
    cells: Vec<f64>,
    dims: usize,
}

impl Points {
    pub fn new(cells: Vec<f64>, dims: usize) -> Self {
        Self { cells, dims }
    }

    /// The given rows of `matrix`, in that order, scaled.
    pub fn gather(matrix: &Matrix, rows: &[u32], scale: Scale, rt: &Runtime) -> Result<Self> {
        Self::from_blocks(rows, matrix.columns(), rt, |rows, out| {
            matrix.gather_rows(rows, out);
            out.iter_mut().for_each(|cell| *cell = scale.apply(*cell));
        })
    }

    pub fn copy(&self) -> Result<Self> {
        Ok(Self::new(collected(self.cells.iter().copied())?, self.dims))
    }

    /// The given rows, in that order.
    pub fn select(&self, rows: &[u32], rt: &Runtime) -> Result<Self> {
        Self::from_blocks(rows, self.dims, rt, |rows, out| {
            for (out, &row) in out.chunks_exact_mut(self.dims).zip(rows) {
                // A loop, since calling `memcpy` costs more than moving a short row.
                out.iter_mut()
                    .zip(self.row(row as usize))
                    .for_each(|(out, cell)| *out = cell + 0.0);
            }
        })
    }

    fn from_blocks(
        rows: &[u32],
        dims: usize,
        rt: &Runtime,
        write: impl Fn(&[u32], &mut [f64]) + Sync,
    ) -> Result<Self> {
        let mut cells = zeroed(rows.len().saturating_mul(dims))?;
        let block = BLOCK_CELLS.div_ceil(dims);
        let tasks = rows.chunks(block).zip(cells.chunks_mut(block * dims));
        rt.for_work(rows.len() * (dims + 4)).for_each(tasks, |(rows, out)| {
            write(rows, out);
            Ok(())
        })?;
        Ok(Self { cells, dims })
    }

    /// A central point: each column's median over a few rows. One far outlier would drag a mean
    /// away from all other points.
    pub fn rough_median(&self) -> Result<Vec<f64>> {
        let mut sample = Vec::new();
        collected((0..self.dims).map(|column| {
            sample.clear();
            let rows = (0..self.len()).step_by(self.len().div_ceil(9));
            sample.extend(rows.map(|row| self.row(row)[column]));
            sample.sort_by(f64::total_cmp);
            sample[sample.len() / 2].midpoint(sample[(sample.len() - 1) / 2])
        }))
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.cells.len() / self.dims
    }

    pub fn is_empty(&self) -> bool {
        self.cells.is_empty()
    }

    #[inline(always)]
    pub fn dims(&self) -> usize {
        self.dims
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> &[f64] {
        &self.cells[row * self.dims..][..self.dims]
    }

    #[inline(always)]
    pub fn cells(&self) -> &[f64] {
        &self.cells
    }

    pub fn cells_mut(&mut self) -> &mut [f64] {
        &mut self.cells
    }
}
