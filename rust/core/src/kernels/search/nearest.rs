//! The k nearest other points of every point.
//!
//! Neighbours are ordered by squared distance rounded to 24 significant bits, then by id. Both fit
//! in one word, which compares correctly as an integer and as an `f64`.

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x16, f64x8, u64x8};

use super::sieve::{Margin, Sieve};
use super::tree::{ID_BITS, NARROW_LEAF, WIDE_LEAF};
use super::walk::{Visitor, Walker, lanes, within};
use super::{Tree, resolved};
use crate::kernels::distance::squared_distance;
use crate::kernels::rowwise::squared_length;
use crate::memory::filled;
use crate::{Result, Runtime};

const ID_MASK: u64 = (1 << ID_BITS) - 1;
/// Insertion costs k for each of some k candidates, so longer lists are selected instead.
const MAX_SORTED_LANES: usize = 96;

/// `squared` rounded to 24 significant bits, ties to even.
#[inline(always)]
pub fn rounded(squared: f64) -> f64 {
    let bits = squared.to_bits();
    f64::from_bits((bits + ID_MASK / 2 + (bits >> ID_BITS & 1)) & !ID_MASK)
}

/// One list of `k` neighbours for each point, nearest first.
pub struct Neighbours {
    k: usize,
    lists: Vec<u32>,
}

impl Neighbours {
    pub fn from_lists(lists: Vec<u32>, k: usize) -> Self {
        Self { k, lists }
    }

    /// Points and neighbours are positions in `tree`, which must hold more than `k` distinct points.
    pub fn search(tree: &Tree, k: usize, rt: &Runtime) -> Result<Self> {
        let mut lists = filled(tree.ids.len().saturating_mul(k), 0)?;
        if k > 0 {
            let search = Search::new(tree, k, rt)?;
            let tasks = (0..).step_by(search.task_size).zip(lists.chunks_mut(search.task_size * k));
            search.rt.fold(tasks, Default::default, |shortlists, (first, lists)| {
                search.write_lists(first, shortlists, lists)
            })?;
        }
        Ok(Self { k, lists })
    }

    /// `summary(position, list)` for every point, without ever holding all lists. Needs `k >= 1`.
    pub fn summarise<T: Clone + Default + Send>(
        tree: &Tree,
        k: usize,
        rt: &Runtime,
        summary: impl Fn(usize, &[u32]) -> T + Sync,
    ) -> Result<Vec<T>> {
        let search = Search::new(tree, k, rt)?;
        let mut summaries = filled(tree.ids.len(), T::default())?;
        let tasks = (0..).step_by(search.task_size).zip(summaries.chunks_mut(search.task_size));
        search.rt.fold(tasks, Default::default, |shortlists, (first, summaries)| {
            let mut lists = filled(summaries.len() * k, 0)?;
            search.write_lists(first, shortlists, &mut lists)?;
            for ((out, list), position) in
                summaries.iter_mut().zip(lists.chunks_exact(k)).zip(first..)
            {
                *out = summary(position, list);
            }
            Ok(())
        })?;
        Ok(summaries)
    }

    pub fn k(&self) -> usize {
        self.k
    }

    #[inline(always)]
    pub fn of(&self, point: usize) -> &[u32] {
        &self.lists[point * self.k..][..self.k]
    }
}

struct Search<'a> {
    tree: &'a Tree,
    k: usize,
    /// Made for a narrow tree when the lists are too long to keep sorted.
    extra_sieve: Option<Sieve>,
    positions: Vec<u32>,
    task_size: usize,
    rt: Runtime<'a>,
}

impl<'a> Search<'a> {
    fn new(tree: &'a Tree, k: usize, rt: &Runtime<'a>) -> Result<Self> {
        let needs_sieve = tree.sieve.is_none() && k > MAX_SORTED_LANES;
        Ok(Self {
            tree,
            k,
            extra_sieve: needs_sieve.then(|| Sieve::new(tree, rt)).transpose()?,
            positions: tree.positions()?,
            task_size: if needs_sieve { WIDE_LEAF } else { tree.task_size() },
            rt: rt.for_work(tree.ids.len() * k * tree.points.dims() * 5),
        })
    }

