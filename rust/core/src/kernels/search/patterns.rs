//! Quick exact distances between mostly constant rows, such as one-hot ones, which tie very often.

use super::walk::lanes;
use crate::input::Points;
use crate::memory::zeroed;
use crate::{Result, Runtime};

/// A column that is visited alone costs about as much as this many in a vector.
const SPARSITY: usize = 24;

/// For each point, a bit for each column in which it differs from the usual value.
pub(super) struct Patterns {
    words: Vec<u64>,
    width: usize,
}

impl Patterns {
    pub fn if_sparse(points: &Points, usual: &[f64], rt: &Runtime) -> Result<Option<Self>> {
        let sample = (0..points.len()).step_by(points.len().div_ceil(8));
        let differing = |point| points.row(point).iter().zip(usual).filter(|(a, b)| a != b).count();
        if sample.clone().map(differing).sum::<usize>() * SPARSITY > sample.len() * usual.len() {
            return Ok(None);
        }
        let width = usual.len().div_ceil(64);
        let mut words = zeroed(points.len() * width)?;
        let tasks = words.chunks_mut(64 * width).zip((0..).step_by(64));
        rt.for_work(points.cells().len()).for_each(tasks, |(words, first)| {
            for (words, point) in words.chunks_exact_mut(width).zip(first..) {
                let parts = points.row(point).chunks(64).zip(usual.chunks(64));
                for (word, (cells, usual)) in words.iter_mut().zip(parts) {
                    let differs = cells.iter().zip(usual).map(|(a, b)| u64::from(a != b));
                    *word = differs.zip(0..).fold(0, |word, (bit, place)| word | bit << place);
                }
            }
            Ok(())
        })?;
        Ok(Some(Self { words, width }))
    }

    /// The same bits as [`squared_distance`](crate::kernels::distance::squared_distance), since only
    /// zeros are left out of its sum.
    #[inline(always)]
    pub fn squared_distance(&self, points: &Points, a: usize, b: usize) -> f64 {
        let words = |point: usize| &self.words[point * self.width..][..self.width];
        let (x, y, mut sum) = (points.row(a), points.row(b), 0.0);
        for ((one, other), first) in words(a).iter().zip(words(b)).zip((0..).step_by(64)) {
            for column in lanes(one | other).map(|bit| first + bit) {
                sum += (x[column] - y[column]) * (x[column] - y[column]);
            }
        }
        sum
    }
}
