//! Finite mixtures by EM: Gaussian in the numbers, and latent classes in the categories.
//!
//! A fitted mixture is a table of coefficients, with a row for each cluster and a column for each
//! of the [`terms`]. Its product with a row's terms is the log-probability of that row together
//! with each cluster, up to a constant of the row. A missing category is integrated out.

mod parameters;
mod terms;

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x16};
use parameters::Estimator;
pub use terms::{Covariance, Rows};
use terms::{LANES, Panels};

use crate::kernels::distance::{Products, Sixteen, group, tile};
use crate::memory::{filled, reserved, zeroed};
use crate::runtime::blocks;
use crate::{Result, Runtime};

/// Sums over this many rows lose little in `f32`, and their terms stay in cache.
const BLOCK: usize = 256;
/// How many clusters share one pass over a panel.
const GROUP: usize = 4;

pub struct Fit {
    pub coefficients: Vec<f32>,
    /// Weighted, and without the Gaussian's constant.
    pub log_likelihood: f64,
}

#[derive(Clone, Copy)]
pub struct Options {
    /// With 0, the result is the mixture that the start's hard labels imply.
    pub max_iterations: usize,
    /// A run ends once an iteration gains less than this many nats a row.
    pub tolerance: f64,
}

struct Block {
    panels: Panels,
    transposed: Vec<Sixteen<f32>>,
}

/// One mixture from each of `starts`, which are labels from 0.
pub fn fit(
    rows: Rows,
    weights: &[f64],
    noise: &[f64],
    starts: &[&[u32]],
    options: Options,
    rt: &Runtime,
) -> Result<Vec<Fit>> {
    let rt = rt.for_work(rows.len * rows.terms() * starts.len() * (options.max_iterations + 1));
    let estimator = Estimator::new(rows, weights, noise)?;
    let data = rt.map(blocks(rows.len, BLOCK), |range| {
        let panels = Panels::new(&rows, range)?;
        Ok(Block { transposed: panels.transposed()?, panels })
    })?;
    let (terms, least_gain) = (rows.terms(), options.tolerance * weights.iter().sum::<f64>());
    rt.map(starts.iter(), |labels| {
        let mut sums = sums_of_labels(&data, terms, labels, weights)?;
        let (mut iteration, mut reached) = (0, f64::NEG_INFINITY);
        loop {
            let (coefficients, mut log_likelihood) = estimator.coefficients(&sums)?;
            let is_last = iteration == options.max_iterations;
            let mut next = zeroed(if is_last { 0 } else { coefficients.len() })?;
            let mut shares = filled(coefficients.len() / terms * BLOCK, 0.0)?;
            for block in &data {
                rt.check()?;
                log_likelihood += dispatch!(rt.level(), simd => {
                    log_joint(simd, &block.panels, &coefficients, &mut shares);
                    let fit = to_posterior(&mut shares, &weights[block.panels.rows.clone()]);
                    add_sums(simd, block, &shares, &mut next, terms);
                    fit
                });
            }
            if is_last || (log_likelihood - reached).abs() < least_gain {
                return Ok(Fit { coefficients, log_likelihood });
            }
            (sums, reached, iteration) = (next, log_likelihood, iteration + 1);
        }
    })
}

/// For each mixture, every row's likeliest cluster: the first among equals.
pub fn assign(rows: Rows, mixtures: &[&[f32]], rt: &Runtime) -> Result<Vec<Vec<u32>>> {
    let found = by_block(rows, mixtures, rt, |joint, len| {
        let (mut best, mut labels) = ([f32::NEG_INFINITY; BLOCK], [0; BLOCK]);
        for (cluster, joint) in (0..).zip(joint.chunks_exact(BLOCK)) {
            for ((best, label), &value) in best.iter_mut().zip(&mut labels).zip(joint) {
                *label = if value > *best { cluster } else { *label };
                *best = best.max(value);
            }
        }
        labels[..len].to_vec()
    })?;
    (0..mixtures.len()).map(|at| joined(found.iter().map(|block| &block[at]))).collect()
}

/// Each row's posterior probability of each cluster, by rows.
pub fn probabilities(rows: Rows, mixture: &[f32], rt: &Runtime) -> Result<Vec<f32>> {
    let found = by_block(rows, &[mixture], rt, |joint, len| {
        to_posterior(joint, &[1.0; BLOCK]);
        (0..len).flat_map(|row| joint[row..].iter().step_by(BLOCK).copied()).collect()
    })?;
    joined(found.iter().map(|block| &block[0]))
}

/// For each block and mixture, what `finish` makes of the log-probabilities and the block's length.
fn by_block<T: Send>(
    rows: Rows,
    mixtures: &[&[f32]],
    rt: &Runtime,
    finish: impl Fn(&mut [f32], usize) -> Vec<T> + Sync,
) -> Result<Vec<Vec<Vec<T>>>> {
    let terms = rows.terms();
    rt.for_work(rows.len * terms * mixtures.len()).map(blocks(rows.len, BLOCK), |range| {
        let panels = Panels::new(&rows, range)?;
        let each = mixtures.iter().map(|coefficients| {
            let mut joint = filled(coefficients.len() / terms * BLOCK, 0.0)?;
            dispatch!(rt.level(), simd => log_joint(simd, &panels, coefficients, &mut joint));
            Ok(finish(&mut joint, panels.rows.len()))
        });
        each.collect()
    })
}

