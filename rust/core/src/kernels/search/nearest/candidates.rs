//! Selecting and sorting candidates: words that hold a sieved distance above a position.

use fearless_simd::{Level, dispatch};

use crate::kernels::search::sieve::Margin;

/// Only ties keep a bisection from ending within this many steps.
const MAX_BISECTIONS: usize = 12;
/// Fewer candidates are sorted faster by comparing them.
const MIN_RADIX_SORTED: usize = 64;

#[inline(always)]
pub(super) fn sieved(candidate: u64) -> f32 {
    f32::from_bits((candidate >> 32) as u32)
}

/// The least and the greatest sieved distance.
#[inline(always)]
fn range(candidates: &[u64]) -> (f32, f32) {
    let bits = candidates.iter().map(|candidate| (candidate >> 32) as u32);
    let (low, high) = bits.fold((u32::MAX, 0), |(low, high), bits| (low.min(bits), high.max(bits)));
    (f32::from_bits(low), f32::from_bits(high))
}

/// Sorts by sieved distance alone: by two digits of its place in the range, and then within ties.
pub(super) fn sort(candidates: &mut [u64], spare: &mut Vec<u64>, level: Level) {
    const DIGIT_BITS: usize = 7;
    if candidates.len() < MIN_RADIX_SORTED {
        return candidates.sort_unstable();
    }
    let (low, high) = dispatch!(level, _ => range(candidates));
    if low == high {
        return;
    }
    let per_step = ((1 << (2 * DIGIT_BITS)) - 1) as f32 / (high - low);
    if !per_step.is_finite() {
        return candidates.sort_unstable();
    }
    // Adding 2^23 leaves the rounded whole part in the low bits, with no conversion.
    let place =
        |candidate: u64| ((sieved(candidate) - low) * per_step + 8_388_608.0).to_bits() as usize;
    let digit =
        |candidate: u64, at: usize| (place(candidate) >> (at * DIGIT_BITS)) % (1 << DIGIT_BITS);
    let mut starts = [[0u32; 1 << DIGIT_BITS]; 2];
    for &candidate in &*candidates {
        (0..2).for_each(|at| starts[at][digit(candidate, at)] += 1);
    }
    for starts in &mut starts {
        starts.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
    }
    let mut scatter = |at: usize, from: &[u64], to: &mut [u64]| {
        for &candidate in from {
            let start = &mut starts[at][digit(candidate, at)];
            (to[*start as usize], *start) = (candidate, *start + 1);
        }
    };
    spare.resize(candidates.len(), 0);
    scatter(0, candidates, spare);
    scatter(1, spare, candidates);
    let mut at = 1;
    while at < candidates.len() {
        if candidates[at] >> 32 < candidates[at - 1] >> 32 {
            let is_tied = |other: &&u64| place(**other) == place(candidates[at]);
            let start = at - candidates[..at].iter().rev().take_while(is_tied).count();
            let end = at + candidates[at..].iter().take_while(is_tied).count();
            candidates[start..end].sort_unstable();
            at = end;
        }
        at += 1;
    }
}

/// Moves all that may be among the nearest `k` to the front, with a few more. Returns the greatest
/// sieved distance that they may have, and their number.
#[inline(always)]
pub(super) fn bring_forward(candidates: &mut [u64], k: usize, margin: Margin) -> (f32, usize) {
    let limit = margin.rival_limit(just_above_kth(candidates, k));
    let mut near = 0;
    for at in 0..candidates.len() {
        let candidate = candidates[at];
        candidates.swap(at, near);
        near += usize::from(candidate >> 32 <= u64::from(limit.to_bits()));
    }
    (limit, near)
}

/// A sieved distance that `k` candidates or slightly more are within. Counting runs in vectors, so
/// bisection is faster than selection.
#[inline(always)]
fn just_above_kth(candidates: &mut [u64], k: usize) -> f32 {
    let (mut low, mut high) = range(candidates);
    let (mut within, most) = (candidates.len(), k + k / 8 + 1);
    for _ in 0..MAX_BISECTIONS {
        if within <= most || low == high {
            return high;
        }
        let middle = low + (high - low) / 2.0;
        let end = (i64::from(middle.to_bits()) + 1) << 32;
        let count = candidates.iter().filter(|candidate| candidate.cast_signed() < end).count();
        (low, high, within) = if count < k { (middle, high, within) } else { (low, middle, count) };
    }
    sieved(*candidates.select_nth_unstable(k - 1).1)
}
