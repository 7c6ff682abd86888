//! NumPy arrays of any native number type, borrowed without a copy.

use fastcvi_core::input::sparse::Indices;
use fastcvi_core::input::{Csr, Matrix};
use numpy::ndarray::Array2;
use numpy::{
    Element, IntoPyArray, PyArray2, PyArrayDescrMethods, PyReadonlyArray1, PyReadonlyArray2,
    PyUntypedArray, PyUntypedArrayMethods,
};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;

use crate::call::to_exception;

macro_rules! define_array {
    ($($variant:ident($cell:ty) = $kind:literal),*) => {
        /// A two-dimensional, aligned array in native byte order.
        pub enum Array<'py> {
            $($variant(PyReadonlyArray2<'py, $cell>)),*
        }

        impl Array<'_> {
            pub fn matrix(&self) -> Matrix<'_> {
                match self {
                    $(Self::$variant(array) => Matrix::$variant(array.as_array())),*
                }
            }
        }

        impl<'py> FromPyObject<'_, 'py> for Array<'py> {
            type Error = PyErr;

            fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
                let dtype = object.cast::<PyUntypedArray>()?.dtype();
                $(if (dtype.kind(), dtype.itemsize()) == ($kind, size_of::<$cell>()) {
                    return Ok(Self::$variant(object.extract()?));
                })*
                Err(PyTypeError::new_err(format!("no kernel reads arrays of {dtype}")))
            }
        }
    };
}

define_array!(
    U8(u8) = b'u',
    I8(i8) = b'i',
    U16(u16) = b'u',
    I16(i16) = b'i',
    U32(u32) = b'u',
    I32(i32) = b'i',
    U64(u64) = b'u',
    I64(i64) = b'i',
    F32(f32) = b'f',
    F64(f64) = b'f'
);

#[derive(FromPyObject)]
enum IndexArray<'py> {
    Narrow(PyReadonlyArray1<'py, i32>),
    Wide(PyReadonlyArray1<'py, i64>),
}

/// What `_table.read_sparse` returns.
#[derive(FromPyObject)]
pub struct SparseArray<'py>(PyReadonlyArray1<'py, i64>, IndexArray<'py>, Array<'py>, usize);

impl SparseArray<'_> {
    pub fn csr(&self) -> PyResult<Csr<'_>> {
        let Self(starts, indices, values, columns) = self;
        let indices = match indices {
            IndexArray::Narrow(indices) => Indices::Narrow(indices.as_slice()?),
            IndexArray::Wide(indices) => Indices::Wide(indices.as_slice()?),
        };
        Csr::new(starts.as_slice()?, indices, values.matrix(), *columns).map_err(to_exception)
    }
}

/// Fails unless the arguments fit each other, as the Python layer sees to.
pub fn require(fits: bool) -> PyResult<()> {
    fits.then_some(()).ok_or_else(|| PyValueError::new_err("the arrays do not fit each other"))
}

/// Row-major `cells` as a NumPy array, without a copy.
pub fn table<T: Element>(
    py: Python<'_>,
    cells: Vec<T>,
    rows: usize,
    columns: usize,
) -> PyResult<Bound<'_, PyArray2<T>>> {
    let shaped = Array2::from_shape_vec((rows, columns), cells);
    Ok(shaped.map_err(|error| PyValueError::new_err(error.to_string()))?.into_pyarray(py))
}

/// The cells of an array in C order. `as_slice` alone would also take Fortran order.
pub fn by_rows<'a, T: Element>(array: &'a PyReadonlyArray2<T>) -> PyResult<&'a [T]> {
    require(array.is_c_contiguous())?;
    Ok(array.as_slice()?)
}
