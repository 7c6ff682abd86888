//! Cluster moments, and the indices that finish from them.

use fastcvi_core::indices::davies_bouldin;
use fastcvi_core::input::Scale;
use fastcvi_core::input::stream::{Storage, Stream, Units};
use fastcvi_core::kernels::centres::Centres;
use fastcvi_core::kernels::moments::moments;
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;

use crate::arrays::{Array, SparseArray};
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

impl Rows<'_> {
    pub fn stream(&self, units: UnitChoice) -> PyResult<Stream<'_>> {
        let storage = match self {
            Self::Dense(array) => Storage::Dense(array.matrix()),
            Self::Sparse(array) => Storage::Sparse(array.csr()?),
        };
        let units = match units {
            UnitChoice(true, _) => Units::Directions,
            UnitChoice(_, Some(largest)) => {
                Units::Scaled(Scale::to_exponent(largest, Scale::TOP_EXPONENT))
            }
            UnitChoice(_, None) => Units::Raw,
        };
        Ok(Stream { storage, units })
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
fn largest_magnitude(py: Python, x: Rows, n_jobs: Jobs) -> PyResult<f64> {
    let x = x.stream(UnitChoice::default())?;
    run(py, n_jobs, |rt| x.largest(rt))
}

/// Anchors, offsets, scatter and blanks, all flat.
#[pyfunction]
fn cluster_moments<'py>(
    py: Python<'py>,
    x: Rows,
    units: UnitChoice,
    labels: &PyPartition,
    n_jobs: Jobs,
) -> PyResult<[Floats<'py>; 4]> {
    let x = x.stream(units)?;
    let found = run(py, n_jobs, |rt| moments(&x, &labels.0, rt))?;
    Ok([found.anchors, found.offsets, found.scatter, found.blanks].map(|v| v.into_pyarray(py)))
}

#[pyfunction]
fn radius_sums<'py>(
    py: Python<'py>,
    x: Rows,
    units: UnitChoice,
    labels: &PyPartition,
    centres: CentreArrays,
    n_jobs: Jobs,
) -> PyResult<Floats<'py>> {
    let (x, centres) = (x.stream(units)?, centres.centres()?);
    let sums = run(py, n_jobs, |rt| davies_bouldin::radius_sums(&x, &labels.0, centres, rt))?;
    Ok(sums.into_pyarray(py))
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
    module.add_function(wrap_pyfunction!(radius_sums, module)?)?;
    module.add_function(wrap_pyfunction!(finish_davies_bouldin, module)?)
}
