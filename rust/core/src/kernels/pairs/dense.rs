//! The strips of dense points, from the distance kernel.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f64x8};

use super::measures::{Measure, Sums, square_roots};
use super::{CANCELLATION, LANES, Lanes, Metric, Tile, strips};
use crate::Result;
use crate::input::Points;
use crate::kernels::distance::{
    DifferingAndSetBits, DifferingBits, FusedSquares, Gaps, Products, WidestGap, pack, tile,
};
use crate::kernels::rowwise::squared_length;
use crate::memory::{reserved, zeroed};

/// From this many columns on, products beat differences, which take two operations a cell.
const MIN_PRODUCT_DIMS: usize = 20;
/// With more columns than this a whole tile may take too long to leave Ctrl-C unanswered.
const LONG_ROW: usize = 1 << 10;

/// Runs `$strips` with as many rows at a time as the vector registers hold.
macro_rules! in_registers {
    ($rt:expr, $strips:ident$(::<$term:ty>)?($($argument:expr),*)) => {
        dispatch!($rt.level(), simd => if has_wide_registers(simd) {
            $strips::<_, $($term,)? 4>(simd, $($argument),*)
        } else {
            $strips::<_, $($term,)? 2>(simd, $($argument),*)
        })
    };
}

#[inline(always)]
fn has_wide_registers<S: Simd>(_: S) -> bool {
    S::f64s::LEN == 8
}

pub(super) fn measure(tile: Tile, points: &Points, metric: Metric) -> Result<()> {
    fn by<T: Measure>(tile: Tile, points: &Points) -> Result<()> {
        in_registers!(tile.rt, by_terms::<T>(tile, points))
    }
    let wide = points.dims() >= MIN_PRODUCT_DIMS && !tile.rt.forces("narrow");
    match metric {
        Metric::Euclidean if wide || tile.rt.forces("wide") => {
            in_registers!(tile.rt, by_products(tile, points))
        }
        Metric::Euclidean => by::<FusedSquares>(tile, points),
        Metric::Manhattan => by::<Gaps>(tile, points),
        Metric::Chebyshev => by::<WidestGap>(tile, points),
        Metric::BitEuclidean => by::<DifferingBits>(tile, points),
        Metric::Jaccard => by::<DifferingAndSetBits>(tile, points),
    }
}

#[inline(always)]
fn empty_panel<S: Simd>(simd: S, dims: usize) -> Result<Vec<Sums<S>>> {
    let mut panel = reserved(dims)?;
    panel.resize(dims, [f64x8::splat(simd, 0.0); 2]);
    Ok(panel)
}

#[inline(always)]
fn run_of(cells: &[f64], dims: usize, points: Range<usize>) -> &[f64] {
    &cells[points.start * dims..points.end * dims]
}

/// The `ROWS` rows from `first` on, with `last` in place of any beyond it.
#[inline(always)]
fn group<const ROWS: usize>(
    cells: &[f64],
    dims: usize,
    first: usize,
    last: usize,
) -> [&[f64]; ROWS] {
    let mut group = [&[][..]; ROWS];
    for (place, row) in group.iter_mut().enumerate() {
        *row = &cells[(first + place).min(last) * dims..][..dims];
    }
    group
}

#[inline(always)]
fn by_terms<S: Simd, T: Measure, const ROWS: usize>(
    simd: S,
    job: Tile,
    points: &Points,
) -> Result<()> {
    let Tile { rows, others, scratch, rt, visit } = job;
    let (cells, dims) = (points.cells(), points.dims());
    let mut panel = empty_panel(simd, dims)?;
    for lanes in strips(&others) {
        pack(run_of(cells, dims, lanes.clone()), &mut panel);
        let outs = scratch.strip.as_chunks_mut::<ROWS>().0;
        for (out, row) in outs.iter_mut().zip(rows.clone().step_by(ROWS)) {
            let sums =
                tile::<S, _, T, 2, ROWS>(simd, &panel, group(cells, dims, row, rows.end - 1));
            for (out, sums) in out.iter_mut().zip(sums) {
                *out = Lanes::of(T::finish(simd, sums));
            }
        }
        visit(lanes, &scratch.strip[..rows.len()]);
        if dims > LONG_ROW {
            rt.check()?;
        }
    }
    Ok(())
}

