//! Modularity (Newman and Girvan 2004): the share of a graph's weight that lies within clusters,
//! less the share expected from the degrees alone.
//!
//! Q = Σ over clusters of (inside / total - resolution (degrees / total)²). Noise leaves the graph,
//! with its edges.

use crate::input::stream::Storage;
use crate::input::{NOISE, Partition};
use crate::kernels::distinct::Ties;
use crate::kernels::graph::{Accuracy, Graph, NeighbourLists};
use crate::kernels::row_neighbours::score_by_noise;
use crate::memory::{collected, zeroed};
use crate::{Error, Result, Runtime};

/// On the graph of the `k` nearest neighbours among the rows that are not noise, or of all of them
/// if there are fewer. Labelings with the same noise share a graph.
pub fn on_neighbours(
    x: Storage,
    cosine: bool,
    labelings: &[&Partition],
    k: usize,
    resolution: f64,
    rt: &Runtime,
) -> Result<Vec<f64>> {
    score_by_noise(labelings, |kept, labelings| {
        let k = k.min(kept.len() - 1);
        let lists = NeighbourLists::find(x, cosine, kept, k, Ties::ByValue, Accuracy::Exact, rt)?;
        let graph = Graph::from_lists(&lists.rows, k, None, rt)?;
        rt.for_work(lists.rows.len() * labelings.len()).map(labelings.iter(), |labels| {
            let codes = collected(kept.iter().map(|&row| labels.codes()[row as usize]))?;
            modularity(&graph, &codes, labels.clusters(), resolution)
        })
    })
}

/// `codes` are below `clusters`, or [`NOISE`].
pub fn modularity(graph: &Graph, codes: &[u32], clusters: usize, resolution: f64) -> Result<f64> {
    let (mut degrees, mut inside): (Vec<f64>, f64) = (zeroed(clusters)?, 0.0);
    for (node, &own) in codes.iter().enumerate().filter(|&(_, &own)| own != NOISE) {
        let (mut degree, mut within) = (0.0, 0.0);
        for (other, weight) in graph.edges(node) {
            degree += weight * f64::from(codes[other] != NOISE);
            within += weight * f64::from(codes[other] == own);
        }
        degrees[own as usize] += degree;
        inside += within;
    }
    let total: f64 = degrees.iter().sum();
    if total == 0.0 {
        return Err(Error::Invalid(
            "graph has no edge between rows that are not noise, so modularity is undefined".into(),
        ));
    }
    let expected: f64 = degrees.iter().map(|degree| (degree / total).powi(2)).sum();
    Ok(inside / total - resolution * expected)
}
