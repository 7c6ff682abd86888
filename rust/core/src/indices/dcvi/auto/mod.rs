//! The default MST-DCVI: cut the cores' tree at every dip in density, then keep only the cuts that
//! are real borders. docs/mstdcvi.md gives the method and the reasons for it.
//!
//! [`relief`] estimates the density, [`pieces`] cuts the tree, [`borders`] measures how the pieces
//! touch, [`evidence`] judges a border, [`merging`] dissolves those that fail, and [`noise`]
//! takes the strays out of the clusters that remain.

mod borders;
mod evidence;
mod merging;
mod noise;
mod pieces;
mod relief;

use relief::Relief;
pub(super) use relief::links_per_point;

use super::landscape::Landscape;
use crate::input::Partition;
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

/// The cluster of each point, or noise. The ends of `edges` are points of the `landscape`.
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
    let judge = evidence::Judge { dimension: relief.dimension, points: relief.spots.len(), least };
    let (of_piece, count) = merging::dissolve(regions, borders, judge, rt)?;
    let labels = pieces.codes().iter().map(|&piece| of_piece[piece as usize]).collect();
    noise::set_aside(landscape, &Partition::from_codes(labels, count), least.rows)
}
