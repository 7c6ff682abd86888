//! Whether two adjacent clusters are separated: by a gap, or by a valley in density, a neck or
//! some of both. Like DCVI, each compares their border with what lies inside them.

use super::borders::{Border, Region};
use super::graph::MAX_DEGREE;
use super::{Constants, LeastSize};

/// Below this dimension the allowance for sampling grows, since on a line any chance gap is a neck.
const THIN: f64 = 1.5;

#[derive(Clone, Copy)]
pub struct Cluster {
    pub region: Region,
    /// The least conductance of the borders merged inside it.
    conductance: f64,
}

#[derive(Clone, Copy)]
pub struct Criterion {
    pub constants: Constants,
    pub dimension: f64,
    pub points: usize,
    pub least: LeastSize,
}

impl Criterion {
    pub fn basin(&self, region: Region) -> Cluster {
        Cluster { region, conductance: self.constants.basin_conductance }
    }

    pub fn keeps_apart(&self, border: &Border, a: &Cluster, b: &Cluster) -> bool {
        let is_large =
            |side: &Cluster| self.least.admits(side.region.points.count, side.region.rows);
        is_large(a) && is_large(b) && self.separates(border, a, b)
    }

    pub fn merge(&self, border: &Border, a: &Cluster, b: &Cluster) -> Cluster {
        let mut region = a.region;
        region.points += b.region.points;
        region.rows += b.region.rows;
        region.compactness = region.compactness.max(b.region.compactness).max(border.separation);
        region.first = region.first.min(b.region.first);
        if self.separates(border, a, b) {
            // One side is just too small. Its border says nothing of how the other hangs together.
            let size = |cluster: &Cluster| (cluster.region.rows, cluster.region.first);
            return Cluster { region, ..if size(a) > size(b) { *a } else { *b } };
        }
        let share = |side: &Cluster| border.edges.affinity / side.region.points.affinity;
        Cluster { region, conductance: (share(a) + share(b)).min(a.conductance).min(b.conductance) }
    }

    fn separates(&self, border: &Border, a: &Cluster, b: &Cluster) -> bool {
        let Constants { neck_weight, base, sampling, multiplicity, gap, .. } = self.constants;
        if border.separation > gap * gap * a.region.compactness.max(b.region.compactness) {
            return true;
        }
        let inside = |side: &Cluster| side.conductance * side.region.points.affinity;
        let neck = (inside(a).min(inside(b)) / border.edges.affinity).max(1.0).ln();
        let evidence = (self.depth(border, a, b).powi(2) + (neck_weight * neck).powi(2)).sqrt();
        let sampling = sampling * (THIN / self.dimension).max(1.0);
        let needed = base + sampling / (1.0 + border.edges.count as f64 / MAX_DEGREE as f64).sqrt();
        let smaller = a.region.points.count.min(b.region.points.count) as f64;
        // Most borders fail without the last term, which costs a logarithm.
        evidence > needed
            && evidence
                > needed + multiplicity * (self.points as f64 / smaller).ln() / smaller.sqrt()
    }

    /// The log of the ratio of the density in the sparser side to that on the border.
    fn depth(&self, border: &Border, a: &Cluster, b: &Cluster) -> f64 {
        let lower = a.region.points.log_density().min(b.region.points.log_density());
        (self.dimension / 2.0 * (lower - border.edges.log_density())).max(0.0)
    }
}
