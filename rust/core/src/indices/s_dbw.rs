//! The density term of S_Dbw (Halkidi and Vazirgiannis 2001).
//!
//! For two clusters, a point's density is the weight of their rows that lie within a radius of it.
//! The term is the mean over pairs of clusters of the density midway between their centres, over
//! the greater density at those centres.

use fearless_simd::dispatch;

use crate::input::Partition;
use crate::input::stream::{Buffers, Stream};
use crate::kernels::centres::Centres;
use crate::kernels::deviations::write_deviation;
use crate::kernels::rowwise::squared_length;
use crate::memory::{collected, zeroed};
use crate::{Result, Runtime};

/// Not finite if some two clusters have no row near either centre.
pub fn density_between(
    x: &Stream,
    labels: &Partition,
    centres: Centres,
    radius: f64,
    rt: &Runtime,
) -> Result<f64> {
    let (members, dims, count) = (labels.members()?, x.dims(), labels.clusters());
    let mut deviations = zeroed(members.rows.len().saturating_mul(dims))?;
    let mut buffers = Buffers::default();
    for (out, &row) in deviations.chunks_exact_mut(dims).zip(&members.rows) {
        let (row, own) = (row as usize, labels.codes()[row as usize] as usize);
        write_deviation(x.read(row..row + 1, &mut buffers)?.row(row), centres, own, out);
    }
    let of = |cluster: usize| {
        deviations[members.starts[cluster] * dims..members.starts[cluster + 1] * dims]
            .chunks_exact(dims)
    };
    // The weight of a cluster's rows near the point that is `step` from its centre.
    let near = |cluster: usize, step: &[f64]| {
        let mut density = 0.0;
        dispatch!(rt.level(), _ => for (deviation, &row) in of(cluster).zip(members.of(cluster)) {
            if squared_length(deviation, step) < radius * radius {
                density += labels.weight(row as usize);
            }
        });
        density
    };
    let origin = vec![0.0; dims];
    let at_home = collected((0..count).map(|cluster| near(cluster, &origin)))?;
    let extent = |cluster| of(cluster).map(|row| squared_length(row, &origin)).fold(0.0, f64::max);
    let reaches = collected((0..count).map(|cluster| extent(cluster).sqrt() + radius))?;

    let sums = rt.for_work(count.saturating_mul(deviations.len())).map(1..count, |one| {
        let (mut sum, mut step) = (0.0, vec![0.0; dims]);
        for other in 0..one {
            let gap = centres.squared_between(one, other).sqrt();
            // The weight of the rows of `from` near the point a `share` of the way to `to`.
            let mut along = |from: usize, to: usize, share: f64| {
                if share * gap > reaches[from] {
                    return 0.0;
                }
                let ([a, b], [c, d]) = (centres.parts(to), centres.parts(from));
                for (column, step) in step.iter_mut().enumerate() {
                    *step = share * (a[column] - c[column] + (b[column] - d[column]));
                }
                near(from, &step)
            };
            let midway = along(one, other, 0.5) + along(other, one, 0.5);
            let ends =
                [(one, other), (other, one)].map(|(own, to)| at_home[own] + along(to, own, 1.0));
            sum += midway / ends[0].max(ends[1]);
            if members.of(one).len() + members.of(other).len() > 1024 {
                rt.check()?;
            }
        }
        Ok(sum)
    })?;
    Ok(sums.iter().sum::<f64>() / (count * (count - 1) / 2) as f64)
}
