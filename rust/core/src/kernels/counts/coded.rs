//! Dense columns of category codes: a histogram for each cluster and column.

use ndarray::ArrayView2;

use super::{LOCAL_COUNTERS, Tables, rows_per_task};
use crate::input::features::{Block, Coding};
use crate::input::{Cell, Partition};
use crate::kernels::flags::within;
use crate::memory::{prefetch, reserved, zeroed};
use crate::runtime::blocks;
use crate::{Result, Runtime, with_view};

/// The labels of this many rows stay in cache while their columns are counted.
const RUN_ROWS: usize = 2048;
const PREFETCH_DISTANCE: usize = 4096;

pub(super) fn count(
    parts: &[Block],
    partition: &Partition,
    tables: &Tables,
    rt: &Runtime,
) -> Result<()> {
    let (codes, clusters) = (partition.codes(), partition.clusters());
    let (mut tasks, mut cells) = (Vec::new(), 0);
    for (part, coding) in parts.iter().filter_map(|part| Some((part, part.coding?))) {
        // Noise and missing cells have counters too, which saves a branch for each cell.
        let per_column = (clusters + 1).saturating_mul(coding.width + 1);
        for piece in part.split((LOCAL_COUNTERS / 8 / per_column).max(16)) {
            let columns = piece.cells.columns();
            let counters = columns.saturating_mul(per_column);
            let runs = blocks(codes.len(), rows_per_task(columns, counters));
            tasks.extend(runs.map(|rows| (piece, coding, counters, rows)));
            cells += columns * codes.len();
        }
    }
    rt.for_work(cells / 2).for_each(tasks.into_iter(), |(piece, coding, counters, rows)| {
        let columns = piece.cells.columns();
        let mut tally = zeroed(counters)?;
        for run in within(rows, RUN_ROWS) {
            rt.check()?;
            let (cells, codes) = (piece.cells.section(run.clone(), 0..columns), &codes[run]);
            with_view!(cells, view => add(view, coding, codes, clusters, &mut tally));
        }
        let histograms = tally.chunks_exact(coding.width + 1).take(clusters * columns);
        if histograms.clone().any(|histogram| histogram[coding.width] > 0) {
            let missing = histograms.clone().map(|histogram| histogram[coding.width]);
            tables.missing.add(piece.first_column, missing.collect())?;
        }
        let mut present = reserved(clusters * columns * coding.width)?;
        histograms.for_each(|histogram| present.extend_from_slice(&histogram[..coding.width]));
        tables.present.add(piece.first_feature, present)
    })
}

fn add<T: Cell>(
    view: ArrayView2<T>,
    coding: Coding,
    codes: &[u32],
    noise: usize,
    tally: &mut [u32],
) {
    let stride = view.ncols() * (coding.width + 1);
    let start_of = |cluster: u32| (cluster as usize).min(noise) * stride;
    if view.ncols() > 1 && view.strides()[1] == 1 {
        for (row, &cluster) in view.rows().into_iter().zip(codes) {
            let cells = row.as_slice().unwrap_or_default();
            let ahead = cells.as_ptr().addr() + PREFETCH_DISTANCE;
            prefetch(ahead..ahead + size_of_val(cells).min(PREFETCH_DISTANCE));
            let histograms =
                tally[start_of(cluster)..][..stride].chunks_exact_mut(coding.width + 1);
            for (histogram, &cell) in histograms.zip(cells) {
                histogram[coding.place(cell)] += 1;
            }
        }
        return;
    }
    for (column, cells) in view.columns().into_iter().enumerate() {
        let tally = &mut tally[column * (coding.width + 1)..];
        ndarray::Zip::from(cells).and(codes).for_each(|&cell, &cluster| {
            tally[start_of(cluster) + coding.place(cell)] += 1;
        });
    }
}
