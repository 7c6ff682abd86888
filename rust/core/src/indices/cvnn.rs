//! The two terms of CVNN (Liu et al. 2013), before they are normalised over the candidates.
//!
//! Separation is the largest share, over the clusters, of their rows' nearest neighbours that carry
//! another label. Compactness is the sum over clusters of the mean distance within each, to which a
//! singleton adds 0; or, `pooled`, the mean of all distances within clusters.

use crate::input::{Partition, Space};
use crate::kernels::pairs::within_sums;
use crate::kernels::row_neighbours::RowNeighbours;
use crate::kernels::search::Neighbours;
use crate::{Result, Runtime};

/// The separation of each partition, all of which have more than `k` rows that are not noise.
pub fn separations(
    space: &Space,
    partitions: &[&Partition],
    k: usize,
    rt: &Runtime,
) -> Result<Vec<f64>> {
    RowNeighbours::score_each(space, partitions, usize::MAX, rt, |rows, partitions| {
        let neighbours = rows.search(k, rt)?;
        let rt = rt.for_work(partitions.len() * rows.rows.len() * k);
        rt.map(partitions.iter(), |labels| Ok(separation(&rows.rows, &neighbours, labels)))
    })
}

fn separation(rows: &[u32], neighbours: &Neighbours, labels: &Partition) -> f64 {
    let clusters: Vec<u32> = rows.iter().map(|&row| labels.codes()[row as usize]).collect();
    let mut strangers = vec![0; labels.clusters()];
    for (node, &own) in clusters.iter().enumerate() {
        strangers[own as usize] +=
            neighbours.of(node).iter().filter(|&&other| clusters[other as usize] != own).count();
    }
    let shares = strangers
        .iter()
        .zip(labels.sizes())
        .map(|(&count, size)| count as f64 / (size * neighbours.k()) as f64);
    shares.fold(0.0, f64::max)
}

/// In the scaled unit of `space`.
pub fn compactness(space: &Space, labels: &Partition, pooled: bool, rt: &Runtime) -> Result<f64> {
    let sums = within_sums(space, labels, rt)?;
    let pairs = labels.sizes().iter().map(|&size| size as f64 * (size - 1) as f64 / 2.0);
    Ok(if pooled {
        sums.iter().sum::<f64>() / pairs.sum::<f64>().max(1.0)
    } else {
        sums.iter().zip(pairs).map(|(sum, pairs)| sum / pairs.max(1.0)).sum()
    })
}
