//! Which points are left out of their clusters.
//!
//! The density cores' one threshold for all of X would discard whole sparse clusters, so its noise
//! stays noise only if it is also remote by the standard of its own cluster.

use crate::indices::dcvi::neighbourhoods::Neighbourhoods;
use crate::input::{NOISE, Partition};
use crate::kernels::clusters::map_clusters;
use crate::memory::collected;
use crate::{Result, Runtime};

/// A remote point's squared radius, as a multiple of its cluster's lower quartile. The median would
/// not do, since a cluster may have gathered more background than it has points of its own.
const REMOTE: f64 = 4.0;

/// Clusters of fewer than `least_rows` become noise too, or one cluster if there is no other.
pub fn without_outliers(
    neighbourhoods: &Neighbourhoods,
    clusters: &Partition,
    least_rows: usize,
    rt: &Runtime,
) -> Result<Vec<u32>> {
    let rows =
        |points: &[u32]| points.iter().map(|&point| neighbourhoods.copies(point)).sum::<usize>();
    let squared_radius = |&point: &u32| neighbourhoods.squared_radii[point as usize];
    let outliers = map_clusters(&clusters.members()?, 30, rt, |points, _| {
        let mut radii = collected(points.iter().map(squared_radius))?;
        let limit = REMOTE * *radii.select_nth_unstable_by(points.len() / 4, f64::total_cmp).1;
        let mut outliers = collected(points.iter().copied())?;
        if rows(points) >= least_rows {
            outliers
                .retain(|point| neighbourhoods.is_noise(*point) && squared_radius(point) > limit);
            // A cluster that reaches the least size only with its outliers keeps them.
            if rows(points) - rows(&outliers) < least_rows {
                outliers.clear();
            }
        }
        Ok(outliers)
    })?;
    let mut labels = collected(clusters.codes().iter().copied())?;
    outliers.iter().flatten().for_each(|&point| labels[point as usize] = NOISE);
    if labels.iter().all(|&label| label == NOISE) {
        labels.fill(0);
    }
    Ok(labels)
}
