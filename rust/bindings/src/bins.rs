//! Summarising numeric columns for the schema, and cutting them into ranges for `describe`.

use fastcvi_core::kernels::bins::{self, BINS};
use fastcvi_core::kernels::summary;
use numpy::{PyArray2, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::arrays::{Array, require, table};
use crate::call::{Jobs, run};

/// A row for each column, laid out as `summary::summarise` says.
#[pyfunction]
fn summarise_columns<'py>(
    py: Python<'py>,
    x: Array,
    size: usize,
    n_jobs: Jobs,
) -> PyResult<Bound<'py, PyArray2<f64>>> {
    let x = x.matrix();
    require(size > 0 && size <= x.rows())?;
    let rows = run(py, n_jobs, |rt| summary::summarise(x, size, rt))?;
    table(py, rows, x.columns(), summary::width(size))
}

#[pyfunction]
fn find_bins<'py>(
    py: Python<'py>,
    x: Array,
    edges: PyReadonlyArray2<f64>,
    n_jobs: Jobs,
) -> PyResult<Bound<'py, PyArray2<u8>>> {
    let (x, edges) = (x.matrix(), edges.as_slice()?.as_chunks::<BINS>().0);
    require(edges.len() == x.columns())?;
    table(py, run(py, n_jobs, |rt| bins::find_bins(x, edges, rt))?, x.columns(), x.rows())
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("BINS", BINS)?;
    module.add_function(wrap_pyfunction!(summarise_columns, module)?)?;
    module.add_function(wrap_pyfunction!(find_bins, module)?)
}