fn joined<'a, T: Copy + 'a>(parts: impl Iterator<Item = &'a Vec<T>> + Clone) -> Result<Vec<T>> {
    let mut all = reserved(parts.clone().map(Vec::len).sum())?;
    parts.for_each(|part| all.extend(part));
    Ok(all)
}

fn sums_of_labels(
    data: &[Block],
    terms: usize,
    labels: &[u32],
    weights: &[f64],
) -> Result<Vec<f64>> {
    let clusters = labels.iter().max().map_or(0, |&last| last as usize + 1);
    let mut sums: Vec<f64> = zeroed(clusters * terms)?;
    for Block { panels, transposed } in data {
        for (part, panel) in
            transposed.chunks(panels.rows.len().next_multiple_of(LANES)).enumerate()
        {
            for (row, cells) in panels.rows.clone().zip(panel) {
                let sums = &mut sums[labels[row] as usize * terms..][part * LANES..terms];
                let cells = sums.iter_mut().zip(cells.0);
                cells.for_each(|(sum, cell)| *sum += weights[row] * f64::from(cell));
            }
        }
    }
    Ok(sums)
}

/// Fills `joint`, which has [`BLOCK`] cells for each cluster.
#[inline(always)]
fn log_joint<S: Simd>(simd: S, panels: &Panels, coefficients: &[f32], joint: &mut [f32]) {
    let clusters = joint.len() / BLOCK;
    for (place, panel) in panels.iter().enumerate() {
        for first in (0..clusters).step_by(GROUP) {
            let rows = group::<_, GROUP>(coefficients, panel.len(), first, clusters - 1);
            let found = tile::<S, f32x16<S>, Products, 1, GROUP>(simd, panel, rows);
            for (cluster, [lanes]) in (first..clusters).zip(found) {
                joint[cluster * BLOCK + place * LANES..][..LANES].copy_from_slice(lanes.as_slice());
            }
        }
    }
}

/// Turns log-probabilities into each row's weight shared among the clusters. Returns their
/// weighted log-likelihood.
#[inline(always)]
fn to_posterior(joint: &mut [f32], weights: &[f64]) -> f64 {
    let (mut tops, mut totals) = ([f32::NEG_INFINITY; BLOCK], [0.0f32; BLOCK]);
    for joint in joint.chunks_exact(BLOCK) {
        tops.iter_mut().zip(joint).for_each(|(top, &at)| *top = if at > *top { at } else { *top });
    }
    for joint in joint.chunks_exact_mut(BLOCK) {
        for ((value, top), total) in joint.iter_mut().zip(&tops).zip(&mut totals) {
            *value = exp(*value - top);
            *total += *value;
        }
    }
    let (mut scales, mut log_likelihood) = ([0.0; BLOCK], 0.0);
    for (row, &weight) in weights.iter().enumerate() {
        scales[row] = weight as f32 / totals[row];
        log_likelihood += weight * f64::from(tops[row] + totals[row].ln());
    }
    for joint in joint.chunks_exact_mut(BLOCK) {
        joint.iter_mut().zip(&scales).for_each(|(value, scale)| *value *= scale);
    }
    log_likelihood
}

/// `e^x` for `x <= 0` within 4e-6 of its value, in operations that vectorise. It stops at `e^-40`,
/// since subnormal numbers are slow.
#[inline(always)]
fn exp(x: f32) -> f32 {
    // Adding this leaves the nearest integer in the low bits.
    const ROUNDER: f32 = 12_582_912.0;
    let x = if x > -40.0 { x } else { -40.0 };
    let rounded = x * std::f32::consts::LOG2_E + ROUNDER;
    let rest = x - (rounded - ROUNDER) * std::f32::consts::LN_2;
    let series = [1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0];
    let power = f32::from_bits((rounded.to_bits() << 23).wrapping_add(1f32.to_bits()));
    power * series.iter().fold(1.0 / 720.0, |sum, term| sum * rest + term)
}

/// Adds the block's terms, weighted by `shares`, to the `sums` by cluster and term.
#[inline(always)]
fn add_sums<S: Simd>(simd: S, block: &Block, shares: &[f32], sums: &mut [f64], terms: usize) {
    let clusters = sums.len() / terms;
    let padded = block.panels.rows.len().next_multiple_of(LANES);
    for (part, panel) in block.transposed.chunks(padded).enumerate() {
        for first in (0..clusters).step_by(GROUP) {
            let rows = group::<_, GROUP>(shares, BLOCK, first, clusters - 1);
            let found = tile::<S, f32x16<S>, Products, 1, GROUP>(simd, panel, rows);
            for (cluster, [lanes]) in (first..clusters).zip(found) {
                let sums = sums[cluster * terms..][part * LANES..terms].iter_mut();
                sums.zip(lanes.as_slice()).for_each(|(sum, &lane)| *sum += f64::from(lane));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn exp_is_near_the_standard_one() {
        for x in (0..4000).map(|step| step as f32 / -100.0) {
            assert!((super::exp(x) / x.exp() - 1.0).abs() < 4e-6, "{x}");
        }
    }
}
