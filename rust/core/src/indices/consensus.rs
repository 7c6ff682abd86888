//! The adjusted Rand index, whose mean over pairs of partitions is the Consensus Index (Vinh and
//! Epps 2009). Two partitions are compared on the rows that neither calls noise.
//!
//! Of T pairs of rows, P are together in one partition, Q in the other and I in both.
//! ARI = (I - PQ/T) / ((P + Q)/2 - PQ/T), or 1 if that denominator is 0.

use crate::input::Partition;
use crate::memory::{filled, zeroed};
use crate::{Result, Runtime};

/// The square table of the ARI of each two partitions.
pub fn adjusted_rand_table(partitions: &[&Partition], rt: &Runtime) -> Result<Vec<f64>> {
    let count = partitions.len();
    let mut table = filled(count.saturating_mul(count), 1.0)?;
    let rows = partitions.first().map_or(0, |partition| partition.codes().len());
    let pairs = || (0..count).flat_map(|left| (0..left).map(move |right| (left, right)));
    let values = rt
        .for_work((table.len() / 2).saturating_mul(rows / 2))
        .map(pairs(), |(left, right)| adjusted_rand(partitions[left], partitions[right]))?;
    for ((left, right), value) in pairs().zip(values) {
        (table[left * count + right], table[right * count + left]) = (value, value);
    }
    Ok(table)
}

fn adjusted_rand(left: &Partition, right: &Partition) -> Result<f64> {
    let pairs = |rows: u32| i128::from(rows) * (i128::from(rows) - 1) / 2;
    let mut left_sizes = zeroed(left.clusters())?;
    let mut right_sizes = zeroed(right.clusters())?;
    let mut in_both = 0;
    visit_overlaps(left, right, |left, right, rows| {
        left_sizes[left] += rows;
        right_sizes[right] += rows;
        in_both += pairs(rows);
    })?;
    let all = pairs(left_sizes.iter().sum());
    let [in_left, in_right]: [i128; 2] =
        [left_sizes, right_sizes].map(|sizes| sizes.into_iter().map(pairs).sum());
    let denominator = in_left * (all - in_right) + in_right * (all - in_left);
    let numerator = 2 * (in_both * all - in_left * in_right);
    Ok(if denominator == 0 { 1.0 } else { numerator as f64 / denominator as f64 })
}

/// Calls `visit(left cluster, right cluster, rows in both)`, once at most for each two.
fn visit_overlaps(
    left: &Partition,
    right: &Partition,
    mut visit: impl FnMut(usize, usize, u32),
) -> Result<()> {
    let (height, width) = (left.clusters(), right.clusters());
    if (height + 1).saturating_mul(width + 1) <= left.codes().len() / 4 {
        let cell = |(&left, &right): (&u32, &u32)| {
            left.min(height as u32) * (width as u32 + 1) + right.min(width as u32)
        };
        let mut tallies = filled((height + 1) * (width + 1), [0; 4])?;
        let mut cells = Vec::new();
        for (left, right) in left.codes().chunks(1024).zip(right.codes().chunks(1024)) {
            cells.clear();
            cells.extend(left.iter().zip(right).map(cell));
            crate::input::partition::tally(&cells, &mut tallies);
        }
        for (left, tallies) in tallies.chunks(width + 1).take(height).enumerate() {
            (0..width).for_each(|right| visit(left, right, tallies[right].iter().sum()));
        }
        return Ok(());
    }
    // The table would be mostly empty, so it is made and cleared one row at a time.
    let members = left.members()?;
    let mut tally = zeroed(width + 1)?;
    for cluster in 0..height {
        let others = members
            .of(cluster)
            .iter()
            .map(|&row| (right.codes()[row as usize] as usize).min(width));
        others.clone().for_each(|other| tally[other] += 1);
        for other in others {
            let rows = std::mem::take(&mut tally[other]);
            if rows > 0 && other < width {
                visit(cluster, other, rows);
            }
        }
    }
    Ok(())
}
