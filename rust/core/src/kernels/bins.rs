//! Cutting numeric columns into ranges, the same way for any order or chunking of the rows.

use fearless_simd::dispatch;
use foldhash::HashSet;

use super::flags::within;
use crate::input::Matrix;
use crate::memory::filled;
use crate::runtime::blocks;
use crate::{Result, Runtime};

/// A column has one edge fewer than this, at most.
pub const BINS: usize = 64;
/// The bin of NaN.
const MISSING: u8 = u8::MAX;
/// Columns are read this many at a time, which fills a cache line if they lie by row.
const GROUP: usize = 8;
const RUN_ROWS: usize = 512;

/// Calls `visit(column in the group, rows, cells)` on runs of some neighbouring columns.
fn visit_runs(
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

/// Columns by `size`: a sample of each column's distinct values, in no order, padded with NaN.
///
/// It holds the values whose hashes are least, so the sample of two samples is that of their rows.
pub fn sample_values(x: Matrix, size: usize, rt: &Runtime) -> Result<Vec<f64>> {
    let mut samples = filled(x.columns().saturating_mul(size), f64::NAN)?;
    let groups = blocks(x.columns(), GROUP).zip(samples.chunks_mut(GROUP * size));
    rt.for_work(x.rows() * x.columns() * 2).for_each(groups, |(columns, samples)| {
        let mut kept = vec![(HashSet::default(), u64::MAX); columns.len()];
        visit_runs(x.section(0..x.rows(), columns), rt, |column, _, cells| {
            let (values, bound) = &mut kept[column];
            for cell in cells {
                // Adding 0 turns -0 into 0.
                let bits = (cell + 0.0).to_bits();
                if scramble(bits) <= *bound && !cell.is_nan() {
                    values.insert(bits);
                }
            }
            if values.len() > 2 * size {
                *bound = keep_least(values, size);
            }
        })?;
        for ((mut values, _), sample) in kept.into_iter().zip(samples.chunks_mut(size)) {
            if values.len() > size {
                keep_least(&mut values, size);
            }
            sample.iter_mut().zip(values).for_each(|(out, bits)| *out = f64::from_bits(bits));
        }
        Ok(())
    })?;
    Ok(samples)
}

/// A fixed one-to-one hash.
#[inline(always)]
fn scramble(bits: u64) -> u64 {
    const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
    let mixed = (bits ^ (bits >> 32)).wrapping_mul(ODD);
    (mixed ^ (mixed >> 32)).wrapping_mul(ODD)
}

/// Returns the greatest hash that is kept.
fn keep_least(values: &mut HashSet<u64>, size: usize) -> u64 {
    let mut hashes: Vec<u64> = values.iter().map(|&bits| scramble(bits)).collect();
    let bound = *hashes.select_nth_unstable(size - 1).1;
    values.retain(|&bits| scramble(bits) <= bound);
    bound
}

/// Columns by rows: how many of its column's edges each cell reaches. Unused edges are NaN.
pub fn find_bins(x: Matrix, edges: &[[f64; BINS]], rt: &Runtime) -> Result<Vec<u8>> {
    let rows = x.rows();
    let mut bins = filled(rows * x.columns(), 0)?;
    let groups = blocks(x.columns(), GROUP).zip(bins.chunks_mut(GROUP * rows.max(1)));
    rt.for_work(rows * x.columns() * 3).for_each(groups, |(columns, bins)| {
        let edges = &edges[columns.clone()];
        visit_runs(x.section(0..rows, columns), rt, |column, first_row, cells| {
            let out = &mut bins[column * rows + first_row..];
            dispatch!(rt.level(), _ => search(cells, &edges[column], out));
        })
    })?;
    Ok(bins)
}

/// Finds the eighth of the edges that a cell falls in, then its place there.
#[inline(always)]
fn search(cells: &[f64], edges: &[f64; BINS], out: &mut [u8]) {
    let eighths = edges.as_chunks::<8>().0;
    let lasts: [f64; 8] = std::array::from_fn(|eighth| eighths[eighth][7]);
    for (out, &cell) in out.iter_mut().zip(cells) {
        let reached = |edges: &[f64; 8]| edges.iter().filter(|&&edge| edge <= cell).count();
        let eighth = reached(&lasts).min(7);
        *out = if cell.is_nan() { MISSING } else { (eighth * 8 + reached(&eighths[eighth])) as u8 };
    }
}
