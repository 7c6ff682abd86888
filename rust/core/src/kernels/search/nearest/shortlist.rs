//! The points that may be among one point's neighbours, going by their sieved distances.
//!
//! Candidates are measured exactly only where those leave their order in doubt.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

use super::Queries;
use super::candidates::{bring_forward, sieved, sort};
use crate::Result;
use crate::kernels::search::Tree;
use crate::kernels::search::sieve::Margin;
use crate::memory::reserved;

/// Candidates beyond twice k that are kept in doubt. Any more are measured.
const MOST_IN_DOUBT: usize = 64;
/// Measuring one pair costs about as much as this many in the lanes of an exact search.
const COST_OF_MEASURING: usize = 8;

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