    /// Fills `lists` for the points from position `first` on.
    fn write_lists(
        &self,
        first: usize,
        shortlists: &mut [Shortlist; WIDE_LEAF],
        lists: &mut [u32],
    ) -> Result<()> {
        let Self { tree, k, .. } = *self;
        dispatch!(self.rt.level(), simd => match tree.sieve.as_ref().or(self.extra_sieve.as_ref()) {
            None => search_narrow(simd, tree, &self.positions, first, k, lists),
            Some(sieve) => search_wide(simd, tree, sieve, shortlists, first, k, lists),
        });
        for (list, position) in lists.chunks_exact(k).zip(first..) {
            resolved(squared_length(tree.points.row(position), tree.points.row(list[0] as usize)))?;
        }
        Ok(())
    }
}

#[inline(always)]
fn search_narrow<S: Simd>(
    simd: S,
    tree: &Tree,
    positions: &[u32],
    first: usize,
    k: usize,
    out: &mut [u32],
) {
    let unset = f64x8::splat(simd, f64::INFINITY);
    let mut walker = Walker::exact(simd, tree);
    let mut best = SortedLanes { simd, ids: &tree.ids, first, keys: vec![unset; k], worst: unset };
    for out in out.chunks_mut(NARROW_LEAF * k) {
        walker.walk(best.first, &mut best);
        for (lane, list) in out.chunks_exact_mut(k).enumerate() {
            for (neighbour, keys) in list.iter_mut().zip(&best.keys) {
                *neighbour = positions[(keys[lane].to_bits() & ID_MASK) as usize];
            }
        }
        best.first += NARROW_LEAF;
        best.keys.fill(unset);
        best.worst = unset;
    }
}

/// A sorted list of keys down each lane. Minima and maxima insert into all lanes at once.
struct SortedLanes<'a, S: Simd> {
    simd: S,
    ids: &'a [u32],
    first: usize,
    keys: Vec<f64x8<S>>,
    worst: f64x8<S>,
}

impl<S: Simd> Visitor<f64x8<S>, 1> for SortedLanes<'_, S> {
    #[inline(always)]
    fn reach(&self) -> [f64x8<S>; 1] {
        // A slightly larger distance can still round to the worst one, and win on its id.
        [self.worst * (1.0 + f64::from(f32::EPSILON))]
    }

    #[inline(always)]
    fn visit(&mut self, position: usize, [squared]: [f64x8<S>; 1]) {
        let bits: u64x8<S> = squared.to_bits();
        let bits = (bits + ID_MASK / 2 + ((bits >> ID_BITS) & 1)) & !ID_MASK;
        let mut new = f64x8::from_bits(bits | u64::from(self.ids[position]));
        let own_lane = position.wrapping_sub(self.first);
        if own_lane < NARROW_LEAF {
            let is_own = <f64x8<S> as SimdBase<S>>::Mask::from_bitmask(self.simd, 1 << own_lane);
            new = is_own.select(f64x8::splat(self.simd, f64::INFINITY), new);
        }
        if !new.simd_lt(self.worst).any_true() {
            return;
        }
        // Each place takes its predecessor, the new key or itself, whichever is in the middle.
        let mut previous = f64x8::splat(self.simd, 0.0);
        for key in &mut self.keys {
            let old = *key;
            self.worst = old.min(new).max(previous);
            (*key, previous) = (self.worst, old);
        }
    }
}

#[inline(always)]
fn search_wide<S: Simd>(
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
struct Shortlist {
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
    fn finish(&mut self, tree: &Tree, position: usize, list: &mut [u32]) {
        let (kth, limit) = self.trim(list.len());
        let doubt = (self.margin.rival_limit(limit) - kth).next_up();
        self.candidates.sort_unstable();
        for run in self.candidates.chunk_by_mut(|&a, &b| sieved(b) - sieved(a) <= doubt) {
            if run.len() > 1 {
                run.sort_by_cached_key(|&candidate| {
                    let other = candidate as u32 as usize;
                    let squared =
                        squared_distance(tree.points.row(position), tree.points.row(other));
                    rounded(squared).to_bits() | u64::from(tree.ids[other])
                });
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
