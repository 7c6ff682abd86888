//! Cutting numeric columns into ranges, the same way for any order or chunking of the rows.

use super::flags::within;
use crate::input::Matrix;
use crate::memory::zeroed;
use crate::runtime::blocks;
use crate::{Result, Runtime};

/// A column has one edge fewer than this, at most.
pub const BINS: usize = 64;
/// The bin of NaN.
const MISSING: u8 = u8::MAX;
/// Columns are read this many at a time, which fills a cache line if they lie by row.
pub(super) const GROUP: usize = 8;
const LANES: usize = 8;
const RUN_ROWS: usize = 512;

/// Calls `visit(column in the group, rows, cells)` on runs of some neighbouring columns.
pub(super) fn visit_runs(
    group: Matrix,
    rt: &Runtime,
    mut visit: impl FnMut(usize, usize, &[f64]),
) -> Result<()> {
    let mut buffer = Vec::new();
    for rows in within(0..group.rows(), RUN_ROWS) {
        rt.check()?;
        for column in 0..group.columns() {
            let run = group.section(rows.clone(), column..column + 1);
            visit(column, rows.start, run.read_rows(0..rows.len(), &mut buffer));
        }
    }
    Ok(())
}

/// Columns by rows: how many of its column's edges each cell reaches. Unused edges are NaN.
pub fn find_bins(x: Matrix, edges: &[[f64; BINS]], rt: &Runtime) -> Result<Vec<u8>> {
    let rows = x.rows();
    let mut bins = zeroed(rows * x.columns())?;
    let groups = blocks(x.columns(), GROUP).zip(bins.chunks_mut(GROUP * rows.max(1)));
    rt.for_work(rows * x.columns() * 3).for_each(groups, |(columns, bins)| {
        let edges = &edges[columns.clone()];
        visit_runs(x.section(0..rows, columns), rt, |column, first_row, cells| {
            search(cells, &edges[column], &mut bins[column * rows + first_row..]);
        })
    })?;
    Ok(bins)
}

/// Binary search on several cells at once, so that their loads overlap.
fn search(cells: &[f64], edges: &[f64; BINS], out: &mut [u8]) {
    for (out, cells) in out.chunks_mut(LANES).zip(cells.chunks(LANES)) {
        let mut padded = [0.0; LANES];
        padded.iter_mut().zip(cells).for_each(|(padded, cell)| *padded = *cell);
        let mut bins = [0; LANES];
        for step in [32, 16, 8, 4, 2, 1] {
            for (bin, &cell) in bins.iter_mut().zip(&padded) {
                *bin += step * usize::from(edges[(*bin + step - 1) % BINS] <= cell);
            }
        }
        for ((out, cell), bin) in out.iter_mut().zip(cells).zip(bins) {
            *out = if cell.is_nan() { MISSING } else { bin as u8 };
        }
    }
}
