//! CSP (Zhou, Xu and Liu 2017): the mean over clusters of (gap - step) / (gap + step).
//!
//! A cluster's step is the mean edge of its minimum spanning tree, where copies count as edges of
//! length 0, and its gap is the least distance to another cluster. Singletons and 0 / 0 score 0.

use crate::input::{Geometry, Partition, Space};
use crate::kernels::clusters::{map_clusters, squared_gaps, squared_gaps_among, without_copies};
use crate::kernels::pairs::Dissimilarities;
use crate::kernels::spanning::tree_lengths;
use crate::{Result, Runtime};

pub fn csp(geometry: &Geometry, labels: &Partition, rt: &Runtime) -> Result<f64> {
    let (totals, gaps) = match geometry.space() {
        Some(space) => by_search(geometry, space, labels, rt)?,
        None => by_all_pairs(geometry, labels, rt)?,
    };
    let scores = totals.iter().zip(gaps).zip(labels.sizes()).map(|((total, gap), &size)| {
        let step = total / (size - 1) as f64;
        if size == 1 || gap + step == 0.0 { 0.0 } else { (gap - step) / (gap + step) }
    });
    Ok(scores.sum::<f64>() / labels.clusters() as f64)
}

/// The length of each cluster's tree, and its gap.
type Terms = (Vec<f64>, Vec<f64>);

fn by_search(
    geometry: &Geometry,
    space: &Space,
    labels: &Partition,
    rt: &Runtime,
) -> Result<Terms> {
    let length = |squared: f64| geometry.length(squared.sqrt());
    let clusters = map_clusters(&labels.members()?, 100 * space.dims(), rt, |rows, rt| {
        let points = without_copies(&space.points(rows, rt)?, rt)?;
        let total: f64 = tree_lengths(points.copy()?, rt)?.into_iter().map(length).sum();
        Ok((total, points))
    })?;
    let (totals, points): (Vec<f64>, _) = clusters.into_iter().unzip();
    Ok((totals, squared_gaps(points, None, rt)?.into_iter().map(length).collect()))
}

fn by_all_pairs(geometry: &Geometry, labels: &Partition, rt: &Runtime) -> Result<Terms> {
    let members = labels.members()?;
    let totals = map_clusters(&members, members.rows.len(), rt, |rows, rt| {
        let edges = Dissimilarities::new(geometry, rows, rt)?.spanning_tree(None, rt)?;
        Ok(edges.iter().map(|edge| edge.squared.sqrt()).sum())
    })?;
    let gaps = squared_gaps_among(geometry, &members.rows, labels, None, rt)?;
    Ok((totals, gaps.into_iter().map(f64::sqrt).collect()))
}
