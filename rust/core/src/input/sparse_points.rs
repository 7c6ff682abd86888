//! Sparse rows in a chosen order, with only the columns that some row uses.

use std::cmp::Ordering;

use super::stream::{Buffers, Stream};
use crate::memory::{reserved, zeroed};
use crate::{Result, Runtime};

pub struct SparsePoints {
    starts: Vec<usize>,
    /// Ascending within each row.
    columns: Vec<u32>,
    values: Vec<f64>,
    dims: usize,
}

impl SparsePoints {
    /// The non-zero cells of the given rows of a sparse stream; `as_ones` makes each of them 1.
    pub fn gather(x: &Stream, rows: &[u32], as_ones: bool, rt: &Runtime) -> Result<Self> {
        let (mut columns, mut values) = (reserved(x.cells())?, reserved(x.cells())?);
        let (mut starts, mut buffers) = (reserved(rows.len() + 1)?, Buffers::default());
        starts.push(0);
        for row in rows.iter().map(|&row| row as usize) {
            rt.check()?;
            let block = x.read(row..row + 1, &mut buffers)?;
            let cells = block.row(row);
            for (&column, &value) in cells.columns.unwrap_or_default().iter().zip(cells.values) {
                if value != 0.0 {
                    columns.push(column);
                    values.push(if as_ones { 1.0 } else { value });
                }
            }
            starts.push(columns.len());
        }
        let dims = renumber(&mut columns, x.dims())?;
        Ok(Self { starts, columns, values, dims })
    }

    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn dims(&self) -> usize {
        self.dims
    }

    pub fn cells(&self) -> &[f64] {
        &self.values
    }

    /// The columns and the values.
    #[inline(always)]
    pub fn row(&self, row: usize) -> (&[u32], &[f64]) {
        let cells = self.starts[row]..self.starts[row + 1];
        (&self.columns[cells.clone()], &self.values[cells])
    }

    /// The differences of two rows, in the columns that either stores.
    pub fn differences(&self, one: usize, other: usize) -> impl Iterator<Item = f64> {
        let (a, b) = (self.row(one), self.row(other));
        let (mut i, mut j) = (0, 0);
        std::iter::from_fn(move || {
            let column = |columns: &[u32], at: usize| columns.get(at).copied().unwrap_or(u32::MAX);
            let order = column(a.0, i).cmp(&column(b.0, j));
            let ours = if order == Ordering::Greater { 0.0 } else { *a.1.get(i)? };
            let theirs = if order == Ordering::Less { 0.0 } else { b.1[j] };
            (i, j) = (i + usize::from(order.is_le()), j + usize::from(order.is_ge()));
            Some(ours - theirs)
        })
    }
}

/// Closes the gaps among the `columns` in use, keeping their order. Returns how many there are.
fn renumber(columns: &mut [u32], dims: usize) -> Result<usize> {
    let mut used: Vec<u64> = zeroed(dims.div_ceil(64))?;
    columns.iter().for_each(|&column| used[column as usize / 64] |= 1 << (column % 64));
    let (mut before, mut count) = (reserved(used.len())?, 0);
    for word in &used {
        before.push(count);
        count += word.count_ones();
    }
    for column in columns {
        let (word, lower) = (*column as usize / 64, (1 << (*column % 64)) - 1);
        *column = before[word] + (used[word] & lower).count_ones();
    }
    Ok(count as usize)
}
