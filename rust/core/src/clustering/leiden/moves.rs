//! The two phases of Leiden that move single nodes.

use std::collections::VecDeque;
use std::hint::select_unpredictable;

use super::{Search, singletons};
use crate::Result;
use crate::clustering::renumber;
use crate::kernels::graph::{Graph, Tally};
use crate::memory::{collected, filled, reserved, zeroed};

/// A move must gain this share of the node's degree, so that rounding cannot cause a cycle.
const LEAST_GAIN: f64 = 1e-9;
/// Nodes between two checks for an interrupt.
const BLOCK: usize = 1 << 12;
/// The most consecutive nodes that stay together in a shuffle, so that their edges stream from memory.
const MAX_RUN: usize = 64;

fn shuffled(graph: &Graph, search: &mut Search) -> Result<Vec<u32>> {
    let run = (graph.nodes() / 512).clamp(1, MAX_RUN);
    let mut order = singletons(graph)?;
    for last in (1..order.len() / run).rev() {
        let other = search.rng.u32(..=last as u32) as usize;
        (0..run).for_each(|offset| order.swap(last * run + offset, other * run + offset));
    }
    Ok(order)
}

/// Moves each node to its best community, and looks again at the neighbours that it leaves.
pub(super) fn move_nodes(graph: &Graph, labels: &mut [u32], search: &mut Search) -> Result<()> {
    let len = graph.nodes();
    let (mut totals, mut sizes): (Vec<f64>, Vec<u32>) = (zeroed(len)?, zeroed(len)?);
    for (&label, degree) in labels.iter().zip(&graph.degrees) {
        totals[label as usize] += degree;
        sizes[label as usize] += 1;
    }
    let mut unused = reserved(len)?;
    unused.extend((0..len as u32).filter(|&label| sizes[label as usize] == 0));
    let (mut queue, mut is_queued) = (VecDeque::from(shuffled(graph, search)?), filled(len, true)?);
    let mut tally = Tally::new(len)?;

    for step in 0usize.. {
        let Some(node) = queue.pop_front().map(|node| node as usize) else { break };
        if step % BLOCK == 0 {
            search.rt.check()?;
        }
        is_queued[node] = false;
        if let Some(&later) = queue.get(3) {
            graph.prefetch(later as usize);
        }
        let (own, degree) = (labels[node], graph.degrees[node]);
        // Most nodes have most of their weight in their own community, and need no tally.
        let mut inside = -graph.loops[node];
        for (other, weight) in graph.edges(node) {
            inside +=
                f64::from_bits(select_unpredictable(labels[other] == own, weight.to_bits(), 0));
        }
        let cost = search.penalty * degree;
        let staying = inside - cost * (totals[own as usize] - degree) + LEAST_GAIN * degree;
        if staying >= degree - graph.loops[node] - inside {
            continue;
        }

        let mut best = match unused.last() {
            Some(&label) if staying < 0.0 && sizes[own as usize] > 1 => (0.0, label),
            _ => (staying, own),
        };
        tally.add(graph.edges(node).map(|(other, weight)| (labels[other], weight)));
        tally.drain(|label, weight| {
            let gain = weight - cost * totals[label as usize];
            if (gain > best.0) & (label != own) {
                best = (gain, label);
            }
        });
        let new = best.1;
        if new == own {
            continue;
        }
        if sizes[new as usize] == 0 {
            unused.pop();
        }
        labels[node] = new;
        totals[own as usize] -= degree;
        totals[new as usize] += degree;
        sizes[own as usize] -= 1;
        sizes[new as usize] += 1;
        if sizes[own as usize] == 0 {
            totals[own as usize] = 0.0;
            unused.push(own);
        }
        for (other, _) in graph.edges(node) {
            if (labels[other] != new) & !is_queued[other] {
                is_queued[other] = true;
                queue.push_back(other as u32);
            }
        }
    }
    Ok(())
}

/// Splits each community into connected groups: a node that is still alone joins the group in its
/// community that gains most. Returns each node's group, and their number.
pub(super) fn refine(
    graph: &Graph,
    labels: &[u32],
    search: &mut Search,
) -> Result<(Vec<u32>, usize)> {
    let mut groups = singletons(graph)?;
    let mut totals = collected(graph.degrees.iter().copied())?;
    let (mut is_alone, mut tally) = (filled(graph.nodes(), true)?, Tally::new(graph.nodes())?);
    for (step, node) in shuffled(graph, search)?.into_iter().enumerate() {
        if step % BLOCK == 0 {
            search.rt.check()?;
        }
        let (own, node) = (node, node as usize);
        if !is_alone[node] {
            continue;
        }
        tally.add(graph.edges(node).map(|(other, weight)| (groups[other], weight)));
        let (cost, mut best) = (search.penalty * graph.degrees[node], (0.0, own));
        // A group goes by the node that founded it, which never leaves.
        tally.drain(|group, weight| {
            let gain = weight - cost * totals[group as usize];
            if (gain > best.0) & (group != own) & (labels[group as usize] == labels[node]) {
                best = (gain, group);
            }
        });
        if best.1 != own {
            (groups[node], is_alone[best.1 as usize]) = (best.1, false);
            totals[best.1 as usize] += graph.degrees[node];
        }
    }
    let count = renumber(&mut groups, graph.nodes())?.len();
    Ok((groups, count))
}
