//! Neighbours in wide data: each point gathers a shortlist of sieved distances, and trims it.

use fearless_simd::f32x16;
use fearless_simd::prelude::*;

use super::{Seekers, rounded, rounded_squared};
use crate::Result;
use crate::kernels::search::Tree;
use crate::kernels::search::sieve::Margin;
use crate::kernels::search::sifting::Sifter;
use crate::kernels::search::tree::WIDE_LEAF;
use crate::kernels::search::walk::{Visitor, lanes, within};
use crate::memory::reserved;

/// False, with `out` unwritten, if the sieve cannot tell the candidates apart.
#[inline(always)]
pub(super) fn search_wide<S: Simd>(
    mut sifter: Sifter<S>,
    shortlists: &mut [Shortlist; WIDE_LEAF],
    seekers: Seekers,
    k: usize,
    out: &mut [u32],
) -> Result<bool> {
    let (tree, simd) = (sifter.tree(), sifter.simd());
    let rows: [usize; WIDE_LEAF] = std::array::from_fn(|lane| seekers.first + lane);
    let Some(margins) = sifter.load(seekers.points, &rows[..out.len() / k])? else {
        return Ok(false);
    };
    let mut reach = [f32x16::splat(simd, f32::NEG_INFINITY); 2];
    for (lane, shortlist) in shortlists.iter_mut().enumerate().take(out.len() / k) {
        shortlist.candidates.clear();
        (shortlist.margin, shortlist.room) = (margins[lane], 2 * k + 8);
        reach[lane / 16][lane % 16] = f32::INFINITY;
    }
    let most = sifter.most_in_doubt(seekers.are_own).saturating_add(2 * k);
    let mut visitor = Shortlists { shortlists, reach, seekers, k, most, is_crowded: false };
    sifter.walk(seekers.home(), &mut visitor);
    if visitor.is_crowded {
        return Ok(false);
    }
    let patterns = tree.patterns.as_ref().filter(|_| seekers.are_own);
    for ((shortlist, list), row) in shortlists.iter_mut().zip(out.chunks_exact_mut(k)).zip(rows) {
        shortlist.finish(
            tree,
            list,
            #[inline(always)]
            |other| match patterns {
                Some(patterns) => rounded(patterns.squared_distance(&tree.points, row, other)),
                None => rounded_squared(seekers.points.row(row), tree.points.row(other)),
            },
        );
    }
    Ok(true)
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
    pub fn new(margin: Margin, k: usize) -> Result<Self> {
        Ok(Self { candidates: reserved(2 * k + 8)?, margin, room: 2 * k + 8 })
    }

    pub fn len(&self) -> usize {
        self.candidates.len()
    }

    /// True once it is time to [`Self::trim`].
    #[inline(always)]
    pub fn push(&mut self, sieved: f32, position: usize) -> bool {
        self.candidates
            .push((sieved.to_bits().cast_signed().max(0) as u64) << 32 | position as u64);
        self.candidates.len() >= self.room
    }

    /// Drops those that cannot be among the nearest `k`. Returns the limit.
    pub fn trim(&mut self, k: usize) -> f32 {
        let kth = sieved(*self.candidates.select_nth_unstable(k - 1).1);
        let limit = self.margin.rival_limit(kth);
        self.candidates.retain(|&candidate| sieved(candidate) <= limit);
        self.room = self.room.max(self.candidates.len() * 3 / 2);
        limit
    }

    /// Sorts by sieved distance, and measures exactly only where that leaves the order in doubt.
    #[inline(always)]
    pub fn finish(&mut self, tree: &Tree, list: &mut [u32], measure: impl Fn(usize) -> f64) {
        let limit = self.trim(list.len());
        let doubt = (self.margin.rival_limit(limit) - limit).next_up();
        self.candidates.sort_unstable();
        let mut exact = Vec::new();
        for run in self.candidates.chunk_by_mut(|&a, &b| sieved(b) - sieved(a) <= doubt) {
            if run.len() > 1 {
                exact.clear();
                for other in run.iter().map(|&candidate| candidate as u32 as usize) {
                    exact.push((
                        measure(other).to_bits() | u64::from(tree.ids[other]),
                        other as u64,
                    ));
                }
                if exact.len() > list.len() {
                    exact.select_nth_unstable_by_key(list.len(), |&(key, _)| key);
                    exact.truncate(list.len());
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
    seekers: Seekers<'a>,
    k: usize,
    /// The longest shortlist worth measuring pair by pair, and whether one has outgrown that.
    most: usize,
    is_crowded: bool,
}

impl<S: Simd> Visitor<f32x16<S>, 2> for Shortlists<'_, S> {
    #[inline(always)]
    fn reach(&self) -> [f32x16<S>; 2] {
        self.reach
    }

    #[inline(always)]
    fn visit(&mut self, position: usize, squared: [f32x16<S>; 2]) {
        for lane in lanes(within(squared, self.reach) & !self.seekers.own_lane(position)) {
            let (part, place) = (lane / 16 % 2, lane % 16);
            let shortlist = &mut self.shortlists[lane % WIDE_LEAF];
            if shortlist.push(squared[part][place], position) {
                self.reach[part][place] = shortlist.trim(self.k);
                self.is_crowded |= shortlist.candidates.len() > self.most;
            }
        }
    }

    #[inline(always)]
    fn skips(&self, _: usize) -> bool {
        self.is_crowded
    }
}
