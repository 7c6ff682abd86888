//! The nearest-neighbour graph, with a density estimate at each point and along each edge.
//!
//! "Density" here is the true density to the power 2 / dimension, which is one over a squared
//! length. It stays in range however many columns there are.

use crate::indices::dcvi::neighbourhoods::Neighbourhoods;
use crate::kernels::rowwise::squared_length;
use crate::memory::{collected, filled};
use crate::{Result, Runtime};

/// More edges would steady the estimates, but bridge narrow gaps and hide small clusters.
pub const MAX_DEGREE: usize = 16;
/// With fewer, small samples would fall apart by chance.
const MIN_DEGREE: usize = 8;
/// With this unit, no density underflows and no sum of them overflows.
const DENSITY_UNIT: f64 = 1.0 / (1u128 << 100) as f64;
/// Keeps the product of an affinity and a density from underflowing.
const LEAST_RECIPROCITY: f64 = 1e-3;

pub const TASK_SIZE: usize = 1024;

/// How many neighbours each of `points` distinct points has an edge to.
pub fn degree(points: usize) -> usize {
    ((points as f64).sqrt().ceil() as usize).clamp(MIN_DEGREE, MAX_DEGREE).min(points - 1)
}

#[derive(Clone, Copy, Default)]
pub struct Vertex {
    /// `mass` over the mean squared length of the point's edges.
    pub density: f64,
    pub log_density: f64,
    /// Grows with the number of copies of the points nearby.
    pub mass: f64,
    /// The squared length of the point's longest edge.
    pub squared_radius: f64,
}

impl Vertex {
    /// The least density on an edge of `squared` length to `other`, and its log.
    #[inline(always)]
    pub fn density_towards(&self, other: &Self, squared: f64) -> (f64, f64) {
        let (at_ends, between) =
            (self.density.min(other.density), self.mass.min(other.mass) / squared);
        if between < at_ends {
            (between, between.ln())
        } else {
            (at_ends, self.log_density.min(other.log_density))
        }
    }
}

pub struct Graph<'a> {
    pub neighbourhoods: &'a Neighbourhoods,
    /// The number of edges from each point.
    pub degree: usize,
    /// The intrinsic dimension, at the scale of the edges.
    pub dimension: f64,
    pub vertices: Vec<Vertex>,
}

impl<'a> Graph<'a> {
    pub fn of(neighbourhoods: &'a Neighbourhoods, rt: &Runtime) -> Result<Self> {
        let (len, dims) = (neighbourhoods.distinct.count(), neighbourhoods.tree.points().dims());
        let degree = degree(len);
        let mut graph = Self { neighbourhoods, degree, dimension: 0.0, vertices: Vec::new() };
        let mut vertices = filled(len, Vertex::default())?;
        let rt = rt.for_work(len * degree * dims);

        let tasks = (0..).step_by(TASK_SIZE).zip(vertices.chunks_mut(TASK_SIZE));
        let shares = rt.map(tasks, |(first, vertices)| {
            let mut share = 0.0;
            for (vertex, point) in vertices.iter_mut().zip(first..) {
                let squared = graph.squared_lengths(point);
                let shorter: f64 = squared[..degree - 1].iter().sum();
                let squared_radius = squared[degree - 1];
                let density = DENSITY_UNIT * degree as f64 / (shorter + squared_radius);
                let (log_density, mass) = (density.ln(), DENSITY_UNIT);
                *vertex = Vertex { density, log_density, mass, squared_radius };
                share += shorter / squared_radius;
            }
            Ok(share)
        })?;
        // In a ball of dimension D, a squared distance from the centre averages D / (D + 2) of the largest.
        let share = shares.iter().sum::<f64>() / (len * (degree - 1)) as f64;
        graph.dimension = (2.0 * share / (1.0 - share).max(0.0)).clamp(1.0, dims as f64);

        if len < neighbourhoods.distinct.rows.len() {
            graph.count_copies(&mut vertices, &rt)?;
        }
        Ok(Self { vertices, ..graph })
    }

