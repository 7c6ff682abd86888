//! Which points are left out of their clusters.
//!
//! The density cores' one threshold for all of X would discard whole sparse clusters, so its noise
//! stays noise only if it is also remote by the standard of its own cluster.

use crate::Result;
use crate::indices::dcvi::landscape::Landscape;
use crate::input::{NOISE, Partition};
use crate::memory::filled;

/// A remote point's squared radius, as a multiple of its cluster's lower quartile. The median would
/// not do, since a cluster may have gathered more background than it has points of its own.
const REMOTE: f64 = 4.0;

/// Clusters of fewer than `least_rows` become noise too, or one cluster if there is no other.
pub fn set_aside(
    landscape: &Landscape,
    clusters: &Partition,
    least_rows: usize,
) -> Result<Vec<u32>> {
    let members = clusters.members()?;
    let rows = |points: &[u32]| points.iter().map(|&point| landscape.copies(point)).sum::<usize>();
    let squared_radius = |&point: &u32| landscape.squared_radii[point as usize];
    let mut labels = filled(clusters.codes().len(), NOISE)?;
    for cluster in 0..clusters.clusters() {
        let points = members.of(cluster);
        let mut radii: Vec<f64> = points.iter().map(squared_radius).collect();
        let limit = REMOTE * *radii.select_nth_unstable_by(points.len() / 4, f64::total_cmp).1;
        let is_kept = |point: &u32| !landscape.is_noise(*point) || squared_radius(point) <= limit;
        let kept: Vec<u32> = points.iter().copied().filter(is_kept).collect();
        // A cluster that reaches the least size only with its noise keeps it.
        let chosen = [&kept[..], points].into_iter().find(|points| rows(points) >= least_rows);
        for &point in chosen.unwrap_or_default() {
            labels[point as usize] = cluster as u32;
        }
    }
    if labels.iter().all(|&label| label == NOISE) {
        labels.fill(0);
    }
    Ok(labels)
}
