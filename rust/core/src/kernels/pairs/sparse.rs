//! The strips of sparse points, in time proportional to the cells that they store.
//!
//! A distance is what two rows would have if they shared no column, less a saving for each column
//! that they do share.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f64x8};

use super::measures::{Sums, cancelled, square_roots};
use super::{LANES, Lanes, Metric, Tile, strips};
use crate::Result;
use crate::input::SparsePoints;
use crate::memory::zeroed;

/// The points of one strip, dense in the columns that any of them stores.
#[derive(Default)]
pub(super) struct Panel {
    /// Each column's place in `columns`. Place 0 is all zeros.
    places: Vec<u32>,
    columns: Vec<Lanes>,
}

impl Panel {
    fn fill(&mut self, points: &SparsePoints, lanes: &Range<usize>) {
        self.columns.clear();
        self.columns.push(Lanes::default());
        for lane in 0..LANES {
            let (columns, values) = points.row((lanes.start + lane).min(lanes.end - 1));
            for (&column, &value) in columns.iter().zip(values) {
                let place = &mut self.places[column as usize];
                if *place == 0 {
                    *place = self.columns.len() as u32;
                    self.columns.push(Lanes::default());
                }
                self.columns[*place as usize].0.as_flattened_mut()[lane] = value;
            }
        }
    }

    fn clear(&mut self, points: &SparsePoints, lanes: Range<usize>) {
        for &column in lanes.flat_map(|lane| points.row(lane).0) {
            self.places[column as usize] = 0;
        }
    }

    /// Sums `add(sum, the strip's cells, the row's cell)` over the cells that the row stores.
    #[inline(always)]
    fn fold<S: Simd>(
        &self,
        simd: S,
        (columns, values): (&[u32], &[f64]),
        add: impl Fn(f64x8<S>, f64x8<S>, f64) -> f64x8<S>,
    ) -> Sums<S> {
        let [mut low, mut high] = Lanes::default().load(simd);
        for (&column, &value) in columns.iter().zip(values) {
            let cells = self.columns[self.places[column as usize] as usize].load(simd);
            (low, high) = (add(low, cells[0], value), add(high, cells[1], value));
        }
        [low, high]
    }
}

pub(super) fn measure(tile: Tile, points: &SparsePoints, metric: Metric) -> Result<()> {
    let Tile { rows, others, scratch, rt, visit, .. } = tile;
    if scratch.panel.places.len() < points.dims() {
        scratch.panel.places = zeroed(points.dims())?;
    }
    let length = |row| total(metric, points.row(row).1.iter().copied());
    let row_lengths: Vec<f64> = rows.clone().map(length).collect();
    for lanes in strips(&others) {
        rt.check()?;
        let point = |lane: usize| (lanes.start + lane).min(lanes.end - 1);
        let lane_lengths =
            Lanes([0, 8].map(|first| std::array::from_fn(|l| length(point(first + l)))));
        scratch.panel.fill(points, &lanes);
        let (panel, outs) = (&scratch.panel, scratch.strip.iter_mut().zip(&row_lengths));
        dispatch!(rt.level(), simd => for ((out, &row_length), row) in outs.zip(rows.clone()) {
            let [low, high] = lane_lengths.load(simd);
            let apart = [low + row_length, high + row_length];
            let saved = savings(simd, metric, panel, points.row(row));
            let left = [apart[0] - saved[0], apart[1] - saved[1]];
            *out = Lanes::of(left);
            out.remeasure(cancelled(left, apart), &lanes, |other| total(metric, points.differences(row, other)));
            *out = Lanes::of(finish(simd, metric, out.load(simd), apart));
        });
        scratch.panel.clear(points, lanes.clone());
        visit(lanes, &scratch.strip[..rows.len()]);
    }
    Ok(())
}

/// The length of a row of `cells`, short of [`finish`]. Bit metrics get cells of 0 and ±1.
fn total(metric: Metric, cells: impl Iterator<Item = f64>) -> f64 {
    match metric {
        Metric::Manhattan => cells.fold(0.0, |sum, cell| sum + cell.abs()),
        Metric::Chebyshev => cells.fold(0.0, |widest, cell| cell.abs().max(widest)),
        _ => cells.fold(0.0, |sum, cell| sum + cell * cell),
    }
}

#[inline(always)]
fn savings<S: Simd>(simd: S, metric: Metric, panel: &Panel, row: (&[u32], &[f64])) -> Sums<S> {
    match metric {
        Metric::Manhattan => panel.fold(
            simd,
            row,
            #[inline(always)]
            |sum, cells, value| sum + (cells.abs() + value.abs() - (cells - value).abs()),
        ),
        // A maximum cannot be taken apart, so every pair is left in doubt.
        Metric::Chebyshev => [f64x8::splat(simd, f64::INFINITY); 2],
        _ => panel.fold(
            simd,
            row,
            #[inline(always)]
            |sum, cells, value| cells.mul_add(2.0 * value, sum),
        ),
    }
}

#[inline(always)]
fn finish<S: Simd>(simd: S, metric: Metric, totals: Sums<S>, apart: Sums<S>) -> Sums<S> {
    match metric {
        Metric::Euclidean | Metric::BitEuclidean => square_roots(simd, totals),
        Metric::Manhattan | Metric::Chebyshev => totals,
        // The union is half of the two sizes and their difference together.
        Metric::Jaccard => [
            totals[0] * 2.0 / (apart[0] + totals[0]).max(1.0),
            totals[1] * 2.0 / (apart[1] + totals[1]).max(1.0),
        ],
    }
}