    /// The squared lengths of the edges from `point`, shortest first, and then zeros.
    #[inline(always)]
    pub fn squared_lengths(&self, point: u32) -> [f64; MAX_DEGREE] {
        if self.neighbourhoods.edge_lengths.is_some() {
            let length =
                |rank| if rank < self.degree { self.squared_length(point, rank) } else { 0.0 };
            return std::array::from_fn(length);
        }
        // A constant width turns the loops over columns into straight code.
        match self.neighbourhoods.tree.points().dims() {
            2 => self.squared_lengths_in(2, point),
            3 => self.squared_lengths_in(3, point),
            dims => self.squared_lengths_in(dims, point),
        }
    }

    /// That of the edge to the neighbour of one `rank`.
    #[inline(always)]
    pub fn squared_length(&self, point: u32, rank: usize) -> f64 {
        match &self.neighbourhoods.edge_lengths {
            Some(lengths) => {
                lengths[point as usize * self.neighbourhoods.natural.neighbours.k() + rank]
            }
            None => squared_length(self.row(self.neighbours(point)[rank]), self.row(point)),
        }
    }

    #[inline(always)]
    fn squared_lengths_in(&self, dims: usize, point: u32) -> [f64; MAX_DEGREE] {
        let cells = self.neighbourhoods.tree.points().cells();
        let row = |point: u32| &cells[point as usize * dims..][..dims];
        let mut squared = [0.0; MAX_DEGREE];
        for (out, &to) in squared.iter_mut().zip(self.neighbours(point)) {
            *out = squared_length(row(to), row(point));
        }
        squared
    }

    /// The weight of the edge to a point's neighbour of that `rank`, counted from 0.
    ///
    /// An edge that its far end does not return fades, as from a sparse cluster to a dense one.
    #[inline(always)]
    pub fn affinity(&self, rank: usize, to: &Vertex, squared: f64) -> f64 {
        let reciprocity = (to.squared_radius / squared).clamp(LEAST_RECIPROCITY, 1.0);
        reciprocity.powi(2) * (1.0 - rank as f64 * (0.5 / self.degree as f64))
    }

    #[inline(always)]
    pub fn neighbours(&self, point: u32) -> &[u32] {
        &self.neighbourhoods.natural.neighbours.of(point as usize)[..self.degree]
    }

    #[inline(always)]
    pub fn row(&self, point: u32) -> &[f64] {
        self.neighbourhoods.tree.points().row(point as usize)
    }

    /// The place of `point` in lexicographic order, which settles ties.
    #[inline(always)]
    pub fn id(&self, point: u32) -> u32 {
        self.neighbourhoods.tree.ids()[point as usize]
    }

    /// Rounded data keeps its density in the number of copies. Their geometric mean over the
    /// neighbourhood is used, so that one much repeated row makes no mode.
    fn count_copies(&self, vertices: &mut [Vertex], rt: &Runtime) -> Result<()> {
        let log_copies = |point| (self.neighbourhoods.copies(point) as f64).ln();
        let logs = collected((0..vertices.len() as u32).map(log_copies))?;
        let tasks = (0..).step_by(TASK_SIZE).zip(vertices.chunks_mut(TASK_SIZE));
        rt.for_each(tasks, |(first, vertices)| {
            for (vertex, point) in vertices.iter_mut().zip(first..) {
                let around: f64 = self.neighbours(point).iter().map(|&to| logs[to as usize]).sum();
                let mean = (logs[point as usize] + around) / (self.degree + 1) as f64;
                let log_factor = 2.0 * mean / self.dimension;
                vertex.log_density += log_factor;
                vertex.density *= log_factor.exp();
                vertex.mass *= log_factor.exp();
            }
            Ok(())
        })
    }
}
