//! Shortest paths over the neighbour graph, from a batch of sources at once.
//!
//! Sources that lie close together reach the other nodes in much the same order. So one run of
//! Dijkstra's algorithm gives an order, and sweeps along it relax all sources in vector lanes until
//! nothing changes. The result is the fixed point, which no order or vector width can alter.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f64x8};

use crate::memory::{filled, reserved, zeroed};
use crate::runtime::blocks;
use crate::{Result, Runtime};

pub const BATCH: usize = 32;

/// The length of the shortest path from each source of a batch; infinite where there is none.
pub type Lengths = [f64; BATCH];

pub struct Graph {
    /// The arcs of node `n` are `arcs[starts[n]..starts[n + 1]]`.
    starts: Vec<usize>,
    arcs: Vec<(u32, f64)>,
}

impl Graph {
    /// Joins each of `len` nodes with its `neighbours`, in both directions.
    pub fn undirected<'a>(
        len: usize,
        neighbours: impl Fn(usize) -> &'a [u32] + Sync,
        length: impl Fn(usize, usize) -> f64 + Sync,
        rt: &Runtime,
    ) -> Result<Self> {
        // Without an early exit, the comparisons run in vectors.
        let is_listed = |node: u32, by: u32| {
            neighbours(by as usize).iter().fold(false, |found, &other| found | (other == node))
        };
        let lists = rt.for_work(len * 200).map(blocks(len, 256), |nodes| {
            let mut edges = reserved(nodes.clone().map(|node| neighbours(node).len()).sum())?;
            dispatch!(rt.level(), _ => for from in nodes.map(|node| node as u32) {
                for &to in neighbours(from as usize) {
                    if from < to || !is_listed(from, to) {
                        edges.push((from, to, length(from as usize, to as usize)));
                    }
                }
            });
            Ok(edges)
        })?;
        let edges = || {
            lists.iter().flatten().map(|&(from, to, length)| (from as usize, to as usize, length))
        };
        let mut starts = zeroed(len + 1)?;
        for (from, to, _) in edges() {
            starts[from] += 1;
            starts[to] += 1;
        }
        (1..=len).for_each(|node| starts[node] += starts[node - 1]);
        let mut arcs = zeroed(starts[len])?;
        for (from, to, length) in edges() {
            for (from, to) in [(from, to), (to, from)] {
                starts[from] -= 1;
                arcs[starts[from]] = (to as u32, length);
            }
        }
        Ok(Self { starts, arcs })
    }

    #[inline(always)]
    fn arcs(&self, node: u32) -> &[(u32, f64)] {
        &self.arcs[self.starts[node as usize]..self.starts[node as usize + 1]]
    }

    /// Writes every node's path lengths from up to [`BATCH`] `sources` to `lengths`.
    pub fn shortest_paths(
        &self,
        sources: &[u32],
        lengths: &mut Vec<Lengths>,
        rt: &Runtime,
    ) -> Result<()> {
        let len = self.starts.len() - 1;
        if lengths.capacity() < len {
            *lengths = reserved(len)?;
        }
        lengths.clear();
        lengths.resize(len, [f64::INFINITY; BATCH]);
        let mut stale = zeroed(len)?;
        for (lane, &source) in sources.iter().enumerate() {
            lengths[source as usize][lane] = 0.0;
            self.arcs(source).iter().for_each(|&(next, _)| stale[next as usize] = true);
        }
        let mut order = self.nearest_first(sources, rt)?;
        // Settling the nearer nodes first saves sending each correction through the whole graph.
        let mut settled = 0;
        while settled < order.len() {
            settled = (4 * settled).max(8 * BATCH).min(order.len());
            let nodes = &mut order[..settled];
            let mut sweeps = 0;
            while dispatch!(rt.level(), simd => self.sweep(simd, nodes, lengths, &mut stale)) {
                rt.check()?;
                nodes.reverse();
                sweeps += 1;
            }
            if sweeps % 2 == 1 {
                nodes.reverse();
            }
        }
        Ok(())
    }

    /// The nodes that `sources` reach, by their distance to the nearest of them.
    fn nearest_first(&self, sources: &[u32], rt: &Runtime) -> Result<Vec<u32>> {
        let mut nearest = filled(self.starts.len() - 1, f64::INFINITY)?;
        let mut is_done = zeroed(nearest.len())?;
        let mut order = reserved(nearest.len())?;
        // The leading half of a distance above a node: the order need not be exact.
        let entry =
            |distance: f64, node: u32| Reverse(distance.to_bits() >> 32 << 32 | u64::from(node));
        sources.iter().for_each(|&source| nearest[source as usize] = 0.0);
        let mut queue: BinaryHeap<_> = sources.iter().map(|&source| entry(0.0, source)).collect();
        while let Some(node) = queue.pop().map(|Reverse(entry)| entry as u32) {
            if std::mem::replace(&mut is_done[node as usize], true) {
                continue;
            }
            if order.len() % 4096 == 0 {
                rt.check()?;
            }
            order.push(node);
            for &(next, length) in self.arcs(node) {
                let distance = nearest[node as usize] + length;
                if distance < nearest[next as usize] {
                    nearest[next as usize] = distance;
                    queue.push(entry(distance, next));
                }
            }
        }
        Ok(order)
    }

    /// Recomputes the stale `nodes` from their neighbours. True if that shortened a path.
    #[inline(always)]
    fn sweep<S: Simd>(
        &self,
        simd: S,
        nodes: &[u32],
        lengths: &mut [Lengths],
        stale: &mut [bool],
    ) -> bool {
        let mut any_changed = false;
        for &node in nodes {
            if !std::mem::take(&mut stale[node as usize]) {
                continue;
            }
            let mut best = [f64x8::splat(simd, f64::INFINITY); BATCH / 8];
            for &(next, length) in self.arcs(node) {
                for (best, lanes) in best.iter_mut().zip(lengths[next as usize].chunks_exact(8)) {
                    *best = best.min(f64x8::from_slice(simd, lanes) + length);
                }
            }
            let mut changed = false;
            for (best, lanes) in best.iter().zip(lengths[node as usize].chunks_exact_mut(8)) {
                let old = f64x8::from_slice(simd, lanes);
                changed |= best.simd_lt(old).any_true();
                best.min(old).store_slice(lanes);
            }
            if changed {
                any_changed = true;
                self.arcs(node).iter().for_each(|&(next, _)| stale[next as usize] = true);
            }
        }
        any_changed
    }
}
