//! Nearest outsiders from neighbour lists, which cost half of a search where boxes prune little,
//! and serve for several rounds.

use fearless_simd::dispatch;

use super::{Link, Search};
use crate::kernels::search::nearest::suits_each_pair;
use crate::kernels::search::{Neighbours, Tree};
use crate::memory::zeroed;
use crate::{Result, Runtime};

/// Lists are ordered by rounded distances, so a point after the last may be nearer by this factor.
const ROUNDING: f64 = 1.0 - 2.0 * f32::EPSILON as f64;
const TASK_SIZE: usize = 64;

/// Each point's nearest others, or nearest outsiders when the groups were finer.
pub struct Seeds {
    neighbours: Neighbours,
    squared: Vec<f64>,
}

impl Seeds {
    /// The length of the lists for a spanning tree.
    pub const FOR_SPANNING: usize = 16;

    /// Whether lists of `k` repay their cost in `tree`.
    pub fn suit(tree: &Tree, k: usize, rt: &Runtime) -> Result<bool> {
        Ok(!tree.is_short && k < tree.ids.len() && suits_each_pair(tree, k, rt)?)
    }

    pub fn new(tree: &Tree, neighbours: Neighbours, rt: &Runtime) -> Result<Self> {
        let k = neighbours.k();
        let mut squared = zeroed(tree.ids.len() * k)?;
        let tasks = (0..).step_by(TASK_SIZE).zip(squared.chunks_mut(TASK_SIZE * k));
        rt.for_work(tree.points.cells().len() * k / 2).for_each(tasks, |(first, out)| {
            dispatch!(rt.level(), _ => for (out, position) in out.chunks_exact_mut(k).zip(first..) {
                tree.write_squared_distances(position, neighbours.of(position), out);
            });
            Ok(())
        })?;
        Ok(Self { neighbours, squared })
    }

    /// The list of `position`, and the squared distances to its points.
    pub fn of(&self, position: usize) -> (&[u32], &[f64]) {
        let k = self.neighbours.k();
        (self.neighbours.of(position), &self.squared[position * k..][..k])
    }
}

impl Search<'_> {
    /// Finds what `links` it can from the `seeds`, and from new lists of `k` if most stay unknown.
    pub fn seed(
        self,
        seeds: &mut Option<Seeds>,
        k: usize,
        links: &mut [Link],
        rt: &Runtime,
    ) -> Result<()> {
        if let Some(seeds) = seeds {
            self.read_lists(seeds, links);
        }
        if !Seeds::suit(self.tree, k, rt)? {
            return Ok(());
        }
        let mut sizes = zeroed::<usize>(links.len())?;
        self.groups.iter().for_each(|&group| sizes[group as usize] += 1);
        let outsiders = |position: usize| links.len() - sizes[self.groups[position] as usize];
        let searching = (0..links.len()).filter(|&at| self.limit(at, &links[at]).1);
        // Each pair is measured once for the lists, but the search would measure it from both ends.
        if searching.count() * 3 > links.len() * 2
            && (0..links.len()).all(|position| outsiders(position) >= k)
            && let Some(neighbours) = Neighbours::outside(self.tree, self.groups, k, rt)?
        {
            self.read_lists(seeds.insert(Seeds::new(self.tree, neighbours, rt)?), links);
        }
        Ok(())
    }

    fn read_lists(self, seeds: &Seeds, links: &mut [Link]) {
        for (position, link) in links.iter_mut().enumerate() {
            if link.to != Link::UNKNOWN {
                continue;
            }
            let (group, (others, squared)) = (self.groups[position], seeds.of(position));
            let mut best = Link::none_within(f64::INFINITY);
            for (&to, &squared) in others.iter().zip(squared) {
                if self.groups[to as usize] != group {
                    self.improve(&mut best, to, squared.max(self.floor_of(position, to as usize)));
                }
            }
            let unlisted = squared[squared.len() - 1] * ROUNDING;
            *link = if best.squared < unlisted {
                best
            } else {
                Link::none_within(link.squared.max(unlisted))
            };
            self.record(best, group);
        }
    }
}
