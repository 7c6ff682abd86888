//! A view of the caller's numbers, in their own type and layout.

use std::ops::Range;

use ndarray::{ArrayView2, Axis, s};

use super::columns::Transposer;

/// A number type that a [`Matrix`] can hold.
pub trait Cell: Copy + PartialOrd + Default + Send + Sync + 'static {
    const IS_FLOAT: bool;

    fn to_f64(self) -> f64;
    fn to_i64(self) -> i64;
}

macro_rules! define_matrix {
    ($($variant:ident($cell:ty)),*) => {
        /// Rows by columns. Booleans arrive as `U8`.
        #[derive(Clone, Copy)]
        pub enum Matrix<'a> {
            $($variant(ArrayView2<'a, $cell>)),*
        }

        impl Matrix<'_> {
            /// The same view for a shorter time, which ndarray's types do not become by themselves.
            pub fn reborrowed(&self) -> Matrix<'_> {
                match self {
                    $(Self::$variant(view) => Matrix::$variant(view.view())),*
                }
            }

            /// The given rows and columns, in the same memory.
            #[inline]
            pub fn section(mut self, rows: Range<usize>, columns: Range<usize>) -> Self {
                match &mut self {
                    $(Self::$variant(view) => {
                        view.slice_axis_inplace(Axis(0), rows.into());
                        view.slice_axis_inplace(Axis(1), columns.into());
                    })*
                }
                self
            }
        }

        $(impl Cell for $cell {
            const IS_FLOAT: bool = 0.5 as $cell != 0 as $cell;

            #[inline(always)]
            fn to_f64(self) -> f64 {
                self as f64
            }

            #[inline(always)]
            fn to_i64(self) -> i64 {
                self as i64
            }
        })*
    };
}

define_matrix!(
    U8(u8),
    I8(i8),
    U16(u16),
    I16(i16),
    U32(u32),
    I32(i32),
    U64(u64),
    I64(i64),
    F32(f32),
    F64(f64)
);

/// Evaluates `$body` with `$view` bound to the typed view inside a [`Matrix`].
#[macro_export]
macro_rules! with_view {
    ($matrix:expr, $view:ident => $body:expr) => {
        match $matrix {
            $crate::input::Matrix::U8($view) => $body,
            $crate::input::Matrix::I8($view) => $body,
            $crate::input::Matrix::U16($view) => $body,
            $crate::input::Matrix::I16($view) => $body,
            $crate::input::Matrix::U32($view) => $body,
            $crate::input::Matrix::I32($view) => $body,
            $crate::input::Matrix::U64($view) => $body,
            $crate::input::Matrix::I64($view) => $body,
            $crate::input::Matrix::F32($view) => $body,
            $crate::input::Matrix::F64($view) => $body,
        }
    };
}

impl Matrix<'_> {
    pub fn rows(&self) -> usize {
        with_view!(self, view => view.nrows())
    }

    pub fn columns(&self) -> usize {
        with_view!(self, view => view.ncols())
    }

    /// Whether the cells of a row lie closer together than those of a column.
    pub fn lies_by_row(&self) -> bool {
        let strides = with_view!(self, view => view.strides());
        self.columns() > 1 && strides[1].abs() <= strides[0].abs()
    }

    /// Whether there are several columns, and their cells lie closer together than those of a row.
    pub fn lies_by_column(&self) -> bool {
        self.columns() > 1 && self.rows() > 1 && !self.lies_by_row()
    }

    /// The given rows as row-major `f64`: the caller's own memory if it lies so, else `buffer`.
    pub fn read_rows<'a>(&'a self, rows: Range<usize>, buffer: &'a mut Vec<f64>) -> &'a [f64] {
        let columns = self.columns();
        if let Self::F64(view) = self
            && let Some(cells) = view.as_slice()
        {
            return &cells[rows.start * columns..rows.end * columns];
        }
        buffer.resize(rows.len() * columns, 0.0);
        if self.lies_by_column() && rows.len() > 1 {
            Transposer::default().read(&[*self], rows, buffer);
        } else {
            with_view!(self, view => widen(view.slice(s![rows, ..]), buffer));
        }
        buffer
    }

    /// Writes the given rows to `out` as row-major `f64`.
    pub fn gather_rows(&self, rows: &[u32], out: &mut [f64]) {
        with_view!(self, view => gather(view, rows, out));
    }
}

fn widen<T: Cell>(block: ArrayView2<T>, out: &mut [f64]) {
    if let Some(cells) = block.as_slice() {
        out.iter_mut().zip(cells).for_each(|(out, cell)| *out = cell.to_f64());
        return;
    }
    let block = if block.ncols() == 1 { block.reversed_axes() } else { block };
    for (out, row) in out.chunks_exact_mut(block.ncols()).zip(block.rows()) {
        ndarray::aview_mut1(out).zip_mut_with(&row, |out, cell| *out = cell.to_f64());
    }
}

fn gather<T: Cell>(view: &ArrayView2<T>, rows: &[u32], out: &mut [f64]) {
    let columns = view.ncols();
    let row_major = view.as_slice();
    for (out, &row) in out.chunks_exact_mut(columns).zip(rows) {
        let row = row as usize;
        match row_major {
            Some(cells) => {
                let cells = &cells[row * columns..];
                out.iter_mut().zip(cells).for_each(|(out, cell)| *out = cell.to_f64());
            }
            None => out.iter_mut().zip(view.row(row)).for_each(|(out, cell)| *out = cell.to_f64()),
        }
    }
}
