//! Neighbours in wide data: each point gathers a shortlist of sieved distances, and trims it.

use fearless_simd::f32x16;
use fearless_simd::prelude::*;

use super::rounded_squared;
use crate::kernels::search::Tree;
use crate::kernels::search::sieve::{Margin, Sieve};
use crate::kernels::search::tree::WIDE_LEAF;
use crate::kernels::search::walk::{Visitor, Walker, lanes, within};

#[inline(always)]
pub(super) fn search_wide<S: Simd>(
    simd: S,
    tree: &Tree,
    sieve: &Sieve,
    shortlists: &mut [Shortlist; WIDE_LEAF],
    first: usize,
    k: usize,
    out: &mut [u32],
) {
    let mut reach = [f32x16::splat(simd, -1.0); 2];
    for (lane, shortlist) in shortlists.iter_mut().enumerate().take(out.len() / k) {
        shortlist.candidates.clear();
        (shortlist.margin, shortlist.room) = (sieve.margin(first + lane), 2 * k + 8);
        reach[lane / 16][lane % 16] = f32::INFINITY;
    }
    Walker::sieved(simd, tree, sieve).walk(first, &mut Shortlists { shortlists, reach, first, k });
    for ((shortlist, list), position) in
        shortlists.iter_mut().zip(out.chunks_exact_mut(k)).zip(first..)
    {
        shortlist.finish(tree, position, list);
    }
}

/// The points that may be among one point's neighbours: a sieved distance above a position.
#[derive(Default)]
pub(super) struct Shortlist {
    candidates: Vec<u64>,
    margin: Margin,
    room: usize,
}

fn sieved(candidate: u64) -> f32 {
    f32::from_bits((candidate >> 32) as u32)
}

impl Shortlist {
    /// Drops those that cannot be among the nearest `k`. Returns the k-th value and the limit.
    fn trim(&mut self, k: usize) -> (f32, f32) {
        let kth = sieved(*self.candidates.select_nth_unstable(k - 1).1);
        let limit = self.margin.rival_limit(kth);
        self.candidates.retain(|&candidate| sieved(candidate) <= limit);
        self.room = self.room.max(self.candidates.len() * 3 / 2);
        (kth, limit)
    }

    /// Sorts by sieved distance, and measures exactly only where that leaves the order in doubt.
    #[inline(always)]
    fn finish(&mut self, tree: &Tree, position: usize, list: &mut [u32]) {
        let (kth, limit) = self.trim(list.len());
        let doubt = (self.margin.rival_limit(limit) - kth).next_up();
        self.candidates.sort_unstable();
        let mut exact = Vec::new();
        for run in self.candidates.chunk_by_mut(|&a, &b| sieved(b) - sieved(a) <= doubt) {
            if run.len() > 1 {
                exact.clear();
                for other in run.iter().map(|&candidate| candidate as u32 as usize) {
                    let squared =
                        rounded_squared(tree.points.row(position), tree.points.row(other));
                    exact.push((squared.to_bits() | u64::from(tree.ids[other]), other as u64));
                }
                exact.sort_unstable_by_key(|&(key, _)| key);
                run.iter_mut().zip(&exact).for_each(|(candidate, &(_, other))| *candidate = other);
            }
        }
        list.iter_mut().zip(&self.candidates).for_each(|(out, &candidate)| *out = candidate as u32);
    }
}

struct Shortlists<'a, S: Simd> {
    shortlists: &'a mut [Shortlist; WIDE_LEAF],
    reach: [f32x16<S>; 2],
    first: usize,
    k: usize,
}

impl<S: Simd> Visitor<f32x16<S>, 2> for Shortlists<'_, S> {
    #[inline(always)]
    fn reach(&self) -> [f32x16<S>; 2] {
        self.reach
    }

    #[inline(always)]
    fn visit(&mut self, position: usize, squared: [f32x16<S>; 2]) {
        let own_lane = 1 << position.wrapping_sub(self.first).min(WIDE_LEAF);
        for lane in lanes(within(squared, self.reach) & !own_lane) {
            let (part, place) = (lane / 16 % 2, lane % 16);
            let shortlist = &mut self.shortlists[lane % WIDE_LEAF];
            shortlist
                .candidates
                .push(u64::from(squared[part][place].to_bits()) << 32 | position as u64);
            if shortlist.candidates.len() >= shortlist.room {
                self.reach[part][place] = shortlist.trim(self.k).1;
            }
        }
    }
}
