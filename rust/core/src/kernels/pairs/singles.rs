//! The Euclidean strips of wide `f32` data, from `f32` products, which take half the time.
//!
//! Points are measured from their mean and products are added in short runs, which leaves a product
//! some seven digits. Pairs whose distance would lose one more to cancellation are measured in `f64`.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x16, f64x8};

use super::{DistanceMatrix, LANES, Lanes, Metric, Tile, dense, strips};
use crate::input::Points;
use crate::kernels::distance::{Products, Sixteen, group, tile};
use crate::kernels::quantised::Frame;
use crate::kernels::rowwise::squared_length;
use crate::memory::{filled, zeroed};
use crate::{Result, Runtime};

/// With fewer columns the square roots take most of the time, and `f32` gains little.
const MIN_DIMS: usize = 48;
/// Fewer long rows take longer to copy than to multiply in `f64`.
const MIN_ROWS: usize = 256;
/// Columns whose products are added up in one run, and runs that are added up in `f32`.
const RUN: usize = 48;
const RUNS: usize = 8;
/// A squared distance below this share of the two squared lengths is measured again...
const CANCELLATION: f64 = 0.2;
/// ...and so is the whole tile, if more than one pair in this many is.
const MOST_DOUBTFUL: usize = 32;
/// A squared length in the frame below this may have lost digits to underflow.
const TINY: f64 = 1e-20;
const ROWS: usize = 6;

pub struct Singles {
    pub points: Points,
    cells: Vec<f32>,
    /// The same, transposed a strip at a time. Tiles must start where a strip does.
    panels: Vec<Sixteen<f32>>,
    /// Of the rounded points.
    squared_lengths: Vec<f64>,
    /// One unit of `cells` on the scale of `points`.
    unit: f64,
}

impl Singles {
    pub fn suits(len: usize, dims: usize) -> bool {
        dims >= MIN_DIMS && (len >= MIN_ROWS || !DistanceMatrix::suits(len, dims))
    }

    pub fn new(points: Points, rt: &Runtime) -> Result<Self> {
        let (len, dims) = (points.len(), points.dims());
        let sample = (0..len).step_by(len.div_ceil(64));
        let mut mean: Vec<f64> = zeroed(dims)?;
        for row in sample.clone().map(|row| points.row(row)) {
            mean.iter_mut().zip(row).for_each(|(mean, cell)| *mean += cell / sample.len() as f64);
        }
        let frame = Frame::around(mean);

        let (mut cells, mut squared_lengths) = (zeroed(len * dims)?, zeroed(len)?);
        let outs = cells.chunks_mut(64 * dims).zip(squared_lengths.chunks_mut(64));
        rt.for_work(len * dims).for_each(points.cells().chunks(64 * dims).zip(outs), |(rows, out)| {
            let (mut rounded, zeros): (Vec<f64>, Vec<f64>) = (zeroed(dims)?, zeroed(dims)?);
            let outs = out.0.chunks_exact_mut(dims).zip(out.1);
            dispatch!(rt.level(), _ => for (row, (cells, length)) in rows.chunks_exact(dims).zip(outs) {
                for ((out, rounded), cell) in cells.iter_mut().zip(&mut rounded).zip(frame.place(row)) {
                    *out = cell as f32;
                    *rounded = f64::from(*out);
                }
                *length = squared_length(&rounded, &zeros);
            });
            Ok(())
        })?;
        let mut panels = filled(len.div_ceil(LANES) * dims, Sixteen::default())?;
        let tasks = cells.chunks(LANES * dims).zip(panels.chunks_exact_mut(dims));
        rt.for_work(len * dims / 2).for_each(
            tasks,
            |(cells, panel): (&[f32], &mut [Sixteen<f32>])| {
                let rows: [&[f32]; LANES] = group(cells, dims, 0, cells.len() / dims - 1);
                for (column, out) in panel.iter_mut().enumerate() {
                    out.0.iter_mut().zip(rows).for_each(|(out, row)| *out = row[column]);
                }
                Ok(())
            },
        )?;
        Ok(Self { points, cells, panels, squared_lengths, unit: frame.scale.undo(1.0) })
    }
}

pub(super) fn measure(mut job: Tile, singles: &Singles) -> Result<()> {
    for lanes in strips(&job.others) {
        job.rt.check()?;
        let strip = &mut job.scratch.strip[..job.rows.len()];
        let above = if job.lower_only { lanes.start.saturating_sub(job.rows.start) } else { 0 };
        let (sides, lower) =
            ([job.rows.start + above..job.rows.end, lanes.clone()], &mut strip[above..]);
        if !dispatch!(job.rt.level(), simd => by_products(simd, singles, sides, lower)) {
            job.others.start = lanes.start;
            return dense::measure(job, &singles.points, Metric::Euclidean);
        }
        (job.visit)(lanes, strip);
    }
    Ok(())
}

/// False, with `strip` unfinished, if too many pairs are in doubt.
#[inline(always)]
fn by_products<S: Simd>(
    simd: S,
    Singles { points, cells, panels, squared_lengths, unit }: &Singles,
    [rows, lanes]: [Range<usize>; 2],
    strip: &mut [Lanes],
) -> bool {
    let dims = points.dims();
    let panel = &panels[lanes.start / LANES * dims..][..dims];
    let mut lane_lengths = Lanes::default();
    for lane in 0..LANES {
        let point = (lanes.start + lane).min(lanes.end - 1);
        lane_lengths.0.as_flattened_mut()[lane] = squared_lengths[point];
    }
    let mut doubts_left = rows.len() * LANES / MOST_DOUBTFUL + LANES;
    for (outs, first) in strip.chunks_mut(ROWS).zip(rows.clone().step_by(ROWS)) {
        let whole: [&[f32]; ROWS] = group(cells, dims, first, rows.end - 1);
        let mut products = [[f64x8::splat(simd, 0.0); 2]; ROWS];
        for (runs, start) in panel.chunks(RUN * RUNS).zip((0..).step_by(RUN * RUNS)) {
            let mut sums = [f32x16::splat(simd, 0.0); ROWS];
            for (run, start) in runs.chunks(RUN).zip((start..).step_by(RUN)) {
                let mut parts = whole;
                parts.iter_mut().for_each(|part| *part = &part[start..]);
                let found = tile::<S, f32x16<S>, Products, 1, ROWS>(simd, run, parts);
                (0..ROWS).for_each(|row| sums[row] += found[row][0]);
            }
            for (products, sums) in products.iter_mut().zip(sums) {
                let (low, high) = sums.widen();
                *products = [products[0] + low, products[1] + high];
            }
        }
        for ((out, products), row) in outs.iter_mut().zip(products).zip(first..) {
            let (mut squares, mut doubtful) = (lane_lengths.load(simd), 0);
            for half in 0..2 {
                let lengths = squares[half] + squared_lengths[row];
                let squared = products[half].mul_add(-2.0, lengths);
                doubtful |=
                    squared.simd_lt(lengths.mul_add(CANCELLATION, TINY)).to_bitmask() << (8 * half);
                squares[half] = squared;
            }
            // Roots in `f32` are several times as fast, and no coarser than the products.
            let (low, high) = squares[0].narrow(squares[1]).sqrt().widen();
            *out = Lanes::of([low * *unit, high * *unit]);
            if doubtful != 0 {
                let Some(left) = doubts_left.checked_sub(doubtful.count_ones() as usize) else {
                    return false;
                };
                doubts_left = left;
                out.remeasure(
                    doubtful,
                    &lanes,
                    #[inline(always)]
                    |other| squared_length(points.row(row), points.row(other)).sqrt(),
                );
            }
        }
    }
    true
}
