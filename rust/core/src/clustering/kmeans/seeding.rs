//! Greedy k-means++: each seed is the best of a few rows drawn in proportion to their inertia.

use fastrand::Rng;
use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x16};

use super::rows::{BLOCK, LANES, Rows, total};
use crate::kernels::distance::{Column, ExactSquares, Sixteen, group, tile};
use crate::memory::{filled, reserved};
use crate::{Result, Runtime};

/// Rows tried at a time, which is what the vector registers hold.
const TRIALS: usize = 4;
/// From this many seeds on, twice as many are tried. The usual number is 2 + ln k.
const MANY_SEEDS: usize = 20;
const PANELS: usize = BLOCK / LANES;

/// The rows that seed `k` clusters, or fewer if no other distinct row has weight.
pub(super) fn seeds(rows: &Rows, k: usize, mut rng: Rng, rt: &Runtime) -> Result<Vec<usize>> {
    let rt = rt.for_work(rows.nanoseconds(TRIALS));
    // All rows start equally far, and farther than any seed can be, so the first draw is by weight.
    let start = [Sixteen([f32::MAX / PANELS as f32; LANES]); TRIALS];
    let tables = || filled(rows.weights.len(), start);
    let (mut current, mut best, mut spare) = (tables()?, tables()?, tables()?);
    let mut trial = 0;
    let block_weight = |block: &[Sixteen<f32>]| block.iter().map(|panel| total(panel.0)).sum();
    let mut block_sums: Vec<f64> = rows.weights.chunks(PANELS).map(block_weight).collect();

    let mut seeds = reserved(k)?;
    let mut cells = reserved(TRIALS * rows.dims)?;
    while seeds.len() < k && block_sums.iter().any(|&sum| sum > 0.0) {
        let mut winner: Option<(f64, usize, usize, Vec<[f64; TRIALS]>)> = None;
        for _ in 0..if seeds.len() < MANY_SEEDS { 1 } else { 2 } {
            let mut drawn = [0; TRIALS].map(|_| draw(rows, &current, trial, &block_sums, &mut rng));
            if seeds.is_empty() {
                // The best first seed would be central, and so the same in every start.
                drawn = [drawn[0]; TRIALS];
            }
            cells.clear();
            drawn.iter().for_each(|&row| cells.extend(rows.row(row)));
            let tasks = current.chunks(PANELS).zip(spare.chunks_mut(PANELS)).enumerate();
            let sums = rt.map(tasks, |(block, (before, after))| {
                Ok(dispatch!(rt.level(), simd => {
                    try_seeds(simd, rows, block * PANELS, &cells, (before, trial), after)
                }))
            })?;
            let inertia = |trial: usize| sums.iter().map(|sums| sums[trial]).sum::<f64>();
            let least = (1..TRIALS).fold(0, |a, b| if inertia(b) < inertia(a) { b } else { a });
            if winner.as_ref().is_none_or(|&(rival, ..)| inertia(least) < rival) {
                winner = Some((inertia(least), least, drawn[least], sums));
                std::mem::swap(&mut best, &mut spare);
            }
        }
        let Some((_, least, row, sums)) = winner else { break };
        std::mem::swap(&mut current, &mut best);
        trial = least;
        block_sums.iter_mut().zip(sums).for_each(|(sum, sums)| *sum = sums[least]);
        seeds.push(row);
    }
    Ok(seeds)
}

/// For one panel, the squared distance to the nearest seed after each trial.
type Nearest = [Sixteen<f32>; TRIALS];

/// Fills `after` for one block, and returns the block's inertia after each trial.
#[inline(always)]
fn try_seeds<S: Simd>(
    simd: S,
    rows: &Rows,
    first_panel: usize,
    cells: &[f32],
    (before, trial): (&[Nearest], usize),
    after: &mut [Nearest],
) -> [f64; TRIALS] {
    let tried = group(cells, rows.dims, 0, TRIALS - 1);
    let mut sums = [f32x16::splat(simd, 0.0); TRIALS];
    for ((before, after), panel) in before.iter().zip(after).zip(first_panel..) {
        let squared = tile::<S, f32x16<S>, ExactSquares, 1, TRIALS>(simd, rows.panel(panel), tried);
        let ([before], [weights]) = (before[trial].load(simd), rows.weights[panel].load(simd));
        for place in 0..TRIALS {
            let nearest = squared[place][0].min(before);
            after[place].0 = nearest.to_array();
            sums[place] += nearest * weights;
        }
    }
    sums.map(|sums| total(sums.to_array()))
}

/// A row, with a chance in proportion to its weight times its squared distance to a seed.
fn draw(rows: &Rows, nearest: &[Nearest], trial: usize, sums: &[f64], rng: &mut Rng) -> usize {
    let first = PANELS * pick(sums, rng);
    let shares = |panel: usize| -> [f32; LANES] {
        std::array::from_fn(|lane| nearest[panel][trial].0[lane] * rows.weights[panel].0[lane])
    };
    let mut of_panels = [0.0; PANELS];
    for (sum, panel) in of_panels.iter_mut().zip(first..nearest.len()) {
        *sum = total(shares(panel));
    }
    let panel = first + pick(&of_panels, rng);
    panel * LANES + pick(&shares(panel).map(f64::from), rng)
}

/// The place of one of `shares`, never of a zero.
fn pick(shares: &[f64], rng: &mut Rng) -> usize {
    let mut left = rng.f64() * shares.iter().sum::<f64>();
    let mut picked = 0;
    for (place, &share) in shares.iter().enumerate().filter(|(_, share)| **share > 0.0) {
        (picked, left) = (place, left - share);
        if left < 0.0 {
            break;
        }
    }
    picked
}
