//! Rows of zeros and non-zeros, 64 cells to a word.

use fearless_simd::dispatch;

use super::{Matrix, Points};
use crate::memory::zeroed;
use crate::{Result, Runtime};

const BLOCK_CELLS: usize = 1 << 12;

/// The given rows, in that order. Each cell of the result holds a word in its bits.
pub fn bit_rows(matrix: &Matrix, rows: &[u32], rt: &Runtime) -> Result<Points> {
    let (columns, words) = (matrix.columns(), matrix.columns().div_ceil(64));
    let mut packed = zeroed(rows.len() * words)?;
    let block = BLOCK_CELLS.div_ceil(columns);
    let tasks = rows.chunks(block).zip(packed.chunks_mut(block * words));
    rt.for_work(rows.len() * columns).fold(tasks, Vec::new, |cells, (rows, out)| {
        cells.resize(rows.len() * columns, 0.0);
        matrix.gather_rows(rows, cells);
        dispatch!(rt.level(), _ => pack(cells, columns, out));
        Ok(())
    })?;
    Ok(Points::new(packed, words))
}

#[inline(always)]
fn pack(cells: &[f64], columns: usize, out: &mut [f64]) {
    for (row, out) in cells.chunks_exact(columns).zip(out.chunks_exact_mut(columns.div_ceil(64))) {
        for (run, out) in row.chunks(64).zip(out) {
            let mut word = 0;
            for (bit, &cell) in run.iter().enumerate() {
                word |= u64::from(cell != 0.0) << bit;
            }
            *out = f64::from_bits(word);
        }
    }
}
