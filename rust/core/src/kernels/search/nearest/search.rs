//! Choosing how to search, and writing the lists a task at a time.

use std::sync::{Mutex, PoisonError};

use fearless_simd::dispatch;

use super::each_pair::{MAX_NEIGHBOURS, shortlist_each_pair, suits_each_pair};
use super::narrow::search_narrow;
use super::shortlist::{Refiner, Shortlist};
use super::wide::search_wide;
use super::{MAX_SORTED_LANES, Neighbours, Queries};
use crate::kernels::pairs::DistanceMatrix;
use crate::kernels::search::measuring::ID_MASK;
use crate::kernels::search::sieve::Sieve;
use crate::kernels::search::sifting::Sifter;
use crate::kernels::search::tree::WIDE_LEAF;
use crate::kernels::search::walk::Walker;
use crate::kernels::search::{Tree, resolved};
use crate::memory::{reserved, zeroed};
use crate::{Result, Runtime};

/// Shortlists that memory limits to fewer neighbours than this would too often be too short.
const MIN_LIMITED_LISTS: usize = 64;

enum Method<'a> {
    /// Each task walks through the tree, and through the sieve first if there is one.
    Walk(Option<&'a Sieve>),
    /// All pairs have been sifted, and the shortlists are to be put in order.
    Shortlists(Vec<Mutex<Shortlist>>),
    /// The tree has the matrix of all distances.
    Matrix,
}

pub(super) struct Search<'a> {
    tree: &'a Tree,
    queries: Queries<'a>,
    method: Method<'a>,
    positions: Vec<u32>,
    /// Whether each list starts with the nearest point of all, which must be far enough to measure.
    checks_nearest: bool,
    /// The longest lists that it can write.
    pub most: usize,
    pub task_size: usize,
    pub rt: Runtime<'a>,
}

impl<'a> Search<'a> {
    /// For lists of `least` neighbours, and of `likely` if memory allows.
    pub fn new(
        tree: &'a Tree,
        queries: Queries<'a>,
        least: usize,
        likely: usize,
        rt: &Runtime<'a>,
    ) -> Result<Self> {
        let (len, dims) = (tree.ids.len(), tree.points.dims());
        let with = |method, most| Self::with(method, tree, queries, most, rt);
        if likely == 0 {
            return with(Method::Walk(None), 0);
        }
        if queries.are_own {
            let mut needs_matrix = tree.is_short || tree.matrix.get().is_some();
            let most = likely.min((MAX_NEIGHBOURS / len).max(least).max(MIN_LIMITED_LISTS));
            if !needs_matrix && suits_each_pair(tree, most, rt)? {
                if let Some(shortlists) = shortlist_each_pair(tree, None, most, rt)? {
                    return with(Method::Shortlists(shortlists), most);
                }
                needs_matrix = DistanceMatrix::fits(len, dims);
            }
            if needs_matrix {
                tree.matrix(rt)?;
                return with(Method::Matrix, len - 1);
            }
        }
        let needs_sieve = tree.is_wide() || likely > MAX_SORTED_LANES;
        with(Method::Walk(needs_sieve.then(|| tree.sieve(rt)).transpose()?), likely)
    }

    /// As [`Neighbours::outside`].
    pub fn outside(
        tree: &'a Tree,
        groups: &[u32],
        k: usize,
        rt: &Runtime<'a>,
    ) -> Result<Option<Self>> {
        let Some(lists) = shortlist_each_pair(tree, Some(groups), k, rt)? else { return Ok(None) };
        let search = Self::with(Method::Shortlists(lists), tree, Queries::own(tree), k, rt)?;
        Ok(Some(Self { checks_nearest: false, ..search }))
    }

    fn with(
        method: Method<'a>,
        tree: &'a Tree,
        queries: Queries<'a>,
        most: usize,
        rt: &Runtime<'a>,
    ) -> Result<Self> {
        Ok(Self {
            tree,
            queries,
            positions: tree.positions()?,
            checks_nearest: queries.are_own,
            most,
            task_size: if let Method::Walk(None) = method { tree.task_size() } else { WIDE_LEAF },
            method,
            rt: rt.for_work(queries.points.len() * (most + 4) * tree.points.dims() * 5),
        })
    }

    /// Whether further lists cost much less than the first.
    pub fn is_reusable(&self) -> bool {
        !matches!(self.method, Method::Walk(_))
    }

    pub fn lists(&self, k: usize) -> Result<Neighbours> {
        let mut lists = zeroed(self.queries.points.len().saturating_mul(k))?;
        // With k = 0 there are no lists, and so no tasks.
        let tasks = (0..).step_by(self.task_size).zip(lists.chunks_mut(self.task_size * k.max(1)));
        self.rt.fold(tasks, Default::default, |shortlists, (first, lists)| {
            self.write_lists(first, k, shortlists, lists)
        })?;
        Ok(Neighbours { k, lists })
    }

    /// Writes the `lists` of one task's queries, from `first` on. `shortlists` is scratch space.
    pub fn write_lists(
        &self,
        first: usize,
        k: usize,
        shortlists: &mut [Shortlist; WIDE_LEAF],
        lists: &mut [u32],
    ) -> Result<()> {
        let (tree, queries) = (self.tree, Queries { first, ..self.queries });
        match &self.method {
            Method::Walk(sieve) => self.walk(*sieve, queries, k, shortlists, lists)?,
            Method::Shortlists(all) => {
                let mut refiner = Refiner::new(tree, queries, self.rt.level());
                for (list, position) in lists.chunks_exact_mut(k).zip(first..) {
                    let mut shortlist =
                        all[position].lock().unwrap_or_else(PoisonError::into_inner);
                    shortlist.finish(position, &mut refiner, list);
                }
            }
            Method::Matrix => {
                let mut tasks = lists.chunks_exact_mut(k).zip(first..);
                tasks.try_for_each(|(list, position)| self.select(position, list))?;
            }
        }
        if self.checks_nearest {
            for (list, position) in lists.chunks_exact(k).zip(first..) {
                resolved(tree.rounded_squared(position, list[0] as usize))?;
            }
        }
        Ok(())
    }

    fn walk(
        &self,
        sieve: Option<&Sieve>,
        queries: Queries,
        k: usize,
        shortlists: &mut [Shortlist; WIDE_LEAF],
        lists: &mut [u32],
    ) -> Result<()> {
        let Self { tree, rt, .. } = *self;
        if let Some(sieve) = sieve
            && dispatch!(rt.level(), simd => {
                search_wide(Sifter::new(simd, tree, sieve, &rt), shortlists, queries, k, lists)
            })?
        {
            return Ok(());
        }
        dispatch!(rt.level(), simd => match tree.points.dims() {
            // A constant width turns the loops over columns into straight code.
            2 => search_narrow(Walker::exact(simd, tree, 2), &self.positions, queries, k, lists),
            dims => search_narrow(Walker::exact(simd, tree, dims), &self.positions, queries, k, lists),
        });
        Ok(())
    }

    /// Writes the `list` of `position` from its distances to all points.
    fn select(&self, position: usize, list: &mut [u32]) -> Result<()> {
        let ids = self.tree.ids.iter().enumerate();
        let mut keys = reserved(ids.len())?;
        keys.extend(ids.filter(|&(other, _)| other != position).map(|(other, &id)| {
            self.tree.rounded_squared(position, other).to_bits() | u64::from(id)
        }));
        keys.select_nth_unstable(list.len() - 1);
        keys[..list.len()].sort_unstable();
        for (out, key) in list.iter_mut().zip(keys) {
            *out = self.positions[(key & ID_MASK) as usize];
        }
        Ok(())
    }
}
