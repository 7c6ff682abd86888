//! Merges adjacent clusters, the best connected first, until all that remain are separated.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::borders::{Border, Region};
use super::separation::{Cluster, Criterion};
use crate::kernels::search::rounded;
use crate::kernels::spanning::DisjointSets;
use crate::memory::{collected, filled, reserved};
use crate::{Result, Runtime};

const NONE: u32 = u32::MAX;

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
    first.extend((0..basins as u32).filter_map(|cluster| state.best_candidate(cluster)));
    let mut queue = BinaryHeap::from(first);
    let mut merges = reserved(basins)?;
    // Only each cluster's best border is queued. That of two clusters is among the candidates of
    // whichever changed last, so the best of all borders is never missed.
    while let Some(candidate) = queue.pop() {
        rt.check()?;
        let is_current =
            |side: usize| state.nodes[candidate.sides[side] as usize] == candidate.nodes[side];
        if is_current(0) {
            let mut cluster = candidate.sides[0];
            if is_current(1) {
                cluster = state.merge(&candidate, (basins + merges.len()) as u32);
                merges.push(candidate.nodes);
            }
            queue.extend(state.best_candidate(cluster));
        }
    }
    Ok(Dendrogram { basins, merges })
}

/// A merge that is allowed while its two `sides` are still these `nodes` of the dendrogram.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    priority: (u64, Reverse<[u32; 2]>),
    sides: [u32; 2],
    nodes: [u32; 2],
    border: u32,
}

/// A cluster goes by the number of its lowest basin.
struct Clusters {
    criterion: Criterion,
    sets: DisjointSets,
    clusters: Vec<Cluster>,
    /// Each cluster's node in the dendrogram, or [`NONE`] once it is part of another.
    nodes: Vec<u32>,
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
            nodes: collected(0..len as u32)?,
            borders: collected(borders.iter().copied())?,
            adjacency,
            border_with: filled(len, NONE)?,
        })
    }

    /// Leaves `cluster` one border with each neighbour, which is that border's second side.
    fn combine_borders(&mut self, cluster: u32) {
        self.adjacency[cluster as usize].retain(|&number| {
            let border = &mut self.borders[number as usize];
            let [a, b] = border.sides.map(|side| self.sets.find(side));
            if a == b {
                return false;
            }
            let neighbour = if a == cluster { b } else { a };
            let kept = &mut self.border_with[neighbour as usize];
            if *kept == NONE {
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

    fn best_candidate(&mut self, cluster: u32) -> Option<Candidate> {
        self.combine_borders(cluster);
        let own = &self.clusters[cluster as usize];
        let mut best: Option<Candidate> = None;
        for &number in &self.adjacency[cluster as usize] {
            let border = &self.borders[number as usize];
            self.border_with[border.sides[1] as usize] = NONE;
            let other = &self.clusters[border.sides[1] as usize];
            let (a, b, cut) = (&own.region, &other.region, border.edges.weight);
            let normalized_cut = cut / a.points.weight + cut / b.points.weight;
            let priority = (
                rounded(normalized_cut).to_bits(),
                Reverse([a.first.min(b.first), a.first.max(b.first)]),
            );
            if best.as_ref().is_none_or(|best| priority > best.priority)
                && !self.criterion.keeps_apart(border, own, other)
            {
                let nodes = border.sides.map(|side| self.nodes[side as usize]);
                best = Some(Candidate { priority, sides: border.sides, nodes, border: number });
            }
        }
        best
    }

    /// Returns the number of the merged cluster, which is now `node`.
    fn merge(&mut self, candidate: &Candidate, node: u32) -> u32 {
        let [a, b] = candidate.sides;
        self.sets.join(a, b);
        let (kept, gone) = (a.min(b) as usize, a.max(b) as usize);
        let border = &self.borders[candidate.border as usize];
        self.clusters[kept] =
            self.criterion.merge(border, &self.clusters[kept], &self.clusters[gone]);
        let borders = std::mem::take(&mut self.adjacency[gone]);
        self.adjacency[kept].extend(borders);
        (self.nodes[kept], self.nodes[gone]) = (node, NONE);
        kept as u32
    }
}
