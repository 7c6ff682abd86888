//! LCCV (Cheng et al. 2019): the silhouette of local density cores under graph distance.
//!
//! Paths run over the natural-neighbour graph in both directions; cores with no path between them
//! are as far apart as the longest path found. Each core counts for the rows that it represents.
//! A core scores 0 if it is alone in its cluster, if no other cluster has one, or for 0 / 0.

mod local_cores;

use local_cores::LocalCores;

use crate::input::{Partition, Space};
use crate::kernels::geodesics::{BATCH, Graph, Lengths};
use crate::kernels::natural::{NaturalNeighbours, Stop};
use crate::kernels::row_neighbours::RowNeighbours;
use crate::runtime::blocks;
use crate::{Result, Runtime};

/// Each round of the natural neighbours names one more copy of a row, so m copies would give every
/// row m neighbours. Copies beyond these only add to the weight of the last one's core.
const MOST_COPIES: usize = 64;

/// The index of each partition. Those with the same noise share their cores and paths.
pub fn lccv(space: &Space, partitions: &[&Partition], rt: &Runtime) -> Result<Vec<f64>> {
    RowNeighbours::score_each(space, partitions, MOST_COPIES, rt, |rows, partitions| {
        let len = rows.rows.len();
        let search = rows.growing_search(rt);
        let natural =
            NaturalNeighbours::find(len, space.dims(), Stop::WhenStalledOrComplete, rt, search)?;
        let cores = LocalCores::find(rows, &natural, rt)?;
        let graph = Graph::undirected(
            len,
            |node| natural.of(node),
            #[inline(always)]
            |a, b| rows.length(a, b),
            rt,
        )?;
        let label_cores = |partition: &&Partition| {
            let codes = cores
                .nodes
                .iter()
                .map(|&node| partition.codes()[rows.rows[node as usize] as usize]);
            let mut labels = Partition::from_codes(codes.collect(), partition.clusters());
            labels.retain(|_, size| size > 0);
            labels
        };
        let labelings: Vec<Partition> = partitions.iter().map(label_cores).collect();

        let batches = blocks(cores.nodes.len(), BATCH);
        let rt = rt.for_work(batches.len().saturating_mul(len * 200));
        let found = rt.fold(
            batches,
            || (Vec::new(), 0.0f64, Vec::new()),
            |(lengths, longest, means), batch| {
                graph.shortest_paths(&cores.nodes[batch.clone()], lengths, &rt)?;
                let to_cores = || cores.nodes.iter().map(|&node| &lengths[node as usize]);
                *longest = to_cores()
                    .flatten()
                    .fold(*longest, |longest, &length| longest.max(finite_part(length)));
                for (labeling, labels) in labelings.iter().enumerate() {
                    let totals = totals_by_cluster(to_cores(), labels);
                    for (lane, core) in batch.clone().enumerate() {
                        means.extend(
                            MeanDistances::new(&totals, lane, labels, core)
                                .map(|mean| (core, labeling, mean)),
                        );
                    }
                }
                Ok(())
            },
        )?;

        let longest = found.iter().fold(0.0, |longest, state| state.1.max(longest));
        let mut means: Vec<_> = found.into_iter().flat_map(|state| state.2).collect();
        means.sort_by_key(|&(core, ..)| core);
        let mut scores = vec![0.0; labelings.len()];
        for (core, labeling, mean) in means {
            scores[labeling] += f64::from(cores.weights[core]) * mean.silhouette(longest)
                / partitions[0].clustered_rows() as f64;
        }
        Ok(scores)
    })
}

fn finite_part(length: f64) -> f64 {
    if length < f64::INFINITY { length } else { 0.0 }
}

/// For each cluster and source, the sum of the paths to its cores and how many have no path.
fn totals_by_cluster<'a>(
    to_cores: impl Iterator<Item = &'a Lengths>,
    labels: &Partition,
) -> Vec<[Lengths; 2]> {
    let mut totals = vec![[[0.0; BATCH]; 2]; labels.clusters()];
    for (lengths, &cluster) in to_cores.zip(labels.codes()) {
        let [sums, unreached] = &mut totals[cluster as usize];
        for lane in 0..BATCH {
            sums[lane] += finite_part(lengths[lane]);
            unreached[lane] += f64::from(lengths[lane] == f64::INFINITY);
        }
    }
    totals
}

/// A mean distance whose unreached share is priced only once the longest path is known.
#[derive(Clone, Copy)]
struct PartialMean {
    reached: f64,
    unreached_share: f64,
}

/// One core's mean distance to its own cluster, and to each that may be the nearest other.
struct MeanDistances {
    own: PartialMean,
    others: Vec<PartialMean>,
}

impl MeanDistances {
    fn new(totals: &[[Lengths; 2]], lane: usize, labels: &Partition, core: usize) -> Option<Self> {
        let (own, sizes) = (labels.codes()[core] as usize, labels.sizes());
        if sizes[own] == 1 || sizes.len() == 1 {
            return None;
        }
        let mean = |cluster: usize, size: usize| PartialMean {
            reached: totals[cluster][0][lane] / size as f64,
            unreached_share: totals[cluster][1][lane] / size as f64,
        };
        let beats = |a: &PartialMean, b: &PartialMean| {
            a.reached <= b.reached && a.unreached_share <= b.unreached_share
        };
        let mut others: Vec<PartialMean> = Vec::new();
        for other in
            (0..sizes.len()).filter(|&other| other != own).map(|other| mean(other, sizes[other]))
        {
            if !others.iter().any(|kept| beats(kept, &other)) {
                others.retain(|kept| !beats(&other, kept));
                others.push(other);
            }
        }
        Some(Self { own: mean(own, sizes[own] - 1), others })
    }

    fn silhouette(&self, longest: f64) -> f64 {
        let distance = |mean: &PartialMean| mean.reached + mean.unreached_share * longest;
        let (own, other) =
            (distance(&self.own), self.others.iter().map(distance).fold(f64::INFINITY, f64::min));
        if own == other { 0.0 } else { (other - own) / own.max(other) }
    }
}
