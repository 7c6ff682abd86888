//! Cluster moments, and the indices that finish from them.

use fastcvi_core::indices::{davies_bouldin, s_dbw};
use fastcvi_core::input::columns::Batch;
use fastcvi_core::input::stream::{Storage, Stream, Units};
use fastcvi_core::input::{Matrix, Scale};
use fastcvi_core::kernels::centres::{self, Centres};
use fastcvi_core::kernels::moments::moments;
use fastcvi_core::kernels::{deviations, scatter};
use fastcvi_core::memory::collected;
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::arrays::{Array, SparseArray, require};
use crate::call::{Jobs, run};
use crate::partition::PyPartition;

pub type Floats<'py> = Bound<'py, PyArray1<f64>>;

#[derive(FromPyObject)]
pub enum Rows<'py> {
    Dense(Array<'py>),
    Sparse(SparseArray<'py>),
}

/// `(cosine, the largest absolute value if X is to be scaled)`.
#[derive(Clone, Copy, Default, FromPyObject)]
pub struct UnitChoice(bool, Option<f64>);

impl UnitChoice {
    fn units(self) -> Units {
        match self {
            Self(true, _) => Units::Directions,
            Self(_, Some(largest)) => {
                Units::Scaled(Scale::to_exponent(largest, Scale::TOP_EXPONENT))
            }
            Self(_, None) => Units::Raw,
        }
    }
}

impl Rows<'_> {
    pub fn stream(&self, units: UnitChoice) -> PyResult<Stream<'_>> {
        let storage = match self {
            Self::Dense(array) => Storage::Dense(array.matrix()),
            Self::Sparse(array) => Storage::Sparse(array.csr()?),
        };
        Ok(Stream { storage, units: units.units() })
    }
}

/// What `_table.read_stream` returns, for passes that keep no copy of X.
#[derive(FromPyObject)]
pub enum Table<'py> {
    Rows(Rows<'py>),
    Columns {
        /// For each run of rows, its columns side by side.
        batches: Vec<Vec<Array<'py>>>,
    },
}

impl Table<'_> {
    /// The views that a stream of a data frame borrows.
    pub fn batches(&self) -> PyResult<Vec<Batch<'_>>> {
        let Self::Columns { batches } = self else { return Ok(Vec::new()) };
        let mut found: Vec<Batch> = Vec::new();
        for arrays in batches {
            let parts: Vec<Matrix> = arrays.iter().map(Array::matrix).collect();
            let (start, rows) = (
                found.last().map_or(0, |last| last.rows.end),
                parts.first().map_or(0, Matrix::rows),
            );
            let columns = parts.iter().map(Matrix::columns).sum();
            require(rows > 0 && columns > 0 && parts.iter().all(|part| part.rows() == rows))?;
            require(found.iter().take(1).all(|first| first.columns == columns))?;
            found.push(Batch { rows: start..start + rows, columns, parts });
        }
        require(!found.is_empty()).map(|()| found)
    }

    pub fn stream<'a>(
        &'a self,
        batches: &'a [Batch<'a>],
        units: UnitChoice,
    ) -> PyResult<Stream<'a>> {
        match self {
            Self::Rows(rows) => rows.stream(units),
            Self::Columns { .. } => {
                Ok(Stream { storage: Storage::Columns(batches), units: units.units() })
            }
        }
    }
}

/// Anchors and offsets.
#[derive(FromPyObject)]
pub struct CentreArrays<'py>(PyReadonlyArray2<'py, f64>, PyReadonlyArray2<'py, f64>);

impl CentreArrays<'_> {
    pub fn centres(&self) -> PyResult<Centres<'_>> {
        let Self(anchors, offsets) = self;
        let dims = anchors.shape()[1];
        Ok(Centres { anchors: anchors.as_slice()?, offsets: offsets.as_slice()?, dims })
    }
}

#[pyfunction]
fn largest_magnitude(py: Python, x: Table, n_jobs: Jobs) -> PyResult<f64> {
    let batches = x.batches()?;
    let x = x.stream(&batches, UnitChoice::default())?;
    run(py, n_jobs, |rt| x.largest(rt))
}

