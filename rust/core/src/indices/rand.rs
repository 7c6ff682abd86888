//! Agreement on pairs of rows: the adjusted Rand index (Hubert and Arabie 1985), whose mean over
//! pairs of partitions is the Consensus Index (Vinh and Epps 2009).
//!
//! Of T pairs of rows, P are together in one partition, Q in the other and I in both.
//! ARI = (I - PQ/T) / ((P + Q)/2 - PQ/T), or 1 if that denominator is 0.

use crate::input::Partition;
use crate::kernels::contingency::Contingency;
use crate::memory::filled;
use crate::{Result, Runtime};

/// The square table of the ARI of each two partitions, on the rows that neither calls noise.
pub fn adjusted_rand_table(partitions: &[&Partition], rt: &Runtime) -> Result<Vec<f64>> {
    let count = partitions.len();
    let mut table = filled(count.saturating_mul(count), 1.0)?;
    let rows = partitions.first().map_or(0, |partition| partition.codes().len());
    let pairs = || (0..count).flat_map(|left| (0..left).map(move |right| (left, right)));
    let rt = rt.for_work((table.len() / 2).saturating_mul(rows / 2));
    let values = rt.map(pairs(), |(left, right)| {
        let rt = rt.share(2, table.len() - count);
        Ok(adjusted_rand(&Contingency::of(partitions[left], partitions[right], &rt)?))
    })?;
    for ((left, right), value) in pairs().zip(values) {
        (table[left * count + right], table[right * count + left]) = (value, value);
    }
    Ok(table)
}

/// T, P, Q and I.
pub fn pair_counts(table: &Contingency) -> [u128; 4] {
    let pairs = |rows: u64| u128::from(rows) * u128::from(rows.saturating_sub(1)) / 2;
    let within = |sizes: &[u64]| sizes.iter().copied().map(pairs).sum();
    let in_both = table.cells.iter().map(|cell| pairs(cell.rows)).sum();
    [pairs(table.rows()), within(&table.left_sizes), within(&table.right_sizes), in_both]
}

pub fn adjusted_rand(table: &Contingency) -> f64 {
    let [all, left, right, both] = pair_counts(table);
    let [together, only_left, only_right, apart] =
        [both, left - both, right - both, all + both - left - right].map(|pairs| pairs as f64);
    if left == both && right == both {
        return 1.0;
    }
    let denominator = left as f64 * (apart + only_left) + right as f64 * (apart + only_right);
    2.0 * (together * apart - only_left * only_right) / denominator
}
