//! Keys that order the rows of a node along the direction of its split.

use crate::kernels::rowwise::{projection, squared_length};
use crate::memory::prefetch;

pub(super) const BINS: usize = 256;

/// A row number below the row's place in `low..=low + extent`, as a 32-bit fraction.
#[inline(always)]
fn key(row: u64, value: f64, low: f64, per_extent: f64) -> u64 {
    // Adding 2^52 leaves the rounded whole part in the low bits, with no conversion.
    ((value - low) * per_extent + (1u64 << 52) as f64).to_bits() << 32 | row
}

#[inline(always)]
fn per_extent(extent: f64) -> f64 {
    (f64::from(u32::MAX - 1) / extent).min(f64::MAX)
}

#[inline(always)]
pub(super) fn key_along_widest_side(cells: &[f64], dims: usize, corners: &[f64], keys: &mut [u64]) {
    let extent = |column: usize| corners[dims + column] - corners[column];
    let widest =
        (1..dims).fold(0, |best, column| if extent(column) > extent(best) { column } else { best });
    let (low, per_extent) = (corners[widest], per_extent(extent(widest)));
    for ((out, cells), row) in keys.iter_mut().zip(cells.chunks_exact(dims)).zip(0..) {
        *out = key(row, cells[widest], low, per_extent);
    }
}

/// In many dimensions no single column separates clusters, but the line between two far points does.
#[inline(always)]
pub(super) fn key_between_far_points<'a>(
    point: &dyn Fn(u32) -> &'a [f64],
    ids: &[u32],
    keys: &mut [u64],
) {
    let sample = || ids.iter().step_by(ids.len().div_ceil(16)).map(|&id| point(id));
    let mut ends = [point(ids[0]); 2];
    for _ in 0..2 {
        let mut farthest = (0.0, ends[1]);
        for row in sample() {
            let squared = squared_length(row, ends[1]);
            if squared > farthest.0 {
                farthest = (squared, row);
            }
        }
        ends = [ends[1], farthest.1];
    }
    let direction: Vec<f64> = ends[0].iter().zip(ends[1]).map(|(from, to)| to - from).collect();
    let (mut low, mut high) = (f64::INFINITY, f64::NEG_INFINITY);
    for (place, (out, &id)) in keys.iter_mut().zip(ids).enumerate() {
        // The rows lie scattered, so the start of a later one is fetched meanwhile.
        if let Some(&later) = ids.get(place + 8) {
            let start = point(later).as_ptr().addr();
            prefetch(start..start + 128);
        }
        let along = projection(point(id), ends[0], &direction);
        (low, high) = (low.min(along), high.max(along));
        *out = along.to_bits();
    }
    for (out, row) in keys.iter_mut().zip(0..) {
        *out = key(row, f64::from_bits(*out), low, per_extent(high - low));
    }
}

/// The number of `keys` with each leading byte.
pub(super) fn histogram(keys: &[u64]) -> [usize; BINS] {
    // Successive keys are often alike, and would wait for each other in a single table.
    let mut counts = [[0u32; BINS]; 4];
    let (fours, rest) = keys.as_chunks::<4>();
    for keys in fours {
        counts.iter_mut().zip(keys).for_each(|(counts, key)| counts[(key >> 56) as usize] += 1);
    }
    rest.iter().for_each(|key| counts[0][(key >> 56) as usize] += 1);
    std::array::from_fn(|bin| counts.iter().map(|counts| counts[bin] as usize).sum())
}

/// The key of the given `rank`, which leaves the `keys` in their order.
pub(super) fn select_by_bin(
    keys: &[u64],
    counts: &[usize; BINS],
    mut rank: usize,
    scratch: &mut [u64],
) -> u64 {
    let (mut bin, mut len) = (0, 0);
    while rank >= counts[bin] {
        (bin, rank) = (bin + 1, rank - counts[bin]);
    }
    for &key in keys {
        scratch[len] = key;
        len += usize::from((key >> 56) as usize == bin);
    }
    *scratch[..len].select_nth_unstable(rank).1
}
