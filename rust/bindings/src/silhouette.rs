//! The routes to the silhouette.

use fastcvi_core::indices::silhouette::linear::{self, Spheres};
use fastcvi_core::indices::silhouette::{given, sampled, sorted, sweep, tiled};
use fastcvi_core::input::codes::number_values;
use fastcvi_core::input::{NOISE, Scale};
use fastcvi_core::kernels::pairs::Metric;
use fastcvi_core::memory::collected;
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::arrays::{Array, SparseArray, require};
use crate::call::{Jobs, run, to_exception};
use crate::centroids::{CentreArrays, Floats, Rows, Table, UnitChoice};
use crate::pairs::Measured;
use crate::partition::{PyPartition, unwrapped};

type Column<'py> = PyReadonlyArray1<'py, f64>;

/// A chunk's labels, and the place of each of its clusters among those of all chunks.
#[derive(FromPyObject)]
struct Placed<'py>(PyRef<'py, PyPartition>, PyReadonlyArray1<'py, i32>);

impl Placed<'_> {
    fn codes(&self) -> PyResult<Vec<u32>> {
        let places = self.1.as_slice()?;
        let place = |&code: &u32| places.get(code as usize).map_or(NOISE, |p| p.cast_unsigned());
        collected(self.0.0.codes().iter().map(place)).map_err(to_exception)
    }
}

#[pyfunction]
fn silhouettes_from_pairs<'py>(
    py: Python<'py>,
    x: Rows,
    metric: &str,
    labelings: Vec<PyRef<PyPartition>>,
    n_jobs: Jobs,
) -> PyResult<Vec<Floats<'py>>> {
    let x = x.stream(UnitChoice::default())?;
    let (metric, labelings) = (Metric::named(metric).map_err(to_exception)?, unwrapped(&labelings));
    let found = run(py, n_jobs, |rt| sweep::silhouettes(&x, metric, &labelings, rt))?;
    Ok(found.into_iter().map(|values| values.into_pyarray(py)).collect())
}

#[pyfunction]
fn silhouette_from_tiles<'py>(
    py: Python<'py>,
    x: Measured,
    labels: &PyPartition,
    n_jobs: Jobs,
) -> PyResult<Floats<'py>> {
    Ok(x.run(py, n_jobs, |x, rt| tiled::silhouettes(x, &labels.0, rt))?.into_pyarray(py))
}

#[pyfunction]
fn silhouettes_from_columns<'py>(
    py: Python<'py>,
    x: Array,
    numbers: usize,
    labelings: Vec<PyRef<PyPartition>>,
    n_jobs: Jobs,
) -> PyResult<Vec<Floats<'py>>> {
    let (x, labelings) = (x.matrix(), unwrapped(&labelings));
    require(numbers <= x.columns())?;
    let found = run(py, n_jobs, |rt| sorted::silhouettes(&x, numbers, &labelings, rt))?;
    Ok(found.into_iter().map(|values| values.into_pyarray(py)).collect())
}

/// `clusters` holds the centres, then the sizes, scatter and blanks.
#[pyfunction]
fn silhouette_from_moments<'py>(
    py: Python<'py>,
    x: Table,
    units: UnitChoice,
    labels: Placed,
    clusters: (CentreArrays, Column, Column, Column),
    n_jobs: Jobs,
) -> PyResult<Floats<'py>> {
    let batches = x.batches()?;
    let (x, codes) = (x.stream(&batches, units)?, labels.codes()?);
    let spheres = Spheres {
        centres: clusters.0.centres()?,
        sizes: clusters.1.as_slice()?,
        scatter: clusters.2.as_slice()?,
        blanks: clusters.3.as_slice()?,
    };
    Ok(run(py, n_jobs, |rt| linear::squared(&x, &codes, &spheres, rt))?.into_pyarray(py))
}

