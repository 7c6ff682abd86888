//! The silhouette (Rousseeuw 1987): for each row, (b - a) / max(a, b).
//!
//! a is the row's mean distance to the other rows of its cluster, and b its least mean distance to
//! another cluster. A row alone in its cluster scores 0, and so does 0 / 0. Noise gets NaN.
//!
//! Every route needs only the sum of the distances from each row to each cluster. [`sweep`],
//! [`tiled`] and [`sampled`] get them from pairs, [`linear`] from a summary of each cluster, [`sorted`] from
//! sorted columns, and [`given`] from the caller. With weights, sums of those take the place of sizes.

pub mod given;
pub mod linear;
mod plan;
pub mod sampled;
pub mod sorted;
pub mod sweep;
pub mod tiled;

/// A cluster that weighs 1 or less, but for rounding, is a singleton.
const SINGLETON: f64 = 1.0 + 1e-9;

/// `own_sum` is over the `own_size` rows of the row's cluster, and `nearest` is b.
#[inline(always)]
pub(super) fn coefficient(own_sum: f64, own_size: f64, nearest: f64) -> f64 {
    let within = own_sum.abs() / (own_size - 1.0);
    if own_size <= SINGLETON || within == nearest {
        0.0
    } else {
        (nearest - within) / nearest.max(within)
    }
}

/// The coefficient of a row of cluster `own` from its `sums` to all clusters, which it overwrites.
#[inline(always)]
fn from_sums(sums: &mut [f64], sizes: &[f64], own: usize) -> f64 {
    let own_sum = std::mem::replace(&mut sums[own], f64::INFINITY);
    // Means are not negative, so their bits have their order, and integer minima vectorise.
    let means = sums.iter().zip(sizes).map(|(sum, size)| (sum / size).abs().to_bits());
    coefficient(own_sum, sizes[own], f64::from_bits(means.fold(u64::MAX, u64::min)))
}

#[cfg(test)]
mod tests;
