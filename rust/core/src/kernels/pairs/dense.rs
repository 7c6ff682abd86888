//! The strips of dense points, from the distance kernel.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f64x8};

use super::measures::{Measure, Sums};
use super::products::by_products;
use super::{Lanes, Metric, Tile, strips};
use crate::Result;
use crate::input::Points;
use crate::kernels::distance::{
    DifferingAndSetBits, DifferingBits, FusedSquares, Gaps, WidestGap, group, pack, tile,
};
use crate::memory::reserved;

/// From this many columns on, products beat differences, which take two operations a cell.
pub(super) const MIN_PRODUCT_DIMS: usize = 20;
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
pub(super) fn empty_panel<S: Simd>(simd: S, dims: usize) -> Result<Vec<Sums<S>>> {
    let mut panel = reserved(dims)?;
    panel.resize(dims, [f64x8::splat(simd, 0.0); 2]);
    Ok(panel)
}

#[inline(always)]
pub(super) fn run_of(cells: &[f64], dims: usize, points: Range<usize>) -> &[f64] {
    &cells[points.start * dims..points.end * dims]
}

#[inline(always)]
fn by_terms<S: Simd, T: Measure, const ROWS: usize>(
    simd: S,
    job: Tile,
    points: &Points,
) -> Result<()> {
    let Tile { rows, others, scratch, rt, visit, .. } = job;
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
