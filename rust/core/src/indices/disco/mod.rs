//! DISCO (Beer, Krieger, Weber, Ritzert, Assent and Plant 2026): a silhouette that also judges noise.
//!
//! Two rows are as far apart as the longest edge between them in the spanning tree of mutual
//! reachability, and a clustered row scores its silhouette under that distance. With M the largest
//! core distance in a cluster, a noise row scores the least over clusters of (x - M) / max(x, M),
//! for x its core distance and for x its distance to the cluster. The second is never the less,
//! since no edge is shorter than the core distances of its ends.
//!
//! All noise scores -1, and one cluster without noise 0. Beside one cluster, each noise row is a
//! cluster of its own for the silhouette.

mod dendrogram;
mod means;

use dendrogram::Dendrogram;

use crate::input::{Geometry, NOISE, Partition};
use crate::memory::{collected, filled};
use crate::{Result, Runtime};

/// Each row's score under each labeling. There must be `min_points` rows at least.
pub fn disco(
    geometry: &Geometry,
    labelings: &[&Partition],
    min_points: usize,
    rt: &Runtime,
) -> Result<Vec<Vec<f64>>> {
    let tree = Dendrogram::of(geometry, min_points, rt)?;
    let rt = rt.for_work(labelings.len() * geometry.rows() * 100);
    rt.map(labelings.iter(), |labels| score(&tree, labels, &rt))
}

fn score(tree: &Dendrogram, labels: &Partition, rt: &Runtime) -> Result<Vec<f64>> {
    let codes = labels.codes();
    let mut scores = match labels.clusters() {
        0 => return filled(codes.len(), -1.0),
        1 if labels.clustered_rows() == codes.len() => return filled(codes.len(), 0.0),
        1 => {
            let mut count = 0;
            let own = collected(codes.iter().map(|&code| {
                count += u32::from(code == NOISE);
                if code == NOISE { count } else { 0 }
            }))?;
            means::silhouettes(tree, &Partition::from_codes(own, count as usize + 1), rt)?
        }
        _ => means::silhouettes(tree, labels, rt)?,
    };
    let rows = || codes.iter().zip(&tree.core_distances);
    let sparsest = rows().filter(|row| *row.0 != NOISE).fold(0.0, |most, row| row.1.max(most));
    for (score, (_, &core)) in scores.iter_mut().zip(rows()).filter(|(_, row)| *row.0 == NOISE) {
        *score = if core == sparsest { 0.0 } else { (core - sparsest) / core.max(sparsest) };
    }
    Ok(scores)
}
