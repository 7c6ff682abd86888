//! The default rule of MSTDCVI. docs/mstdcvi.md gives the method and the reasons for it.
//!
//! [`graph`] estimates the density on the nearest-neighbour graph, [`basins`] finds its local
//! modes, and [`borders`] measures how their basins touch. [`merging`] joins those that fail the
//! test of [`separation`]. [`levels`] undoes merges where [`projection`] shows valleys between
//! round groups, and [`noise`] takes the outliers out of the clusters.

mod basins;
mod borders;
mod constants;
mod graph;
mod levels;
mod merging;
mod noise;
mod point_masses;
mod projection;
mod separation;

pub use constants::Constants;
use graph::Graph;
pub(super) use graph::degree;
use separation::Criterion;

use super::neighbourhoods::Neighbourhoods;
use crate::memory::filled;
use crate::{Result, Runtime};

/// Fewer distinct points than this say nothing about density, unless the caller asks for them.
const LEAST_POINTS: usize = 6;

/// The least size of a cluster.
#[derive(Clone, Copy)]
struct LeastSize {
    points: usize,
    rows: usize,
}

impl LeastSize {
    fn admits(self, points: usize, rows: usize) -> bool {
        points >= self.points && rows >= self.rows
    }
}

/// The cluster of each point, or noise.
pub(super) fn clusters(
    neighbourhoods: &Neighbourhoods,
    least_rows: Option<usize>,
    constants: &Constants,
    rt: &Runtime,
) -> Result<Vec<u32>> {
    let (points, rows) = (neighbourhoods.distinct.count(), least_rows.unwrap_or(LEAST_POINTS));
    let least = LeastSize { points: rows.min(LEAST_POINTS), rows };
    if let Some(labels) = point_masses::clusters(neighbourhoods, least) {
        return Ok(labels);
    }
    if points < 3 {
        return filled(points, 0);
    }
    let graph = Graph::of(neighbourhoods, rt)?;
    let basins = basins::find(&graph, rt)?;
    let (regions, borders) = borders::measure(&graph, &basins, rt)?;
    let criterion = Criterion { constants: *constants, dimension: graph.dimension, points, least };
    let dendrogram = merging::agglomerate(regions, &borders, criterion, rt)?;
    let clusters =
        levels::divide(&graph, &basins.partition, &borders, &dendrogram, least, constants, rt)?;
    noise::without_outliers(neighbourhoods, &clusters, least.rows, rt)
}
