//! The points that may be among one point's neighbours, going by their sieved distances.
//!
//! Candidates are measured exactly only where those leave their order in doubt.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

use super::Queries;
use crate::Result;
use crate::kernels::search::Tree;
use crate::kernels::search::sieve::Margin;
use crate::memory::reserved;

/// Candidates beyond twice k that are kept in doubt. Any more are measured.
const MOST_IN_DOUBT: usize = 64;
/// Measuring one pair costs about as much as this many in the lanes of an exact search.
const COST_OF_MEASURING: usize = 8;
/// Only ties keep a bisection from ending within this many steps.
const MAX_BISECTIONS: usize = 12;
/// Fewer candidates are sorted faster by comparing them.
const MIN_RADIX_SORTED: usize = 64;

/// Measures candidates exactly, with space that a thread reuses.
pub(super) struct Refiner<'a> {
    tree: &'a Tree,
    queries: Queries<'a>,
    level: Level,
    /// The runs of candidates whose order is in doubt, and their points.
    runs: Vec<Range<usize>>,
    positions: Vec<u32>,
    spare: Vec<u64>,
    /// The rounded squared distance above the id, and the candidate.
    keys: Vec<(u64, u64)>,
}

impl<'a> Refiner<'a> {
    pub fn new(tree: &'a Tree, queries: Queries<'a>, level: Level) -> Self {
        Self {
            tree,
            queries,
            level,
            runs: Vec::new(),
            positions: Vec::new(),
            spare: Vec::new(),
            keys: Vec::new(),
        }
    }

    /// Whether single pairs are measured so quickly that the sieve may leave any number in doubt.
    pub fn is_quick(&self) -> bool {
        self.queries.are_own && self.tree.sparse_rows.is_some()
    }

    /// Writes the keys of `positions`, as seen from the query at `row`.
    #[inline(always)]
    fn measure<S: Simd>(&mut self, simd: S, row: usize) {
        let (Self { tree, queries, .. }, is_quick) = (&*self, self.is_quick());
        let (tree, point) = (*tree, queries.points.row(row));
        self.keys.clear();
        let mut take = |squared: f64| self.keys.push((squared.to_bits(), 0));
        if is_quick {
            self.positions
                .iter()
                .for_each(|&other| take(tree.rounded_squared(row, other as usize)));
        } else {
            tree.rounded_squares(simd, point, &self.positions, take);
        }
    }
}

#[derive(Default)]
pub(super) struct Shortlist {
    /// A sieved distance above a position.
    candidates: Vec<u64>,
    margin: Margin,
    room: usize,
    /// How many candidates at the front are in their final order.
    settled: usize,
    measured: usize,
}

#[inline(always)]
fn sieved(candidate: u64) -> f32 {
    f32::from_bits((candidate >> 32) as u32)
}

impl Shortlist {
    pub fn new(margin: Margin, k: usize) -> Result<Self> {
        let mut shortlist = Self { candidates: reserved(2 * k + 8)?, ..Self::default() };
        shortlist.reset(margin, k);
        Ok(shortlist)
    }

    pub fn reset(&mut self, margin: Margin, k: usize) {
        self.candidates.clear();
        (self.margin, self.room, self.settled, self.measured) = (margin, 2 * k + 8, 0, 0);
    }

    /// `sieved` must not be negative. True once it is time to [`Self::trim`].
    #[inline(always)]
    pub fn push(&mut self, sieved: f32, position: usize) -> bool {
        self.candidates.push(u64::from(sieved.to_bits()) << 32 | position as u64);
        self.candidates.len() >= self.room
    }

    /// Whether so many of the `compared` points were in doubt that the sieve is of no use.
    pub fn is_unresolved(&self, k: usize, compared: usize) -> bool {
        self.measured > 2 * k + MOST_IN_DOUBT + compared / COST_OF_MEASURING
    }

    /// Drops most that are not among the nearest `k` to the query at `row`. Returns the sieved
    /// distance beyond which none is.
    #[inline(never)]
    pub fn trim(&mut self, k: usize, row: usize, refiner: &mut Refiner) -> f32 {
        let (limit, near) =
            dispatch!(refiner.level, _ => bring_forward(&mut self.candidates, k, self.margin));
        self.candidates.truncate(near);
        if near > 2 * k + MOST_IN_DOUBT {
            self.settle(k, row, refiner);
            self.candidates.truncate(k);
            (self.settled, self.measured) = (0, self.measured + near);
        }
        self.room = self.room.max(self.candidates.len() * 3 / 2);
        limit
    }

    /// Writes the nearest to the query at `row`. A later call may ask for more of them.
    pub fn finish(&mut self, row: usize, refiner: &mut Refiner, list: &mut [u32]) {
        if list.len() > self.settled {
            self.settle(list.len(), row, refiner);
        }
        list.iter_mut().zip(&self.candidates).for_each(|(out, &candidate)| *out = candidate as u32);
    }

    /// Puts the nearest `count` at the front, in order.
    fn settle(&mut self, count: usize, row: usize, refiner: &mut Refiner) {
        let (rest, wanted) = (&mut self.candidates[self.settled..], count - self.settled);
        let (limit, near) = dispatch!(refiner.level, _ => bring_forward(rest, wanted, self.margin));
        let doubt = (self.margin.rival_limit(limit) - limit).next_up();
        let is_near = |a: u64, b: u64| sieved(b) - sieved(a) <= doubt;
        let near = &mut rest[..near];
        sort(near, &mut refiner.spare, refiner.level);

        refiner.positions.clear();
        refiner.runs.clear();
        let mut start = 0;
        while start < wanted {
            let mut end = start + 1;
            while near.get(end).is_some_and(|&next| is_near(near[end - 1], next)) {
                end += 1;
            }
            if end - start > 1 {
                refiner.positions.extend(near[start..end].iter().map(|&other| other as u32));
                refiner.runs.push(start..end);
            }
            start = end;
        }
        dispatch!(refiner.level, simd => refiner.measure(simd, row));

        let mut keys = &mut refiner.keys[..];
        for run in &refiner.runs {
            let Some(keys) = keys.split_off_mut(..run.len()) else { break };
            let (needed, run) = (run.end.min(wanted) - run.start, &mut near[run.clone()]);
            for (key, &candidate) in keys.iter_mut().zip(&*run) {
                *key = (key.0 | u64::from(refiner.tree.ids[candidate as u32 as usize]), candidate);
            }
            if needed < keys.len() {
                keys.select_nth_unstable_by_key(needed, |key| key.0);
            }
            keys[..needed].sort_unstable_by_key(|key| key.0);
            run.iter_mut().zip(keys).for_each(|(candidate, key)| *candidate = key.1);
        }
        self.settled = count;
    }
}

/// The least and the greatest sieved distance.
#[inline(always)]
fn range(candidates: &[u64]) -> (f32, f32) {
    let bits = candidates.iter().map(|candidate| (candidate >> 32) as u32);
    let (low, high) = bits.fold((u32::MAX, 0), |(low, high), bits| (low.min(bits), high.max(bits)));
    (f32::from_bits(low), f32::from_bits(high))
}

/// Sorts by sieved distance alone: by two digits of its place in the range, and then within ties.
fn sort(candidates: &mut [u64], spare: &mut Vec<u64>, level: Level) {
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
fn bring_forward(candidates: &mut [u64], k: usize, margin: Margin) -> (f32, usize) {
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
