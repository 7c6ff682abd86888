//! Counting the rows that have each itemset: ANDs and population counts.

use std::ops::{AddAssign, Range};

use bytemuck::Zeroable;
use fearless_simd::{Simd, SimdBase, SimdInt, dispatch, f64x8, u64x8};

use super::{Bitsets, Itemsets, cluster_bit};
use crate::memory::zeroed;
use crate::{Result, Runtime};

const ITEMSETS_PER_TASK: usize = 2048;

/// A number of rows, or their weight.
pub trait Count: Zeroable + AddAssign + Send {
    fn common<S: Simd>(simd: S, left: &[u64], right: &[u64], weights: &[f64]) -> Self;
}

impl Count for u32 {
    #[inline(always)]
    fn common<S: Simd>(simd: S, left: &[u64], right: &[u64], _: &[f64]) -> Self {
        count_common(simd, left, right)
    }
}

impl Count for f64 {
    #[inline(always)]
    fn common<S: Simd>(simd: S, left: &[u64], right: &[u64], weights: &[f64]) -> Self {
        // Sums of weights are exact, so the lanes change nothing.
        let zeros = f64x8::splat(simd, 0.0);
        let mut sums = [zeros; 2];
        for ((left, right), weights) in left.iter().zip(right).zip(weights.as_chunks::<64>().0) {
            let bits = left & right;
            if bits == 0 {
                continue;
            }
            for (byte, weights) in weights.as_chunks::<8>().0.iter().enumerate() {
                let is_set = simd.from_bitmask_mask64x8(bits >> (8 * byte));
                sums[byte % 2] +=
                    simd.select_f64x8(is_set, f64x8::from_slice(simd, weights), zeros);
            }
        }
        (sums[0] + sums[1]).as_slice().iter().sum()
    }
}

impl Bitsets {
    /// Clusters by itemsets. Cluster `c` goes by the number `numbers[c]` in the masks, and gets 0
    /// for an itemset whose mask rules it out.
    pub fn count<T: Count>(
        &self,
        itemsets: Itemsets,
        numbers: &[usize],
        rt: &Runtime,
    ) -> Result<Vec<T>> {
        let total = itemsets.masks.len();
        let mut counts = zeroed(self.clusters().saturating_mul(total))?;
        let tasks = counts.chunks_mut(total.max(1)).enumerate().flat_map(|(cluster, counts)| {
            let firsts = (0..).step_by(ITEMSETS_PER_TASK);
            counts.chunks_mut(ITEMSETS_PER_TASK).zip(firsts).map(move |task| (cluster, task))
        });
        let counting = if self.is_weighted() { self.length() * 4 } else { self.length() / 16 };
        let work = total.saturating_mul(counting + 4 * self.clusters());
        rt.for_work(work).for_each(tasks, |(cluster, (counts, first))| {
            let bit = cluster_bit(numbers[cluster]);
            for segment in self.segments(cluster) {
                rt.check()?;
                dispatch!(rt.level(), simd => self.add(simd, &segment, itemsets, bit, first, counts));
            }
            Ok(())
        })?;
        Ok(counts)
    }

    #[inline(always)]
    fn add<S: Simd, T: Count>(
        &self,
        simd: S,
        segment: &Range<usize>,
        itemsets: Itemsets,
        bit: u64,
        first: usize,
        counts: &mut [T],
    ) {
        // Neighbours differ mostly in their last item, so the AND of the others is kept.
        let mut stem: &[u32] = &[];
        let mut in_stem = vec![u64::MAX; segment.len()];
        for (place, count) in (first..).zip(counts) {
            if itemsets.masks[place] & bit == 0 {
                continue;
            }
            let Some((&last, items)) = itemsets.get(place).split_last() else { continue };
            if !items.iter().eq(stem) {
                stem = items;
                in_stem.copy_from_slice(self.get(stem[0], segment));
                for &item in &stem[1..] {
                    in_stem
                        .iter_mut()
                        .zip(self.get(item, segment))
                        .for_each(|(all, one)| *all &= one);
                }
            }
            let weights =
                self.weights.get(segment.start * 64..segment.end * 64).unwrap_or_default();
            *count += T::common(simd, &in_stem, self.get(last, segment), weights);
        }
    }
}

#[inline(always)]
fn count_common<S: Simd>(simd: S, left: &[u64], right: &[u64]) -> u32 {
    if !left.len().is_multiple_of(8) {
        return left.iter().zip(right).map(|(left, right)| (left & right).count_ones()).sum();
    }
    let mut sums = u64x8::splat(simd, 0);
    for (left, right) in left.chunks_exact(8).zip(right.chunks_exact(8)) {
        sums += (u64x8::from_slice(simd, left) & u64x8::from_slice(simd, right)).count_ones();
    }
    sums.as_slice().iter().sum::<u64>() as u32
}
