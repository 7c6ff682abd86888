//! Squared distances to the two-part centres of [`moments`](super::moments).

use std::ops::Range;

use fearless_simd::dispatch;

use super::rowwise::{squared_gap, squared_miss};
use crate::input::Points;
use crate::input::stream::{Row, Stream};
use crate::memory::{reserved, zeroed};
use crate::{Result, Runtime};

/// A sparse row's distance comes from a dot product, and is measured again from differences if it
/// is below this share of the squared lengths. That leaves it eleven digits or more.
const CANCELLATION: f64 = 1e-5;

#[derive(Clone, Copy)]
pub struct Centres<'a> {
    pub anchors: &'a [f64],
    pub offsets: &'a [f64],
    pub dims: usize,
}

impl Centres<'_> {
    pub fn count(&self) -> usize {
        self.anchors.len() / self.dims
    }

    #[inline(always)]
    pub fn parts(&self, cluster: usize) -> [&[f64]; 2] {
        let cells = cluster * self.dims..(cluster + 1) * self.dims;
        [&self.anchors[cells.clone()], &self.offsets[cells]]
    }

    /// The centres in one part, followed by `extra` zeros, and the central point that they are measured from.
    pub fn joined(&self, extra: usize) -> Result<(Points, Vec<f64>)> {
        let sample = (0..self.count()).step_by(self.count().div_ceil(9));
        let mut anchors = reserved(sample.len() * self.dims)?;
        sample.for_each(|cluster| anchors.extend_from_slice(self.parts(cluster)[0]));
        let origin = Points::new(anchors, self.dims).rough_median()?;
        let mut cells = zeroed(self.count() * (self.dims + extra))?;
        for (cluster, cells) in cells.chunks_exact_mut(self.dims + extra).enumerate() {
            let [anchor, offset] = self.parts(cluster);
            for (((out, anchor), offset), origin) in
                cells.iter_mut().zip(anchor).zip(offset).zip(&origin)
            {
                *out = anchor - origin + offset;
            }
        }
        Ok((Points::new(cells, self.dims + extra), origin))
    }

    #[inline(always)]
    pub fn squared_between(&self, one: usize, other: usize) -> f64 {
        squared_gap(self.parts(one), self.parts(other))
    }

    #[inline(always)]
    pub fn squared_from(&self, row: &[f64], cluster: usize) -> f64 {
        let [anchor, offset] = self.parts(cluster);
        squared_miss(row, anchor, offset)
    }
}

/// The least and the greatest distance between two centres, and the sum over the centres of 1 over
/// the sum of their distances to the others.
pub fn centre_gaps(centres: Centres, rt: &Runtime) -> Result<[f64; 3]> {
    let count = centres.count();
    let each = rt.for_work(count * count * (centres.dims / 8 + 4)).map(0..count, |cluster| {
        let (mut least, mut most, mut sum) = (f64::INFINITY, 0.0f64, 0.0);
        dispatch!(rt.level(), _ => for other in (0..count).filter(|&other| other != cluster) {
            let gap = centres.squared_between(cluster, other).sqrt();
            (least, most, sum) = (least.min(gap), most.max(gap), sum + gap);
        });
        Ok([least, most, 1.0 / sum])
    })?;
    let merge = |a: [f64; 3], b: &[f64; 3]| [a[0].min(b[0]), a[1].max(b[1]), a[2] + b[2]];
    Ok(each.iter().fold([f64::INFINITY, 0.0, 0.0], merge))
}

/// Measures the rows of one stream against the centres.
pub struct CentreDistances<'a> {
    centres: Centres<'a>,
    /// For sparse rows: the centres, column by column, and their squared lengths.
    by_column: Vec<f64>,
    squared_lengths: Vec<f64>,
}

impl<'a> CentreDistances<'a> {
    pub fn new(centres: Centres<'a>, x: &Stream) -> Result<Self> {
        let count = if x.is_sparse() { centres.count() } else { 0 };
        let mut by_column = zeroed(count * centres.dims)?;
        let mut squared_lengths = vec![0.0; count];
        for (cluster, squared) in squared_lengths.iter_mut().enumerate() {
            let [anchor, offset] = centres.parts(cluster);
            for (column, cell) in anchor.iter().zip(offset).map(|(a, b)| a + b).enumerate() {
                by_column[column * count + cluster] = cell;
                *squared += cell * cell;
            }
        }
        Ok(Self { centres, by_column, squared_lengths })
    }

    /// Writes the squared distance from `row` to each of `clusters`. `zeros` is scratch space.
    #[inline(always)]
    pub fn measure(&self, row: Row, clusters: Range<usize>, zeros: &mut Vec<f64>, out: &mut [f64]) {
        let Some(columns) = row.columns else {
            for (out, cluster) in out.iter_mut().zip(clusters) {
                *out = self.centres.squared_from(row.values, cluster);
            }
            return;
        };
        out.fill(0.0);
        let mut squared_length = 0.0;
        for (&column, value) in columns.iter().zip(row.values) {
            let cells = &self.by_column[column as usize * self.squared_lengths.len()..];
            for (product, cell) in out.iter_mut().zip(&cells[clusters.clone()]) {
                *product += value * cell;
            }
            squared_length += value * value;
        }
        for (out, cluster) in out.iter_mut().zip(clusters) {
            let lengths = squared_length + self.squared_lengths[cluster];
            *out = lengths - 2.0 * *out;
            if *out < CANCELLATION * lengths {
                zeros.resize(self.centres.dims, 0.0);
                row.write_to(zeros);
                *out = self.centres.squared_from(zeros, cluster);
                columns.iter().for_each(|&column| zeros[column as usize] = 0.0);
            }
        }
    }
}
