//! The k nearest other points of every point.
//!
//! Neighbours are ordered by squared distance rounded to 24 significant bits, then by id. Both fit
//! in one word, which compares correctly as an integer and as an `f64`.

mod candidates;
mod each_pair;
mod narrow;
mod search;
mod shortlist;
mod wide;

pub(super) use each_pair::suits_each_pair;
use search::Search;

use super::Tree;
use super::tree::WIDE_LEAF;
use crate::input::Points;
use crate::memory::{filled, zeroed};
use crate::{Result, Runtime};

/// Insertion costs k for each of some k candidates, so longer lists are selected instead.
const MAX_SORTED_LANES: usize = 160;
/// The first lists of a [`GrowingSearch`], where longer ones cost no new search.
const FIRST_LISTS: usize = 24;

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
        Search::new(tree, Queries::own(tree), k, k, rt)?.lists(k)
    }

    /// The nearest positions in `tree` to each of `points`, which are on its scale. It must hold at
    /// least `k`. The search is fastest if successive points are near each other.
    pub fn of_others(tree: &Tree, points: &Points, k: usize, rt: &Runtime) -> Result<Self> {
        Search::new(tree, Queries { points, first: 0, are_own: false }, k, k, rt)?.lists(k)
    }

    /// Each point's nearest of other `groups`, of which it has `k` or more. `None` if the sieve cannot
    /// tell them apart. Needs [`suits_each_pair`].
    pub(super) fn outside(
        tree: &Tree,
        groups: &[u32],
        k: usize,
        rt: &Runtime,
    ) -> Result<Option<Self>> {
        Search::outside(tree, groups, k, rt)?.map(|search| search.lists(k)).transpose()
    }

    /// `summary(position, list)` for every point, without ever holding all lists. Needs `k >= 1`.
    pub fn summarise<T: Clone + Default + Send>(
        tree: &Tree,
        k: usize,
        rt: &Runtime,
        summary: impl Fn(usize, &[u32]) -> T + Sync,
    ) -> Result<Vec<T>> {
        let search = Search::new(tree, Queries::own(tree), k, k, rt)?;
        let mut summaries = filled(tree.ids.len(), T::default())?;
        let tasks = (0..).step_by(search.task_size).zip(summaries.chunks_mut(search.task_size));
        search.rt.fold(tasks, Default::default, |shortlists, (first, summaries)| {
            let mut lists = zeroed(summaries.len() * k)?;
            search.write_lists(first, k, shortlists, &mut lists)?;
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

/// [`Neighbours::search`] for a caller who learns only from the lists whether they are long enough.
pub struct GrowingSearch<'a> {
    tree: &'a Tree,
    search: Option<Search<'a>>,
    rt: Runtime<'a>,
}

impl<'a> GrowingSearch<'a> {
    pub fn new(tree: &'a Tree, rt: &Runtime<'a>) -> Self {
        Self { tree, search: None, rt: *rt }
    }

    /// Lists of `least` neighbours or more. A later call is unlikely to need more than `likely`,
    /// which is at least `least` and below the number of points.
    pub fn lists(&mut self, least: usize, likely: usize) -> Result<Neighbours> {
        let search = match self.search.take().filter(|search| search.most >= least) {
            Some(search) => search,
            None => Search::new(self.tree, Queries::own(self.tree), least, likely, &self.rt)?,
        };
        if !search.is_reusable() {
            return search.lists(search.most);
        }
        let k = (2 * least).max(FIRST_LISTS).min(search.most);
        self.search.insert(search).lists(k)
    }
}

/// The searching points: those of `points` from `first` on.
#[derive(Clone, Copy)]
struct Queries<'a> {
    points: &'a Points,
    first: usize,
    /// Whether they are the tree's own points, which must not find themselves.
    are_own: bool,
}

impl<'a> Queries<'a> {
    fn own(tree: &'a Tree) -> Self {
        Self { points: &tree.points, first: 0, are_own: true }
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
