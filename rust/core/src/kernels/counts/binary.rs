//! Dense 0/1 columns: rows are added to byte counters, 64 columns at a time.

use fearless_simd::{Simd, SimdBase, dispatch, u8x64};

use super::{LOCAL_COUNTERS, Tables, bitwise, rows_per_task};
use crate::input::Partition;
use crate::input::features::Block;
use crate::kernels::flags::{Mark, Panel, SLACK, Tile};
use crate::memory::{filled, prefetch, zeroed};
use crate::runtime::blocks;
use crate::{Result, Runtime, with_view};

/// This many neighbouring rows of one cluster are summed in registers.
const GROUP: usize = 8;

pub(super) fn count(
    parts: &[Block],
    partition: &Partition,
    tables: &Tables,
    rt: &Runtime,
) -> Result<()> {
    let (codes, clusters) = (partition.codes(), partition.clusters());
    let panels = Panel::cover(parts, (LOCAL_COUNTERS / clusters.max(1)).clamp(128, 4096));
    let tasks: Vec<_> = panels
        .iter()
        .flat_map(|panel| {
            let size = rows_per_task(panel.width, clusters * panel.width).max(panel.least_rows());
            blocks(codes.len(), size).map(move |rows| (panel, rows))
        })
        .collect();
    let row_bytes =
        |part: &Block| with_view!(part.cells, view => size_of_val(&view[[0, 0]]) * view.ncols());
    let row_nanoseconds = 1 + parts.iter().map(row_bytes).sum::<usize>() / 32;
    rt.for_work(codes.len() * row_nanoseconds).for_each(tasks.into_iter(), |(panel, rows)| {
        let pass = |mark| -> Result<_> {
            if !panel.by_row && clusters <= bitwise::MAX_CLUSTERS {
                return bitwise::count(panel, rows.clone(), mark, (codes, clusters), rt);
            }
            let mut tally = Tally::new(clusters, panel.width)?;
            let missing = panel.scan(rows.clone(), mark, codes, rt, &mut |tile| {
                dispatch!(rt.level(), simd => tally.add(simd, &tile, &codes[tile.rows.clone()]));
            })?;
            Ok((tally.finish(), missing))
        };
        let (present, any_missing) = pass(Mark::Ones)?;
        if any_missing {
            tables.missing.add(panel.first_column, pass(Mark::Missing)?.0)?;
        }
        tables.present.add(panel.first_feature, present)
    })
}

/// Counts in bytes, which are moved to the totals before they can overflow.
struct Tally {
    width: usize,
    /// Each cluster's bytes take this many vectors. Lanes past `width` hold rubbish.
    vectors: usize,
    recent: Vec<Lanes>,
    recent_rows: Vec<u32>,
    totals: Vec<u32>,
}

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Lanes([u8; SLACK]);

impl Tally {
    fn new(clusters: usize, width: usize) -> Result<Self> {
        let vectors = width.div_ceil(SLACK);
        Ok(Self {
            width,
            vectors,
            recent: filled(clusters * vectors, Lanes([0; SLACK]))?,
            recent_rows: zeroed(clusters)?,
            totals: zeroed(clusters * width)?,
        })
    }

    #[inline(always)]
    fn add<S: Simd>(&mut self, simd: S, tile: &Tile, clusters: &[u32]) {
        // Loops of a known length unroll, which matters most for the shortest.
        match self.vectors {
            1 => self.add_tile(simd, tile, clusters, 1),
            2 => self.add_tile(simd, tile, clusters, 2),
            vectors => self.add_tile(simd, tile, clusters, vectors),
        }
    }

    #[inline(always)]
    fn add_tile<S: Simd>(&mut self, simd: S, tile: &Tile, clusters: &[u32], vectors: usize) {
        let step = tile.upcoming.len() / clusters.len().div_ceil(GROUP);
        for (group, clusters) in clusters.chunks(GROUP).enumerate() {
            prefetch(tile.upcoming.start + group * step..tile.upcoming.start + (group + 1) * step);
            let bytes = &tile.bytes[group * GROUP * tile.stride..];
            if clusters == [clusters[0]; GROUP] {
                self.add_rows::<S, GROUP>(simd, bytes, tile.stride, clusters[0], vectors);
                continue;
            }
            for (row, &cluster) in clusters.iter().enumerate() {
                self.add_rows::<S, 1>(simd, &bytes[row * tile.stride..], 0, cluster, vectors);
            }
        }
    }

    #[inline(always)]
    fn add_rows<S: Simd, const ROWS: usize>(
        &mut self,
        simd: S,
        bytes: &[u8],
        stride: usize,
        cluster: u32,
        vectors: usize,
    ) {
        let cluster = cluster as usize;
        let Some(recent_rows) = self.recent_rows.get_mut(cluster) else { return };
        *recent_rows += ROWS as u32;
        let is_full = *recent_rows as usize > usize::from(u8::MAX) - GROUP;
        for (vector, Lanes(lanes)) in
            self.recent[cluster * vectors..][..vectors].iter_mut().enumerate()
        {
            let mut sum = u8x64::from_slice(simd, lanes);
            for row in 0..ROWS {
                sum += u8x64::from_slice(simd, &bytes[row * stride + vector * SLACK..][..SLACK]);
            }
            sum.store_slice(lanes);
        }
        if is_full {
            self.flush(cluster);
        }
    }

    #[inline(always)]
    fn flush(&mut self, cluster: usize) {
        let recent = &mut self.recent[cluster * self.vectors..][..self.vectors];
        let totals = &mut self.totals[cluster * self.width..][..self.width];
        for (totals, Lanes(lanes)) in totals.chunks_mut(SLACK).zip(recent) {
            totals.iter_mut().zip(&*lanes).for_each(|(total, &count)| *total += u32::from(count));
            *lanes = [0; SLACK];
        }
        self.recent_rows[cluster] = 0;
    }

    fn finish(mut self) -> Vec<u32> {
        (0..self.recent_rows.len()).for_each(|cluster| self.flush(cluster));
        self.totals
    }
}
