//! The default MST-DCVI: cut the cores' tree at every dip in density, then keep only the cuts that
//! are real borders. docs/mstdcvi.md gives the method and the reasons for it.
//!
//! [`relief`] estimates the density, [`pieces`] cuts the tree, [`borders`] measures how the pieces
//! touch, [`evidence`] judges a border, and [`merging`] dissolves those that fail.

mod borders;
mod evidence;
mod merging;
mod pieces;
mod relief;

use relief::Relief;
pub(super) use relief::most_links;

use super::landscape::{Landscape, noise_limit};
use crate::input::{NOISE, Partition};
use crate::kernels::spanning::Edge;
use crate::memory::filled;
use crate::{Result, Runtime};

/// Fewer distinct points than this say nothing about density, unless the caller asks for them.
const LEAST_POINTS: usize = 6;

/// The least size of a cluster.
#[derive(Clone, Copy)]
struct Least {
    points: usize,
    rows: usize,
}

/// The cluster of each point, or [`NOISE`]. The ends of `edges` are points of the `landscape`.
pub(super) fn clusters(
    landscape: &Landscape,
    edges: &[Edge],
    least_rows: Option<usize>,
    rt: &Runtime,
) -> Result<Vec<u32>> {
    if landscape.distinct.count() < 3 {
        return filled(landscape.distinct.count(), 0);
    }
    let rows = least_rows.unwrap_or(LEAST_POINTS);
    let least = Least { points: rows.min(LEAST_POINTS), rows };
    let relief = Relief::of(landscape, rt)?;
    let pieces = pieces::cut(&relief, edges, least.points, rt)?;
    let (regions, borders) = borders::survey(&relief, &pieces, rt)?;
    let judge = evidence::Judge { dimension: relief.dimension, links: relief.links, least };
    let (of_piece, count) = merging::dissolve(regions, borders, judge, rt)?;
    let labels = pieces.codes().iter().map(|&piece| of_piece[piece as usize]).collect();
    without_noise(landscape, &Partition::from_codes(labels, count), least.rows)
}

/// Clusters of fewer than `least_rows` become noise, or one cluster if there is no other. The
/// landscape's noise stays noise only where it is remote by the standards of its own cluster too.
fn without_noise(
    landscape: &Landscape,
    clusters: &Partition,
    least_rows: usize,
) -> Result<Vec<u32>> {
    let members = clusters.members()?;
    let rows = |points: &[u32]| points.iter().map(|&point| landscape.copies(point)).sum::<usize>();
    let radius = |&point: &u32| landscape.squared_radii[point as usize].sqrt();
    let mut labels = filled(clusters.codes().len(), NOISE)?;
    for cluster in 0..clusters.clusters() {
        let points = members.of(cluster);
        let limit = noise_limit(&points.iter().map(radius).collect::<Vec<_>>());
        let is_noise = |point: &u32| landscape.is_noise(*point) && radius(point) > limit;
        let kept: Vec<u32> = points.iter().copied().filter(|point| !is_noise(point)).collect();
        let large_enough =
            [&kept[..], points].into_iter().find(|points| rows(points) >= least_rows);
        for &point in large_enough.unwrap_or_default() {
            labels[point as usize] = cluster as u32;
        }
    }
    if labels.iter().all(|&label| label == NOISE) {
        labels.fill(0);
    }
    Ok(labels)
}
