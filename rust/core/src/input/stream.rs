//! Dense or sparse rows as `f64`, a block at a time, for passes that keep no copy of X.

use std::ops::Range;

use super::columns::{Batch, Transposer, spaced_rows};
use super::points::largest_magnitude;
use super::space::to_unit_length;
use super::{Csr, Matrix, Scale};
use crate::memory::prefetch_line;
use crate::runtime::blocks;
use crate::{Error, Result, Runtime};

/// Cells in a block: 32 kB as `f64`.
const BLOCK_CELLS: usize = 1 << 12;
/// A block that is transposed has about this many cells, in runs of a whole number of cache lines.
/// Of sizes from 16 kB to 256 kB, and runs from 16 to 128 rows, these were the quickest.
const TRANSPOSED_CELLS: usize = 1 << 14;
const RUN_ROWS: usize = 64;

#[derive(Clone, Copy)]
pub enum Storage<'a> {
    Dense(Matrix<'a>),
    /// A data frame, with at least one batch.
    Columns(&'a [Batch<'a>]),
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
    transposer: Transposer,
}

pub struct Block<'a> {
    /// For sparse rows, where each one starts among all stored cells, and where the last ends.
    starts: Option<&'a [i64]>,
    dims: usize,
    /// From one dense row to the next. Any cells between them are 0.
    stride: usize,
    first_row: usize,
    values: &'a [f64],
    columns: &'a [u32],
    /// Addresses to prefetch, `share` of them with each row.
    upcoming: &'a [usize],
    share: usize,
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
            Storage::Columns(batches) => batches[batches.len() - 1].rows.end,
            Storage::Sparse(csr) => csr.rows(),
        }
    }

    pub fn dims(&self) -> usize {
        match self.storage {
            Storage::Dense(matrix) => matrix.columns(),
            Storage::Columns(batches) => batches[0].columns,
            Storage::Sparse(csr) => csr.columns,
        }
    }

    pub fn is_sparse(&self) -> bool {
        matches!(self.storage, Storage::Sparse(_))
    }

    pub fn lies_by_column(&self) -> bool {
        match self.storage {
            Storage::Dense(matrix) => matrix.lies_by_column(),
            Storage::Columns(_) => true,
            Storage::Sparse(_) => false,
        }
    }

    /// The number of cells that are stored.
    pub fn cells(&self) -> usize {
        match self.storage {
            Storage::Sparse(csr) => csr.cells(0..csr.rows()).len(),
            _ => self.rows() * self.dims(),
        }
    }

    pub fn block_rows(&self) -> usize {
        match self.dims() {
            _ if !self.lies_by_column() => {
                (BLOCK_CELLS / (self.cells() / self.rows().max(1)).max(1)).max(8)
            }
            dims if dims > TRANSPOSED_CELLS => 8,
            dims => (TRANSPOSED_CELLS / dims).next_multiple_of(RUN_ROWS),
        }
    }

    /// `rows` in ranges that suit [`Self::read`].
    pub fn blocks(&self, rows: Range<usize>) -> impl Iterator<Item = Range<usize>> + Send {
        blocks(rows.len(), self.block_rows()).map(move |b| b.start + rows.start..b.end + rows.start)
    }

    pub fn read<'a>(&'a self, rows: Range<usize>, buffers: &'a mut Buffers) -> Result<Block<'a>> {
        let Buffers { raw, converted, columns, transposer } = buffers;
        let (dims, mut stride) = (self.dims(), self.dims());
        let (values, starts) = match &self.storage {
            Storage::Dense(matrix) if matrix.lies_by_column() => {
                let out;
                (out, stride) = spaced_rows(raw, rows.len(), dims);
                transposer.read(&[*matrix], rows.clone(), out);
                (&*out, None)
            }
            Storage::Columns(batches) => {
                let out;
                (out, stride) = spaced_rows(raw, rows.len(), dims);
                transposer.read_batches(batches, rows.clone(), out);
                (&*out, None)
            }
            Storage::Dense(matrix) => (matrix.read_rows(rows.clone(), raw), None),
            Storage::Sparse(csr) => {
                csr.read_columns(csr.cells(rows.clone()), columns)?;
                let starts = &csr.starts[rows.start..=rows.end];
                (csr.values.read_rows(csr.cells(rows.clone()), raw), Some(starts))
            }
        };
        let upcoming = &transposer.upcoming[..];
        let share = upcoming.len().div_ceil(rows.len().max(1));
        let block =
            Block { starts, dims, stride, first_row: rows.start, values, columns, upcoming, share };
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
            None => row * self.stride..row * self.stride + self.dims,
        }
    }

    /// A row of this block, by its number in the whole stream.
    #[inline(always)]
    pub fn row(&self, row: usize) -> Row<'_> {
        if self.share > 0 {
            let later =
                self.upcoming.get((row - self.first_row) * self.share..).unwrap_or_default();
            later.iter().take(self.share).for_each(|&address| prefetch_line(address));
        }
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
