//! The square matrix of all Euclidean distances, for rows so long that it is no larger than they are.

use std::ops::Range;

use super::{Distances, LANES, Lanes, Scratch, Tile, strips};
use crate::input::Points;
use crate::memory::{reserved, zeroed};
use crate::runtime::blocks;
use crate::{Result, Runtime};

/// Rows on a side of a tile.
const BLOCK: usize = 512;
/// The rows of a single tile are shared among the threads by columns, this many to a task.
const SLAB: usize = 768;
/// With fewer columns, a distance costs too little to be worth keeping.
const MIN_DIMS: usize = 128;

/// Symmetric to the last bit.
pub struct DistanceMatrix {
    cells: Vec<f64>,
    len: usize,
    dims: usize,
}

impl DistanceMatrix {
    /// Whether the rows are so few and long that copying or searching them costs more than the matrix.
    pub fn suits(len: usize, dims: usize) -> bool {
        len <= BLOCK && dims >= len.max(MIN_DIMS)
    }

    /// Whether the matrix takes memory of the order of the rows.
    pub fn fits(len: usize, dims: usize) -> bool {
        len <= 2 * dims
    }

    pub fn of(points: &Points, rt: &Runtime) -> Result<Self> {
        Self::new(points.len(), points.dims(), rt, |columns, _| {
            let mut cells = reserved(points.len() * columns.len())?;
            (0..points.len()).for_each(|row| cells.extend(&points.row(row)[columns.clone()]));
            Ok(Points::new(cells, columns.len()))
        })
    }

    /// `read(columns, runtime)` gives those columns of all `len` rows.
    pub fn new(
        len: usize,
        dims: usize,
        rt: &Runtime,
        read: impl Fn(Range<usize>, &Runtime) -> Result<Points> + Sync,
    ) -> Result<Self> {
        let slabs: Vec<_> = blocks(dims, if len <= BLOCK { SLAB } else { dims }).collect();
        let rt = rt.for_work(len.saturating_mul(len + 100).saturating_mul(dims) / 50);
        let mut cells = Vec::new();
        for wave in slabs.chunks(8 * rt.threads()) {
            let parts = rt.map(wave.iter(), |columns| {
                let rt = rt.share(1, slabs.len());
                lower_squares(read(columns.clone(), &rt)?, &rt)
            })?;
            for part in parts {
                if cells.is_empty() {
                    cells = part;
                } else {
                    cells.iter_mut().zip(part).for_each(|(sum, square)| *sum += square);
                }
            }
        }
        // Eight rows at a time use the whole of each cache line that is read down a column.
        for rows in blocks(len, 8) {
            rt.check()?;
            for column in rows.start..len {
                for row in rows.start..rows.end.min(column) {
                    let length = cells[column * len + row].sqrt();
                    (cells[row * len + column], cells[column * len + row]) = (length, length);
                }
            }
        }
        Ok(Self { cells, len, dims })
    }

    pub fn rows(&self) -> usize {
        self.len
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> &[f64] {
        &self.cells[row * self.len..][..self.len]
    }

    /// How far the square of a cell can be from the sum of the squared differences, in any order.
    ///
    /// Products are added in runs of at most 192, and are trusted only where cancellation magnifies
    /// their error at most 2,000 times. The last term is for underflow.
    #[inline(always)]
    pub fn error(&self, squared: f64) -> f64 {
        squared * ((500_000 + 8 * self.dims) as f64 * f64::EPSILON) + f64::MIN_POSITIVE
    }
}

/// A square table with the squared distances below its diagonal, and zeros on it.
fn lower_squares(points: Points, rt: &Runtime) -> Result<Vec<f64>> {
    let (len, distances) = (points.len(), Distances::euclidean(points));
    let mut table: Vec<f64> = zeroed(len.saturating_mul(len))?;
    // The last rows have most to do, so they start first.
    let tasks = (0..len).step_by(BLOCK).zip(table.chunks_mut(BLOCK * len.max(1))).rev();
    rt.fold(tasks, Scratch::default, |scratch, (first, out)| {
        let rows = first..len.min(first + BLOCK);
        blocks(rows.end, BLOCK).try_for_each(|others| {
            let visit = &mut |lanes: Range<usize>, strip: &[Lanes]| {
                let above = lanes.start.saturating_sub(first);
                for (out, row) in out.chunks_exact_mut(len).zip(strip).skip(above) {
                    let cells = out[lanes.clone()].iter_mut().zip(row.0.as_flattened());
                    cells.for_each(|(out, length)| *out = length * length);
                }
            };
            distances.measure(Tile {
                rows: rows.clone(),
                others,
                lower_only: true,
                scratch,
                rt,
                visit,
            })
        })
    })?;
    Ok(table)
}

pub(super) fn measure(Tile { rows, others, scratch, visit, .. }: Tile, matrix: &DistanceMatrix) {
    for lanes in strips(&others) {
        for (out, row) in scratch.strip.iter_mut().zip(rows.clone()) {
            let (out, cells) = (out.0.as_flattened_mut(), &matrix.row(row)[lanes.clone()]);
            out[..lanes.len()].copy_from_slice(cells);
            out[lanes.len()..LANES].fill(cells[lanes.len() - 1]);
        }
        visit(lanes, &scratch.strip[..rows.len()]);
    }
}
