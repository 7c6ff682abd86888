//! Which itemsets are frequent, and which longer ones could be.

use std::ops::Range;

use foldhash::HashMap;

use super::{Itemsets, cluster_bit};
use crate::input::Matrix;
use crate::memory::{grow, zeroed};
use crate::{Result, Runtime};

/// For each column of `counts`, the mask of the clusters in which it is frequent.
pub fn frequent_in(counts: Matrix, sizes: &[f64], min_support: f64) -> Result<Vec<u64>> {
    let mut masks = zeroed(counts.columns())?;
    let mut buffer = Vec::new();
    for (cluster, &size) in sizes.iter().enumerate() {
        let counts = counts.read_rows(cluster..cluster + 1, &mut buffer);
        for (mask, &count) in masks.iter_mut().zip(counts) {
            let is_frequent = count > 0.0 && count / size >= min_support;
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
    let ends: Vec<(u32, u64)> =
        (0..count).map(|place| (frequent.get(place)[stem], frequent.masks[place])).collect();
    // A family is a run of itemsets that differ only in their last item.
    let mut families: HashMap<&[u32], Range<usize>> = HashMap::default();
    let mut family_ends = vec![count; count];
    let mut end = count;
    for place in (0..count).rev() {
        family_ends[place] = end;
        let shared = &frequent.get(place)[..stem];
        if place == 0 || !frequent.get(place - 1)[..stem].iter().eq(shared) {
            families.insert(shared, place..end);
            end = place;
        }
    }
    let mut mask_of = zeroed(ends.iter().map(|end| end.0 as usize + 1).max().unwrap_or(0))?;
    let (mut items, mut masks) = (Vec::new(), Vec::new());
    let (mut endings, mut subset) = (Vec::new(), Vec::new());
    for place in 0..count {
        if place % 256 == 0 {
            rt.check()?;
        }
        let (parent, siblings) = (frequent.get(place), &ends[place + 1..family_ends[place]]);
        if siblings.is_empty() {
            continue;
        }
        endings.clear();
        endings.extend(siblings.iter().map(|&(item, mask)| (item, mask & frequent.masks[place])));
        for dropped in 0..stem {
            subset.clear();
            subset.extend(parent[..dropped].iter().chain(&parent[dropped + 1..]));
            let family = &ends[families.get(&subset[..]).cloned().unwrap_or_default()];
            // A table by item takes the place of a merge, whose branches cannot be predicted.
            family.iter().for_each(|&(item, mask)| mask_of[item as usize] = mask);
            endings.iter_mut().for_each(|(item, mask)| *mask &= mask_of[*item as usize]);
            family.iter().for_each(|&(item, _)| mask_of[item as usize] = 0);
        }
        if items.capacity() < items.len() + endings.len() * (stem + 2) {
            grow(&mut items, endings.len() * (stem + 2))?;
            grow(&mut masks, endings.len())?;
        }
        for &(item, mask) in endings.iter().filter(|&&(_, mask)| mask != 0) {
            parent.iter().for_each(|&earlier| items.push(earlier));
            items.push(item);
            masks.push(mask);
        }
        if masks.len() > limit {
            return Ok(None);
        }
    }
    Ok(Some((items, masks)))
}
