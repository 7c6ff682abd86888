//! The comparison indices that rest on the neighbour search and the spanning tree.

use fastcvi_core::indices;
use fastcvi_core::input::Space;
use pyo3::prelude::*;

use crate::arrays::Array;
use crate::call::{Jobs, run};
use crate::partition::{PyPartition, unwrapped};

#[pyfunction]
fn csp(py: Python, x: Array, cosine: bool, labels: &PyPartition, n_jobs: Jobs) -> PyResult<f64> {
    let x = x.matrix();
    run(py, n_jobs, |rt| indices::csp::csp(&Space::new(x, cosine, rt)?, &labels.0, rt))
}

#[pyfunction]
fn dunn(py: Python, x: Array, cosine: bool, labels: &PyPartition, n_jobs: Jobs) -> PyResult<f64> {
    let x = x.matrix();
    run(py, n_jobs, |rt| indices::dunn::dunn(&Space::new(x, cosine, rt)?, &labels.0, rt))
}

#[pyfunction]
fn cdr(
    py: Python,
    x: Array,
    cosine: bool,
    labels: &PyPartition,
    averaged: bool,
    n_jobs: Jobs,
) -> PyResult<f64> {
    let x = x.matrix();
    run(py, n_jobs, |rt| indices::cdr::cdr(&Space::new(x, cosine, rt)?, &labels.0, averaged, rt))
}

#[pyfunction]
fn dbcv(
    py: Python,
    x: Array,
    cosine: bool,
    labels: &PyPartition,
    squared: bool,
    n_jobs: Jobs,
) -> PyResult<f64> {
    let x = x.matrix();
    run(py, n_jobs, |rt| indices::dbcv::dbcv(&Space::new(x, cosine, rt)?, &labels.0, squared, rt))
}

#[pyfunction]
fn lccv(
    py: Python,
    x: Array,
    cosine: bool,
    labelings: Vec<PyRef<PyPartition>>,
    n_jobs: Jobs,
) -> PyResult<Vec<f64>> {
    let (x, labelings) = (x.matrix(), unwrapped(&labelings));
    run(py, n_jobs, |rt| indices::lccv::lccv(&Space::new(x, cosine, rt)?, &labelings, rt))
}

/// For each labeling: separation, compactness as scaled, and compactness in the caller's unit.
#[pyfunction]
fn cvnn(
    py: Python,
    x: Array,
    cosine: bool,
    labelings: Vec<PyRef<PyPartition>>,
    n_neighbors: usize,
    pooled: bool,
    n_jobs: Jobs,
) -> PyResult<Vec<[f64; 3]>> {
    let (x, labelings) = (x.matrix(), unwrapped(&labelings));
    run(py, n_jobs, |rt| {
        let space = Space::new(x, cosine, rt)?;
        let separations = indices::cvnn::separations(&space, &labelings, n_neighbors, rt)?;
        let terms = labelings.iter().zip(separations).map(|(labels, separation)| {
            let compactness = indices::cvnn::compactness(&space, labels, pooled, rt)?;
            Ok([separation, compactness, space.unscaled(compactness)])
        });
        terms.collect()
    })
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(csp, module)?)?;
    module.add_function(wrap_pyfunction!(dunn, module)?)?;
    module.add_function(wrap_pyfunction!(cdr, module)?)?;
    module.add_function(wrap_pyfunction!(cvnn, module)?)?;
    module.add_function(wrap_pyfunction!(dbcv, module)?)?;
    module.add_function(wrap_pyfunction!(lccv, module)?)
}
