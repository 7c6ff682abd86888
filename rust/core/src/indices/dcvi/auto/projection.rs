//! The test for a valley between two round clusters, along the line through their centres.
//!
//! It pools all their points, so it finds valleys far too shallow for the edges at the border to
//! show. But a bent or branched shape also has valleys in projection, so the test counts only as
//! far as both sides are round.

use super::Constants;
use super::graph::Graph;
use crate::Result;
use crate::kernels::rowwise::{projection, squared_length};
use crate::memory::{collected, filled, reserved};

/// About the most points of a cluster that are used. More would prove valleys too shallow to matter.
const SAMPLE: usize = 1024;
/// The half-width of the Epanechnikov kernel, where the centres are at 0 and 1.
const BANDWIDTH: f64 = 0.25;
/// The density is estimated at the two centres, and then where the valley may be.
const PLACES: [f64; 5] = [0.0, 1.0, 5.0 / 12.0, 0.5, 7.0 / 12.0];
/// The variance of the difference of the square roots of two Poisson counts under that kernel.
const VARIANCE: f64 = 0.4;
/// One clear border must not pay for many doubtful ones.
const MAX_Z: f64 = 4.0;

/// Whether `point` is in the sample of a cluster of `size` points. Fibonacci hashing makes the
/// samples nested, and independent of the order of the rows.
#[inline(always)]
fn is_sampled(graph: &Graph, point: u32, size: usize) -> bool {
    u64::from(graph.id(point).wrapping_mul(0x9E37_79B9)) * (size as u64) < (SAMPLE as u64) << 32
}

pub struct Sample {
    /// The number of points in the whole cluster.
    pub size: usize,
    points: Vec<u32>,
}

impl Sample {
    /// `parts` together hold at least the sampled points of a cluster of `size`.
    pub fn new(graph: &Graph, parts: &[&[u32]], size: usize) -> Result<Self> {
        let mut points = reserved(size.min(SAMPLE + SAMPLE / 8))?;
        for part in parts {
            points.extend(part.iter().filter(|&&point| is_sampled(graph, point, size)));
        }
        Ok(Self { size, points })
    }

    pub fn union(&self, other: &Self, graph: &Graph) -> Result<Self> {
        Self::new(graph, &[&self.points, &other.points], self.size + other.size)
    }
}

pub struct Shape {
    centre: Vec<f64>,
    /// From the centre to each sampled point.
    squared: Vec<f64>,
    /// The correlation of log density with nearness to the centre, weighted by density.
    roundness: f64,
}

impl Shape {
    pub fn of(Sample { points, .. }: &Sample, graph: &Graph) -> Result<Self> {
        // Offsets from one of the points keep their digits however far the cluster is from 0.
        let origin = graph.row(points.first().copied().unwrap_or(0));
        let mut centre = filled(origin.len(), 0.0)?;
        for &point in points {
            for ((sum, cell), origin) in centre.iter_mut().zip(graph.row(point)).zip(origin) {
                *sum += cell - origin;
            }
        }
        for (sum, origin) in centre.iter_mut().zip(origin) {
            *sum = origin + *sum / points.len() as f64;
        }
        let squared =
            collected(points.iter().map(|&point| squared_length(graph.row(point), &centre)))?;
        let roundness = roundness(graph, points, &squared);
        Ok(Self { centre, squared, roundness })
    }
}

fn roundness(graph: &Graph, points: &[u32], squared: &[f64]) -> f64 {
    let pairs = || points.iter().map(|&point| &graph.vertices[point as usize]).zip(squared);
    let total: f64 = pairs().map(|(vertex, _)| vertex.density).sum();
    let (mut mean_squared, mut mean_log) = (0.0, 0.0);
    for (vertex, squared) in pairs() {
        mean_squared += vertex.density / total * squared;
        mean_log += vertex.density / total * vertex.log_density;
    }
    let (mut xx, mut yy, mut xy) = (0.0, 0.0, 0.0);
    for (vertex, squared) in pairs() {
        let (x, y) = (1.0 - squared / mean_squared, vertex.log_density - mean_log);
        let weight = vertex.density / total;
        (xx, yy, xy) = (xx + weight * x * x, yy + weight * y * y, xy + weight * x * y);
    }
    // On a lattice either may be constant but for rounding.
    if xx > 1e-12 && yy > 1e-12 { xy / (xx * yy).sqrt() } else { 0.0 }
}

/// By how many standard errors the valley lies below the lower centre, discounted for roundness.
pub fn z_score(graph: &Graph, sides: [(&Sample, &Shape); 2], constants: &Constants) -> f64 {
    let [(a, a_shape), (b, b_shape)] = sides;
    let Constants { least_roundness, full_roundness, .. } = constants;
    let roundness = a_shape.roundness.midpoint(b_shape.roundness);
    let discount = ((roundness - least_roundness) / (full_roundness - least_roundness)).min(1.0);
    let length = squared_length(&b_shape.centre, &a_shape.centre);
    if discount <= 0.0 || length == 0.0 {
        return 0.0;
    }
    let axis: Vec<f64> = b_shape.centre.iter().zip(&a_shape.centre).map(|(b, a)| b - a).collect();
    let mut counts = [0.0; PLACES.len()];
    for ((sample, shape), inwards) in sides.into_iter().zip([1.0, -1.0]) {
        // A point pulls its own centre towards it, which in many columns would part any two sets.
        let pull = inwards / (sample.points.len().max(2) - 1) as f64;
        for (&point, squared) in sample.points.iter().zip(&shape.squared) {
            if is_sampled(graph, point, a.size.max(b.size)) {
                let along = projection(graph.row(point), &a_shape.centre, &axis);
                let position = (along + pull * squared) / length;
                for (count, place) in counts.iter_mut().zip(PLACES) {
                    *count += (1.0 - ((position - place) / BANDWIDTH).powi(2)).max(0.0);
                }
            }
        }
    }
    let (peak, valley) = (counts[0].min(counts[1]), counts[2].min(counts[3]).min(counts[4]));
    (discount * (peak.sqrt() - valley.sqrt()) / VARIANCE.sqrt()).clamp(0.0, MAX_Z)
}
