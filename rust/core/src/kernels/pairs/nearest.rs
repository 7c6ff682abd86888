//! Each point's distance to the nearest other, by trying them all.

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f64x8};

use super::{Distances, LANES, Lanes, Scratch};
use crate::memory::filled;
use crate::runtime::blocks;
use crate::{Result, Runtime};

pub fn nearest_distances(distances: Distances, rt: &Runtime) -> Result<Vec<f64>> {
    let (len, block, level) = (distances.shape().0, distances.block(), rt.level());
    let mut nearest = filled(len, f64::INFINITY)?;
    let tasks = blocks(len, block).zip(nearest.chunks_mut(block));
    let rt = rt.for_work(2 * distances.nanoseconds());
    rt.fold(tasks, Scratch::default, |scratch, (own, nearest)| {
        for rows in blocks(len, block) {
            distances.for_each_strip(
                [rows.clone(), own.clone()],
                scratch,
                &rt,
                &mut |lanes, strip| {
                    // A strip on the diagonal also holds each point's distance to itself.
                    let (above, rest) =
                        strip.split_at(if rows == own { lanes.start - own.start } else { 0 });
                    let (diagonal, below) =
                        rest.split_at(if rows == own { lanes.len() } else { 0 });
                    let least = dispatch!(level, simd => smallest(simd, [above, below]));
                    let nearest = &mut nearest[lanes.start - own.start..][..lanes.len()];
                    for (lane, nearest) in nearest.iter_mut().enumerate() {
                        let others = diagonal.iter().enumerate().filter(|&(row, _)| row != lane);
                        *nearest = others
                            .map(|(_, row)| row.0.as_flattened()[lane])
                            .fold(nearest.min(least[lane]), f64::min);
                    }
                },
            )?;
        }
        Ok(())
    })?;
    Ok(nearest)
}

#[inline(always)]
fn smallest<S: Simd>(simd: S, parts: [&[Lanes]; 2]) -> [f64; LANES] {
    let mut least = [f64x8::splat(simd, f64::INFINITY); 2];
    for part in parts {
        for Lanes([low, high]) in part {
            least[0] = least[0].min(f64x8::load_array_ref(simd, low));
            least[1] = least[1].min(f64x8::load_array_ref(simd, high));
        }
    }
    std::array::from_fn(|lane| least[lane / 8][lane % 8])
}
