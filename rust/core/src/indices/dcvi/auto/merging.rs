//! Dissolves borders, the most open first, until all that remain are upheld.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::borders::{Border, Region};
use super::evidence::{Cluster, Judge};
use crate::kernels::search::rounded;
use crate::kernels::spanning::DisjointSets;
use crate::memory::filled;
use crate::{Result, Runtime};

const NONE: u32 = u32::MAX;

/// The cluster of each region, and the number of clusters.
pub fn dissolve(
    regions: Vec<Region>,
    borders: Vec<Border>,
    judge: Judge,
    rt: &Runtime,
) -> Result<(Vec<u32>, usize)> {
    let mut map = Map::new(regions, borders, judge)?;
    let mut offers: BinaryHeap<Offer> =
        (0..map.clusters.len() as u32).filter_map(|cluster| map.best_offer(cluster)).collect();
    // Only each cluster's best border is queued. That of two clusters is among the candidates of
    // whichever changed last, so the best of all borders is never missed.
    while let Some(offer) = offers.pop() {
        rt.check()?;
        let [own, other] = offer.sides;
        if map.versions[own as usize] == offer.versions[0] {
            let is_current = map.versions[other as usize] == offer.versions[1];
            let cluster = if is_current { map.unite(&offer) } else { own };
            offers.extend(map.best_offer(cluster));
        }
    }
    Ok(map.sets.into_numbers())
}

/// A border that would dissolve, as its two sides were when it was judged.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Offer {
    rank: (u64, Reverse<[u32; 2]>),
    sides: [u32; 2],
    versions: [u32; 2],
    border: u32,
}

/// A cluster goes by the number of its lowest region.
struct Map {
    judge: Judge,
    sets: DisjointSets,
    clusters: Vec<Cluster>,
    /// How often each cluster has changed.
    versions: Vec<u32>,
    borders: Vec<Border>,
    /// The borders of each cluster. Until tidied, they include repeated and dissolved ones.
    outlines: Vec<Vec<u32>>,
    /// Scratch space: the border with each neighbour of one cluster, and otherwise [`NONE`].
    border_with: Vec<u32>,
}

impl Map {
    fn new(regions: Vec<Region>, borders: Vec<Border>, judge: Judge) -> Result<Self> {
        let len = regions.len();
        let mut outlines = filled(len, Vec::new())?;
        for (border, number) in borders.iter().zip(0..) {
            border.sides.iter().for_each(|&side| outlines[side as usize].push(number));
        }
        Ok(Self {
            judge,
            sets: DisjointSets::new(len),
            clusters: regions.into_iter().map(Cluster::from).collect(),
            versions: filled(len, 0)?,
            borders,
            outlines,
            border_with: filled(len, NONE)?,
        })
    }

    /// Leaves `cluster` one border with each neighbour, and returns those neighbours.
    fn tidy(&mut self, cluster: u32) -> Vec<u32> {
        let outline = &mut self.outlines[cluster as usize];
        let mut neighbours = Vec::with_capacity(outline.len());
        outline.retain(|&number| {
            let border = &mut self.borders[number as usize];
            border.sides = border.sides.map(|side| self.sets.find(side));
            let [a, b] = border.sides;
            if a == b {
                return false;
            }
            let neighbour = if a == cluster { b } else { a };
            let kept = &mut self.border_with[neighbour as usize];
            if *kept == NONE {
                *kept = number;
                neighbours.push(neighbour);
                return true;
            }
            // With equal sides, it drops out of the neighbour's outline too.
            border.sides = [cluster; 2];
            let links = border.links;
            self.borders[*kept as usize].links += links;
            false
        });
        neighbours.iter().for_each(|&neighbour| self.border_with[neighbour as usize] = NONE);
        neighbours
    }

    fn best_offer(&mut self, cluster: u32) -> Option<Offer> {
        let neighbours = self.tidy(cluster);
        let own = &self.clusters[cluster as usize];
        let mut best: Option<Offer> = None;
        for (&border, neighbour) in self.outlines[cluster as usize].iter().zip(neighbours) {
            let (links, other) =
                (&self.borders[border as usize].links, &self.clusters[neighbour as usize]);
            let (a, b) = (&own.region, &other.region);
            let openness = links.height / a.points.height + links.height / b.points.height;
            let rank = (
                rounded(openness).to_bits(),
                Reverse([a.first.min(b.first), a.first.max(b.first)]),
            );
            if best.as_ref().is_none_or(|best| rank > best.rank)
                && !self.judge.upholds(links, own, other)
            {
                let sides = [cluster, neighbour];
                let versions = sides.map(|side| self.versions[side as usize]);
                best = Some(Offer { rank, sides, versions, border });
            }
        }
        best
    }

    /// Returns the number of the united cluster.
    fn unite(&mut self, offer: &Offer) -> u32 {
        let [a, b] = offer.sides;
        self.sets.join(a, b);
        let (kept, gone) = (a.min(b) as usize, a.max(b) as usize);
        let links = &self.borders[offer.border as usize].links;
        self.clusters[kept] = self.judge.unite(links, &self.clusters[kept], &self.clusters[gone]);
        let outline = std::mem::take(&mut self.outlines[gone]);
        self.outlines[kept].extend(outline);
        self.versions[kept] += 1;
        self.versions[gone] += 1;
        kept as u32
    }
}
