//! NumPy arrays of any native number type, borrowed without a copy.

use fastcvi_core::input::Matrix;
use numpy::{PyArrayDescrMethods, PyReadonlyArray2, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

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
