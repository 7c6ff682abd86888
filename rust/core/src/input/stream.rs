//! Dense or sparse rows as `f64`, a block at a time, for passes that keep no copy of X.

use std::ops::Range;

use super::points::largest_magnitude;
use super::space::to_unit_length;
use super::{Csr, Matrix, Scale};
use crate::runtime::blocks;
use crate::{Error, Result, Runtime};

/// Cells in a block: 32 kB as `f64`.
const BLOCK_CELLS: usize = 1 << 12;

#[derive(Clone, Copy)]
pub enum Storage<'a> {
    Dense(Matrix<'a>),
    Sparse(Csr<'a>),
}

#[derive(Clone, Copy)]
pub enum Units {
    /// As given, which lets row-major `f64` be read where it lies.
    Raw,
    Scaled(Scale),
    /// Every row gets the same length, unless it is all zeros.
    Directions,
}

#[derive(Clone, Copy)]
pub struct Stream<'a> {
    pub storage: Storage<'a>,
    pub units: Units,
}

#[derive(Default)]
pub struct Buffers {
    raw: Vec<f64>,
    converted: Vec<f64>,
    columns: Vec<u32>,
}

pub struct Block<'a> {
    /// For sparse rows, where each one starts among all stored cells, and where the last ends.
    starts: Option<&'a [i64]>,
    dims: usize,
    first_row: usize,
    values: &'a [f64],
    columns: &'a [u32],
}

#[derive(Clone, Copy)]
pub struct Row<'a> {
    pub values: &'a [f64],
    /// The column of each value, in a sparse row.
    pub columns: Option<&'a [u32]>,
}

impl Stream<'_> {
    pub fn rows(&self) -> usize {
        match self.storage {
            Storage::Dense(matrix) => matrix.rows(),
            Storage::Sparse(csr) => csr.rows(),
        }
    }

    pub fn dims(&self) -> usize {
        match self.storage {
            Storage::Dense(matrix) => matrix.columns(),
            Storage::Sparse(csr) => csr.columns,
        }
    }

    pub fn is_sparse(&self) -> bool {
        matches!(self.storage, Storage::Sparse(_))
    }

    /// The number of cells that are stored.
    pub fn cells(&self) -> usize {
        match self.storage {
            Storage::Dense(matrix) => matrix.rows() * matrix.columns(),
            Storage::Sparse(csr) => csr.cells(0..csr.rows()).len(),
        }
    }

    pub fn block_rows(&self) -> usize {
        // Eight rows use the whole of each cache line that a column-major matrix is read from.
        (BLOCK_CELLS / (self.cells() / self.rows().max(1)).max(1)).max(8)
    }

    /// `rows` in ranges that suit [`Self::read`].
    pub fn blocks(&self, rows: Range<usize>) -> impl Iterator<Item = Range<usize>> + Send {
        blocks(rows.len(), self.block_rows()).map(move |b| b.start + rows.start..b.end + rows.start)
    }

    pub fn read<'a>(&'a self, rows: Range<usize>, buffers: &'a mut Buffers) -> Result<Block<'a>> {
        let Buffers { raw, converted, columns } = buffers;
        let (values, starts) = match &self.storage {
            Storage::Dense(matrix) => (matrix.read_rows(rows.clone(), raw), None),
            Storage::Sparse(csr) => {
                csr.read_columns(csr.cells(rows.clone()), columns)?;
                let starts = &csr.starts[rows.start..=rows.end];
                (csr.values.read_rows(csr.cells(rows.clone()), raw), Some(starts))
            }
        };
        let block = Block { starts, dims: self.dims(), first_row: rows.start, values, columns };
        converted.clear();
        match self.units {
            Units::Raw => return Ok(block),
            Units::Scaled(scale) => converted.extend(values.iter().map(|&cell| scale.apply(cell))),
            Units::Directions => {
                converted.extend_from_slice(values);
                for row in rows {
                    to_unit_length(&mut converted[block.cells(row)]);
                }
            }
        }
        Ok(Block { values: converted, ..block })
    }

    /// The largest absolute value as given. Fails on the first NaN or infinity.
    pub fn largest(&self, rt: &Runtime) -> Result<f64> {
        let raw = Self { units: Units::Raw, ..*self };
        let states = rt.for_work(self.cells() / 2).fold(
            raw.blocks(0..raw.rows()),
            || (Buffers::default(), 0.0f64),
            |(buffers, largest), mut rows| {
                let block = raw.read(rows.clone(), buffers)?;
                let magnitude = largest_magnitude(block.values);
                if !magnitude.is_finite() {
                    rows.try_for_each(|row| block.row(row).check_finite(row))?;
                }
                *largest = largest.max(magnitude);
                Ok(())
            },
        )?;
        Ok(states.iter().fold(0.0, |largest, state| state.1.max(largest)))
    }
}

impl Block<'_> {
    #[inline(always)]
    fn cells(&self, row: usize) -> Range<usize> {
        let row = row - self.first_row;
        match self.starts {
            Some(starts) => {
                (starts[row] - starts[0]) as usize..(starts[row + 1] - starts[0]) as usize
            }
            None => row * self.dims..(row + 1) * self.dims,
        }
    }

    /// A row of this block, by its number in the whole stream.
    #[inline(always)]
    pub fn row(&self, row: usize) -> Row<'_> {
        let cells = self.cells(row);
        let columns = self.starts.map(|_| &self.columns[cells.clone()]);
        Row { values: &self.values[cells], columns }
    }
}

impl Row<'_> {
    #[inline(always)]
    pub fn is_blank(&self) -> bool {
        self.values.iter().all(|&value| value == 0.0)
    }

    /// Writes the row to `out`, which must be all zeros if the row is sparse.
    pub fn write_to(&self, out: &mut [f64]) {
        match self.columns {
            Some(columns) => {
                columns.iter().zip(self.values).for_each(|(&at, &value)| out[at as usize] = value);
            }
            None => out.copy_from_slice(self.values),
        }
    }

    fn check_finite(&self, row: usize) -> Result<()> {
        let Some(place) = self.values.iter().position(|value| !value.is_finite()) else {
            return Ok(());
        };
        let column = self.columns.map_or(place, |columns| columns[place] as usize);
        Err(Error::NotFinite { row, column, value: self.values[place] })
    }
}
