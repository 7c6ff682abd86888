//! The Leiden algorithm (Traag, Waltman and van Eck 2019) for modularity with a resolution.
//!
//! Refinement is greedy, and nodes move once more at each level on the way back from the coarsest.

mod moves;

use fastrand::Rng;
use moves::{move_nodes, refine};

use super::renumber;
use crate::kernels::graph::Graph;
use crate::kernels::spanning::DisjointSets;
use crate::memory::collected;
use crate::{Result, Runtime};

/// The shared contraction stops at this many groups for each community of the highest resolution.
const GROUPS_PER_COMMUNITY: usize = 24;
/// But a larger graph than this is contracted further while its communities are still growing.
const MAX_COARSE_NODES: usize = 1 << 14;
/// Iterations on the coarsest shared graph, where they are cheap.
const COARSE_ITERATIONS: usize = 2;

/// The communities at each resolution: connected, and numbered in the order of their first nodes.
///
/// All resolutions start from the small groups that refinement finds at the highest one. Each then
/// gets `iterations` on the whole graph, in which those groups can come apart.
pub fn leiden(
    graph: &Graph,
    resolutions: &[f64],
    iterations: usize,
    seed: u64,
    rt: &Runtime,
) -> Result<Vec<Vec<u32>>> {
    let total: f64 = graph.degrees.iter().sum();
    let search = |resolution: f64| Search {
        penalty: if total > 0.0 { resolution / total } else { 0.0 },
        rng: Rng::with_seed(seed),
        rt,
    };
    let mut finest = search(resolutions.iter().copied().fold(0.0, f64::max));
    let mut labels = singletons(graph)?;
    move_nodes(graph, &mut labels, &mut finest)?;
    let levels = coarsen(graph, &mut labels, GROUPS_PER_COMMUNITY, &mut finest)?;
    let coarse = coarsest(graph, &levels);

    let threads = rt.for_work(graph.neighbours.len() * resolutions.len() * 10);
    threads.map(resolutions.iter(), |&resolution| {
        let (mut search, mut labels) = (search(resolution), singletons(coarse)?);
        move_nodes(coarse, &mut labels, &mut search)?;
        (0..COARSE_ITERATIONS).try_for_each(|_| iterate(coarse, &mut labels, &mut search))?;
        uncoarsen(graph, &levels, &mut labels, &mut search)?;
        (0..iterations).try_for_each(|_| iterate(graph, &mut labels, &mut search))?;
        connected_parts(graph, &labels)
    })
}

struct Search<'a> {
    /// The weight expected by chance between two nodes is this times the product of their degrees.
    penalty: f64,
    rng: Rng,
    rt: &'a Runtime<'a>,
}

fn singletons(graph: &Graph) -> Result<Vec<u32>> {
    collected(0..graph.nodes() as u32)
}

/// A contracted graph, and the node of it that each node of the graph before went into.
struct Level {
    graph: Graph,
    groups: Vec<u32>,
}

fn coarsest<'a>(graph: &'a Graph, levels: &'a [Level]) -> &'a Graph {
    levels.last().map_or(graph, |level| &level.graph)
}

/// Improves `labels`, which are below the number of nodes, by moving ever larger groups of nodes.
fn iterate(graph: &Graph, labels: &mut Vec<u32>, search: &mut Search) -> Result<()> {
    let levels = coarsen(graph, labels, 1, search)?;
    uncoarsen(graph, &levels, labels, search)
}

/// Refines, contracts and moves until no more than `groups_each` nodes are left for each community.
/// `labels` end as those of the coarsest graph.
fn coarsen(
    graph: &Graph,
    labels: &mut Vec<u32>,
    groups_each: usize,
    search: &mut Search,
) -> Result<Vec<Level>> {
    let (mut levels, mut count_before) = (Vec::new(), graph.nodes());
    loop {
        let graph = coarsest(graph, &levels);
        let communities = renumber(labels, graph.nodes())?.len();
        let is_growing = graph.nodes() > MAX_COARSE_NODES && 3 * communities < 2 * count_before;
        if graph.nodes() <= communities * groups_each && !is_growing {
            return Ok(levels);
        }
        count_before = communities;
        let (mut groups, mut count) = refine(graph, labels, search)?;
        // A level that hardly shrinks, as around a hub, would be followed by very many more.
        if count * 20 > graph.nodes() * 19 {
            (groups, count) = (collected(labels.iter().copied())?, communities);
        }
        let graph = graph.contracted(&groups, count, search.rt)?;
        let fine_labels = std::mem::replace(labels, singletons(&graph)?);
        groups.iter().zip(fine_labels).for_each(|(&group, label)| labels[group as usize] = label);
        move_nodes(&graph, labels, search)?;
        levels.push(Level { graph, groups });
    }
}

/// Takes the `labels` of the coarsest level back to `graph`, moving nodes at each level.
fn uncoarsen(
    graph: &Graph,
    levels: &[Level],
    labels: &mut Vec<u32>,
    search: &mut Search,
) -> Result<()> {
    for (depth, level) in levels.iter().enumerate().rev() {
        *labels = collected(level.groups.iter().map(|&group| labels[group as usize]))?;
        move_nodes(coarsest(graph, &levels[..depth]), labels, search)?;
    }
    Ok(())
}

/// Splitting a community where it is not connected never lowers modularity.
fn connected_parts(graph: &Graph, labels: &[u32]) -> Result<Vec<u32>> {
    let mut sets = DisjointSets::new(graph.nodes());
    for (node, &label) in labels.iter().enumerate() {
        let mut root = sets.find(node as u32);
        for (other, _) in graph.edges(node) {
            // Nearly all neighbours are soon children of the root, which is quick to see.
            if (other < node) & (labels[other] == label) & !sets.is_child(other as u32, root) {
                sets.join(root, other as u32);
                root = sets.find(root);
            }
        }
    }
    Ok(sets.into_numbers().0)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runtime::testing::with_threads;

    #[test]
    fn the_resolution_sets_the_scale_of_a_ring_of_cliques() {
        let found = with_threads(2, |rt| {
            let graph = Graph::symmetrised(31, rt, |visit| {
                for node in 0..30 {
                    (node / 5 * 5..node).for_each(|other| visit(node, other, 1.0));
                    visit(node, (node + 1) % 30, f64::from(node % 5 == 4));
                }
                Ok(())
            })?;
            leiden(&graph, &[0.0, 1.0, 100.0], 1, 0, rt)
        });
        let by = |size: u32| (0..31).map(|node| node / size).collect::<Vec<_>>();
        assert_eq!(found.unwrap(), [by(30), by(5), by(1)]);
    }
}
