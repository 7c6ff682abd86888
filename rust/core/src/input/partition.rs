//! Labels, renumbered 0..k in sorted order.

use std::sync::Mutex;

use fearless_simd::dispatch;

use super::Cell;
use super::codes::factorize;
use crate::memory::{collected, reserved, zeroed};
use crate::{Error, Result, Runtime};

/// The code of a row that is in no cluster.
pub const NOISE: u32 = u32::MAX;

/// The codes of the last partition, for the next to write over. Dask has its workers' allocator
/// return memory at once, and faulting it in again takes a tenth of the time that counting does.
/// Nobody waits for this lock, because a fork can leave it held for ever.
static SPARE_CODES: Mutex<Vec<u32>> = Mutex::new(Vec::new());
/// From 64 kB, which is what Dask lets the allocator keep, to 32 MB.
const SPARE_LENGTHS: std::ops::Range<usize> = 1 << 14..1 << 23;

pub struct Partition {
    codes: Vec<u32>,
    sizes: Vec<usize>,
    weights: Option<Vec<f64>>,
}

/// Row numbers grouped by cluster, ascending within each. Noise is left out.
pub struct Members {
    pub rows: Vec<u32>,
    /// Cluster `c` is `rows[starts[c]..starts[c + 1]]`.
    pub starts: Vec<usize>,
}

impl Members {
    pub fn of(&self, cluster: usize) -> &[u32] {
        &self.rows[self.starts[cluster]..self.starts[cluster + 1]]
    }
}

impl Drop for Partition {
    fn drop(&mut self) {
        if SPARE_LENGTHS.contains(&self.codes.capacity())
            && let Ok(mut spare) = SPARE_CODES.try_lock()
        {
            *spare = std::mem::take(&mut self.codes);
        }
    }
}

/// An empty vector with room for `len` codes.
fn room_for_codes(len: usize) -> Result<Vec<u32>> {
    match SPARE_CODES.try_lock() {
        Ok(mut spare) if (len..2 * len).contains(&spare.capacity()) => {
            spare.clear();
            Ok(std::mem::take(&mut spare))
        }
        _ => reserved(len),
    }
}

impl Partition {
    /// From codes that are each below `clusters`, or [`NOISE`]. Clusters may be empty.
    pub fn from_codes(codes: Vec<u32>, clusters: usize) -> Self {
        let mut tallies = vec![[0; 4]; clusters + 1];
        tally(&codes, &mut tallies);
        let sizes = tallies[..clusters].iter().map(|tally| tally.iter().sum::<u32>() as usize);
        Self { sizes: sizes.collect(), codes, weights: None }
    }

    /// Renumbers whole-number labels. Also returns each cluster's original label.
    pub fn from_labels<T: Cell>(
        labels: &[T],
        noise: Option<i64>,
        rt: &Runtime,
    ) -> Result<(Self, Vec<i64>)> {
        if labels.len() >= NOISE as usize {
            return Err(Error::Invalid(format!("at most {} rows fit in one call", NOISE - 1)));
        }
        let (low, high) = dispatch!(rt.level(), _ => extremes(labels));
        let (codes, names): (_, Vec<i64>) = if high.abs_diff(low) < labels.len().max(256) as u64 {
            let mut codes = room_for_codes(labels.len())?;
            dispatch!(rt.level(), _ => subtract(labels, low, &mut codes));
            (codes, collected((0..high.abs_diff(low) as usize + 1).map(|step| low + step as i64))?)
        } else {
            let (mut codes, firsts) = factorize(labels.iter().map(|label| label.to_i64()), rt)?;
            let mut names = collected(
                firsts.iter().enumerate().map(|(code, &row)| (labels[row].to_i64(), code)),
            )?;
            names.sort_unstable();
            let mut ranks = zeroed(names.len())?;
            names.iter().zip(0..).for_each(|(&(_, code), rank)| ranks[code] = rank);
            codes.iter_mut().for_each(|code| *code = ranks[*code as usize]);
            (codes, collected(names.iter().map(|&(name, _)| name))?)
        };
        let mut partition = Self::from_codes(codes, names.len());
        let kept = partition.retain(|slot, size| size > 0 && Some(names[slot]) != noise);
        Ok((partition, collected(kept.iter().map(|&slot| names[slot]))?))
    }

