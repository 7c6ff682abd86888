//! The count kernel: how many rows of each cluster have each feature, in one pass.

mod binary;
mod bitwise;
mod coded;
mod sparse;
mod weighted;

use std::sync::{Mutex, PoisonError};

pub use weighted::count_weighted;

use crate::input::Partition;
use crate::input::features::{Features, Storage};
use crate::memory::zeroed;
use crate::{Result, Runtime};

/// The most counters that a task keeps for itself, unless its narrowest piece needs more.
const LOCAL_COUNTERS: usize = 1 << 19;

/// Clusters by features, and clusters by columns.
pub struct Counts<T = u32> {
    pub present: Vec<T>,
    /// `None` if no cell is missing.
    pub missing: Option<Vec<T>>,
}

pub fn count(features: &Features, partition: &Partition, rt: &Runtime) -> Result<Counts> {
    let present = Table::new(partition.clusters(), features.count);
    let missing = Table::new(partition.clusters(), features.columns);
    let tables = Tables { present, missing };
    match &features.storage {
        Storage::Dense(blocks) => {
            binary::count(blocks, partition, &tables, rt)?;
            coded::count(blocks, partition, &tables, rt)?;
        }
        Storage::Sparse { cells, transposed } => {
            sparse::count((cells, *transposed), partition, &tables, rt)?;
        }
    }
    let present = match tables.present.into_counts() {
        Some(present) => present,
        None => zeroed(partition.clusters().saturating_mul(features.count))?,
    };
    let missing = tables.missing.into_counts().filter(|counts| counts.iter().any(|&n| n > 0));
    Ok(Counts { present, missing })
}

struct Tables {
    present: Table,
    missing: Table,
}

/// Counters that tasks add their own to. There are none until the first does.
struct Table {
    clusters: usize,
    width: usize,
    counts: Mutex<Option<Vec<u32>>>,
}

impl Table {
    fn new(clusters: usize, width: usize) -> Self {
        Self { clusters, width, counts: Mutex::new(None) }
    }

    /// Adds `part`, which is clusters by some of the columns, from `first` on.
    fn add(&self, first: usize, part: Vec<u32>) -> Result<()> {
        let size = self.clusters.saturating_mul(self.width);
        let mut guard = self.counts.lock().unwrap_or_else(PoisonError::into_inner);
        let counts = match &mut *guard {
            _ if part.is_empty() => return Ok(()),
            Some(counts) => counts,
            None if part.len() == size => {
                *guard = Some(part);
                return Ok(());
            }
            None => guard.insert(zeroed(size)?),
        };
        let rows = part.chunks_exact(part.len() / self.clusters);
        for (totals, row) in counts.chunks_exact_mut(self.width).zip(rows) {
            totals[first..].iter_mut().zip(row).for_each(|(total, count)| *total += count);
        }
        Ok(())
    }

    fn into_counts(self) -> Option<Vec<u32>> {
        self.counts.into_inner().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Enough rows to repay a task's own counters. It does not depend on the number of threads, so
/// neither does which bad cell is reported.
fn rows_per_task(columns: usize, counters: usize) -> usize {
    (1usize << 20).max(counters.saturating_mul(32)).div_ceil(columns).next_multiple_of(64)
}

#[cfg(test)]
mod tests;
