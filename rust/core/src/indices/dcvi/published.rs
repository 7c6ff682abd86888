//! The published MST-DCVI: cut the k - 1 longest edges, for the k with the least DCVI.

use super::neighbourhoods::TOLERANCE;
use super::score::mean_ratio;
use crate::kernels::spanning::{DisjointSets, Edge};

pub(super) struct Cut {
    /// The cluster of each core.
    pub labels: Vec<u32>,
    /// The DCVI of each number of clusters that was tried, ascending.
    pub scores: Vec<(usize, f64)>,
}

/// `edges` is the minimum spanning tree of the cores. Every term of every DCVI is one of them.
pub(super) fn best_cut(edges: &mut [Edge]) -> Cut {
    let cores = edges.len() + 1;
    let most_cuts = (cores as f64).sqrt().ceil() as usize - 1;
    let longest_first = |a: &Edge, b: &Edge| b.squared.total_cmp(&a.squared);
    if most_cuts < edges.len() {
        edges.select_nth_unstable_by(most_cuts, longest_first);
    }
    edges[..most_cuts].sort_by(longest_first);
    let length = |edge: usize| edges.get(edge).map_or(0.0, |edge| edge.squared.sqrt());

    // The pieces left by the deepest cut; every other cut rejoins some of them.
    let (pieces, piece_count) = components(cores, edges[most_cuts..].iter().map(|edge| edge.ends));
    let mut longest_within = vec![0.0f64; piece_count];
    for edge in &edges[most_cuts..] {
        let longest = &mut longest_within[pieces[edge.ends[0] as usize] as usize];
        *longest = longest.max(edge.squared);
    }
    let joints: Vec<[u32; 2]> =
        edges[..most_cuts].iter().map(|edge| edge.ends.map(|end| pieces[end as usize])).collect();
    let clusters_after = |cuts: usize| components(piece_count, joints[cuts..].iter().copied());

    let mut scores = Vec::new();
    for cuts in (1..=most_cuts).filter(|&cuts| length(cuts) < length(cuts - 1) * (1.0 - TOLERANCE))
    {
        let (clusters, count) = clusters_after(cuts);
        let (mut compactness, mut separation) = (vec![0.0f64; count], vec![0.0; count]);
        for (&cluster, squared) in clusters.iter().zip(&longest_within) {
            compactness[cluster as usize] = compactness[cluster as usize].max(squared.sqrt());
        }
        for (edge, ends) in joints.iter().enumerate() {
            let [a, b] = ends.map(|piece| clusters[piece as usize] as usize);
            if edge < cuts {
                (separation[a], separation[b]) = (length(edge), length(edge));
            } else {
                compactness[a] = compactness[a].max(length(edge));
            }
        }
        let score = mean_ratio(&compactness, &separation);
        scores.extend(score.is_finite().then_some((count, score)));
    }
    let best = scores.iter().min_by(|a, b| a.1.total_cmp(&b.1)).map_or(1, |&(count, _)| count);
    let (clusters, _) = clusters_after(best - 1);
    Cut { labels: pieces.into_iter().map(|piece| clusters[piece as usize]).collect(), scores }
}

fn components(len: usize, edges: impl Iterator<Item = [u32; 2]>) -> (Vec<u32>, usize) {
    let mut sets = DisjointSets::new(len);
    for [a, b] in edges {
        sets.join(a, b);
    }
    sets.into_numbers()
}
