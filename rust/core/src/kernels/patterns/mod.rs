//! The two steps of Apriori: proposing itemsets one item longer, and counting them on bitsets.
//!
//! The steps share only [`Itemsets`], so counts may be summed over chunks of rows between them.

mod bitsets;
mod candidates;
mod planes;
mod support;

pub use bitsets::{Bitsets, Item};
pub use candidates::{frequent_in, next_candidates};

/// Itemsets of one length, each ascending, in lexicographic order.
#[derive(Clone, Copy)]
pub struct Itemsets<'a> {
    pub items: &'a [u32],
    pub length: usize,
    /// For each itemset, the [`cluster_bit`] of every cluster in which it may be frequent.
    pub masks: &'a [u64],
}

impl<'a> Itemsets<'a> {
    #[inline(always)]
    fn get(&self, place: usize) -> &'a [u32] {
        &self.items[place * self.length..][..self.length]
    }
}

/// Beyond 64 clusters some share a bit, which only makes pruning less sharp.
pub fn cluster_bit(cluster: usize) -> u64 {
    1 << (cluster % 64)
}

#[cfg(test)]
mod tests;
