//! Sums over the points of each basin, and over the edges between each two basins.

use std::ops::AddAssign;

use super::graph::Graph;
use crate::input::Partition;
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
    /// The squared length of the longest step needed to get about inside it.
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

/// Two basins have a border for each direction in which edges run.
pub fn measure(
    graph: &Graph,
    basins: &Partition,
    rt: &Runtime,
) -> Result<(Vec<Region>, Vec<Border>)> {
    let members = basins.members()?;
    let rt = rt.for_work(graph.vertices.len() * graph.degree * 8);
    let parts = rt.map(blocks(basins.clusters(), TASK_BASINS), |block| {
        let (mut regions, mut borders, mut own) = (reserved(block.len())?, Vec::new(), Vec::new());
        for basin in block {
            regions.push(measure_basin(graph, basins.codes(), members.of(basin), &mut own));
            grow(&mut borders, own.len())?;
            borders.append(&mut own);
        }
        Ok((regions, borders))
    })?;
    let mut regions = reserved(basins.clusters())?;
    let mut borders = reserved(parts.iter().map(|(_, borders)| borders.len()).sum())?;
    for part in parts {
        regions.extend(part.0);
        borders.extend(part.1);
    }
    Ok((regions, borders))
}

fn measure_basin(
    graph: &Graph,
    basins: &[u32],
    points: &[u32],
    borders: &mut Vec<Border>,
) -> Region {
    let basin = basins[points[0] as usize];
    let mut region = Region { points: Sums::default(), rows: 0, compactness: 0.0, first: u32::MAX };
    for &point in points {
        let vertex = &graph.vertices[point as usize];
        let mut volume = 0.0;
        for (rank, (to, squared)) in graph.edges(point).enumerate() {
            let (other, beyond) = (&graph.vertices[to as usize], basins[to as usize]);
            let affinity = graph.affinity(rank, other, squared);
            volume += affinity;
            // A point on a curve needs two neighbours to connect it.
            if rank == 1 {
                region.compactness = region.compactness.max(squared);
            }
            if beyond != basin {
                let (density, log_density) = vertex.density_towards(other, squared);
                let edges = Sums::one(affinity, affinity * density, log_density);
                let edge = Border { sides: [basin, beyond], edges, separation: squared };
                match borders.iter_mut().rfind(|border| border.sides[1] == beyond) {
                    Some(border) => border.absorb(&edge),
                    None => borders.push(edge),
                }
            }
        }
        region.points += Sums::one(volume, vertex.density, vertex.log_density);
        region.rows += graph.landscape.copies(point);
        region.first = region.first.min(graph.id(point));
    }
    region
}
