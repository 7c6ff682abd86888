//! Merges adjacent clusters, the best connected first, until all that remain are separated.

use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;

use super::borders::{Border, Region};
use super::separation::{Cluster, Criterion};
use crate::kernels::spanning::DisjointSets;
use crate::memory::{collected, filled, prefetch, reserved};
use crate::{Result, Runtime};

const NONE: u32 = u32::MAX;
const MERGES_PER_CHECK: usize = 16;

/// A forest with one tree for each cluster. Its nodes are the basins, and then one for each merge.
pub struct Dendrogram {
    pub basins: usize,
    pub merges: Vec<[u32; 2]>,
}

pub fn agglomerate(
    regions: Vec<Region>,
    borders: &[Border],
    criterion: Criterion,
    rt: &Runtime,
) -> Result<Dendrogram> {
    let basins = regions.len();
    let mut state = Clusters::new(regions, borders, criterion)?;
    let mut first = reserved(basins)?;
    first.extend((0..basins as u32).filter_map(|cluster| state.choose_partner(cluster)));
    let mut queue = BinaryHeap::from(first);
    let mut merges = reserved(basins)?;
    // Only each cluster's best border is queued. That of two clusters is among the candidates of
    // whichever changed last, so the best of all borders is never missed.
    while let Some(mut top) = queue.peek_mut() {
        if merges.len().is_multiple_of(MERGES_PER_CHECK) {
            rt.check()?;
        }
        let mut cluster = top.cluster();
        let Choice { priority, partner, partner_node, border } = state.choices[cluster as usize];
        let mut next = None;
        if priority == *top {
            if state.nodes[partner as usize] == partner_node {
                merges.push([state.nodes[cluster as usize], partner_node]);
                cluster =
                    state.merge([cluster, partner], border, (basins + merges.len() - 1) as u32);
            }
            next = state.choose_partner(cluster);
        }
        match next {
            Some(priority) => *top = priority,
            None => drop(PeekMut::pop(top)),
        }
    }
    Ok(Dendrogram { basins, merges })
}

/// The order of merges: by normalized cut, and then lexicographically. It is packed, together
/// with the cluster that proposes the merge, because the queue's speed is that of the cache.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Priority(u128);

impl Priority {
    fn new(cluster: u32, a: &Region, b: &Region, border: &Border) -> Self {
        let cut = border.edges.weight / a.points.weight + border.edges.weight / b.points.weight;
        // In single precision, cuts that differ by rounding alone are tied.
        let words = [(cut as f32).to_bits(), !a.first.min(b.first), !a.first.max(b.first), cluster];
        Self(words.into_iter().fold(0, |all, word| all << 32 | u128::from(word)))
    }

    fn cluster(self) -> u32 {
        self.0 as u32
    }
}

/// A cluster's best merge, which stands while its `partner` is still that node of the dendrogram.
#[derive(Clone, Copy, Default)]
struct Choice {
    priority: Priority,
    partner: u32,
    partner_node: u32,
    border: u32,
}

/// A cluster goes by the number of its lowest basin.
struct Clusters {
    criterion: Criterion,
    sets: DisjointSets,
    clusters: Vec<Cluster>,
    /// Each cluster's node in the dendrogram, or [`NONE`] once it is part of another.
    nodes: Vec<u32>,
    choices: Vec<Choice>,
    borders: Vec<Border>,
    /// The borders of each cluster. Until combined, they include repeated and inner ones.
    adjacency: Vec<Vec<u32>>,
    /// Scratch space: the border with each neighbour of one cluster, and otherwise [`NONE`].
    border_with: Vec<u32>,
}

impl Clusters {
    fn new(regions: Vec<Region>, borders: &[Border], criterion: Criterion) -> Result<Self> {
        let len = regions.len();
        let mut degrees = filled(len, 0)?;
        borders.iter().flat_map(|border| border.sides).for_each(|side| degrees[side as usize] += 1);
        let mut adjacency = reserved(len)?;
        for degree in degrees {
            adjacency.push(reserved(degree)?);
        }
        for (border, number) in borders.iter().zip(0..) {
            border.sides.iter().for_each(|&side| adjacency[side as usize].push(number));
        }
        Ok(Self {
            criterion,
            sets: DisjointSets::new(len),
            clusters: collected(regions.into_iter().map(|region| criterion.basin(region)))?,
            choices: filled(len, Choice::default())?,
            nodes: collected(0..len as u32)?,
            borders: collected(borders.iter().copied())?,
            adjacency,
            border_with: filled(len, NONE)?,
        })
    }

    /// Leaves `cluster` one border with each neighbour, which is that border's second side.
    fn combine_borders(&mut self, cluster: u32) {
        for &number in &self.adjacency[cluster as usize] {
            fetch(&self.borders[number as usize]);
        }
        self.adjacency[cluster as usize].retain(|&number| {
            let border = &mut self.borders[number as usize];
            let [a, b] = border.sides.map(|side| self.sets.find(side));
            if a == b {
                return false;
            }
            let neighbour = if a == cluster { b } else { a };
            let kept = &mut self.border_with[neighbour as usize];
            if *kept == NONE {
                fetch(&self.clusters[neighbour as usize]);
                (*kept, border.sides) = (number, [cluster, neighbour]);
                return true;
            }
            // With equal sides, it drops out of the neighbour's list too.
            border.sides = [cluster; 2];
            let border = *border;
            self.borders[*kept as usize].absorb(&border);
            false
        });
    }

    /// Returns the priority of the best merge that `cluster` is allowed, if any.
    fn choose_partner(&mut self, cluster: u32) -> Option<Priority> {
        self.combine_borders(cluster);
        let own = &self.clusters[cluster as usize];
        let mut best = Choice::default();
        for &number in &self.adjacency[cluster as usize] {
            let border = &self.borders[number as usize];
            let partner = border.sides[1];
            self.border_with[partner as usize] = NONE;
            let other = &self.clusters[partner as usize];
            let priority = Priority::new(cluster, &own.region, &other.region, border);
            if priority > best.priority && !self.criterion.keeps_apart(border, own, other) {
                let partner_node = self.nodes[partner as usize];
                best = Choice { priority, partner, partner_node, border: number };
            }
        }
        self.choices[cluster as usize] = best;
        Some(best.priority).filter(|&priority| priority != Priority::default())
    }

    /// Returns the number of the merged cluster, which is now `node`.
    fn merge(&mut self, [a, b]: [u32; 2], border: u32, node: u32) -> u32 {
        self.sets.join(a, b);
        let (kept, gone) = (a.min(b) as usize, a.max(b) as usize);
        let border = &self.borders[border as usize];
        self.clusters[kept] =
            self.criterion.merge(border, &self.clusters[kept], &self.clusters[gone]);
        let borders = std::mem::take(&mut self.adjacency[gone]);
        self.adjacency[kept].extend(borders);
        (self.nodes[kept], self.nodes[gone]) = (node, NONE);
        self.choices[gone] = Choice::default();
        kept as u32
    }
}

/// Merges come in no spatial order, so most of their time would go to waiting for memory.
#[inline(always)]
fn fetch<T>(item: &T) {
    let address = std::ptr::from_ref(item).addr();
    prefetch(address & !63..address + size_of::<T>());
}