#[pyfunction]
fn silhouette_from_counts<'py>(
    py: Python<'py>,
    features: Rows,
    labels: Placed,
    counts: SparseArray,
    sizes: Column,
    n_jobs: Jobs,
) -> PyResult<Floats<'py>> {
    let (x, codes) = (features.stream(UnitChoice::default())?, labels.codes()?);
    let (counts, sizes) = (counts.csr()?, sizes.as_slice()?);
    Ok(run(py, n_jobs, |rt| linear::sets(&x, &codes, &counts, sizes, rt))?.into_pyarray(py))
}

#[pyfunction]
fn silhouette_from_distances<'py>(
    py: Python<'py>,
    distances: Array,
    first_row: usize,
    labels: &PyPartition,
    n_jobs: Jobs,
) -> PyResult<Floats<'py>> {
    let distances = distances.matrix();
    let found = run(py, n_jobs, |rt| given::from_distances(&distances, first_row, &labels.0, rt))?;
    Ok(found.into_pyarray(py))
}

#[pyfunction]
fn sums_between<'py>(
    py: Python<'py>,
    x: Array,
    others: Array,
    labels: &PyPartition,
    metric: &str,
    largest: f64,
    n_jobs: Jobs,
) -> PyResult<Floats<'py>> {
    let (x, others, metric) =
        (x.matrix(), others.matrix(), Metric::named(metric).map_err(to_exception)?);
    let scale = Scale::to_exponent(largest, Scale::TOP_EXPONENT);
    let sums = run(py, n_jobs, |rt| given::sums_between(&x, &others, &labels.0, metric, scale, rt));
    Ok(sums?.into_pyarray(py))
}

#[pyfunction]
fn silhouette_from_sums<'py>(
    py: Python<'py>,
    sums: Column,
    labels: Placed,
    sizes: Column,
    first_row: usize,
) -> PyResult<Floats<'py>> {
    let codes = &labels.codes()?[first_row..][..sums.len()? / sizes.len()?];
    let (sums, sizes) = (sums.as_slice()?, sizes.as_slice()?);
    Ok(py.detach(|| given::from_table(sums, codes, sizes)).into_pyarray(py))
}

type Numbered<'py> = (Bound<'py, PyArray1<u32>>, Bound<'py, PyArray1<usize>>, Vec<usize>);

/// Each cell's number within its column, column by column; the first row of each; their counts.
#[pyfunction(name = "number_values")]
fn number_column_values<'py>(py: Python<'py>, x: Array, n_jobs: Jobs) -> PyResult<Numbered<'py>> {
    let x = x.matrix();
    let (codes, first_rows) = run(py, n_jobs, |rt| number_values(x, rt))?;
    let counts = first_rows.iter().map(Vec::len).collect();
    Ok((codes.into_pyarray(py), first_rows.concat().into_pyarray(py), counts))
}

/// The coefficients of the given `rows`, which are not noise.
#[pyfunction]
fn silhouette_of_rows<'py>(
    py: Python<'py>,
    x: Measured,
    labels: &PyPartition,
    rows: PyReadonlyArray1<u32>,
    n_jobs: Jobs,
) -> PyResult<Floats<'py>> {
    let (rows, codes) = (rows.as_slice()?, labels.0.codes());
    require(rows.iter().all(|&row| codes.get(row as usize).is_some_and(|&code| code != NOISE)))?;
    Ok(x.run(py, n_jobs, |x, rt| sampled::silhouettes(x, &labels.0, rows, rt))?.into_pyarray(py))
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(silhouette_of_rows, module)?)?;
    module.add_function(wrap_pyfunction!(silhouettes_from_pairs, module)?)?;
    module.add_function(wrap_pyfunction!(silhouette_from_moments, module)?)?;
    module.add_function(wrap_pyfunction!(silhouette_from_counts, module)?)?;
    module.add_function(wrap_pyfunction!(silhouette_from_distances, module)?)?;
    module.add_function(wrap_pyfunction!(silhouette_from_tiles, module)?)?;
    module.add_function(wrap_pyfunction!(silhouettes_from_columns, module)?)?;
    module.add_function(wrap_pyfunction!(sums_between, module)?)?;
    module.add_function(wrap_pyfunction!(silhouette_from_sums, module)?)?;
    module.add_function(wrap_pyfunction!(number_column_values, module)?)
}
