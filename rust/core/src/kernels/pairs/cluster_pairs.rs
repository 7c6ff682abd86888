//! Sums and extremes of the distances within each cluster and between each two, in one pass.
//!
//! Rows are sorted by cluster. A task holds whole clusters or one piece of a large one, and meets
//! the later rows in order, so no table of clusters by clusters is kept.

use std::ops::Range;

use fearless_simd::dispatch;

use super::{Dissimilarities, Table};
use crate::input::partition::Members;
use crate::input::{Geometry, Partition};
use crate::memory::{collected, grow};
use crate::runtime::blocks;
use crate::{Result, Runtime};

/// Sums are over unordered pairs, each counted by the product of its rows' weights.
pub struct ClusterPairs {
    /// For each cluster.
    pub within_sums: Vec<f64>,
    pub between_sum: f64,
    /// Over all pairs.
    pub square_sum: f64,
    /// The longest distance within a cluster.
    pub diameter: f64,
    /// The least single, complete and average linkage of two clusters.
    pub linkages: [f64; 3],
}

#[derive(Clone, Copy)]
struct Summary {
    sum: f64,
    squares: f64,
    least: f64,
    most: f64,
}

impl Summary {
    const EMPTY: Self = Self { sum: 0.0, squares: 0.0, least: f64::INFINITY, most: 0.0 };

    fn add(&mut self, other: Self, weight: f64) {
        self.sum += weight * other.sum;
        self.squares += weight * other.squares;
        self.least = self.least.min(other.least);
        self.most = self.most.max(other.most);
    }
}

/// What one task has found.
struct Part {
    first_cluster: usize,
    within: Vec<Summary>,
    between: Linkages,
    /// For a piece of a cluster, its summary with each later cluster, which other pieces add to.
    open: Vec<Summary>,
}

struct Linkages {
    all: Summary,
    complete: f64,
    average: f64,
}

impl Linkages {
    const EMPTY: Self =
        Self { all: Summary::EMPTY, complete: f64::INFINITY, average: f64::INFINITY };

    fn add(&mut self, two_clusters: Summary, pairs: f64) {
        self.all.add(two_clusters, 1.0);
        self.complete = self.complete.min(two_clusters.most);
        self.average = self.average.min(two_clusters.sum / pairs);
    }
}

pub fn cluster_pairs(
    geometry: &Geometry,
    labels: &Partition,
    rt: &Runtime,
) -> Result<ClusterPairs> {
    let (members, masses) = (labels.members()?, labels.masses()?);
    let distances = Dissimilarities::new(geometry, &members.rows, rt)?;
    let rt = rt.for_work(distances.nanoseconds());
    let pass = Pass { distances: &distances, labels, members: &members, masses: &masses };
    let parts = rt.map(tasks(&members, distances.block()).into_iter(), |own| pass.run(own, &rt))?;

    let mut within = collected(masses.iter().map(|_| Summary::EMPTY))?;
    let mut between = Linkages::EMPTY;
    for pieces in parts.chunk_by(|a, b| a.first_cluster == b.first_cluster) {
        let first = pieces[0].first_cluster;
        for part in pieces {
            within[first..]
                .iter_mut()
                .zip(&part.within)
                .for_each(|(all, &more)| all.add(more, 1.0));
            between.all.add(part.between.all, 1.0);
            between.complete = between.complete.min(part.between.complete);
            between.average = between.average.min(part.between.average);
        }
        for (later, mass) in masses[first + 1..].iter().enumerate().take(pieces[0].open.len()) {
            let mut whole = Summary::EMPTY;
            pieces.iter().for_each(|part| whole.add(part.open[later], 1.0));
            between.add(whole, masses[first] * mass);
        }
    }
    Ok(ClusterPairs {
        within_sums: collected(within.iter().map(|summary| summary.sum))?,
        between_sum: between.all.sum,
        square_sum: between.all.squares + within.iter().map(|summary| summary.squares).sum::<f64>(),
        diameter: within.iter().fold(0.0, |most, summary| summary.most.max(most)),
        linkages: [between.all.least, between.complete, between.average],
    })
}

fn tasks(members: &Members, block: usize) -> Vec<Range<usize>> {
    let (mut tasks, mut last_is_whole): (Vec<Range<usize>>, _) = (Vec::new(), false);
    for ends in members.starts.windows(2) {
        let (start, end) = (ends[0], ends[1]);
        match tasks.last_mut() {
            Some(last) if last_is_whole && end - last.start <= block => last.end = end,
            _ => tasks.extend(blocks(end - start, block).map(|b| start + b.start..start + b.end)),
        }
        last_is_whole = end - start <= block;
    }
    tasks
}

struct Pass<'a> {
    distances: &'a Dissimilarities<'a>,
    labels: &'a Partition,
    members: &'a Members,
    masses: &'a [f64],
}

impl Pass<'_> {
    fn cluster(&self, point: usize) -> usize {
        self.labels.codes()[self.members.rows[point] as usize] as usize
    }

    fn weight(&self, point: usize) -> f64 {
        self.labels.weight(self.members.rows[point] as usize)
    }

    fn run(&self, own: Range<usize>, rt: &Runtime) -> Result<Part> {
        let (starts, width) = (&self.members.starts, own.len());
        let (first, last) = (self.cluster(own.start), self.cluster(own.end - 1));
        let is_piece = starts[first + 1] - starts[first] > width;
        let mut part = Part {
            first_cluster: first,
            within: vec![Summary::EMPTY; last - first + 1],
            between: Linkages::EMPTY,
            open: Vec::new(),
        };
        // Each of our points' summary with the cluster that is being met, field by field.
        let [mut sums, mut squares, mut most] = [(); 3].map(|()| vec![0.0; width]);
        let (mut least, mut table) = (vec![f64::INFINITY; width], Table::default());
        let later = blocks(self.distances.len() - own.start, self.distances.block());
        for others in later.map(|block| own.start + block.start..own.start + block.end) {
            let tile = self.distances.tile([others.clone(), own.clone()], &mut table, rt)?;
            for (distances, other) in tile.chunks_exact(width).zip(others) {
                let weight = self.weight(other);
                dispatch!(rt.level(), _ => {
                    let fields = sums.iter_mut().zip(&mut squares).zip(&mut least).zip(&mut most);
                    for ((((sum, square), least), most), &distance) in fields.zip(distances) {
                        *sum += weight * distance;
                        *square += weight * distance * distance;
                        *least = if distance < *least { distance } else { *least };
                        *most = if distance > *most { distance } else { *most };
                    }
                });
                let met = self.cluster(other);
                if other + 1 != starts[met + 1] && other + 1 != own.end {
                    continue;
                }
                for cluster in first..=last.min(met) {
                    let mut summary = Summary::EMPTY;
                    for point in starts[cluster].max(own.start)..starts[cluster + 1].min(own.end) {
                        let at = point - own.start;
                        let one = Summary {
                            sum: sums[at],
                            squares: squares[at],
                            least: least[at],
                            most: most[at],
                        };
                        summary.add(one, self.weight(point));
                    }
                    if cluster == met {
                        // Pairs among our own points are met from both ends.
                        part.within[cluster - first]
                            .add(summary, if other < own.end { 0.5 } else { 1.0 });
                    } else if is_piece {
                        grow(&mut part.open, 1)?;
                        part.open.push(summary);
                    } else {
                        part.between.add(summary, self.masses[cluster] * self.masses[met]);
                    }
                }
                [&mut sums, &mut squares, &mut most].into_iter().for_each(|field| field.fill(0.0));
                least.fill(f64::INFINITY);
            }
        }
        Ok(part)
    }
}
