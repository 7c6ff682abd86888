//! Sums over the points of each basin, and over the edges between each two basins.

use std::ops::{AddAssign, Range};

use super::basins::Basins;
use super::graph::{Graph, MAX_DEGREE};
use crate::memory::{grow, reserved};
use crate::runtime::blocks;
use crate::{Result, Runtime};

const TASK_BASINS: usize = 128;

/// Sums over a set of points or of edges.
#[derive(Clone, Copy, Default)]
pub struct Sums {
    pub count: usize,
    /// The edges' total affinity. For points, that of the edges from them: their volume.
    pub affinity: f64,
    /// The total density, which for an edge is multiplied by its affinity.
    pub weight: f64,
    weighted_logs: f64,
}

impl Sums {
    #[inline(always)]
    fn one(affinity: f64, weight: f64, log_density: f64) -> Self {
        Self { count: 1, affinity, weight, weighted_logs: weight * log_density }
    }

    /// The weighted mean, so that tails and background hardly count.
    pub fn log_density(&self) -> f64 {
        self.weighted_logs / self.weight
    }
}

impl AddAssign for Sums {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        self.count += other.count;
        self.affinity += other.affinity;
        self.weight += other.weight;
        self.weighted_logs += other.weighted_logs;
    }
}

#[derive(Clone, Copy)]
pub struct Region {
    pub points: Sums,
    pub rows: usize,
    /// The squared length of the longest edge of its spanning tree.
    pub compactness: f64,
    /// The id of its lexicographically smallest point, which settles ties.
    pub first: u32,
}

/// The edges between two regions.
#[derive(Clone, Copy)]
pub struct Border {
    pub sides: [u32; 2],
    pub edges: Sums,
    /// The squared length of the shortest.
    pub separation: f64,
}

impl Border {
    #[inline(always)]
    pub fn absorb(&mut self, other: &Self) {
        self.edges += other.edges;
        self.separation = self.separation.min(other.separation);
    }
}

/// Each basin as a region, and one border for each two that an edge joins.
pub fn measure(graph: &Graph, basins: &Basins, rt: &Runtime) -> Result<(Vec<Region>, Vec<Border>)> {
    let members = basins.partition.members()?;
    let rt = rt.for_work(graph.vertices.len() * graph.degree * 8);
    let parts = rt.map(blocks(basins.partition.clusters(), TASK_BASINS), |block| {
        let (mut regions, mut outgoing) = (reserved(block.len())?, Outgoing::default());
        let mut own = Vec::new();
        for basin in block {
            regions.push(measure_basin(graph, basins, members.of(basin), &mut own));
            grow(&mut outgoing.borders, own.len())?;
            outgoing.ranges.push(outgoing.borders.len()..outgoing.borders.len() + own.len());
            outgoing.borders.append(&mut own);
        }
        Ok((regions, outgoing))
    })?;
    let reverse = |&Border { sides: [from, to], .. }: &Border| {
        let Outgoing { borders, ranges } = &parts[to as usize / TASK_BASINS].1;
        borders[ranges[to as usize % TASK_BASINS].clone()].iter().find(|back| back.sides[1] == from)
    };
    let both_ways = rt.map(parts.iter(), |(_, outgoing)| {
        let mut borders = reserved(outgoing.borders.len())?;
        for mut border in outgoing.borders.iter().copied() {
            match reverse(&border) {
                Some(_) if border.sides[0] > border.sides[1] => continue,
                Some(back) => border.absorb(back),
                None => {}
            }
            borders.push(border);
        }
        Ok(borders)
    })?;
    let mut regions = reserved(basins.partition.clusters())?;
    regions.extend(parts.into_iter().flat_map(|(regions, _)| regions));
    let mut borders = reserved(both_ways.iter().map(Vec::len).sum())?;
    both_ways.into_iter().for_each(|part| borders.extend(part));
    Ok((regions, borders))
}

/// The edges that leave each of some basins, summed by the basin that they enter.
#[derive(Default)]
struct Outgoing {
    borders: Vec<Border>,
    ranges: Vec<Range<usize>>,
}

fn measure_basin(
    graph: &Graph,
    Basins { partition, parents }: &Basins,
    points: &[u32],
    borders: &mut Vec<Border>,
) -> Region {
    let basins = partition.codes();
    let basin = basins[points[0] as usize];
    let mut region = Region { points: Sums::default(), rows: 0, compactness: 0.0, first: u32::MAX };
    for &point in points {
        let vertex = &graph.vertices[point as usize];
        let (neighbours, squared) = (graph.neighbours(point), graph.squared_lengths(point));
        // Whether an edge leaves the basin is hard to predict, so it is noted without a branch.
        let (mut affinities, mut leaving) = ([0.0; MAX_DEGREE], 0u32);
        for (rank, (affinity, &to)) in affinities.iter_mut().zip(neighbours).enumerate() {
            *affinity = graph.affinity(rank, &graph.vertices[to as usize], squared[rank]);
            leaving |= u32::from(basins[to as usize] != basin) << rank;
        }
        while leaving != 0 {
            let rank = leaving.trailing_zeros() as usize;
            leaving &= leaving - 1;
            let (to, affinity) = (neighbours[rank] as usize, affinities[rank]);
            let (density, log_density) = vertex.density_towards(&graph.vertices[to], squared[rank]);
            let edges = Sums::one(affinity, affinity * density, log_density);
            let edge = Border { sides: [basin, basins[to]], edges, separation: squared[rank] };
            match borders.iter_mut().rfind(|border| border.sides == edge.sides) {
                Some(border) => border.absorb(&edge),
                None => borders.push(edge),
            }
        }
        let step = squared[usize::from(parents[point as usize].unwrap_or(0))];
        region.compactness = region.compactness.max(step);
        let volume = affinities.iter().sum();
        region.points += Sums::one(volume, vertex.density, vertex.log_density);
        region.rows += graph.neighbourhoods.copies(point);
        region.first = region.first.min(graph.id(point));
    }
    region
}
