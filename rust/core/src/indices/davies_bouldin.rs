//! Davies and Bouldin (1979): the mean over clusters i of the largest (s_i + s_j) / d_ij.
//!
//! s is a cluster's mean distance from its centre and d the distance between two centres. As in
//! scikit-learn, a pair whose centres coincide is passed over.

use fearless_simd::dispatch;

use crate::input::stream::{Buffers, Stream};
use crate::input::{NOISE, Partition};
use crate::kernels::centres::{Centres, Ruler};
use crate::kernels::moments::stripes;
use crate::runtime::blocks;
use crate::{Result, Runtime};

/// Centres nearer than this share of s_i + s_j differ by rounding alone.
const COINCIDENT: f64 = 1e-12;

/// For each cluster, the sum of its rows' distances from its centre. Sums of chunks add up.
pub fn radius_sums(
    x: &Stream,
    labels: &Partition,
    centres: Centres,
    rt: &Runtime,
) -> Result<Vec<f64>> {
    let ruler = Ruler::new(centres, x)?;
    let rt = rt.for_work(x.cells() / 3 + x.rows() * 3);
    let stripes = rt.map(stripes(x, labels.clusters()), |stripe| {
        let mut sums = vec![0.0; labels.clusters()];
        let (mut buffers, mut scratch) = (Buffers::default(), Vec::new());
        for rows in x.blocks(stripe) {
            rt.check()?;
            let block = x.read(rows.clone(), &mut buffers)?;
            dispatch!(rt.level(), _ => for row in rows {
                if labels.codes()[row] != NOISE {
                    let (own, mut squared) = (labels.codes()[row] as usize, [0.0]);
                    ruler.measure(block.row(row), own..own + 1, &mut scratch, &mut squared);
                    sums[own] += squared[0].sqrt();
                }
            });
        }
        Ok(sums)
    })?;
    Ok((0..labels.clusters()).map(|c| stripes.iter().map(|sums| sums[c]).sum()).collect())
}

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
