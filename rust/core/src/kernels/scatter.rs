//! Scatter matrices, the sums of the outer products of deviations, and their determinants.

use fearless_simd::dispatch;

use super::centres::Centres;
use super::cholesky::eliminate;
use super::clusters::map_clusters;
use super::deviations::{added, write_deviation};
use super::moments::stripes;
use crate::input::stream::{Buffers, Row, Stream};
use crate::input::{NOISE, Partition};
use crate::memory::zeroed;
use crate::{Result, Runtime};

/// Rows whose products are added together, for one trip through the matrix.
const BATCH: usize = 8;
/// A column that the earlier ones explain but for this share of its variance depends on them. At
/// that point rounding leaves a determinant about five digits.
const DEPENDENT: f64 = 1e-11;

/// The within-cluster scatter matrix. Only its lower triangle is filled.
pub fn pooled_scatter(
    x: &Stream,
    labels: &Partition,
    centres: Centres,
    rt: &Runtime,
) -> Result<Vec<f64>> {
    let cells = x.dims().saturating_pow(2);
    let rt = rt.for_work(x.rows().saturating_mul(cells / 16 + 10));
    let parts = rt.map(stripes(x, cells), |stripe| {
        let (mut scatter, mut buffers) = (Scatter::new(x.dims())?, Buffers::default());
        for rows in x.blocks(stripe) {
            let block = x.read(rows.clone(), &mut buffers)?;
            for row in rows.filter(|&row| labels.codes()[row] != NOISE) {
                let own = labels.codes()[row] as usize;
                scatter.add(block.row(row), labels.weight(row), centres, own, &rt)?;
            }
        }
        scatter.finish(&rt)
    })?;
    Ok(added(parts))
}

/// [`log_determinant`] of each cluster's own scatter matrix, none of which is kept.
pub fn cluster_log_determinants(
    x: &Stream,
    labels: &Partition,
    centres: Centres,
    rt: &Runtime,
) -> Result<Vec<f64>> {
    map_clusters(&labels.members()?, x.dims().pow(2) / 16 + 30, rt, |rows, rt| {
        if rows.len() <= x.dims() {
            return Ok(f64::NEG_INFINITY);
        }
        let (mut scatter, mut buffers) = (Scatter::new(x.dims())?, Buffers::default());
        for row in rows.iter().map(|&row| row as usize) {
            let (block, own) = (x.read(row..row + 1, &mut buffers)?, labels.codes()[row] as usize);
            scatter.add(block.row(row), labels.weight(row), centres, own, rt)?;
        }
        log_determinant(&mut scatter.finish(rt)?, x.dims(), rt)
    })
}

/// By Cholesky's factorisation of the lower triangle, in place. Minus infinity if it is singular,
/// by a test that does not depend on the columns' units.
pub fn log_determinant(matrix: &mut [f64], dims: usize, rt: &Runtime) -> Result<f64> {
    let mut log = 0.0;
    for place in 0..dims {
        rt.check()?;
        let left = eliminate(matrix, dims, place);
        let diagonal = &mut matrix[place * dims + place];
        if left <= DEPENDENT * *diagonal {
            return Ok(f64::NEG_INFINITY);
        }
        *diagonal = left.sqrt();
        log += left.ln();
    }
    Ok(log)
}

struct Scatter {
    dims: usize,
    sums: Vec<f64>,
    /// Deviations that wait to be added, times the roots of their weights.
    batch: Vec<f64>,
    waiting: usize,
}

impl Scatter {
    fn new(dims: usize) -> Result<Self> {
        Ok(Self {
            dims,
            sums: zeroed(dims.saturating_pow(2))?,
            batch: zeroed(BATCH * dims)?,
            waiting: 0,
        })
    }

    fn add(
        &mut self,
        row: Row,
        weight: f64,
        centres: Centres,
        own: usize,
        rt: &Runtime,
    ) -> Result<()> {
        let steps = &mut self.batch[self.waiting * self.dims..][..self.dims];
        write_deviation(row, centres, own, steps);
        let root = weight.sqrt();
        steps.iter_mut().for_each(|step| *step *= root);
        self.waiting += 1;
        if self.waiting == BATCH { self.flush(rt) } else { Ok(()) }
    }

    fn flush(&mut self, rt: &Runtime) -> Result<()> {
        let dims = self.dims;
        self.batch[std::mem::take(&mut self.waiting) * dims..].fill(0.0);
        dispatch!(rt.level(), _ => for (place, sums) in self.sums.chunks_exact_mut(dims).enumerate() {
            let rows: [&[f64]; BATCH] = std::array::from_fn(|row| &self.batch[row * dims..][..=place]);
            let factors = rows.map(|row| row[place]);
            for (column, sum) in sums[..=place].iter_mut().enumerate() {
                let mut products = 0.0;
                for row in 0..BATCH {
                    products += factors[row] * rows[row][column];
                }
                *sum += products;
            }
        });
        rt.check()
    }

    fn finish(mut self, rt: &Runtime) -> Result<Vec<f64>> {
        self.flush(rt).map(|()| self.sums)
    }
}
