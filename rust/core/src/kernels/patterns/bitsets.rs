//! One bitset for each item, with rows grouped by cluster.
//!
//! Items are taken 64 at a time, as a *plane*. A plane is first filled with one word for each
//! row, then transposed in place a *segment* at a time: some rows of one cluster, few enough for
//! their bitsets to stay in cache. Which row ends up as which bit does not matter, since it is
//! the same for every item.

use std::ops::Range;

use fearless_simd::dispatch;
use foldhash::HashSet;

use super::planes::Rows;
use crate::input::Partition;
use crate::input::features::{Features, Storage};
use crate::kernels::flags::{Panel, within};
use crate::memory::{filled, zeroed};
use crate::{Result, Runtime};

const SEGMENT_WORDS: usize = 256;

pub struct Bitsets {
    words: Vec<u64>,
    /// Cluster `c` has the words `starts[c]..starts[c + 1]` of each bitset.
    starts: Vec<usize>,
    /// Each item's plane times 64, plus its place in the plane.
    slots: Vec<usize>,
    /// If rows have weights, one for each bit of a bitset.
    pub(super) weights: Vec<f64>,
}

/// The first and the last of the features, all of one column, of which a row must have one.
pub type Item = [u32; 2];

impl Bitsets {
    /// The bitsets of distinct `items`. One that the table lacks is in no row.
    pub fn new(
        features: &Features,
        partition: &Partition,
        items: &[Item],
        rt: &Runtime,
    ) -> Result<Self> {
        let mut starts = vec![0];
        for size in partition.sizes() {
            let words = size.div_ceil(64);
            starts.push(
                starts[starts.len() - 1]
                    + if words > 4 { words.next_multiple_of(8) } else { words },
            );
        }
        // A panel of 0/1 columns fills a plane by itself. Other items share the planes after those.
        let mut panels = Panel::cover(features.blocks(), 64);
        let find = |panels: &[Panel], &[feature, _]: &Item| {
            let panel = panels
                .partition_point(|panel| panel.first_feature <= feature as usize)
                .checked_sub(1)?;
            let place = feature as usize - panels[panel].first_feature;
            (place < panels[panel].width).then_some(panel * 64 + place)
        };
        let wanted: HashSet<usize> =
            items.iter().filter_map(|item| Some(find(&panels, item)? / 64)).collect();
        panels = panels
            .into_iter()
            .enumerate()
            .filter(|(place, _)| wanted.contains(place))
            .map(|(_, panel)| panel)
            .collect();
        let mut others = Vec::new();
        let slots = items.iter().map(|item| {
            find(&panels, item).unwrap_or_else(|| {
                others.push(*item);
                panels.len() * 64 + others.len() - 1
            })
        });
        let mut bitsets =
            Self { slots: slots.collect(), words: Vec::new(), starts, weights: Vec::new() };
        let plane_words = bitsets.length() * 64;
        let planes = panels.len() + others.len().div_ceil(64);
        if planes == 0 || plane_words == 0 {
            return Ok(bitsets);
        }
        let mut words = zeroed(planes.saturating_mul(plane_words))?;
        let rt = &rt.for_work(words.len() * 8);
        let rows = Rows {
            clusters: partition.codes(),
            positions: bitsets.positions(partition)?,
            plane_words,
        };
        if let Some(weights) = partition.weights() {
            let mut by_row = zeroed::<f64>(plane_words)?;
            for (&position, &weight) in
                rows.positions.iter().zip(weights).filter(|(at, _)| **at < plane_words)
            {
                by_row[position] = weight;
            }
            bitsets.weights = bitsets.by_bit(&by_row)?;
        }
        let (panel_planes, other_planes) = words.split_at_mut(panels.len() * plane_words);
        rows.fill_from_panels(&panels, panel_planes, rt)?;
        match &features.storage {
            Storage::Dense(blocks) => rows.fill_from_codes(blocks, &others, other_planes, rt)?,
            Storage::Sparse { cells, transposed } => {
                rows.fill_from_sparse((cells, *transposed), &others, other_planes, rt)?;
            }
        }
        rt.for_each(words.chunks_mut(plane_words), |plane| {
            for segment in (0..bitsets.clusters()).flat_map(|cluster| bitsets.segments(cluster)) {
                rt.check()?;
                dispatch!(rt.level(), _ => transpose(&mut plane[segment.start * 64..segment.end * 64]));
            }
            Ok(())
        })?;
        Ok(Self { words, ..bitsets })
    }

    pub fn clusters(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn is_weighted(&self) -> bool {
        !self.weights.is_empty()
    }

    pub fn items(&self) -> usize {
        self.slots.len()
    }

    /// The length of one whole bitset.
    pub(super) fn length(&self) -> usize {
        self.starts[self.clusters()]
    }

    pub(super) fn segments(&self, cluster: usize) -> impl Iterator<Item = Range<usize>> + use<> {
        within(self.starts[cluster]..self.starts[cluster + 1], SEGMENT_WORDS)
    }

    #[inline(always)]
    pub(super) fn get(&self, item: u32, segment: &Range<usize>) -> &[u64] {
        let slot = self.slots[item as usize];
        let start = (slot / 64 * self.length() + segment.start) * 64 + slot % 64 * segment.len();
        &self.words[start..][..segment.len()]
    }

    /// Values that follow the words of a plane, moved to where the transposition puts their rows.
    fn by_bit(&self, by_row: &[f64]) -> Result<Vec<f64>> {
        let mut moved = zeroed(by_row.len())?;
        for segment in (0..self.clusters()).flat_map(|cluster| self.segments(cluster)) {
            let first = segment.start * 64;
            for (place, value) in moved[first..segment.end * 64].iter_mut().enumerate() {
                *value = by_row[first + place % 64 * segment.len() + place / 64];
            }
        }
        Ok(moved)
    }

    /// Each row's word in a plane. That of a noise row is out of range.
    fn positions(&self, partition: &Partition) -> Result<Vec<usize>> {
        let mut next: Vec<usize> =
            self.starts[..self.clusters()].iter().map(|start| start * 64).collect();
        let mut positions = filled(partition.codes().len(), usize::MAX)?;
        for (position, &cluster) in positions.iter_mut().zip(partition.codes()) {
            if let Some(next) = next.get_mut(cluster as usize) {
                *position = *next;
                *next += 1;
            }
        }
        Ok(positions)
    }
}

/// Takes `segment` as 64 lines, and swaps bit `j` of line `i` with bit `i` of line `j`.
#[inline(always)]
fn transpose(segment: &mut [u64]) {
    let line = segment.len() / 64;
    for shift in [32, 16, 8, 4, 2, 1] {
        let low_halves = u64::MAX / ((1 << shift) + 1);
        for pair in segment.chunks_exact_mut(2 * shift * line) {
            let (upper, lower) = pair.split_at_mut(shift * line);
            for (upper, lower) in upper.iter_mut().zip(lower) {
                let swapped = ((*upper >> shift) ^ *lower) & low_halves;
                *upper ^= swapped << shift;
                *lower ^= swapped;
            }
        }
    }
}
