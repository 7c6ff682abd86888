//! CDR (Rojas-Thomas and Santos 2021): how unevenly the rows of each cluster are spaced.
//!
//! With l a row's distance to the nearest other row of its cluster and L the cluster's mean l, a
//! cluster scores the sum of |l - L| / L, or 0 if it has one row or L is 0. CDR is the mean of
//! those scores, weighted by size. The `averaged` form takes the mean in place of the sum.

use crate::input::{Partition, Space};
use crate::kernels::clusters::map_clusters;
use crate::kernels::distinct::Distinct;
use crate::kernels::pairs::{Distances, Metric, PointSet, nearest_distances};
use crate::kernels::search::{nearest_outsiders, resolved};
use crate::memory::reserved;
use crate::{Result, Runtime};

/// On 0/1 rows with this many columns a tree prunes little, and counting bits is faster. Past this
/// many rows the tree is kept, because it sets copies aside first.
const MIN_BIT_COLUMNS: usize = 16;
const MAX_BIT_ROWS: usize = 1 << 14;

pub fn cdr(space: &Space, labels: &Partition, averaged: bool, rt: &Runtime) -> Result<f64> {
    let weighted = map_clusters(&labels.members()?, 50 * space.dims(), rt, |rows, rt| {
        let weight = if averaged { 1 } else { rows.len() };
        Ok(weight as f64 * unevenness(&spacings(space, rows, rt)?))
    })?;
    Ok(weighted.iter().sum::<f64>() / labels.clustered_rows() as f64)
}

/// Each row's l, in any order and unit.
fn spacings(space: &Space, rows: &[u32], rt: &Runtime) -> Result<Vec<f64>> {
    let size = rows.len();
    if space.dims() >= MIN_BIT_COLUMNS
        && (2..=MAX_BIT_ROWS).contains(&size)
        && let Some(points) = space.bits(rows, rt)?
    {
        let points = PointSet::Dense(points);
        return nearest_distances(Distances { points, metric: Metric::BitEuclidean }, rt);
    }
    let (distinct, tree) = Distinct::with_tree(space.points(rows, rt)?, rt)?;
    if distinct.count() == 1 {
        return Ok(vec![0.0]);
    }
    let mut spacings = reserved(size)?;
    for (link, &id) in nearest_outsiders(&tree, rt)?.iter().zip(tree.ids()) {
        if distinct.copies(id as usize).len() == 1 {
            spacings.push(resolved(link.squared)?.sqrt());
        }
    }
    // A row with a copy is at distance 0 from it.
    spacings.resize(size, 0.0);
    Ok(spacings)
}

fn unevenness(spacings: &[f64]) -> f64 {
    let mean = spacings.iter().sum::<f64>() / spacings.len() as f64;
    let deviation: f64 = spacings.iter().map(|spacing| (spacing - mean).abs()).sum();
    if mean == 0.0 { 0.0 } else { deviation / mean }
}
