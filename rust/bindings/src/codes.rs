//! Turning values into codes, for the input layer.

use fastcvi_core::input::codes;
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;

use crate::arrays::Array;
use crate::call::{Jobs, run};

type Factors<'py> = (Bound<'py, PyArray1<u32>>, Bound<'py, PyArray1<usize>>);

/// Numbers the distinct rows of C-ordered bytes. Also returns the first row with each number.
#[pyfunction]
fn factorize_rows<'py>(py: Python<'py>, rows: PyReadonlyArray2<u8>) -> PyResult<Factors<'py>> {
    let keys = rows.as_slice()?.chunks_exact(rows.shape()[1].max(1));
    let (codes, firsts) = run(py, Jobs(1), |rt| codes::factorize(keys, rt))?;
    Ok((codes.into_pyarray(py), firsts.into_pyarray(py)))
}

#[pyfunction]
fn used_codes<'py>(py: Python<'py>, x: Array, count: usize) -> Bound<'py, PyArray1<bool>> {
    let x = x.matrix();
    py.detach(|| codes::used_codes(x, count)).into_pyarray(py)
}

#[pyfunction]
fn whole_range(py: Python, x: Array, skip_nan: bool, n_jobs: Jobs) -> PyResult<Option<(i64, i64)>> {
    let x = x.matrix();
    run(py, n_jobs, |rt| codes::whole_range(x, skip_nan, rt))
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(factorize_rows, module)?)?;
    module.add_function(wrap_pyfunction!(used_codes, module)?)?;
    module.add_function(wrap_pyfunction!(whole_range, module)?)
}
