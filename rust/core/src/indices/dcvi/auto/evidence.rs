//! Whether the border between two clusters is real: a valley in density, a neck, or some of both.
//!
//! Like DCVI, it compares what separates two clusters with the worst that lies inside them. The
//! constants were fitted together on generated data and on the sets of benches/accuracy.py.

use super::Least;
use super::borders::{Region, Sums};
use super::relief::MAX_LINKS;

/// What a unit of neck is worth in units of depth.
const NECK_WEIGHT: f64 = 0.5;
/// The evidence that the cut through a featureless band has, however many links cross it.
const BASE_EVIDENCE: f64 = 0.77;
/// The allowance for chance at a border that few links cross.
const CHANCE: f64 = 0.9;
/// Below this dimension that allowance grows, since on a line any chance gap is also a neck.
const THIN: f64 = 1.5;
/// The allowance for a small side: beyond [`FEW_POINTS`], more data holds tighter chance clumps.
const CLUMPING: f64 = 0.5;
const FEW_POINTS: f64 = 10_000.0;
/// The allowance for the valleys inside: a long cluster has had many chances of a deep one.
const ROUGHNESS: f64 = 0.3;
/// The conductance assumed inside a piece, whose own borders are too small to measure.
const PIECE_CONDUCTANCE: f64 = 0.7;

#[derive(Clone, Copy)]
pub struct Cluster {
    pub region: Region,
    /// The least conductance of the borders dissolved inside it.
    conductance: f64,
    /// The greatest depth of those borders, up to 1.
    depth: f64,
}

impl From<Region> for Cluster {
    fn from(region: Region) -> Self {
        Self { region, conductance: PIECE_CONDUCTANCE, depth: 0.0 }
    }
}

#[derive(Clone, Copy)]
pub struct Judge {
    pub dimension: f64,
    pub points: usize,
    pub least: Least,
}

impl Judge {
    /// Whether `a` and `b` stay apart.
    pub fn upholds(&self, border: &Sums, a: &Cluster, b: &Cluster) -> bool {
        let is_large = |Cluster { region, .. }: &Cluster| {
            region.points.count >= self.least.points && region.rows >= self.least.rows
        };
        is_large(a) && is_large(b) && self.is_real(border, a, b)
    }

    pub fn unite(&self, border: &Sums, a: &Cluster, b: &Cluster) -> Cluster {
        let mut region = a.region;
        region.points += b.region.points;
        region.rows += b.region.rows;
        region.first = region.first.min(b.region.first);
        if self.is_real(border, a, b) {
            // One side is just too small. Its border says nothing of how the other hangs together.
            let size = |cluster: &Cluster| (cluster.region.rows, cluster.region.first);
            return Cluster { region, ..if size(a) > size(b) { *a } else { *b } };
        }
        let conductance: f64 =
            [a, b].map(|side| border.strength / side.region.points.strength).iter().sum();
        Cluster {
            region,
            conductance: conductance.min(a.conductance).min(b.conductance),
            depth: self.depth(border, a, b).min(1.0).max(a.depth).max(b.depth),
        }
    }

    fn is_real(&self, border: &Sums, a: &Cluster, b: &Cluster) -> bool {
        let inside = |side: &Cluster| side.conductance * side.region.points.strength;
        let neck = (inside(a).min(inside(b)) / border.strength).ln().max(0.0);
        let chance = CHANCE * (THIN / self.dimension).max(1.0);
        let clumps = (self.points as f64 / FEW_POINTS).max(1.0).ln();
        let smaller = a.region.points.count.min(b.region.points.count) as f64;
        let needed = BASE_EVIDENCE
            + CLUMPING * clumps / smaller.sqrt()
            + ROUGHNESS * a.depth.max(b.depth)
            + chance / (1.0 + border.count as f64 / MAX_LINKS as f64).sqrt();
        self.depth(border, a, b).powi(2) + (NECK_WEIGHT * neck).powi(2) > needed.powi(2)
    }

    /// The log of the ratio of the density in the sparser side to that on the border.
    fn depth(&self, border: &Sums, a: &Cluster, b: &Cluster) -> f64 {
        let lower = a.region.points.level().min(b.region.points.level());
        (self.dimension / 2.0 * (lower - border.level())).max(0.0)
    }
}
