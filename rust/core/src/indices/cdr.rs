//! CDR (Rojas-Thomas and Santos 2021): how unevenly the rows of each cluster are spaced.
//!
//! With l a row's distance to the nearest other row of its cluster and L the cluster's mean l, a
//! cluster scores the sum of |l - L| / L, or 0 if it has one row or L is 0. CDR is the mean of
//! those scores, weighted by size. The `averaged` form takes the mean in place of the sum.

use crate::input::{Partition, Points, Space};
use crate::kernels::clusters::map_clusters;
use crate::kernels::distinct::Distinct;
use crate::kernels::search::{nearest_outsiders, resolved};
use crate::memory::reserved;
use crate::{Result, Runtime};

pub fn cdr(space: &Space, labels: &Partition, averaged: bool, rt: &Runtime) -> Result<f64> {
    let weighted = map_clusters(&labels.members()?, 50 * space.dims(), rt, |rows, rt| {
        let weight = if averaged { 1 } else { rows.len() };
        Ok(weight as f64 * unevenness(space.points(rows, rt)?, rt)?)
    })?;
    Ok(weighted.iter().sum::<f64>() / labels.clustered_rows() as f64)
}

fn unevenness(points: Points, rt: &Runtime) -> Result<f64> {
    let size = points.len();
    let (distinct, tree) = Distinct::with_tree(points, rt)?;
    if distinct.count() == 1 {
        return Ok(0.0);
    }
    let mut spacings = reserved(size)?;
    for (link, &id) in nearest_outsiders(&tree, rt)?.iter().zip(tree.ids()) {
        if distinct.copies(id as usize).len() == 1 {
            spacings.push(resolved(link.squared)?.sqrt());
        }
    }
    // A row with a copy is at distance 0 from it.
    spacings.resize(size, 0.0);
    let mean = spacings.iter().sum::<f64>() / size as f64;
    let deviation: f64 = spacings.iter().map(|spacing| (spacing - mean).abs()).sum();
    Ok(if mean == 0.0 { 0.0 } else { deviation / mean })
}
