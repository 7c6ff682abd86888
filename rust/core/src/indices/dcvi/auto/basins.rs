//! The basins of the density's local modes, by quick shift: far more than there are clusters.

use super::graph::{Graph, TASK_SIZE};
use crate::input::Partition;
use crate::kernels::search::rounded;
use crate::kernels::spanning::DisjointSets;
use crate::memory::filled;
use crate::{Result, Runtime};

/// A point looks for a denser one among so many of its neighbours. With more, a small cluster's
/// mode would step to another cluster; but large data has fewer basins to merge with more.
fn candidates(points: usize) -> usize {
    ((points as f64).ln() / 2.0).round().max(4.0) as usize
}

pub struct Basins {
    pub partition: Partition,
    /// The rank of each point's parent among its neighbours. A mode has none.
    pub parents: Vec<Option<u8>>,
}

pub fn find(graph: &Graph, rt: &Runtime) -> Result<Basins> {
    let len = graph.vertices.len();
    let (mut parents, candidates) = (filled(len, None)?, candidates(len));
    let tasks = (0..).step_by(TASK_SIZE).zip(parents.chunks_mut(TASK_SIZE));
    rt.for_work(len * 30).for_each(tasks, |(first, parents)| {
        for (out, point) in parents.iter_mut().zip(first..) {
            *out = parent(graph, point, candidates);
        }
        Ok(())
    })?;
    let mut sets = DisjointSets::new(len);
    for (&parent, point) in parents.iter().zip(0..) {
        if let Some(rank) = parent {
            sets.join(point, graph.neighbours(point)[usize::from(rank)]);
        }
    }
    let (codes, count) = sets.into_numbers();
    Ok(Basins { partition: Partition::from_codes(codes, count), parents })
}

/// The nearest denser neighbour, unless the edge to it is longer than the point's average edge.
fn parent(graph: &Graph, point: u32, candidates: usize) -> Option<u8> {
    let own = &graph.vertices[point as usize];
    let density = rounded(own.density);
    let is_denser = |to: u32| {
        let other = rounded(graph.vertices[to as usize].density);
        other > density || other == density && graph.id(to) < graph.id(point)
    };
    let rank = graph.neighbours(point).iter().take(candidates).position(|&to| is_denser(to))?;
    (rounded(own.mass / graph.squared_length(point, rank)) >= density).then_some(rank as u8)
}
