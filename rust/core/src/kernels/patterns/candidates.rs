//! Which itemsets are frequent, and which longer ones could be.

use std::ops::Range;

use foldhash::HashMap;

use super::{Itemsets, cluster_bit};
use crate::input::Matrix;
use crate::memory::{ensure_room, filled};
use crate::{Result, Runtime};

/// For each column of `counts`, the mask of the clusters in which it is frequent.
pub fn frequent_in(counts: Matrix, sizes: &[i64], min_support: f64) -> Result<Vec<u64>> {
    let mut masks = filled(counts.columns(), 0)?;
    let mut buffer = Vec::new();
    for (cluster, &size) in sizes.iter().enumerate() {
        let counts = counts.read_rows(cluster..cluster + 1, &mut buffer);
        for (mask, &count) in masks.iter_mut().zip(counts) {
            let is_frequent = count > 0.0 && count / size as f64 >= min_support;
            *mask |= if is_frequent { cluster_bit(cluster) } else { 0 };
        }
    }
    Ok(masks)
}

/// The items and masks of the itemsets, one longer, whose subsets are all frequent in one
/// cluster. `None` if there are more than `limit`.
pub fn next_candidates(
    frequent: Itemsets,
    limit: usize,
    rt: &Runtime,
) -> Result<Option<(Vec<u32>, Vec<u64>)>> {
    let (count, stem) = (frequent.masks.len(), frequent.length - 1);
    let last = |place: usize| frequent.get(place)[stem];
    // A family is a run of itemsets that differ only in their last item.
    let mut families: HashMap<&[u32], Range<usize>> = HashMap::default();
    for place in 0..count {
        families.entry(&frequent.get(place)[..stem]).or_insert(place..place).end += 1;
    }
    let (mut items, mut masks) = (Vec::new(), Vec::new());
    let (mut endings, mut subset): (Vec<(u32, u64)>, _) = (Vec::new(), Vec::new());
    for place in 0..count {
        if place % 64 == 0 {
            rt.check()?;
        }
        let parent = frequent.get(place);
        let siblings = place + 1..families[&parent[..stem]].end;
        endings.clear();
        endings.extend(
            siblings.map(|other| (last(other), frequent.masks[other] & frequent.masks[place])),
        );
        for dropped in 0..stem {
            if endings.is_empty() {
                break;
            }
            subset.clear();
            subset.extend_from_slice(&parent[..dropped]);
            subset.extend_from_slice(&parent[dropped + 1..]);
            let mut family = families.get(&subset[..]).cloned().unwrap_or_default().peekable();
            endings.retain_mut(|(item, mask)| {
                while family.next_if(|&other| last(other) < *item).is_some() {}
                let same = family.peek().filter(|&&other| last(other) == *item);
                *mask &= same.map_or(0, |&other| frequent.masks[other]);
                *mask != 0
            });
        }
        if items.capacity() < items.len() + endings.len() * (stem + 2) {
            ensure_room::<[u32; 6]>(items.len() + endings.len() * (stem + 2))?;
        }
        for &(item, mask) in endings.iter().filter(|&&(_, mask)| mask != 0) {
            items.extend(parent.iter().copied().chain([item]));
            masks.push(mask);
        }
        if masks.len() > limit {
            return Ok(None);
        }
    }
    Ok(Some((items, masks)))
}
