//! CSP (Zhou, Xu and Liu 2017): the mean over clusters of (gap - step) / (gap + step).
//!
//! A cluster's step is the mean edge of its minimum spanning tree, where copies count as edges of
//! length 0, and its gap is the least distance to another cluster. Singletons and 0 / 0 score 0.

use crate::input::{Partition, Space};
use crate::kernels::clusters::{map_clusters, squared_gaps, without_copies};
use crate::kernels::spanning::tree_lengths;
use crate::{Result, Runtime};

pub fn csp(space: &Space, labels: &Partition, rt: &Runtime) -> Result<f64> {
    let clusters = map_clusters(&labels.members()?, 100 * space.dims(), rt, |rows, rt| {
        let points = without_copies(&space.points(rows, rt)?, rt)?;
        let total: f64 = tree_lengths(points.copy()?, rt)?.into_iter().map(f64::sqrt).sum();
        Ok((total, points))
    })?;
    let (totals, points): (Vec<f64>, _) = clusters.into_iter().unzip();
    let gaps = squared_gaps(points, None, rt)?;
    let scores =
        totals.iter().zip(gaps).zip(labels.sizes()).map(|((total, squared_gap), &size)| {
            let (gap, step) = (squared_gap.sqrt(), total / (size - 1) as f64);
            if size == 1 || gap + step == 0.0 { 0.0 } else { (gap - step) / (gap + step) }
        });
    Ok(scores.sum::<f64>() / labels.clusters() as f64)
}
