//! Only the longest edge of a minimum spanning tree, for much less than the whole tree costs.
//!
//! Once some edge of the tree is known, any pair that is no farther apart may be joined unexamined.

use super::DisjointSets;
use super::boruvka::Forest;
use crate::kernels::search::{Link, Outsiders, Tree};
use crate::memory::{collected, reserved};
use crate::{Result, Runtime};

/// One point in this many is tried for the first known edge.
const SAMPLING: usize = 128;

/// The squared length. `tree` must hold at least two points.
pub(super) fn longest_edge(tree: &Tree, rt: &Runtime) -> Result<f64> {
    let points = tree.points();
    let mut steps = reserved(points.len())?;
    steps.extend((1..points.len()).map(|to| tree.squared_distance(to - 1, to)));
    let mut longest = longest_of_isolated_points(tree, &steps, rt)?;

    // Successive positions are mostly close, so runs of them join without any search.
    let mut components = vec![0];
    components.extend(steps.iter().scan(0, |component, &step| {
        *component += u32::from(step > longest);
        Some(*component)
    }));
    let mut forest = Forest::new(tree, None, components)?;
    while forest.count() > 1 {
        let shortest = forest.shortest_edges(longest, rt)?;
        longest = shortest.iter().fold(longest, |longest, edge| longest.max(edge.squared));
        let mut sets = DisjointSets::new(forest.count());
        for edge in forest.known_edges().filter(|edge| edge.squared <= longest) {
            forest.join(&mut sets, edge);
        }
        forest.merge(sets)?;
    }
    Ok(longest)
}

/// The longest nearest-neighbour distance among the points farthest from those beside them.
fn longest_of_isolated_points(tree: &Tree, steps: &[f64], rt: &Runtime) -> Result<f64> {
    let step = |place: usize| steps.get(place).copied().unwrap_or(f64::INFINITY);
    let isolation = |position: usize| step(position.wrapping_sub(1)).min(step(position));
    let mut ranked: Vec<u64> =
        collected((0..steps.len() + 1).map(|position| !isolation(position).to_bits()))?;
    let least = f64::from_bits(!*ranked.select_nth_unstable(steps.len() / SAMPLING).1);
    let link = |position| {
        if isolation(position) >= least { Link::UNSEARCHED } else { Link { squared: 0.0, to: 0 } }
    };
    let mut links: Vec<Link> = collected((0..steps.len() + 1).map(link))?;
    Outsiders::new(tree, tree.ids(), None, None).find(&mut links, rt)?;
    Ok(links.iter().fold(0.0, |longest, link| longest.max(link.squared)))
}
