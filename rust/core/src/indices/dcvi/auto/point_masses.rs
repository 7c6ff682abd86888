//! Data with too few distinct points for a density: each much repeated point is then a cluster.

use super::{LEAST_POINTS, LeastSize};
use crate::indices::dcvi::neighbourhoods::{Neighbourhoods, TOLERANCE};
use crate::input::{NOISE, Points};
use crate::kernels::rowwise::{squared_gap, squared_length};

/// The cluster of each point, if there are too few for two ordinary clusters and several have
/// enough copies to be one. The rest are noise.
pub fn clusters(neighbourhoods: &Neighbourhoods, least: LeastSize) -> Option<Vec<u32>> {
    let points = neighbourhoods.tree.points();
    if points.len() >= 2 * LEAST_POINTS || is_rounded(points) {
        return None;
    }
    let least_rows = least.rows.max(LEAST_POINTS);
    let label = |point| if neighbourhoods.copies(point) >= least_rows { point } else { NOISE };
    let labels: Vec<u32> = (0..points.len() as u32).map(label).collect();
    (labels.iter().filter(|&&label| label != NOISE).count() > 1).then_some(labels)
}

/// Whether there are more than three points and one lies midway between two others, as on a scale.
fn is_rounded(points: &Points) -> bool {
    let rows = || (0..points.len()).map(|point| points.row(point));
    let is_midway = |middle: &[f64], a: &[f64], b: &[f64]| {
        squared_gap([a, b], [middle, middle]) < TOLERANCE * squared_length(a, b)
    };
    points.len() > 3 && rows().any(|middle| rows().any(|a| rows().any(|b| is_midway(middle, a, b))))
}
