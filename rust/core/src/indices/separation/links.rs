//! The neighbour graph's links across a border, and across a section through a cluster.
//!
//! The mutual links that cross a surface, each divided by the local spacing of the rows, estimate
//! the integral of the density over that surface, whatever its shape.

use super::{Rows, squared_distance};
use crate::memory::zeroed;
use crate::runtime::blocks;
use crate::{Result, Runtime};

const BLOCK: usize = 1024;

/// Directed links, by rows. Each row's weights sum to 1, unless it has none.
#[derive(Clone, Copy)]
pub struct Graph<'a> {
    pub starts: &'a [usize],
    pub targets: &'a [u32],
    pub weights: &'a [f32],
}

impl Graph<'_> {
    fn of(&self, row: u32) -> std::ops::Range<usize> {
        self.starts[row as usize]..self.starts[row as usize + 1]
    }
}

pub(super) struct Links<'a> {
    graph: Graph<'a>,
    row_weights: &'a [f64],
    /// For each link: 0 unless it is mutual, and else one over the wider spacing at its ends.
    densities: Vec<f32>,
}

/// The links from one cluster to another.
pub(super) struct Link {
    pub cluster: u32,
    pub weight: f64,
    pub mutual: Mutual,
}

/// The mutual links across some surface.
#[derive(Clone, Copy, Default)]
pub(super) struct Mutual {
    pub count: f64,
    /// The sum of their rows' weights.
    pub weight: f64,
    /// The same with each divided by the local spacing.
    pub density: f64,
}

impl Mutual {
    fn add(&mut self, weight: f64, density: f32) {
        if density > 0.0 {
            self.count += 1.0;
            self.weight += weight;
            self.density += weight * f64::from(density);
        }
    }

    /// The harmonic mean of the local spacings.
    pub fn spacing(&self) -> f64 {
        if self.density > 0.0 { self.weight / self.density } else { f64::INFINITY }
    }
}

impl<'a> Links<'a> {
    pub fn new(rows: Rows<'a>, graph: Graph<'a>, rt: &Runtime) -> Result<Self> {
        let noise = rows.noise.iter().sum::<f64>() as f32;
        let mut spacings: Vec<f32> = zeroed(rows.weights.len())?;
        rt.for_each(spacings.chunks_mut(BLOCK).enumerate(), |(block, spacings)| {
            for (row, spacing) in ((block * BLOCK) as u32..).zip(spacings) {
                let targets = &graph.targets[graph.of(row)];
                let squares =
                    targets.iter().map(|&to| squared_distance(rows.row(row), rows.row(to)));
                *spacing = (squares.sum::<f32>() / targets.len().max(1) as f32 + noise).sqrt();
            }
            Ok(())
        })?;
        let mut densities = zeroed(graph.targets.len())?;
        let mut rest = &mut densities[..];
        let tasks = blocks(spacings.len(), BLOCK).map(|rows| {
            let len = graph.starts[rows.end] - graph.starts[rows.start];
            (rows, rest.split_off_mut(..len).unwrap_or_default())
        });
        rt.for_each(tasks, |(rows, densities)| {
            let links = rows.flat_map(|row| {
                graph.targets[graph.of(row as u32)].iter().map(move |&to| (row, to))
            });
            for (density, (row, to)) in densities.iter_mut().zip(links) {
                // Without a branch, the lists of several targets are fetched at once.
                let targets = &graph.targets[graph.of(to)];
                let is_mutual = targets.iter().fold(false, |any, &back| any | (back == row as u32));
                let spacing = spacings[row].max(spacings[to as usize]);
                *density = f32::from(is_mutual) / spacing.max(1e-9);
            }
            Ok(())
        })?;
        Ok(Self { graph, row_weights: rows.weights, densities })
    }

    /// The links from the `members` of cluster `own` to each other cluster, the heaviest first.
    pub fn leaving(&self, own: u32, members: &[u32], labels: &[u32]) -> Vec<Link> {
        let mut found: Vec<Link> = Vec::new();
        for &row in members {
            let weight = self.row_weights[row as usize];
            for link in self.graph.of(row) {
                let cluster = labels[self.graph.targets[link] as usize];
                if cluster != own {
                    let at = found.partition_point(|known| known.cluster < cluster);
                    if found.get(at).is_none_or(|known| known.cluster != cluster) {
                        found.insert(at, Link { cluster, weight: 0.0, mutual: Mutual::default() });
                    }
                    found[at].weight += weight * f64::from(self.graph.weights[link]);
                    found[at].mutual.add(weight, self.densities[link]);
                }
            }
        }
        found.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        found
    }

    /// The links between a cluster's two sides.
    pub fn section(&self, members: &[u32], labels: &[u32], side: &[bool]) -> Mutual {
        let mut found = Mutual::default();
        for row in members.iter().map(|&row| row as usize) {
            for link in self.graph.of(row as u32) {
                let to = self.graph.targets[link] as usize;
                if side[to] != side[row] && labels[to] == labels[row] {
                    found.add(self.row_weights[row], self.densities[link]);
                }
            }
        }
        found
    }
}
