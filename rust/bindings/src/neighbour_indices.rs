//! The comparison indices that rest on the neighbour search and the spanning tree.

use fastcvi_core::indices;
use fastcvi_core::input::Space;
use numpy::IntoPyArray;
use pyo3::prelude::*;

use crate::arrays::Array;
use crate::call::{Jobs, run};
use crate::centroids::Floats;
use crate::pairs::Measured;
use crate::partition::{PyPartition, unwrapped};

#[pyfunction]
fn csp(py: Python, x: Measured, labels: &PyPartition, n_jobs: Jobs) -> PyResult<f64> {
    x.run(py, n_jobs, |x, rt| indices::csp::csp(x, &labels.0, rt))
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
    x: Measured,
    labels: &PyPartition,
    squared: bool,
    dims: usize,
    n_jobs: Jobs,
) -> PyResult<f64> {
    x.run(py, n_jobs, |x, rt| indices::dbcv::dbcv(x, &labels.0, squared, dims, rt))
}

#[pyfunction]
fn disco<'py>(
    py: Python<'py>,
    x: Measured,
    labelings: Vec<PyRef<PyPartition>>,
    min_points: usize,
    n_jobs: Jobs,
) -> PyResult<Vec<Floats<'py>>> {
    let labelings = unwrapped(&labelings);
    let found = x.run(py, n_jobs, |x, rt| indices::disco::disco(x, &labelings, min_points, rt))?;
    Ok(found.into_iter().map(|values| values.into_pyarray(py)).collect())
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
    module.add_function(wrap_pyfunction!(disco, module)?)?;
    module.add_function(wrap_pyfunction!(cdr, module)?)?;
    module.add_function(wrap_pyfunction!(cvnn, module)?)?;
    module.add_function(wrap_pyfunction!(dbcv, module)?)?;
    module.add_function(wrap_pyfunction!(lccv, module)?)
}
