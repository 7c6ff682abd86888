//! The density at each point and along each link from a point to one of its nearest neighbours.

use crate::indices::dcvi::landscape::Landscape;
use crate::kernels::rowwise::squared_length;
use crate::memory::filled;
use crate::{Result, Runtime};

/// More links would steady the estimates, but bridge narrow gaps and hide small clusters.
pub const MAX_LINKS: usize = 16;
/// The unit of height. With it, no height underflows and no sum of them overflows.
const HEIGHT_UNIT: f64 = 1.0 / (1u128 << 100) as f64;

const TASK_SIZE: usize = 1024;

/// How many neighbours each of `points` distinct points is linked to.
pub fn links_per_point(points: usize) -> usize {
    MAX_LINKS.min((points as f64).sqrt().ceil() as usize).min(points - 1)
}

#[derive(Clone, Copy, Default)]
pub struct Spot {
    /// `crowding` over the mean squared length of the links: density to the power 2 / dimension.
    pub height: f64,
    /// Grows with the number of copies of the points nearby.
    pub crowding: f64,
    /// The squared length of the longest link.
    pub reach: f64,
}

impl Spot {
    /// The height of the lowest place on a line of `squared` length to `other`.
    #[inline(always)]
    pub fn pass(&self, other: &Self, squared: f64) -> f64 {
        self.height.min(other.height).min(self.crowding.min(other.crowding) / squared)
    }
}

pub struct Relief<'a> {
    pub landscape: &'a Landscape,
    /// The number of links from each point.
    pub links: usize,
    /// How many dimensions the data fills at the scale of the links.
    pub dimension: f64,
    pub spots: Vec<Spot>,
}

impl<'a> Relief<'a> {
    pub fn of(landscape: &'a Landscape, rt: &Runtime) -> Result<Self> {
        let (len, dims) = (landscape.distinct.count(), landscape.tree.points().dims());
        let links = links_per_point(len);
        let mut relief = Self { landscape, links, dimension: 0.0, spots: Vec::new() };
        let mut spots = filled(len, Spot::default())?;
        let rt = rt.for_work(len * links * dims);

        let tasks = (0..).step_by(TASK_SIZE).zip(spots.chunks_mut(TASK_SIZE));
        let shares = rt.map(tasks, |(first, spots)| {
            let mut share = 0.0;
            for (spot, point) in spots.iter_mut().zip(first..) {
                let add = |(sum, last), (_, squared)| (sum + last, squared);
                let (shorter, reach) = relief.links_of(point).fold((0.0, 0.0), add);
                let height = HEIGHT_UNIT * links as f64 / (shorter + reach);
                *spot = Spot { height, crowding: HEIGHT_UNIT, reach };
                share += shorter / reach;
            }
            Ok(share)
        })?;
        // In a ball of dimension D, a squared distance from the centre averages D / (D + 2) of the largest.
        let share = shares.iter().sum::<f64>() / (len * (links - 1)) as f64;
        relief.dimension = (2.0 * share / (1.0 - share).max(0.0)).clamp(1.0, dims as f64);

        if len < landscape.distinct.rows.len() {
            relief.count_copies(&mut spots, &rt)?;
        }
        Ok(Self { spots, ..relief })
    }

    /// The neighbours of `point` and their squared distances, nearest first.
    #[inline(always)]
    pub fn links_of(&self, point: u32) -> impl Iterator<Item = (u32, f64)> {
        let points = self.landscape.tree.points();
        let origin = points.row(point as usize);
        let link = move |&to: &u32| (to, squared_length(points.row(to as usize), origin));
        self.neighbours(point).iter().map(link)
    }

    #[inline(always)]
    fn neighbours(&self, point: u32) -> &[u32] {
        &self.landscape.natural.neighbours.of(point as usize)[..self.links]
    }

    /// Rounded data keeps its density in the number of copies. Their geometric mean over the
    /// neighbourhood is used, so that one much repeated row makes no peak.
    fn count_copies(&self, spots: &mut [Spot], rt: &Runtime) -> Result<()> {
        let log_copies = |point| (self.landscape.copies(point) as f64).ln();
        let logs: Vec<f64> = (0..spots.len() as u32).map(log_copies).collect();
        rt.for_each((0..).step_by(TASK_SIZE).zip(spots.chunks_mut(TASK_SIZE)), |(first, spots)| {
            for (spot, point) in spots.iter_mut().zip(first..) {
                let around: f64 = self.neighbours(point).iter().map(|&to| logs[to as usize]).sum();
                let mean = (logs[point as usize] + around) / (self.links + 1) as f64;
                let factor = (2.0 * mean / self.dimension).exp();
                spot.height *= factor;
                spot.crowding *= factor;
            }
            Ok(())
        })
    }
}
