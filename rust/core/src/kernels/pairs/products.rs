//! The Euclidean strips of wide points, as |a|² + |b|² - 2ab.
//!
//! Each tile is measured from one of its own points. Rows that are near each other are then mostly
//! near 0 too, where products keep their digits; the other near pairs are measured again.

use std::ops::Range;

use fearless_simd::f64x8;
use fearless_simd::prelude::*;

use super::dense::{empty_panel, run_of};
use super::measures::{Sums, cancelled, square_roots};
use super::{LANES, Lanes, Tile, strips};
use crate::Result;
use crate::input::Points;
use crate::kernels::distance::{Products, group, pack, tile};
use crate::kernels::rowwise::squared_length;
use crate::memory::prefetch;
use crate::runtime::blocks;

/// The most columns taken at a time, so that a panel of them stays in the first cache.
const MAX_COLUMNS: usize = 192;

/// Some columns of a tile's rows and then of its others, measured from the first of the others.
#[derive(Default)]
pub(super) struct Shifted {
    cells: Vec<f64>,
    /// Over the columns so far; padded with copies of the last.
    squared_lengths: Vec<f64>,
    /// Over the columns before these, strip by strip.
    products: Vec<Lanes>,
}

impl Shifted {
    #[inline(always)]
    fn fill(&mut self, points: &Points, [rows, others]: [Range<usize>; 2], columns: Range<usize>) {
        let (origin, len) = (&points.row(others.start)[columns.clone()], rows.len() + others.len());
        if columns.start == 0 {
            self.squared_lengths.clear();
            self.squared_lengths.resize(len + LANES, 0.0);
        }
        self.cells.resize(len * columns.len(), 0.0);
        let outs = self.cells.chunks_exact_mut(columns.len()).zip(&mut self.squared_lengths);
        for ((out, length), row) in outs.zip(rows.chain(others)) {
            if columns.start == 0 {
                fetch(points, (row + 3).min(points.len() - 1), &columns);
            }
            let row = &points.row(row)[columns.clone()];
            for ((out, cell), origin) in out.iter_mut().zip(row).zip(origin) {
                *out = cell - origin;
            }
            *length += squared_length(row, origin);
        }
        let last = self.squared_lengths[len - 1];
        self.squared_lengths[len..].fill(last);
    }
}

#[inline(always)]
pub(super) fn by_products<S: Simd, const ROWS: usize>(
    simd: S,
    job: Tile,
    points: &Points,
) -> Result<()> {
    let Tile { rows, others, lower_only, scratch, rt, visit } = job;
    // On the diagonal the rows serve as the others too.
    let (extra, first_other) =
        if rows == others { (others.start..others.start, 0) } else { (others.clone(), rows.len()) };
    let (shifted, strip, last) = (&mut scratch.shifted, &mut scratch.strip, rows.len() - 1);
    let width = points.dims().div_ceil(points.dims().div_ceil(MAX_COLUMNS)).next_multiple_of(8);
    if width < points.dims() {
        shifted.products.resize(strip.len() * others.len().div_ceil(LANES), Lanes::default());
    }
    let mut panel = empty_panel(simd, width)?;
    for columns in blocks(points.dims(), width) {
        rt.check()?;
        shifted.fill(points, [rows.clone(), extra.clone()], columns.clone());
        let Shifted { cells, squared_lengths, products } = shifted;
        let (dims, is_last) = (columns.len(), columns.end == points.dims());
        let panel = &mut panel[..dims];
        let mut unfetched = rows.clone().chain(extra.clone());
        let next_columns = columns.end..points.dims().min(columns.end + width);
        for (number, lanes) in strips(&others).enumerate() {
            let first = first_other + number * LANES;
            pack(run_of(cells, dims, first..first + lanes.len()), panel);
            let lane_lengths = &squared_lengths[first..first + LANES];
            let lane_lengths = [
                f64x8::from_slice(simd, &lane_lengths[..8]),
                f64x8::from_slice(simd, &lane_lengths[8..]),
            ];
            let first_row = if lower_only { lanes.start.saturating_sub(rows.start) } else { 0 };
            for row in (first_row..=last).step_by(ROWS) {
                let mut sums =
                    tile::<S, _, Products, 2, ROWS>(simd, panel, group(cells, dims, row, last));
                let at = number * strip.len() + row;
                if columns.start > 0 {
                    for (sums, before) in sums.iter_mut().zip(&products[at..at + ROWS]) {
                        let before = before.load(simd);
                        *sums = [sums[0] + before[0], sums[1] + before[1]];
                    }
                }
                if !is_last {
                    // The next columns arrive while these are multiplied.
                    for row in unfetched.by_ref().take(2) {
                        fetch(points, row, &next_columns);
                    }
                    for (out, sums) in products[at..at + ROWS].iter_mut().zip(sums) {
                        *out = Lanes::of(sums);
                    }
                    continue;
                }
                for ((out, sums), row) in strip[row..row + ROWS].iter_mut().zip(sums).zip(row..) {
                    let row = row.min(last);
                    let (mut squares, doubtful) = squares(sums, lane_lengths, squared_lengths[row]);
                    if doubtful != 0 {
                        *out = Lanes::of(squares);
                        out.remeasure(
                            doubtful,
                            &lanes,
                            #[inline(always)]
                            |other| squared_length(points.row(rows.start + row), points.row(other)),
                        );
                        squares = out.load(simd);
                    }
                    *out = Lanes::of(square_roots(simd, squares));
                }
            }
            if is_last {
                visit(lanes, &strip[..rows.len()]);
            }
        }
    }
    Ok(())
}

#[inline(always)]
fn fetch(points: &Points, row: usize, columns: &Range<usize>) {
    let cells = points.row(row)[columns.clone()].as_ptr_range();
    prefetch(cells.start.addr()..cells.end.addr());
}

/// The squared distances, and a bit for each lane that has lost too many digits.
#[inline(always)]
fn squares<S: Simd>(products: Sums<S>, lane_lengths: Sums<S>, row_length: f64) -> (Sums<S>, u64) {
    let lengths = [lane_lengths[0] + row_length, lane_lengths[1] + row_length];
    let squares = [products[0].mul_add(-2.0, lengths[0]), products[1].mul_add(-2.0, lengths[1])];
    (squares, cancelled(squares, lengths))
}
