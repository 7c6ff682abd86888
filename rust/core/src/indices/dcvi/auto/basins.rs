//! The basins of the density's local modes, by quick shift: far more than there are clusters.

use super::graph::{Graph, TASK_SIZE};
use crate::input::Partition;
use crate::kernels::search::rounded;
use crate::kernels::spanning::DisjointSets;
use crate::memory::zeroed;
use crate::{Result, Runtime};

/// A point looks for a denser one among so many neighbours. With more, a small cluster's mode
/// would step to another cluster.
const CANDIDATES: usize = 5;

pub fn find(graph: &Graph, rt: &Runtime) -> Result<Partition> {
    let len = graph.vertices.len();
    let mut parents = zeroed(len)?;
    let tasks = (0..).step_by(TASK_SIZE).zip(parents.chunks_mut(TASK_SIZE));
    rt.for_work(len * 30).for_each(tasks, |(first, parents)| {
        parents.iter_mut().zip(first..).for_each(|(out, point)| *out = parent(graph, point));
        Ok(())
    })?;
    let mut basins = DisjointSets::new(len);
    for (&parent, point) in parents.iter().zip(0..) {
        basins.join(point, parent);
    }
    let (codes, count) = basins.into_numbers();
    Ok(Partition::from_codes(codes, count))
}

/// The nearest denser neighbour, unless the edge to it is longer than the point's average edge.
fn parent(graph: &Graph, point: u32) -> u32 {
    let own = &graph.vertices[point as usize];
    let density = rounded(own.density);
    let is_denser = |to: u32| {
        let other = rounded(graph.vertices[to as usize].density);
        other > density || other == density && graph.id(to) < graph.id(point)
    };
    let nearest = graph.edges(point).take(CANDIDATES).find(|&(to, _)| is_denser(to));
    nearest
        .filter(|&(_, squared)| rounded(own.mass / squared) >= density)
        .map_or(point, |(to, _)| to)
}
