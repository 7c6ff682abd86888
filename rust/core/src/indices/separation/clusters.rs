//! Each cluster's rows, mean and covariance, and its silhouette from those.

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x16};

use super::Rows;
use crate::input::partition::{Members, Partition};
use crate::kernels::distance::{ExactSquares, Products, Sixteen, group, tile};
use crate::memory::{collected, filled, zeroed};
use crate::{Result, Runtime};

/// A cluster's shape and silhouette come from at most this many of its rows.
const SAMPLED_ROWS: usize = 1000;
const LANES: usize = 16;
const GROUP: usize = 4;

pub(super) struct Clusters<'a> {
    pub rows: Rows<'a>,
    members: Members,
    summaries: Vec<Summary>,
}

struct Summary {
    weight: f64,
    sampled_weight: f64,
    mean: Vec<f32>,
    covariance: Vec<f32>,
}

impl<'a> Clusters<'a> {
    pub fn new(rows: Rows<'a>, labels: &[u32], rt: &Runtime) -> Result<Self> {
        let count = labels.iter().max().map_or(0, |&last| last as usize + 1);
        let members = Partition::from_codes(collected(labels.iter().copied())?, count).members()?;
        let summaries = rt.map(
            0..count,
            |own| dispatch!(rt.level(), simd => summarise(simd, rows, members.of(own))),
        )?;
        Ok(Self { rows, members, summaries })
    }

    pub fn len(&self) -> usize {
        self.summaries.len()
    }

    pub fn members(&self, own: u32) -> &[u32] {
        self.members.of(own as usize)
    }

    pub fn sample(&self, own: u32) -> &[u32] {
        sample_of(self.members(own))
    }

    pub fn weight(&self, own: u32) -> f64 {
        self.summaries[own as usize].weight
    }

    pub fn sampled_weight(&self, own: u32) -> f64 {
        self.summaries[own as usize].sampled_weight
    }

    pub fn mean(&self, own: u32) -> &[f32] {
        &self.summaries[own as usize].mean
    }

    pub fn covariance(&self, own: u32) -> &[f32] {
        &self.summaries[own as usize].covariance
    }

    /// For each cluster: its mean silhouette, and the other cluster that is nearest to most rows.
    pub fn silhouettes(&self, rt: &Runtime) -> Result<Vec<(f64, u32)>> {
        let dims = self.rows.dims;
        let mut means = crate::memory::reserved(self.len() * dims)?;
        self.summaries.iter().for_each(|summary| means.extend(&summary.mean));
        // A row's mean squared distance to a cluster is that to its mean, plus this.
        let noise = 2.0 * self.rows.noise.iter().sum::<f64>();
        let spreads = collected(self.summaries.iter().map(|summary| {
            let variance: f32 = summary.covariance.iter().step_by(dims + 1).sum();
            let unbiased = summary.weight / (summary.weight - 1.0).max(1.0);
            (f64::from(variance) * unbiased + noise) as f32
        }))?;
        rt.map(
            0..self.len() as u32,
            |own| dispatch!(rt.level(), simd => self.silhouette(simd, own, &means, &spreads)),
        )
    }

    #[inline(always)]
    fn silhouette<S: Simd>(
        &self,
        simd: S,
        own: u32,
        means: &[f32],
        spreads: &[f32],
    ) -> Result<(f64, u32)> {
        let (dims, last) = (self.rows.dims, self.len() - 1);
        let mut panel = filled(dims, Sixteen([0.0; LANES]))?;
        let (mut sum, mut votes) = (0.0, zeroed::<f64>(self.len())?);
        for rows in self.sample(own).chunks(LANES) {
            for (lane, &row) in rows.iter().enumerate() {
                panel.iter_mut().zip(self.rows.row(row)).for_each(|(to, &cell)| to.0[lane] = cell);
            }
            let (mut inside, mut outside) = ([0.0; LANES], [f32::INFINITY; LANES]);
            let mut nearest = [0; LANES];
            for first in (0..=last).step_by(GROUP) {
                let centres = group::<_, GROUP>(means, dims, first, last);
                let found = tile::<S, f32x16<S>, ExactSquares, 1, GROUP>(simd, &panel, centres);
                for (cluster, [squares]) in (first..=last).zip(found) {
                    let squares = squares + spreads[cluster];
                    if cluster == own as usize {
                        inside.copy_from_slice(squares.as_slice());
                        continue;
                    }
                    for (lane, &square) in squares.as_slice().iter().enumerate() {
                        let is_nearer = square < outside[lane];
                        nearest[lane] = if is_nearer { cluster as u32 } else { nearest[lane] };
                        outside[lane] = if is_nearer { square } else { outside[lane] };
                    }
                }
            }
            for (lane, &row) in rows.iter().enumerate() {
                let (a, b) = (inside[lane].sqrt(), outside[lane].sqrt());
                let weight = self.rows.weights[row as usize];
                sum += weight * f64::from((b - a) / a.max(b).max(f32::MIN_POSITIVE));
                votes[nearest[lane] as usize] += weight;
            }
        }
        let nearest = (0..=last).rev().max_by(|&a, &b| votes[a].total_cmp(&votes[b]));
        Ok((sum / self.sampled_weight(own), nearest.unwrap_or(0) as u32))
    }
}

fn sample_of(members: &[u32]) -> &[u32] {
    &members[..members.len().min(SAMPLED_ROWS)]
}

#[inline(always)]
fn summarise<S: Simd>(simd: S, rows: Rows, members: &[u32]) -> Result<Summary> {
    let (dims, sample) = (rows.dims, sample_of(members));
    let weight_of = |rows_of: &[u32]| rows_of.iter().map(|&row| rows.weights[row as usize]).sum();
    let (weight, sampled_weight): (f64, f64) = (weight_of(members), weight_of(sample));
    let mut sums: Vec<f64> = zeroed(dims)?;
    for &row in members {
        let weight = rows.weights[row as usize];
        sums.iter_mut()
            .zip(rows.row(row))
            .for_each(|(sum, &cell)| *sum += weight * f64::from(cell));
    }
    let mean = collected(sums.iter().map(|sum| (sum / weight) as f32))?;

    // The weighted deviations twice over: by panels of sixteen columns, and by single columns.
    let mut panels = filled(dims.div_ceil(LANES) * sample.len(), Sixteen([0.0; LANES]))?;
    let mut columns = filled(dims * sample.len(), 0.0)?;
    for (place, &row) in sample.iter().enumerate() {
        let root = (rows.weights[row as usize] / sampled_weight).sqrt() as f32;
        for (column, (cell, mean)) in rows.row(row).iter().zip(&mean).enumerate() {
            let deviation = root * (cell - mean);
            panels[column / LANES * sample.len() + place].0[column % LANES] = deviation;
            columns[column * sample.len() + place] = deviation;
        }
    }
    // Only the lower triangle is complete.
    let mut covariance = filled(dims * dims, 0.0)?;
    for (part, panel) in panels.chunks(sample.len()).enumerate() {
        for first in (part * LANES..dims).step_by(GROUP) {
            let group = group::<_, GROUP>(&columns, sample.len(), first, dims - 1);
            let found = tile::<S, f32x16<S>, Products, 1, GROUP>(simd, panel, group);
            for (row, [lanes]) in covariance.chunks_mut(dims).skip(first).zip(found) {
                row[part * LANES..].iter_mut().zip(lanes.as_slice()).for_each(|(to, &at)| *to = at);
            }
        }
    }
    Ok(Summary { weight, sampled_weight, mean, covariance })
}