/// Anchors, offsets, scatter and blanks, all flat.
#[pyfunction]
fn cluster_moments<'py>(
    py: Python<'py>,
    x: Table,
    units: UnitChoice,
    labels: &PyPartition,
    n_jobs: Jobs,
) -> PyResult<[Floats<'py>; 4]> {
    let batches = x.batches()?;
    let x = x.stream(&batches, units)?;
    let found = run(py, n_jobs, |rt| moments(&x, &labels.0, rt))?;
    Ok([found.anchors, found.offsets, found.scatter, found.blanks].map(|v| v.into_pyarray(py)))
}

/// The second pass with this `name`, whose result is flat.
#[pyfunction]
fn around_centres<'py>(
    py: Python<'py>,
    name: &str,
    x: Table,
    units: UnitChoice,
    labels: &PyPartition,
    centres: CentreArrays,
    n_jobs: Jobs,
) -> PyResult<Floats<'py>> {
    let pass = match name {
        "radius_sums" => deviations::radius_sums,
        "column_squares" => deviations::column_squares,
        "pooled_scatter" => scatter::pooled_scatter,
        "cluster_log_determinants" => scatter::cluster_log_determinants,
        _ => return Err(PyValueError::new_err(format!("no kernel is named {name:?}"))),
    };
    let batches = x.batches()?;
    let (x, centres) = (x.stream(&batches, units)?, centres.centres()?);
    Ok(run(py, n_jobs, |rt| pass(&x, &labels.0, centres, rt))?.into_pyarray(py))
}

#[pyfunction]
fn radius_ratio_sums<'py>(
    py: Python<'py>,
    x: Table,
    units: UnitChoice,
    labels: &PyPartition,
    places: PyReadonlyArray1<i32>,
    centres: CentreArrays,
    n_jobs: Jobs,
) -> PyResult<Floats<'py>> {
    let batches = x.batches()?;
    let (x, centres, places) = (x.stream(&batches, units)?, centres.centres()?, places.as_slice()?);
    let sums =
        run(py, n_jobs, |rt| deviations::radius_ratio_sums(&x, &labels.0, places, centres, rt));
    Ok(sums?.into_pyarray(py))
}

#[pyfunction]
fn density_between(
    py: Python,
    x: Table,
    units: UnitChoice,
    labels: &PyPartition,
    centres: CentreArrays,
    radius: f64,
    n_jobs: Jobs,
) -> PyResult<f64> {
    let batches = x.batches()?;
    let (x, centres) = (x.stream(&batches, units)?, centres.centres()?);
    run(py, n_jobs, |rt| s_dbw::density_between(&x, &labels.0, centres, radius, rt))
}

#[pyfunction]
fn centre_gaps(py: Python, centres: CentreArrays, n_jobs: Jobs) -> PyResult<[f64; 3]> {
    let centres = centres.centres()?;
    run(py, n_jobs, |rt| centres::centre_gaps(centres, rt))
}

#[pyfunction]
fn log_determinant(py: Python, matrix: PyReadonlyArray2<f64>) -> PyResult<f64> {
    let (dims, cells) = (matrix.shape()[0], matrix.as_slice()?);
    run(py, Jobs(1), |rt| {
        scatter::log_determinant(&mut collected(cells.iter().copied())?, dims, rt)
    })
}

#[pyfunction(name = "davies_bouldin")]
fn finish_davies_bouldin(
    py: Python,
    centres: CentreArrays,
    radii: PyReadonlyArray1<f64>,
    n_jobs: Jobs,
) -> PyResult<f64> {
    let (centres, radii) = (centres.centres()?, radii.as_slice()?);
    run(py, n_jobs, |rt| davies_bouldin::davies_bouldin(centres, radii, rt))
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(largest_magnitude, module)?)?;
    module.add_function(wrap_pyfunction!(cluster_moments, module)?)?;
    module.add_function(wrap_pyfunction!(around_centres, module)?)?;
    module.add_function(wrap_pyfunction!(radius_ratio_sums, module)?)?;
    module.add_function(wrap_pyfunction!(density_between, module)?)?;
    module.add_function(wrap_pyfunction!(centre_gaps, module)?)?;
    module.add_function(wrap_pyfunction!(log_determinant, module)?)?;
    module.add_function(wrap_pyfunction!(finish_davies_bouldin, module)?)
}
