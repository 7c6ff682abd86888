//! Davies and Bouldin (1979): the mean over clusters i of the largest (s_i + s_j) / d_ij.
//!
//! s is a cluster's mean distance from its centre and d the distance between two centres. As in
//! scikit-learn, a pair whose centres coincide is passed over.

use fearless_simd::dispatch;

use crate::kernels::centres::Centres;
use crate::runtime::blocks;
use crate::{Result, Runtime};

/// Centres nearer than this share of s_i + s_j differ by rounding alone.
const COINCIDENT: f64 = 1e-12;

pub fn davies_bouldin(centres: Centres, radii: &[f64], rt: &Runtime) -> Result<f64> {
    let work = radii.len() * (centres.dims / 8 + 2);
    let tasks = blocks(radii.len(), (1usize << 16).div_ceil(work));
    let sums = rt.for_work(radii.len() * work).map(tasks, |clusters| {
        let mut sum = 0.0;
        dispatch!(rt.level(), _ => for cluster in clusters {
            sum += worst_ratio(centres, radii, cluster);
        });
        Ok(sum)
    })?;
    Ok(sums.iter().sum::<f64>() / radii.len() as f64)
}

#[inline(always)]
fn worst_ratio(centres: Centres, radii: &[f64], cluster: usize) -> f64 {
    let mut worst_squared = 0.0;
    for (other, radius) in radii.iter().enumerate() {
        let reach = (radii[cluster] + radius).powi(2);
        let gap = centres.squared_between(cluster, other);
        if reach > worst_squared * gap && gap > COINCIDENT * COINCIDENT * reach {
            worst_squared = reach / gap;
        }
    }
    worst_squared.sqrt()
}
