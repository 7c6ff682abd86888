//! Neighbours among all rows, copies included, from one search among the distinct rows.

use super::distinct::{Distinct, Ties};
use super::search::{GrowingSearch, Neighbours, Tree};
use crate::input::{NOISE, Partition, Space};
use crate::memory::reserved;
use crate::{Result, Runtime};

/// A *node* is a row's place when the tree's positions are expanded into their copies.
pub struct RowNeighbours {
    pub tree: Tree,
    /// The nodes at position `p` are `starts[p]..starts[p + 1]`.
    starts: Vec<u32>,
    /// Each node's position.
    pub positions: Vec<u32>,
    /// Each node's row of X.
    pub rows: Vec<u32>,
    /// For each position, how many of its copies are not among the nodes.
    pub surplus: Vec<u32>,
}

impl RowNeighbours {
    /// [`score_by_noise`] on the neighbours of the rows that are not noise.
    ///
    /// Only the first `most_copies` copies of a row become nodes.
    pub fn score_each<T>(
        space: &Space,
        partitions: &[&Partition],
        most_copies: usize,
        rt: &Runtime,
        score: impl Fn(&Self, &[&Partition]) -> Result<Vec<T>>,
    ) -> Result<Vec<T>> {
        score_by_noise(partitions, |kept, alike| {
            score(&Self::new(space, kept, most_copies, Ties::ByValue, rt)?, alike)
        })
    }

    pub fn new(
        space: &Space,
        kept: &[u32],
        most_copies: usize,
        ties: Ties,
        rt: &Runtime,
    ) -> Result<Self> {
        let points = space.points(kept, rt)?;
        let distinct = Distinct::of(&points, rt)?;
        let distinct = if ties == Ties::ByRow { distinct.in_row_order()? } else { distinct };
        let (distinct, tree) = distinct.and_tree(points, rt)?;
        let (mut positions, mut rows) = (reserved(kept.len())?, reserved(kept.len())?);
        let (mut starts, mut surplus) =
            (reserved(distinct.count() + 1)?, reserved(distinct.count())?);
        starts.push(0);
        for (&id, position) in tree.ids().iter().zip(0..) {
            let copies = distinct.copies(id as usize);
            surplus.push(copies.len().saturating_sub(most_copies) as u32);
            rows.extend(copies.iter().take(most_copies).map(|&copy| kept[copy as usize]));
            positions.resize(rows.len(), position);
            starts.push(rows.len() as u32);
        }
        Ok(Self { tree, starts, positions, rows, surplus })
    }

    /// The nodes at `position`, lowest row first.
    pub fn nodes_at(&self, position: u32) -> std::ops::Range<u32> {
        self.starts[position as usize]..self.starts[position as usize + 1]
    }

    /// The other nodes, nearest first: the copies of `node`, then those at its `nearest` positions.
    pub fn nodes_from(&self, node: u32, nearest: &[u32]) -> impl Iterator<Item = u32> + Clone {
        let copies = self.nodes_at(self.positions[node as usize]).filter(move |&copy| copy != node);
        copies.chain(nearest.iter().flat_map(|&other| self.nodes_at(other)))
    }

    pub fn point(&self, node: usize) -> &[f64] {
        self.tree.points().row(self.positions[node] as usize)
    }

    /// [`Tree::length`] between two nodes.
    #[inline(always)]
    pub fn length(&self, a: usize, b: usize) -> f64 {
        self.tree.length(self.positions[a] as usize, self.positions[b] as usize)
    }

    /// The `k` nearest other nodes of each node. There must be more than `k`.
    pub fn search(&self, k: usize, rt: &Runtime) -> Result<Neighbours> {
        let most = self.tree.ids().len() - 1;
        self.with_copies(Neighbours::search(&self.tree, k.min(most), rt)?, k)
    }

    /// [`GrowingSearch::lists`] for the nodes.
    pub fn growing_search<'a>(
        &'a self,
        rt: &Runtime<'a>,
    ) -> impl FnMut(usize, usize) -> Result<Neighbours> + use<'a> {
        let (mut search, most) = (GrowingSearch::new(&self.tree, rt), self.tree.ids().len() - 1);
        move |least, likely| {
            let distinct = search.lists(least.min(most), likely.min(most))?;
            let k = if distinct.k() == most { likely.max(most) } else { distinct.k() };
            self.with_copies(distinct, k)
        }
    }

    /// Lists of `k` nodes, from the lists of the `distinct` positions.
    fn with_copies(&self, distinct: Neighbours, k: usize) -> Result<Neighbours> {
        if self.tree.ids().len() == self.rows.len() {
            return Ok(distinct);
        }
        let mut lists = reserved(self.rows.len().saturating_mul(k))?;
        for (&position, node) in self.positions.iter().zip(0..) {
            lists.extend(self.nodes_from(node, distinct.of(position as usize)).take(k));
        }
        Ok(Neighbours::from_lists(lists, k))
    }
}

/// Calls `score` on the rows that are not noise, once for each set of `partitions` that agree on
/// those, and returns its results in their order.
pub fn score_by_noise<T>(
    partitions: &[&Partition],
    score: impl Fn(&[u32], &[&Partition]) -> Result<Vec<T>>,
) -> Result<Vec<T>> {
    fn clustered(partition: &Partition) -> impl Iterator<Item = bool> {
        partition.codes().iter().map(|&code| code != NOISE)
    }
    let mut results = Vec::new();
    let mut waiting: Vec<(usize, &Partition)> = partitions.iter().copied().enumerate().collect();
    while let Some(&(_, first)) = waiting.first() {
        let (places, alike): (Vec<usize>, Vec<&Partition>) =
            waiting.extract_if(.., |(_, other)| clustered(other).eq(clustered(first))).unzip();
        let mut rows = reserved(first.clustered_rows())?;
        rows.extend((0..).zip(clustered(first)).filter(|&(_, kept)| kept).map(|(row, _)| row));
        results.extend(places.into_iter().zip(score(&rows, &alike)?));
    }
    results.sort_by_key(|&(place, _)| place);
    Ok(results.into_iter().map(|(_, result)| result).collect())
}
