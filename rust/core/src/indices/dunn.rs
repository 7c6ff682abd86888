//! Dunn (1974): the least distance between two clusters over the longest distance inside one.
//!
//! It is 0 if two clusters share a point, and otherwise infinite if no cluster has two points.

use crate::input::{Partition, Space};
use crate::kernels::clusters::{map_clusters, squared_gaps, without_copies};
use crate::kernels::pairs::widest_diameter;
use crate::kernels::search::resolved;
use crate::{Result, Runtime};

pub fn dunn(space: &Space, labels: &Partition, rt: &Runtime) -> Result<f64> {
    let clusters = map_clusters(&labels.members()?, 20 * space.dims(), rt, |rows, rt| {
        without_copies(&space.points(rows, rt)?, rt)
    })?;
    let diameter = widest_diameter(&clusters, rt)?;
    if clusters.iter().any(|points| points.len() > 1) {
        resolved(diameter * diameter)?;
    }
    let gap = squared_gaps(clusters, None, rt)?.into_iter().fold(f64::INFINITY, f64::min).sqrt();
    Ok(if gap == 0.0 { 0.0 } else { gap / diameter })
}