    /// Turns into noise the clusters for which `keep(cluster, size)` is false and renumbers the
    /// rest. Returns their former numbers.
    pub fn retain(&mut self, keep: impl Fn(usize, usize) -> bool) -> Vec<usize> {
        let kept: Vec<usize> = (0..self.clusters()).filter(|&c| keep(c, self.sizes[c])).collect();
        if kept.len() < self.clusters() {
            let mut renumbered = vec![NOISE; self.clusters()];
            kept.iter().zip(0..).for_each(|(&old, new)| renumbered[old] = new);
            for code in &mut self.codes {
                *code = renumbered.get(*code as usize).copied().unwrap_or(NOISE);
            }
            self.sizes = kept.iter().map(|&old| self.sizes[old]).collect();
        }
        kept
    }

    /// These labels for rows that count `weights` times, which are finite and not negative. Rows of
    /// weight 0 become noise. Also returns the former numbers of the clusters that are left.
    ///
    /// Weights are rounded to a power of two near 1e-15 of their total, so that all their sums and
    /// differences are exact: a feature that a whole cluster has then has a support of exactly 1.
    pub fn weighted(&self, weights: &[f64]) -> Result<(Self, Vec<usize>)> {
        let total = weights.iter().sum::<f64>().max(1e-280);
        let step = f64::from_bits(total.to_bits() >> 52 << 52) / (1u64 << 50) as f64;
        let rounded = |&weight: &f64| (weight / step).round().max(f64::from(weight > 0.0)) * step;
        let code = |(&code, &weight): (&u32, &f64)| if weight > 0.0 { code } else { NOISE };
        let codes = collected(self.codes.iter().zip(weights).map(code))?;
        let mut weighted = Self::from_codes(codes, self.clusters());
        weighted.weights = Some(collected(weights.iter().map(rounded))?);
        let kept = weighted.retain(|_, size| size > 0);
        Ok((weighted, kept))
    }

    /// Those of rows in a cluster are above 0.
    pub fn weights(&self) -> Option<&[f64]> {
        self.weights.as_deref()
    }

    #[inline(always)]
    pub fn weight(&self, row: usize) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights[row])
    }

    /// Each cluster's sum of weights, which without any is its size.
    pub fn masses(&self) -> Result<Vec<f64>> {
        let Some(weights) = &self.weights else {
            return collected(self.sizes.iter().map(|&size| size as f64));
        };
        let mut masses = zeroed::<f64>(self.clusters())?;
        for (&code, weight) in self.codes.iter().zip(weights).filter(|&(&code, _)| code != NOISE) {
            masses[code as usize] += weight;
        }
        Ok(masses)
    }

    /// Each row's cluster, or [`NOISE`].
    pub fn codes(&self) -> &[u32] {
        &self.codes
    }

    pub fn sizes(&self) -> &[usize] {
        &self.sizes
    }

    pub fn clusters(&self) -> usize {
        self.sizes.len()
    }

    /// The number of rows that are not noise.
    pub fn clustered_rows(&self) -> usize {
        self.sizes.iter().sum()
    }

    pub fn members(&self) -> Result<Members> {
        let mut starts = zeroed::<usize>(self.clusters() + 1)?;
        for (cluster, size) in self.sizes.iter().enumerate() {
            starts[cluster + 1] = starts[cluster] + size;
        }
        let mut next = collected(starts.iter().copied())?;
        let mut rows = zeroed(self.clustered_rows())?;
        for (&code, row) in self.codes.iter().zip(0..).filter(|&(&code, _)| code != NOISE) {
            rows[next[code as usize]] = row;
            next[code as usize] += 1;
        }
        Ok(Members { rows, starts })
    }
}

/// Counts each code, and those that are too large in the last tally. Each tally has four counters,
/// used in turn, so that a run of one code does not wait on a single one.
pub fn tally(codes: &[u32], tallies: &mut [[u32; 4]]) {
    let Some(last) = tallies.len().checked_sub(1) else { return };
    let mut add = |run: &[u32]| {
        for (turn, &code) in run.iter().enumerate() {
            tallies[(code as usize).min(last)][turn] += 1;
        }
    };
    let (runs, rest) = codes.as_chunks::<4>();
    runs.iter().for_each(|run| add(run));
    add(rest);
}

/// The least and the greatest label.
#[inline(always)]
pub fn extremes<T: Cell>(labels: &[T]) -> (i64, i64) {
    let first = labels.first().map_or(0, |label| label.to_i64());
    let (mut low, mut high) = (first, first);
    for label in labels {
        low = low.min(label.to_i64());
        high = high.max(label.to_i64());
    }
    (low, high)
}

#[inline(always)]
fn subtract<T: Cell>(labels: &[T], low: i64, codes: &mut Vec<u32>) {
    codes.extend(labels.iter().map(|label| label.to_i64().wrapping_sub(low) as u32));
}
