//! The caller's rows as points whose Euclidean distances are those of the chosen metric.

use std::ops::Range;

use super::points::largest_magnitude;
use super::{Cell, Matrix, Points, Scale, bit_rows};
use crate::memory::collected;
use crate::{Error, Result, Runtime, with_view};

#[derive(Clone, Copy)]
pub struct Space<'a> {
    matrix: Matrix<'a>,
    scale: Scale,
    /// Rows are scaled to one length, so that only their angles count.
    cosine: bool,
}

impl<'a> Space<'a> {
    pub fn new(matrix: Matrix<'a>, cosine: bool, rt: &Runtime) -> Result<Self> {
        if matrix.rows() >= u32::MAX as usize {
            return Err(Error::Invalid(format!("at most {} rows fit in one call", u32::MAX - 1)));
        }
        Ok(Self { scale: Scale::of(&matrix, rt)?, matrix, cosine })
    }

    /// Two sets of rows on one scale, for distances between them.
    pub fn pair(
        one: Matrix<'a>,
        other: Matrix<'a>,
        cosine: bool,
        rt: &Runtime,
    ) -> Result<[Self; 2]> {
        let both = [Self::new(one, cosine, rt)?, Self::new(other, cosine, rt)?];
        let scale = both[0].scale.min(both[1].scale);
        Ok(both.map(|space| Self { scale, ..space }))
    }

    pub fn rows(&self) -> usize {
        self.matrix.rows()
    }

    pub fn dims(&self) -> usize {
        self.matrix.columns()
    }

    pub fn all_points(&self, rt: &Runtime) -> Result<Points> {
        self.run(0..self.rows(), rt)
    }

    /// Consecutive rows.
    pub fn run(&self, rows: Range<usize>, rt: &Runtime) -> Result<Points> {
        self.points(&collected(rows.map(|row| row as u32))?, rt)
    }

    /// The given rows, in that order.
    pub fn points(&self, rows: &[u32], rt: &Runtime) -> Result<Points> {
        let scale = if self.cosine { Scale::NONE } else { self.scale };
        let mut points = Points::gather(&self.matrix, rows, scale, rt)?;
        if self.cosine {
            let tasks = points.cells_mut().chunks_mut(256 * self.dims()).zip(rows.chunks(256));
            rt.for_work(rows.len() * self.dims() * 2).for_each(tasks, |(cells, rows)| {
                cells.chunks_exact_mut(self.dims()).zip(rows).try_for_each(normalise)
            })?;
        }
        Ok(points)
    }

    /// The given rows as [`bit_rows`], if they hold only 0 and 1 and the metric is Euclidean.
    pub fn bits(&self, rows: &[u32], rt: &Runtime) -> Result<Option<Points>> {
        let is_binary = |&row: &u32| {
            with_view!(&self.matrix, view => view.row(row as usize).fold(true, |so_far, cell| {
                so_far & ((cell.to_f64() == 0.0) | (cell.to_f64() == 1.0))
            }))
        };
        let suits = !self.cosine && rows.iter().all(is_binary);
        suits.then(|| bit_rows(&self.matrix, rows, rt)).transpose()
    }

    /// A distance between points, in the caller's unit.
    pub fn unscaled(&self, length: f64) -> f64 {
        if self.cosine { unit_scale() } else { self.scale }.undo(length)
    }
}

/// The scale of rows whose length is 1.
pub fn unit_scale() -> Scale {
    Scale::to_exponent(1.0, Scale::TOP_EXPONENT)
}

fn normalise((cells, row): (&mut [f64], &u32)) -> Result<()> {
    if to_unit_length(cells) {
        return Ok(());
    }
    Err(Error::Invalid(format!(
        "row {row} of X is all zeros, so it has no direction; drop it, or use another metric than 'cosine'"
    )))
}

/// Gives a row the length 1 in [`unit_scale`]. False if it is all zeros, which it then stays.
#[inline(always)]
pub fn to_unit_length(cells: &mut [f64]) -> bool {
    let largest = largest_magnitude(cells);
    if largest == 0.0 {
        return false;
    }
    let own = Scale::to_exponent(largest, 0);
    // Summed in order, so that a sparse row gets the bits of the dense one.
    let length = cells.iter().map(|&cell| own.apply(cell).powi(2)).sum::<f64>().sqrt();
    let unit = unit_scale();
    cells.iter_mut().for_each(|cell| *cell = unit.apply(own.apply(*cell) / length));
    true
}
