//! Counting the rows that have each itemset: ANDs and population counts.

use std::ops::Range;

use fearless_simd::{Simd, SimdBase, SimdInt, dispatch, u64x8};

use super::{Bitsets, Itemsets, cluster_bit};
use crate::memory::zeroed;
use crate::{Result, Runtime};

const ITEMSETS_PER_TASK: usize = 2048;

impl Bitsets {
    /// Clusters by itemsets. Cluster `c` goes by the number `numbers[c]` in the masks, and gets 0
    /// for an itemset whose mask rules it out.
    pub fn count(&self, itemsets: Itemsets, numbers: &[usize], rt: &Runtime) -> Result<Vec<u32>> {
        let total = itemsets.masks.len();
        let mut counts = zeroed(self.clusters().saturating_mul(total))?;
        let tasks = counts.chunks_mut(total.max(1)).enumerate().flat_map(|(cluster, counts)| {
            let firsts = (0..).step_by(ITEMSETS_PER_TASK);
            counts.chunks_mut(ITEMSETS_PER_TASK).zip(firsts).map(move |task| (cluster, task))
        });
        let work = total.saturating_mul(self.length() / 16 + 4 * self.clusters());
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
    fn add<S: Simd>(
        &self,
        simd: S,
        segment: &Range<usize>,
        itemsets: Itemsets,
        bit: u64,
        first: usize,
        counts: &mut [u32],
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
            *count += count_common(simd, &in_stem, self.get(last, segment));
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
