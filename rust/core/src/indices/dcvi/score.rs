//! DCVI: the mean over clusters of compactness over separation, both measured on the cores.
//!
//! Compactness is the longest edge in the spanning tree of a cluster's cores, and separation the
//! shortest distance to a core of another cluster. Clusters without a core are left out. The index
//! is infinite if fewer than two remain, if none has two cores, or if copies of a core are parted.

use crate::input::{Geometry, NOISE, Partition};
use crate::kernels::clusters::{map_clusters, squared_gaps, squared_gaps_among};
use crate::kernels::pairs::Dissimilarities;
use crate::kernels::spanning::longest_edge;
use crate::memory::filled;
use crate::{Error, Result, Runtime};

/// `representatives` and `is_core` are those of [`super::cores::Cores`], for the same rows.
pub fn dcvi(
    geometry: &Geometry,
    representatives: &[i64],
    is_core: &[bool],
    labels: &Partition,
    rt: &Runtime,
) -> Result<f64> {
    // Each core is stood for by its first row, with the label of those copies that have one.
    let mut codes = filled(is_core.len(), NOISE)?;
    let rows = is_core.iter().zip(representatives).zip(labels.codes());
    for (row, ((&is_core, &first_row), &label)) in rows.enumerate() {
        let label = if is_core { label } else { NOISE };
        let Some(code) = codes.get_mut(if is_core { first_row as usize } else { row }) else {
            return Err(Error::Invalid(format!("cores gives row {row} no valid representative")));
        };
        if (*code != NOISE) & (label != NOISE) & (*code != label) {
            return Ok(f64::INFINITY);
        }
        *code = label.min(*code);
    }
    let mut cores = Partition::from_codes(codes, labels.clusters());
    cores.retain(|_, size| size > 0);
    if cores.clusters() < 2 {
        return Ok(f64::INFINITY);
    }
    let members = cores.members()?;
    let (compactness, gaps): (Vec<f64>, _) = if let Some(space) = geometry.space() {
        let clusters = map_clusters(&members, 100 * space.dims(), rt, |rows, rt| {
            let points = space.points(rows, rt)?;
            Ok((geometry.length(longest_edge(points.copy()?, rt)?.sqrt()), points))
        })?;
        let (compactness, points) = clusters.into_iter().unzip();
        (compactness, squared_gaps(points, None, rt)?)
    } else {
        let compactness = map_clusters(&members, members.rows.len(), rt, |rows, rt| {
            let edges = Dissimilarities::new(geometry, rows, rt)?.spanning_tree(None, rt)?;
            Ok(edges.iter().map(|edge| edge.squared).fold(0.0, f64::max).sqrt())
        })?;
        (compactness, squared_gaps_among(geometry, &members.rows, &cores, None, rt)?)
    };
    let separation: Vec<f64> = gaps.into_iter().map(|gap| geometry.length(gap.sqrt())).collect();
    Ok(mean_ratio(&compactness, &separation))
}

/// The index from each cluster's terms. A lone core, whose `compactness` is 0, takes the least other.
pub(super) fn mean_ratio(compactness: &[f64], separation: &[f64]) -> f64 {
    let least =
        compactness.iter().copied().filter(|&length| length > 0.0).fold(f64::INFINITY, f64::min);
    let ratios =
        compactness.iter().zip(separation).map(|(within, between)| within.max(least) / between);
    ratios.sum::<f64>() / compactness.len() as f64
}
