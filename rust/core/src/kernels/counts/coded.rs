//! Dense columns of category codes: a histogram for each cluster and column.

use fearless_simd::dispatch;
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
const BATCH: usize = 256;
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
            with_view!(cells, view => dispatch!(rt.level(), _ => add(view, coding, codes, clusters, &mut tally)));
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

#[inline(always)]
fn add<T: Cell>(
    view: ArrayView2<T>,
    coding: Coding,
    codes: &[u32],
    noise: usize,
    tally: &mut [u32],
) {
    let (step, stride) = (coding.width + 1, view.ncols() * (coding.width + 1));
    let start_of = |cluster: u32| (cluster as usize).min(noise) * stride;
    let mut places = Vec::with_capacity(BATCH + view.ncols().max(view.nrows()));
    if view.ncols() > 1 && view.strides()[1] == 1 {
        for (row, &cluster) in view.rows().into_iter().zip(codes) {
            let (cells, start) = (row.as_slice().unwrap_or_default(), start_of(cluster));
            let ahead = cells.as_ptr().addr() + PREFETCH_DISTANCE;
            prefetch(ahead..ahead + size_of_val(cells).min(PREFETCH_DISTANCE));
            let cells = cells.iter().enumerate();
            places.extend(cells.map(|(column, &cell)| start + column * step + coding.place(cell)));
            if places.len() >= BATCH {
                increment(tally, &mut places);
            }
        }
        return increment(tally, &mut places);
    }
    for (column, cells) in view.columns().into_iter().enumerate() {
        let cells = cells.as_standard_layout();
        let rows = cells.as_slice().unwrap_or_default().iter().zip(codes);
        places.extend(rows.map(|(&cell, &cluster)| start_of(cluster) + coding.place(cell)));
        increment(&mut tally[column * step..], &mut places);
    }
}

/// Uses up `places`. They are found first and read eight at a time, because a load can have to
/// wait until the addresses of all earlier stores are known.
#[inline(never)]
fn increment(tally: &mut [u32], places: &mut Vec<usize>) {
    let (eights, rest) = places.as_chunks::<8>();
    for &eight in eights {
        if eight.iter().all(|&place| place < tally.len()) {
            eight.into_iter().for_each(|place| tally[place] += 1);
        }
    }
    rest.iter().for_each(|&place| tally[place] += 1);
    places.clear();
}
