//! The exact coefficients of a few rows, in one pass that copies only a segment of X at a time.

use fearless_simd::dispatch;

use super::coefficient;
use super::plan::runs;
use crate::input::{Geometry, Partition};
use crate::kernels::pairs::{Dissimilarities, Table};
use crate::memory::{filled, reserved, zeroed};
use crate::runtime::blocks;
use crate::{Result, Runtime};

/// Rows of X in a task, and in one of its tiles.
const SEGMENT: usize = 2048;
const BLOCK: usize = 256;
/// The most sampled rows in a pass, and the most sums that a pass keeps.
const MAX_BATCH: usize = 512;
const MAX_SUMS: usize = 1 << 24;

/// The `sample` holds no noise, and rows have no weights.
pub fn silhouettes(
    geometry: &Geometry,
    labels: &Partition,
    sample: &[u32],
    rt: &Runtime,
) -> Result<Vec<f64>> {
    let (members, sizes) = (labels.members()?, labels.sizes());
    let cluster = |row: u32| labels.codes()[row as usize] as usize;
    let batch = (MAX_SUMS / (sizes.len() + members.rows.len() / SEGMENT)).clamp(16, MAX_BATCH);
    let mut coefficients = reserved(sample.len())?;
    for own in sample.chunks(batch) {
        let segments = rt.map(members.rows.chunks(SEGMENT), |segment| {
            let (rows, rt) = ([own, segment].concat(), rt.share(0, 1));
            let (distances, mut table) =
                (Dissimilarities::new(geometry, &rows, &rt)?, Table::default());
            let mut sums: Vec<(usize, Vec<f64>)> = Vec::new();
            for others in blocks(segment.len(), BLOCK) {
                let sides = [own.len() + others.start..own.len() + others.end, 0..own.len()];
                let mut tile = distances.tile(sides, &mut table, &rt)?.chunks_exact(own.len());
                for run in runs(others, |at| cluster(segment[at]) == cluster(segment[at - 1])) {
                    let mut run_sums: Vec<f64> = zeroed(own.len())?;
                    dispatch!(rt.level(), _ => for row in tile.by_ref().take(run.len()) {
                        add(&mut run_sums, row);
                    });
                    append(&mut sums, cluster(segment[run.start]), run_sums);
                }
            }
            Ok(sums)
        })?;
        let mut sums = reserved(sizes.len())?;
        segments.into_iter().flatten().for_each(|(met, part)| append(&mut sums, met, part));

        let (mut own_sums, mut nearest) =
            (filled(own.len(), 0.0)?, filled(own.len(), f64::INFINITY)?);
        for (met, sums) in sums {
            for (at, sum) in sums.into_iter().enumerate() {
                if met == cluster(own[at]) {
                    own_sums[at] = sum;
                } else {
                    nearest[at] = nearest[at].min(sum / sizes[met] as f64);
                }
            }
        }
        let size = |at: usize| sizes[cluster(own[at])] as f64;
        coefficients
            .extend((0..own.len()).map(|at| coefficient(own_sums[at], size(at), nearest[at])));
    }
    Ok(coefficients)
}

#[inline(always)]
fn add(sums: &mut [f64], terms: &[f64]) {
    sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
}

/// Adds `part` to the last of `sums` if that is of the same `cluster`, and otherwise starts another.
fn append(sums: &mut Vec<(usize, Vec<f64>)>, cluster: usize, part: Vec<f64>) {
    match sums.last_mut() {
        Some((last, total)) if *last == cluster => add(total, &part),
        _ => sums.push((cluster, part)),
    }
}
