//! The k nearest other points of every point.
//!
//! Neighbours are ordered by squared distance rounded to 24 significant bits, then by id. Both fit
//! in one word, which compares correctly as an integer and as an `f64`.

mod each_pair;
mod shortlists;
mod sorted_lanes;

use each_pair::search_each_pair;
use fearless_simd::dispatch;
use shortlists::{Shortlist, search_wide};
use sorted_lanes::search_narrow;

use super::sieve::Sieve;
use super::sifting::Sifter;
use super::tree::{ID_BITS, WIDE_LEAF};
use super::walk::Walker;
use super::{Tree, resolved};
use crate::input::Points;
use crate::kernels::distance::squared_distance;
use crate::kernels::rowwise::squared_length;
use crate::memory::{filled, zeroed};
use crate::{Result, Runtime};

const ID_MASK: u64 = (1 << ID_BITS) - 1;
/// Insertion costs k for each of some k candidates, so longer lists are selected instead.
const MAX_SORTED_LANES: usize = 160;

/// `squared` rounded to 24 significant bits, ties to even.
#[inline(always)]
pub fn rounded(squared: f64) -> f64 {
    let bits = squared.to_bits();
    f64::from_bits((bits + ID_MASK / 2 + (bits >> ID_BITS & 1)) & !ID_MASK)
}

/// The squared distance by which neighbours are ordered.
#[inline(always)]
pub fn rounded_squared(a: &[f64], b: &[f64]) -> f64 {
    // Summing in lanes is faster, and nearly always too far from a boundary to round otherwise.
    if a.len() >= 16 {
        let squared = squared_length(a, b);
        let error = squared * (a.len() + 2) as f64 * f64::EPSILON;
        if rounded(squared - error) == rounded(squared + error) {
            return rounded(squared);
        }
    }
    rounded(squared_distance(a, b))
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
        Self::of_all(tree, Seekers::own(tree, 0), k, rt)
    }

    /// The nearest positions in `tree` to each of `points`, which are on its scale. It must hold at
    /// least `k`. The search is fastest if successive points are near each other.
    pub fn of_others(tree: &Tree, points: &Points, k: usize, rt: &Runtime) -> Result<Self> {
        Self::of_all(tree, Seekers { points, first: 0, are_own: false }, k, rt)
    }

    fn of_all(tree: &Tree, seekers: Seekers, k: usize, rt: &Runtime) -> Result<Self> {
        let mut lists = zeroed(seekers.points.len().saturating_mul(k))?;
        if k > 0 && seekers.are_own && search_each_pair(tree, k, &mut lists, rt)? {
            check_resolved(tree, 0, k, &lists)?;
        } else if k > 0 {
            let search = Search::new(tree, seekers.points.len(), k, rt)?;
            let tasks = (0..).step_by(search.task_size).zip(lists.chunks_mut(search.task_size * k));
            search.rt.fold(tasks, Default::default, |shortlists, (first, lists)| {
                search.write_lists(Seekers { first, ..seekers }, shortlists, lists)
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
        let search = Search::new(tree, tree.ids.len(), k, rt)?;
        let mut summaries = filled(tree.ids.len(), T::default())?;
        let tasks = (0..).step_by(search.task_size).zip(summaries.chunks_mut(search.task_size));
        search.rt.fold(tasks, Default::default, |shortlists, (first, summaries)| {
            let mut lists = zeroed(summaries.len() * k)?;
            search.write_lists(Seekers::own(tree, first), shortlists, &mut lists)?;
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

/// The searching points: those of `points` from `first` on.
#[derive(Clone, Copy)]
struct Seekers<'a> {
    points: &'a Points,
    first: usize,
    /// Whether they are the tree's own points, which must not find themselves.
    are_own: bool,
}

impl<'a> Seekers<'a> {
    fn own(tree: &'a Tree, first: usize) -> Self {
        Self { points: &tree.points, first, are_own: true }
    }

    #[inline(always)]
    fn home(self) -> Option<usize> {
        self.are_own.then_some(self.first)
    }

    /// The bit of the lane that holds the point at `position`; otherwise none, or one beyond all lanes.
    #[inline(always)]
    fn own_lane(self, position: usize) -> u64 {
        u64::from(self.are_own) << position.wrapping_sub(self.first).min(WIDE_LEAF)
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
    fn new(tree: &'a Tree, seekers: usize, k: usize, rt: &Runtime<'a>) -> Result<Self> {
        let needs_sieve = tree.sieve.is_none() && k > MAX_SORTED_LANES;
        Ok(Self {
            tree,
            k,
            extra_sieve: needs_sieve.then(|| Sieve::new(tree, rt)).transpose()?,
            positions: tree.positions()?,
            task_size: if needs_sieve { WIDE_LEAF } else { tree.task_size() },
            rt: rt.for_work(seekers * (k + 4) * tree.points.dims() * 5),
        })
    }

    fn write_lists(
        &self,
        seekers: Seekers,
        shortlists: &mut [Shortlist; WIDE_LEAF],
        lists: &mut [u32],
    ) -> Result<()> {
        let Self { tree, k, rt, .. } = *self;
        let is_done = match tree.sieve.as_ref().or(self.extra_sieve.as_ref()) {
            Some(sieve) => dispatch!(rt.level(), simd => {
                search_wide(Sifter::new(simd, tree, sieve, &rt), shortlists, seekers, k, lists)
            })?,
            None => false,
        };
        if !is_done {
            dispatch!(rt.level(), simd => match tree.points.dims() {
                // A constant width turns the loops over columns into straight code.
                2 => search_narrow(Walker::exact(simd, tree, 2), &self.positions, seekers, k, lists),
                dims => search_narrow(Walker::exact(simd, tree, dims), &self.positions, seekers, k, lists),
            });
        }
        seekers.home().map_or(Ok(()), |first| check_resolved(tree, first, k, lists))
    }
}

/// Fails if a point from position `first` on is too near its first neighbour to measure.
fn check_resolved(tree: &Tree, first: usize, k: usize, lists: &[u32]) -> Result<()> {
    for (list, position) in lists.chunks_exact(k).zip(first..) {
        resolved(squared_length(tree.points.row(position), tree.points.row(list[0] as usize)))?;
    }
    Ok(())
}
