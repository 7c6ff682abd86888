//! Cells of like points, from a few of Lloyd's iterations on a sample.

use fastrand::Rng;
use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use super::best::{Best, insert, key};
use crate::input::Scale;
use crate::kernels::quantised::{Frame, LANES, Panels, Quantised, ROWS};
use crate::kernels::search::lanes;
use crate::memory::{collected, filled, zeroed};
use crate::{Result, Runtime};

const SAMPLE_PER_CELL: usize = 12;
const ITERATIONS: usize = 3;
/// Points that meet each panel of centres while they are in cache.
const BLOCK: usize = 16 * ROWS;

/// For each point, the `probes` nearest of `count` cells, nearest first.
pub(super) fn nearest_cells(
    points: &Quantised,
    dims: usize,
    count: usize,
    probes: usize,
    rng: &mut Rng,
    rt: &Runtime,
) -> Result<Vec<u32>> {
    let all = collected(0..points.len() as u32)?;
    let sample = collected((0..count * SAMPLE_PER_CELL).map(|_| rng.u32(..all.len() as u32)))?;
    let mut centres: Vec<f64> = zeroed(count * dims)?;
    for (centre, &point) in centres.chunks_exact_mut(dims).zip(&sample) {
        centre
            .iter_mut()
            .zip(points.coordinates(point as usize))
            .for_each(|(out, cell)| *out = cell);
    }
    let frame = Frame { origin: zeroed(dims)?, scale: Scale::NONE };
    let search = |centres: &[f64], among: &[u32], probes: usize| {
        let centres = Quantised::new(count, &frame, rt, |cells, take| {
            centres[cells.start * dims..cells.end * dims].chunks_exact(dims).for_each(take);
            Ok(())
        })?;
        nearest(points, among, &centres, probes, rt)
    };
    for _ in 0..ITERATIONS {
        let mut sizes: Vec<f64> = zeroed(count)?;
        for (&point, cell) in sample.iter().zip(search(&centres, &sample, 1)?) {
            // A running mean, which leaves a cell without members where it is.
            sizes[cell as usize] += 1.0;
            let (centre, share) =
                (&mut centres[cell as usize * dims..][..dims], sizes[cell as usize].recip());
            for (mean, cell) in centre.iter_mut().zip(points.coordinates(point as usize)) {
                *mean += (cell - *mean) * share;
            }
        }
    }
    search(&centres, &all, probes)
}

fn nearest(
    points: &Quantised,
    among: &[u32],
    centres: &Quantised,
    probes: usize,
    rt: &Runtime,
) -> Result<Vec<u32>> {
    let mut panels = Panels::default();
    panels.fill(centres, 0..centres.len())?;
    let mut nearest = zeroed(among.len() * probes)?;
    rt.for_each(among.chunks(BLOCK).zip(nearest.chunks_mut(BLOCK * probes)), |(block, out)| {
        let (mut keys, mut limits) = (filled(BLOCK * probes, Best::EMPTY)?, [f32::MAX; BLOCK]);
        dispatch!(rt.level(), simd => for panel in 0..panels.count() {
            for first in (0..block.len()).step_by(ROWS) {
                let group = [0, 1, 2, 3].map(|place| block[(first + place).min(block.len() - 1)] as usize);
                for (squared, row) in points.tile(simd, group, panels.get(panel)).into_iter().zip(first..) {
                    for lane in lanes(squared.simd_lt(limits[row]).to_bitmask()) {
                        let key = key(squared[lane], (panel * LANES + lane) as u32);
                        limits[row] = insert(&mut keys[row * probes..][..probes], key);
                    }
                }
            }
        });
        out.iter_mut().zip(keys).for_each(|(out, key)| *out = key as u32);
        Ok(())
    })?;
    Ok(nearest)
}
