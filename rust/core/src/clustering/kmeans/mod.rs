//! k-means: greedy k-means++ (Arthur and Vassilvitskii 2007), then Lloyd's iteration.
//!
//! Distances are measured in `f32` from a central point, and sums are kept in `f64`.

mod lloyd;
mod rows;
mod seeding;

use std::sync::{Mutex, PoisonError};

use fastrand::Rng;
use rows::Rows;

use super::renumber;
use crate::input::Space;
use crate::memory::{collected, reserved};
use crate::{Result, Runtime};

#[derive(Clone, Copy)]
pub struct Options {
    pub starts: usize,
    pub max_iterations: usize,
    /// A run ends once an iteration lowers the inertia by less than this share.
    pub tolerance: f64,
    pub seed: u64,
}

pub struct Fit {
    /// Each row's nearest centre. Centres are numbered in the order of their first rows.
    pub labels: Vec<u32>,
    /// Row-major. Fewer than k if there are fewer distinct rows.
    pub centres: Vec<f64>,
    /// The weighted sum of squared distances to the nearest centre.
    pub inertia: f64,
}

/// The best of several starts for each of `ks`. The fit for one k does not depend on the others.
///
/// Each k is at least 1, and `weights` are finite, not negative and not all zero.
pub fn kmeans(
    space: &Space,
    weights: Option<&[f64]>,
    ks: &[usize],
    options: Options,
    rt: &Runtime,
) -> Result<Vec<Fit>> {
    let rows = Rows::new(space, weights, rt)?;
    let most = ks.iter().copied().max().unwrap_or(1).min(rows.len);
    let mut rng = Rng::with_seed(options.seed);
    let streams = collected((0..options.starts).map(|_| rng.fork()))?;

    // The first k seeds of a longer k-means++ sequence are a k-means++ seeding, so all k share one.
    let rt = rt.for_work(rows.nanoseconds(ks.iter().sum::<usize>() * options.starts * 10));
    let seeds = rt.map(streams.into_iter(), |rng| {
        seeding::seeds(&rows, most, rng, &rt.share(1, options.starts))
    })?;

    let mut longest_first = collected(0..ks.len())?;
    longest_first.sort_by_key(|&place| std::cmp::Reverse(ks[place]));
    let best = collected(ks.iter().map(|_| Mutex::new(None::<((f64, usize), lloyd::Run)>)))?;
    rt.for_each(0..ks.len() * options.starts, |task| {
        let (place, start) = (longest_first[task / options.starts], task % options.starts);
        let seeds = &seeds[start][..ks[place].min(seeds[start].len())];
        let run = lloyd::run(&rows, seeds, options, &rt.share(1, ks.len() * options.starts))?;
        let mut best = best[place].lock().unwrap_or_else(PoisonError::into_inner);
        if best.as_ref().is_none_or(|(rank, _)| (run.inertia, start) < *rank) {
            *best = Some(((run.inertia, start), run));
        }
        Ok(())
    })?;

    let runs = best
        .into_iter()
        .filter_map(|best| best.into_inner().unwrap_or_else(PoisonError::into_inner));
    runs.map(|(_, mut run)| {
        let used = renumber(&mut run.labels, most)?;
        let mut centres = reserved(used.len() * rows.dims)?;
        for &old in &used {
            centres.extend(rows.restore(&run.centres[old as usize * rows.dims..], space));
        }
        Ok(Fit { labels: run.labels, centres, inertia: rows.restore_squared(run.inertia, space) })
    })
    .collect()
}

#[cfg(test)]
mod tests {
    use ndarray::ArrayView2;

    use super::*;
    use crate::input::Matrix;
    use crate::runtime::testing::with_threads;

    fn fit(cells: &[f64], weights: Option<&[f64]>, k: usize) -> Fit {
        let matrix = Matrix::F64(ArrayView2::from_shape((cells.len(), 1), cells).unwrap());
        let options = Options { starts: 2, max_iterations: 50, tolerance: 0.0, seed: 0 };
        with_threads(2, |rt| kmeans(&Space::new(matrix, false, rt)?, weights, &[k], options, rt))
            .unwrap()
            .remove(0)
    }

    #[test]
    fn centres_are_weighted_means() {
        let fit = fit(&[0.0, 4.0, 100.0, 102.0], Some(&[3.0, 1.0, 1.0, 1.0]), 2);
        assert_eq!((fit.labels, fit.centres), (vec![0, 0, 1, 1], vec![1.0, 101.0]));
        assert_eq!(fit.inertia, 14.0);
    }

    #[test]
    fn there_are_no_more_clusters_than_distinct_rows() {
        let fit = fit(&[5.0, 7.0, 5.0, 7.0], None, 3);
        assert_eq!((fit.labels, fit.centres, fit.inertia), (vec![0, 1, 0, 1], vec![5.0, 7.0], 0.0));
    }
}
