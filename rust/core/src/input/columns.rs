//! Tables that lie by column, as data frames do, transposed a few rows at a time.

use std::ops::Range;

use fearless_simd::{Level, Simd, SimdBase, dispatch, f64x4, f64x8};
use ndarray::{ArrayView1, Axis};

use super::{Cell, Matrix};
use crate::memory::{CACHE_LINE, prefetch_line};
use crate::with_view;

/// Columns that are transposed together, which fills a cache line of each row.
pub const GROUP: usize = CACHE_LINE / size_of::<f64>();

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

/// The parts of each batch that has some of `rows`, the number of its first row, and those rows
/// by their numbers in the batch.
pub fn pieces<'a, 'b>(
    batches: &'a [Batch<'b>],
    rows: Range<usize>,
) -> impl Iterator<Item = (&'a [Matrix<'b>], usize, Range<usize>)> {
    let first = batches.partition_point(|batch| batch.rows.end <= rows.start);
    batches[first..].iter().take_while(move |batch| batch.rows.start < rows.end).map(move |batch| {
        let Range { start, end } = batch.rows;
        (&batch.parts[..], start, rows.start.saturating_sub(start)..rows.end.min(end) - start)
    })
}

impl Transposer {
    /// Writes `rows` of consecutive batches to `out`, row by row.
    pub fn read_batches(&mut self, batches: &[Batch], rows: Range<usize>, mut out: &mut [f64]) {
        let stride = out.len() / rows.len().max(1);
        for (parts, _, rows) in pieces(batches, rows) {
            let (now, later) = out.split_at_mut(rows.len() * stride);
            self.read(parts, rows, now);
            out = later;
        }
    }

    /// Writes `rows` of `parts`, which stand side by side, to `out`, row by row.
    /// Its rows may be longer than theirs.
    pub fn read(&mut self, parts: &[Matrix], rows: Range<usize>, out: &mut [f64]) {
        let Some(stride) = out.len().checked_div(rows.len()) else { return };
        // Copies have the same bits under any instruction set, so none is ever forced.
        dispatch!(Level::new(), simd => self.for_each_group(
            parts,
            rows,
            #[inline(always)]
            |first, runs, _| match runs.first_chunk() {
                Some(runs) => for_each_row(
                    simd,
                    runs,
                    &[],
                    #[inline(always)]
                    |row, cells| cells.store_slice(&mut out[row * stride + first..][..GROUP]),
                ),
                None => for (run, column) in runs.iter().zip(first..) {
                    out[column..].iter_mut().step_by(stride).zip(*run).for_each(|(out, cell)| *out = *cell);
                },
            },
        ));
    }

    /// Calls `visit(first column, runs, lines to prefetch)` on `rows` of each [`GROUP`] of columns,
    /// and last on those that are left over, which may be none.
    #[inline(always)]
    pub fn for_each_group(
        &mut self,
        parts: &[Matrix],
        rows: Range<usize>,
        mut visit: impl FnMut(usize, &[&[f64]], &[usize]),
    ) {
        self.upcoming.clear();
        let mut columns =
            parts.iter().flat_map(|part| (0..part.columns()).map(move |at| (part, at)));
        for first in (0..).step_by(GROUP) {
            let (mut in_place, mut count, known) = ([None; GROUP], 0, self.upcoming.len());
            for (part, column) in columns.by_ref().take(GROUP) {
                in_place[count] = match part {
                    Matrix::F64(view) => view.index_axis(Axis(1), column).to_slice(),
                    _ => None,
                }
                .map(|cells| self.run_of(cells, &rows));
                if in_place[count].is_none() {
                    with_view!(part, view => self.widen(view.index_axis(Axis(1), column), &rows, count));
                }
                count += 1;
            }
            let runs: [&[f64]; GROUP] =
                std::array::from_fn(|slot| in_place[slot].unwrap_or(&self.widened[slot]));
            // The processor prefetches eight long runs by itself, unless they are read in bursts.
            let is_widened = in_place[..count].iter().any(Option::is_none);
            visit(first, &runs[..count], if is_widened { &self.upcoming[known..] } else { &[] });
            if count < GROUP {
                return;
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

/// Calls `visit(row, its cell of each run)`, transposing squares of four in registers. Meanwhile
/// prefetches the lines `ahead`, one with each row.
#[inline(always)]
pub fn for_each_row<S: Simd>(
    simd: S,
    runs: &[&[f64]; GROUP],
    ahead: &[usize],
    mut visit: impl FnMut(usize, f64x8<S>),
) {
    let count = runs[0].len() / 4;
    let mut fours: [&[[f64; 4]]; GROUP] = [&[]; GROUP];
    for at in 0..GROUP {
        fours[at] = &runs[at].as_chunks().0[..count];
    }
    for square in 0..count {
        if let Some(lines) = ahead.as_chunks::<4>().0.get(square) {
            lines.iter().for_each(|&line| prefetch_line(line));
        }
        let [a, b, c, d, e, f, g, h] = fours;
        let left = transposed(simd, [&a[square], &b[square], &c[square], &d[square]]);
        let right = transposed(simd, [&e[square], &f[square], &g[square], &h[square]]);
        visit(4 * square, simd.combine_f64x4(left[0], right[0]));
        visit(4 * square + 1, simd.combine_f64x4(left[1], right[1]));
        visit(4 * square + 2, simd.combine_f64x4(left[2], right[2]));
        visit(4 * square + 3, simd.combine_f64x4(left[3], right[3]));
    }
    for row in 4 * count..runs[0].len() {
        visit(row, f64x8::from_slice(simd, &runs.map(|run| run[row])));
    }
}

#[inline(always)]
fn transposed<S: Simd>(simd: S, [a, b, c, d]: [&[f64; 4]; 4]) -> [f64x4<S>; 4] {
    let even = simd.interleave_f64x4(f64x4::from_slice(simd, a), f64x4::from_slice(simd, c));
    let odd = simd.interleave_f64x4(f64x4::from_slice(simd, b), f64x4::from_slice(simd, d));
    let (early, late) =
        (simd.interleave_f64x4(even.0, odd.0), simd.interleave_f64x4(even.1, odd.1));
    [early.0, early.1, late.0, late.1]
}
