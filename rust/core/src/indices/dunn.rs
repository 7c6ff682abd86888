//! Dunn (1974): the least distance between two clusters over the longest distance inside one.
//!
//! It is 0 if two clusters share a point, and otherwise infinite if no cluster has two points.

use crate::input::{Geometry, Partition, Space};
use crate::kernels::clusters::{map_clusters, squared_gaps, without_copies};
use crate::kernels::pairs::{cluster_pairs, widest_diameter};
use crate::kernels::search::resolved;
use crate::{Result, Runtime};

/// A tree costs more to build than it saves among this few rows of at least this many columns.
const FEW_ROWS: usize = 2048;
const MANY_COLUMNS: usize = 128;

/// The two distances, as scaled.
pub fn dunn_terms(geometry: &Geometry, labels: &Partition, rt: &Runtime) -> Result<[f64; 2]> {
    let by_all_pairs =
        || cluster_pairs(geometry, labels, rt).map(|all| [all.linkages[0], all.diameter]);
    let Some(space) = geometry.space() else { return by_all_pairs() };
    if labels.clustered_rows() <= FEW_ROWS && space.dims() >= MANY_COLUMNS && !rt.forces("narrow") {
        let [gap, diameter] = by_all_pairs()?;
        // Only the search tells copies from rows whose distance has underflowed.
        if resolved(gap.min(diameter).powi(2)).is_ok() {
            return Ok([gap, diameter]);
        }
    }
    Ok(by_search(space, labels, rt)?.map(|chord| geometry.length(chord)))
}

fn by_search(space: &Space, labels: &Partition, rt: &Runtime) -> Result<[f64; 2]> {
    let members = labels.members()?;
    let clusters = map_clusters(&members, 20 * space.dims(), rt, |rows, rt| {
        without_copies(&space.points(rows, rt)?, rt)
    })?;
    let diameter = widest_diameter(&clusters, rt)?;
    if clusters.iter().any(|points| points.len() > 1) {
        resolved(diameter * diameter)?;
    }
    let gap = squared_gaps(clusters, None, rt)?.into_iter().fold(f64::INFINITY, f64::min).sqrt();
    Ok([gap, diameter])
}
