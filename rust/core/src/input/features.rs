//! A table read as features: one for each 0/1 column, and one for each value of a coded column.

use std::ops::Range;

use super::{Cell, Csr, Matrix};
use crate::runtime::blocks;

/// How a column's cells name its features: they are `width` whole numbers from `low` up.
#[derive(Clone, Copy)]
pub struct Coding {
    pub low: i64,
    pub width: usize,
}

impl Coding {
    /// The cell's place among the column's features, or `width` if it is missing.
    #[inline(always)]
    pub fn place<T: Cell>(self, cell: T) -> usize {
        if T::IS_FLOAT && cell.to_f64().is_nan() {
            return self.width;
        }
        (cell.to_i64().wrapping_sub(self.low) as u64).min(self.width as u64) as usize
    }
}

/// Neighbouring columns that are read the same way.
#[derive(Clone, Copy)]
pub struct Block<'a> {
    pub cells: Matrix<'a>,
    /// `None` for columns of 0, 1 and NaN.
    pub coding: Option<Coding>,
    /// Each cell is a byte that holds eight rows of a 0/1 column, from its lowest bit, as in Arrow.
    pub is_packed: bool,
    pub first_column: usize,
    pub first_feature: usize,
}

impl<'a> Block<'a> {
    pub fn features_per_column(&self) -> usize {
        self.coding.map_or(1, |coding| coding.width)
    }

    /// The one column that has `feature`, if it is in this block.
    pub fn column_with(self, feature: usize) -> Option<Self> {
        let place =
            feature.checked_sub(self.first_feature)?.checked_div(self.features_per_column())?;
        (place < self.cells.columns()).then(|| self.piece(place..place + 1))
    }

    /// This block in pieces of at most `columns` columns.
    pub fn split(self, columns: usize) -> impl Iterator<Item = Block<'a>> {
        blocks(self.cells.columns(), columns).map(move |columns| self.piece(columns))
    }

    fn piece(self, columns: Range<usize>) -> Self {
        Self {
            first_column: self.first_column + columns.start,
            first_feature: self.first_feature + columns.start * self.features_per_column(),
            cells: self.cells.section(0..self.cells.rows(), columns),
            ..self
        }
    }
}

pub enum Storage<'a> {
    Dense(Vec<Block<'a>>),
    /// Cells of 0, 1 and NaN. If `transposed`, its rows are the table's columns.
    Sparse {
        cells: Csr<'a>,
        transposed: bool,
    },
}

pub struct Features<'a> {
    pub storage: Storage<'a>,
    pub rows: usize,
    pub columns: usize,
    pub count: usize,
}

impl<'a> Features<'a> {
    /// From matrices of `rows` rows each, side by side. Those with fewer are packed.
    pub fn dense(rows: usize, parts: impl Iterator<Item = (Matrix<'a>, Option<Coding>)>) -> Self {
        let (mut columns, mut count) = (0, 0);
        let blocks = parts.map(|(cells, coding)| {
            let is_packed = cells.rows() < rows;
            let block =
                Block { cells, coding, is_packed, first_column: columns, first_feature: count };
            columns += cells.columns();
            count += cells.columns() * block.features_per_column();
            block
        });
        Self { storage: Storage::Dense(blocks.collect()), rows, columns, count }
    }

    /// The dense blocks, of which a sparse table has none.
    pub fn blocks(&self) -> &[Block<'a>] {
        if let Storage::Dense(blocks) = &self.storage { blocks } else { &[] }
    }

    pub fn sparse(cells: Csr<'a>, transposed: bool) -> Self {
        let shape = (cells.rows(), cells.columns);
        let (rows, columns) = if transposed { (shape.1, shape.0) } else { shape };
        Self { storage: Storage::Sparse { cells, transposed }, rows, columns, count: columns }
    }
}
