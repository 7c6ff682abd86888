//! The square table of all distances, for the few thousand rows that linkage takes.

use super::{Distances, Scratch};
use crate::memory::zeroed;
use crate::runtime::blocks;
use crate::{Result, Runtime};

/// Row-major, and symmetric to the last bit.
pub fn distance_matrix(distances: &Distances, rt: &Runtime) -> Result<Vec<f64>> {
    let (len, block) = (distances.shape().0, distances.block());
    let mut table: Vec<f64> = zeroed(len.saturating_mul(len))?;
    let tasks = blocks(len, block).zip(table.chunks_mut(block * len));
    let rt = rt.for_work(distances.nanoseconds());
    rt.fold(tasks, Scratch::default, |scratch, (rows, out)| {
        blocks(rows.end, block).try_for_each(|others| {
            distances.for_each_strip([rows.clone(), others], scratch, &rt, &mut |lanes, strip| {
                for (out, row) in out.chunks_exact_mut(len).zip(strip) {
                    out[lanes.clone()].copy_from_slice(&row.0.as_flattened()[..lanes.len()]);
                }
            })
        })
    })?;
    // Eight rows at a time use the whole of each cache line that is read down a column.
    for rows in blocks(len, 8) {
        rt.check()?;
        for column in rows.start..len {
            for row in rows.start..rows.end.min(column) {
                table[row * len + column] = table[column * len + row];
            }
        }
    }
    Ok(table)
}
