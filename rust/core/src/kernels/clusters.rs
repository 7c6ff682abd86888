//! Work done cluster by cluster, and the gaps between clusters.

use std::cmp::Reverse;

use super::distinct::Distinct;
use super::pairs::Dissimilarities;
use super::search::{Tree, group_gaps};
use crate::input::partition::Members;
use crate::input::{Geometry, Partition, Points};
use crate::memory::{collected, reserved};
use crate::{Result, Runtime};

/// `task(rows, runtime)` for each cluster, in order. Large clusters start first, on more threads.
pub fn map_clusters<T: Send>(
    members: &Members,
    nanoseconds_per_row: usize,
    rt: &Runtime,
    task: impl Fn(&[u32], &Runtime) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let mut order: Vec<usize> = (0..members.starts.len() - 1).collect();
    order.sort_by_key(|&cluster| Reverse(members.of(cluster).len()));
    let rt = rt.for_work(members.rows.len().saturating_mul(nanoseconds_per_row));
    let mut results = rt.map(order.into_iter(), |cluster| {
        let rows = members.of(cluster);
        Ok((cluster, task(rows, &rt.share(rows.len(), members.rows.len()))?))
    })?;
    results.sort_by_key(|&(cluster, _)| cluster);
    Ok(results.into_iter().map(|(_, result)| result).collect())
}

/// One copy of each point, in lexicographic order.
pub fn without_copies(points: &Points, rt: &Runtime) -> Result<Points> {
    points.select(&Distinct::of(points, rt)?.first_rows(), rt)
}

/// Each cluster's least squared distance to another, raised to the `floors` of both ends if those
/// are given, in the order of the clusters' points. No cluster may be empty or repeat a point.
pub fn squared_gaps(
    clusters: Vec<Points>,
    floors: Option<&[f64]>,
    rt: &Runtime,
) -> Result<Vec<f64>> {
    let (count, dims) = (clusters.len(), clusters[0].dims());
    let len = clusters.iter().map(Points::len).sum::<usize>();
    let (mut cells, mut groups) = (reserved(len * dims)?, reserved(len)?);
    for (points, cluster) in clusters.into_iter().zip(0..) {
        cells.extend_from_slice(points.cells());
        groups.resize(groups.len() + points.len(), cluster);
    }
    let tree = Tree::new(Points::new(cells, dims), rt)?;
    let floors = floors.map(|floors| tree.arrange(floors));
    group_gaps(&tree, &tree.arrange(&groups), count, floors.as_deref(), rt)
}

/// [`squared_gaps`] under any metric, for some `rows` of each cluster.
pub fn squared_gaps_among(
    geometry: &Geometry,
    rows: &[u32],
    labels: &Partition,
    floors: Option<&[f64]>,
    rt: &Runtime,
) -> Result<Vec<f64>> {
    let groups = collected(rows.iter().map(|&row| labels.codes()[row as usize]))?;
    Dissimilarities::new(geometry, rows, rt)?.group_gaps(&groups, labels.clusters(), floors, rt)
}
