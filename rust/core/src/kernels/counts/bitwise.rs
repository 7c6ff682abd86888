//! 0/1 columns that lie by column, in few clusters: each column's bits meet each cluster's.
//!
//! That spares the transposition which adding up rows would take.

use std::ops::Range;

use fearless_simd::dispatch;

use crate::kernels::flags::{Mark, Panel, within};
use crate::memory::zeroed;
use crate::{Result, Runtime};

/// The time grows with the clusters, and at about this many reaches that of adding up rows.
pub(super) const MAX_CLUSTERS: usize = 32;
/// The clusters' bits for this many rows stay in cache from column to column.
const RUN_ROWS: usize = 1 << 15;

/// Clusters by the panel's columns, and whether a cell may be missing.
pub(super) fn count(
    panel: &Panel,
    rows: Range<usize>,
    mark: Mark,
    (codes, clusters): (&[u32], usize),
    rt: &Runtime,
) -> Result<(Vec<u32>, bool)> {
    let (mut totals, mut missing) = (zeroed(clusters * panel.width)?, false);
    let mut members = Vec::new();
    for run in within(rows, RUN_ROWS) {
        rt.check()?;
        mark_members(&codes[run.clone()], clusters, &mut members);
        missing |= panel.scan_columns(run, mark, codes, rt, &mut |column, words| {
            dispatch!(rt.level(), _ => for (cluster, own) in members.chunks_exact(words.len()).enumerate() {
                let mut count = 0u64;
                for (own, word) in own.iter().zip(words) {
                    count += u64::from((own & word).count_ones());
                }
                totals[cluster * panel.width + column] += count as u32;
            });
        })?;
    }
    Ok((totals, missing))
}

/// For each cluster, a bit for each row.
fn mark_members(codes: &[u32], clusters: usize, members: &mut Vec<u64>) {
    let words = codes.len().div_ceil(64);
    members.resize(clusters * words, 0);
    for (place, codes) in codes.chunks(64).enumerate() {
        // The last word is that of noise.
        let mut own = [0u64; MAX_CLUSTERS + 1];
        for (bit, &code) in codes.iter().enumerate() {
            own[(code as usize).min(MAX_CLUSTERS)] |= 1 << bit;
        }
        (0..clusters).for_each(|cluster| members[cluster * words + place] = own[cluster]);
    }
}
