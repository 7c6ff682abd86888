//! DBCV's all-points core distance: (the mean of D^-m over the cluster's other rows)^(-1/m).
//!
//! Each term is taken relative to the least D seen so far, so that no power overflows however many
//! columns there are. Copies leave the sum but stay in the divisor.

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f64x8};

use crate::input::Points;
use crate::kernels::distance::{ExactSquares, pack, tile};
use crate::kernels::pairs::Dissimilarities;
use crate::kernels::search::resolved;
use crate::memory::{collected, zeroed};
use crate::{Result, Runtime};

const WIDTH: usize = 2;
const ROWS: usize = 4;

/// The core distances, as squared Euclidean lengths.
pub(super) fn core_distances(points: &Points, squared: bool, rt: &Runtime) -> Result<Vec<f64>> {
    let (len, dims) = (points.len(), points.dims());
    let power = Power::of_halves(if squared { 2 * dims } else { dims });
    let mut distances = zeroed(len)?;
    let tasks = points.cells().chunks(8 * WIDTH * dims).zip(distances.chunks_mut(8 * WIDTH));
    rt.for_work(len.saturating_mul(len * dims / 4)).for_each(tasks, |(rows, out)| {
        let (least, sums) = dispatch!(rt.level(), simd => relative_sums(simd, rows, points, power));
        for ((out, &least), &sum) in
            out.iter_mut().zip(least.as_flattened()).zip(sums.as_flattened())
        {
            if sum > 0.0 {
                *out = resolved(least)? * (sum / (len - 1) as f64).powf(-2.0 / power.halves as f64);
            }
        }
        Ok(())
    })?;
    Ok(distances)
}

/// The same for plain distances under any metric.
pub(super) fn core_distances_among(
    distances: &Dissimilarities,
    dims: usize,
    rt: &Runtime,
) -> Result<Vec<f64>> {
    let (len, everyone) = (distances.len(), collected(0..distances.len() as u32)?);
    let mut floors = zeroed(len)?;
    let tasks = floors.iter_mut().zip(0..);
    rt.for_work(10 * distances.nanoseconds()).fold(
        tasks,
        Vec::new,
        |lengths, (floor, point)| {
            lengths.resize(len, 0.0);
            distances.write_from(point, &everyone, lengths)?;
            lengths.retain(|&length| length > 0.0);
            if let Some(least) = lengths.iter().copied().reduce(f64::min) {
                let sum: f64 =
                    lengths.iter().map(|length| (least / length).powi(dims as i32)).sum();
                *floor = least * least * (sum / (len - 1) as f64).powf(-2.0 / dims as f64);
            }
            Ok(())
        },
    )?;
    Ok(floors)
}

type Lanes = [[f64; 8]; WIDTH];

/// For each of `rows`, its least positive squared distance, and its sum of (that / each)^power.
#[inline(always)]
fn relative_sums<S: Simd>(simd: S, rows: &[f64], points: &Points, power: Power) -> (Lanes, Lanes) {
    let (zero, infinite) = (f64x8::splat(simd, 0.0), f64x8::splat(simd, f64::INFINITY));
    let mut panel = vec![[zero; WIDTH]; points.dims()];
    pack(rows, &mut panel);
    let mut least = [f64x8::splat(simd, f64::MAX); WIDTH];
    let mut sums = [zero; WIDTH];
    for first in (0..points.len()).step_by(ROWS) {
        let mut others = [rows; ROWS];
        for (offset, other) in others.iter_mut().enumerate() {
            *other = points.row((first + offset).min(points.len() - 1));
        }
        let squared = tile::<S, _, ExactSquares, WIDTH, ROWS>(simd, &panel, others);
        for part in 0..WIDTH {
            let (mut terms, mut lower) = ([infinite; ROWS], least[part]);
            for (offset, term) in terms.iter_mut().enumerate() {
                if first + offset < points.len() {
                    *term =
                        squared[offset][part].simd_eq(zero).select(infinite, squared[offset][part]);
                }
                lower = lower.min(*term);
            }
            if lower.simd_lt(least[part]).any_true() {
                sums[part] *= power.apply([lower / least[part]])[0];
                least[part] = lower;
            }
            for term in &mut terms {
                *term = lower / *term;
            }
            for term in power.apply(terms) {
                sums[part] += term;
            }
        }
    }
    ([*least[0], *least[1]], [*sums[0], *sums[1]])
}

/// Raises ratios of at most 1 to a whole number of halves.
#[derive(Clone, Copy)]
struct Power {
    halves: usize,
    /// Smaller ratios add nothing to a sum of at least 1, and their powers are slow subnormals.
    negligible: f64,
}

impl Power {
    fn of_halves(halves: usize) -> Self {
        Self { halves, negligible: (-400.0 / halves as f64).exp2() }
    }

    #[inline(always)]
    fn apply<S: Simd, const N: usize>(self, mut ratios: [f64x8<S>; N]) -> [f64x8<S>; N] {
        let is_odd = self.halves % 2 == 1;
        let exponent = if is_odd { self.halves } else { self.halves / 2 };
        for ratio in &mut ratios {
            *ratio = ratio.simd_lt(self.negligible).select(*ratio * 0.0, *ratio);
            if is_odd {
                *ratio = ratio.sqrt();
            }
        }
        let mut powers = ratios;
        for bit in (0..exponent.ilog2()).rev() {
            for (power, &ratio) in powers.iter_mut().zip(&ratios) {
                *power *= *power;
                if exponent >> bit & 1 == 1 {
                    *power *= ratio;
                }
            }
        }
        powers
    }
}
