//! Tables that lie by column, as data frames do, transposed a few rows at a time.

use std::ops::Range;

use fearless_simd::{Level, Simd, SimdBase, dispatch, f64x4};
use ndarray::{ArrayView1, Axis};

use super::{Cell, Matrix};
use crate::memory::CACHE_LINE;
use crate::with_view;

/// Columns that are transposed together, which fills a cache line of each row.
const GROUP: usize = CACHE_LINE / size_of::<f64>();

/// Consecutive rows of a data frame: matrices of any types, side by side.
pub struct Batch<'a> {
    pub rows: Range<usize>,
    pub columns: usize,
    pub parts: Vec<Matrix<'a>>,
}

/// Room in `buffer` for rows of `dims` cells, and their stride. Long rows each start a cache line,
/// and take an odd number of lines so that they do not compete for the same sets of the cache.
pub fn spaced_rows(buffer: &mut Vec<f64>, rows: usize, dims: usize) -> (&mut [f64], usize) {
    let stride = if dims < 3 * GROUP { dims } else { (dims.div_ceil(GROUP) | 1) * GROUP };
    if buffer.len() < rows * stride + GROUP {
        // Afresh, since old cells would move into the gaps if the start did.
        *buffer = vec![0.0; rows * stride + GROUP];
    }
    let start = buffer.as_ptr().addr().wrapping_neg() % CACHE_LINE / size_of::<f64>();
    (&mut buffer[start..][..rows * stride], stride)
}

#[derive(Default)]
pub struct Transposer {
    /// For each column of a group, its cells if it does not hold them as adjacent `f64`.
    widened: [Vec<f64>; GROUP],
    /// The cache lines of the rows after those that were read. They belong to more streams than
    /// the processor follows, so memory idles unless the reader prefetches them as it works.
    pub upcoming: Vec<usize>,
}

impl Transposer {
    /// Writes `rows` of consecutive batches to `out`, row by row.
    pub fn read_batches(&mut self, batches: &[Batch], rows: Range<usize>, mut out: &mut [f64]) {
        let stride = out.len() / rows.len().max(1);
        let first = batches.partition_point(|batch| batch.rows.end <= rows.start);
        for batch in batches[first..].iter().take_while(|batch| batch.rows.start < rows.end) {
            let own = rows.start.saturating_sub(batch.rows.start)
                ..rows.end.min(batch.rows.end) - batch.rows.start;
            let (now, later) = out.split_at_mut(own.len() * stride);
            self.read(&batch.parts, own, now);
            out = later;
        }
    }

    /// Writes `rows` of `parts`, which stand side by side, to `out`, row by row.
    /// Its rows may be longer than theirs.
    pub fn read(&mut self, parts: &[Matrix], rows: Range<usize>, out: &mut [f64]) {
        self.upcoming.clear();
        if !out.is_empty() {
            // Copies have the same bits under any instruction set, so none is ever forced.
            dispatch!(Level::new(), simd => self.read_with(simd, parts, rows, out));
        }
    }

    #[inline(always)]
    fn read_with<S: Simd>(
        &mut self,
        simd: S,
        parts: &[Matrix],
        rows: Range<usize>,
        out: &mut [f64],
    ) {
        let stride = out.len() / rows.len();
        let dims: usize = parts.iter().map(Matrix::columns).sum();
        let (mut in_place, mut done) = ([None; GROUP], 0);
        for part in parts {
            for column in 0..part.columns() {
                let slot = done % GROUP;
                in_place[slot] = match part {
                    Matrix::F64(view) => view.index_axis(Axis(1), column).to_slice(),
                    _ => None,
                }
                .map(|cells| self.run_of(cells, &rows));
                if in_place[slot].is_none() {
                    with_view!(part, view => self.widen(view.index_axis(Axis(1), column), &rows, slot));
                }
                done += 1;
                if slot + 1 == GROUP || done == dims {
                    let runs: [&[f64]; GROUP] =
                        std::array::from_fn(|slot| in_place[slot].unwrap_or(&self.widened[slot]));
                    transpose(simd, &runs[..=slot], stride, &mut out[done - slot - 1..]);
                }
            }
        }
    }

    /// The `rows` of a column. As many after them become upcoming.
    #[inline(always)]
    fn run_of<'a, T>(&mut self, column: &'a [T], rows: &Range<usize>) -> &'a [T] {
        let run = &column[rows.clone()];
        // The line in which the run ends has been read already.
        let next = run.as_ptr_range().end.addr().next_multiple_of(CACHE_LINE);
        let lines = 0..size_of_val(run) / CACHE_LINE;
        self.upcoming.extend(lines.map(|line| next + line * CACHE_LINE));
        run
    }

    #[inline(always)]
    fn widen<T: Cell>(&mut self, column: ArrayView1<T>, rows: &Range<usize>, slot: usize) {
        let run = column.to_slice().map(|cells| self.run_of(cells, rows));
        let out = &mut self.widened[slot];
        out.resize(rows.len(), 0.0);
        match run {
            Some(run) => out.iter_mut().zip(run).for_each(|(out, cell)| *out = cell.to_f64()),
            None => {
                out.iter_mut().zip(rows.clone()).for_each(|(out, row)| *out = column[row].to_f64())
            }
        }
    }
}

/// Writes cell `row` of each run to `out[row * stride..]`.
#[inline(always)]
fn transpose<S: Simd>(simd: S, runs: &[&[f64]], stride: usize, out: &mut [f64]) {
    let whole = runs[0].len() / 4 * 4;
    let mut done = 0;
    if let Some(runs) = runs.first_chunk::<GROUP>() {
        done = transpose_fours::<S, GROUP>(simd, runs, stride, out);
    } else if let Some(runs) = runs.first_chunk::<4>() {
        done = transpose_fours::<S, 4>(simd, runs, stride, out);
    }
    for (column, run) in runs.iter().enumerate() {
        for row in if column < done { whole } else { 0 }..run.len() {
            out[row * stride + column] = run[row];
        }
    }
}

/// [`transpose`] in squares of four, as far as those go. Returns the number of columns.
#[inline(always)]
fn transpose_fours<S: Simd, const COLUMNS: usize>(
    simd: S,
    runs: &[&[f64]; COLUMNS],
    stride: usize,
    out: &mut [f64],
) -> usize {
    let count = runs[0].len() / 4;
    let runs: [&[[f64; 4]]; COLUMNS] = std::array::from_fn(|at| &runs[at].as_chunks().0[..count]);
    for (square, out) in (0..count).zip(out.chunks_mut(4 * stride)) {
        let (upper, lower) = out.split_at_mut(2 * stride);
        let (upper, lower) = (upper.split_at_mut(stride), lower.split_at_mut(stride));
        let mut rows = [upper.0, upper.1, lower.0, lower.1].map(|row| &mut row[..COLUMNS]);
        for first in (0..COLUMNS).step_by(4) {
            let a = f64x4::from_slice(simd, &runs[first][square]);
            let b = f64x4::from_slice(simd, &runs[first + 1][square]);
            let c = f64x4::from_slice(simd, &runs[first + 2][square]);
            let d = f64x4::from_slice(simd, &runs[first + 3][square]);
            let (even, odd) = (simd.interleave_f64x4(a, c), simd.interleave_f64x4(b, d));
            let early = simd.interleave_f64x4(even.0, odd.0);
            let late = simd.interleave_f64x4(even.1, odd.1);
            for (row, cells) in rows.iter_mut().zip([early.0, early.1, late.0, late.1]) {
                cells.store_slice(&mut row[first..first + 4]);
            }
        }
    }
    COLUMNS
}
