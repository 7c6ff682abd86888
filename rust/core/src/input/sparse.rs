//! A view of the caller's sparse matrix, in compressed rows.

use std::ops::Range;

use super::Matrix;
use crate::{Error, Result};

/// The column of each stored cell.
#[derive(Clone, Copy)]
pub enum Indices<'a> {
    Narrow(&'a [i32]),
    Wide(&'a [i64]),
}

/// Rows with ascending, distinct columns. Zeros may be stored.
#[derive(Clone, Copy)]
pub struct Csr<'a> {
    pub(super) starts: &'a [i64],
    indices: Indices<'a>,
    /// The stored cells, as one contiguous column.
    pub values: Matrix<'a>,
    pub columns: usize,
}

fn corrupt() -> Error {
    Error::Invalid("the sparse X has indices that do not fit its shape; build it again".into())
}

impl<'a> Csr<'a> {
    pub fn new(
        starts: &'a [i64],
        indices: Indices<'a>,
        values: Matrix<'a>,
        columns: usize,
    ) -> Result<Self> {
        let stored = match indices {
            Indices::Narrow(indices) => indices.len(),
            Indices::Wide(indices) => indices.len(),
        };
        let fits = starts.first() == Some(&0)
            && starts.is_sorted()
            && starts[starts.len() - 1] as usize <= stored.min(values.rows())
            && u32::try_from(columns).is_ok();
        fits.then_some(Self { starts, indices, values, columns }).ok_or_else(corrupt)
    }

    pub fn rows(&self) -> usize {
        self.starts.len() - 1
    }

    /// Where the cells of `rows` are stored.
    #[inline(always)]
    pub fn cells(&self, rows: Range<usize>) -> Range<usize> {
        self.starts[rows.start] as usize..self.starts[rows.end] as usize
    }

    /// Fills `out` with the columns of the stored `cells`, each checked to be in range.
    pub fn read_columns(&self, cells: Range<usize>, out: &mut Vec<u32>) -> Result<()> {
        out.clear();
        match self.indices {
            Indices::Narrow(all) => {
                out.extend(all[cells].iter().map(|index| index.cast_unsigned()))
            }
            Indices::Wide(all) => {
                out.extend(
                    all[cells].iter().map(|&index| u32::try_from(index).unwrap_or(u32::MAX)),
                );
            }
        }
        let width = self.columns as u32;
        let outside = out.iter().fold(false, |outside, &column| outside | (column >= width));
        if outside { Err(corrupt()) } else { Ok(()) }
    }
}