/// The rows of a tile and then the others, measured from the first of the others. Rows that are
/// near each other are then mostly near 0 too, which is where products keep their digits.
#[derive(Default)]
pub(super) struct Shifted {
    cells: Vec<f64>,
    /// Padded with copies of the last.
    squared_lengths: Vec<f64>,
}

impl Shifted {
    #[inline(always)]
    fn fill(&mut self, points: &Points, rows: Range<usize>, others: Range<usize>) -> Result<()> {
        let (origin, len) = (points.row(others.start), rows.len() + others.len());
        if self.cells.len() < len * points.dims() {
            self.cells = zeroed(len * points.dims())?;
        }
        self.squared_lengths.clear();
        for (out, row) in self.cells.chunks_exact_mut(points.dims()).zip(rows.chain(others)) {
            for ((out, cell), origin) in out.iter_mut().zip(points.row(row)).zip(origin) {
                *out = cell - origin;
            }
            self.squared_lengths.push(squared_length(points.row(row), origin));
        }
        self.squared_lengths.resize(len + LANES, self.squared_lengths[len - 1]);
        Ok(())
    }
}

/// Euclidean distances as |a|² + |b|² - 2ab, and from differences wherever that cancels.
#[inline(always)]
fn by_products<S: Simd, const ROWS: usize>(simd: S, job: Tile, points: &Points) -> Result<()> {
    let Tile { rows, others, scratch, rt, visit } = job;
    let (dims, last) = (points.dims(), rows.len() - 1);
    scratch.shifted.fill(points, rows.clone(), others.clone())?;
    let Shifted { cells, squared_lengths } = &scratch.shifted;
    let (mut panel, mut exact_panel) = (empty_panel(simd, dims)?, Vec::new());
    for (lanes, first) in strips(&others).zip((rows.len()..).step_by(LANES)) {
        pack(run_of(cells, dims, first..first + lanes.len()), &mut panel);
        let lane_lengths =
            [first, first + 8].map(|at| f64x8::from_slice(simd, &squared_lengths[at..at + 8]));
        let mut exact_is_packed = false;
        let outs = scratch.strip.as_chunks_mut::<ROWS>().0;
        for (out, row) in outs.iter_mut().zip((0..=last).step_by(ROWS)) {
            let mut sums =
                tile::<S, _, Products, 2, ROWS>(simd, &panel, group(cells, dims, row, last));
            let mut margin = f64x8::splat(simd, 0.0);
            for (place, sums) in sums.iter_mut().enumerate() {
                for (sum, lane_lengths) in sums.iter_mut().zip(lane_lengths) {
                    let lengths = lane_lengths + squared_lengths[(row + place).min(last)];
                    *sum = sum.mul_add(-2.0, lengths);
                    margin = margin.min(lengths.mul_add(-CANCELLATION, *sum));
                }
            }
            if margin.simd_lt(0.0).any_true() {
                if !std::mem::replace(&mut exact_is_packed, true) {
                    exact_panel = empty_panel(simd, dims)?;
                    pack(run_of(points.cells(), dims, lanes.clone()), &mut exact_panel);
                }
                let group = group(points.cells(), dims, rows.start + row, rows.end - 1);
                sums = tile::<S, _, FusedSquares, 2, ROWS>(simd, &exact_panel, group);
            }
            for (out, sums) in out.iter_mut().zip(sums) {
                *out = Lanes::of(square_roots(simd, sums));
            }
        }
        visit(lanes, &scratch.strip[..rows.len()]);
        if dims > LONG_ROW {
            rt.check()?;
        }
    }
    Ok(())
}
