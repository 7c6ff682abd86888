//! Sums, extremes and ranks of the distances between pairs of rows, under any metric.

use fastcvi_core::Runtime;
use fastcvi_core::indices::dunn;
use fastcvi_core::input::distances::check_symmetric;
use fastcvi_core::input::{Geometry, Scale};
use fastcvi_core::kernels::pairs::{self, RankedPairs};
use numpy::IntoPyArray;
use pyo3::prelude::*;

use crate::arrays::{Array, require};
use crate::call::{Jobs, run};
use crate::centroids::Floats;
use crate::partition::PyPartition;

/// `_table.metrics.Measured`: X in the form that the named metric takes.
#[derive(FromPyObject)]
pub struct Measured<'py>(Array<'py>, String);

impl Measured<'_> {
    pub fn run<T: Send>(
        &self,
        py: Python,
        n_jobs: Jobs,
        work: impl FnOnce(&Geometry, &Runtime) -> fastcvi_core::Result<T> + Send,
    ) -> PyResult<T> {
        let (x, name) = (self.0.matrix(), self.1.as_str());
        run(py, n_jobs, |rt| work(&Geometry::new(x, name, rt)?, rt))
    }
}

/// A scaled length, in the unit of the power of two just above the largest cell of X.
fn relative(length: f64) -> f64 {
    length / 2f64.powi(Scale::TOP_EXPONENT)
}

#[pyfunction]
fn check_distances(py: Python, x: Array, n_jobs: Jobs) -> PyResult<()> {
    let x = x.matrix();
    require(x.rows() == x.columns())?;
    run(py, n_jobs, |rt| check_symmetric(&x, rt))
}

/// The least distance between clusters and the greatest within one.
#[pyfunction]
fn dunn_terms(py: Python, x: Measured, labels: &PyPartition, n_jobs: Jobs) -> PyResult<[f64; 2]> {
    Ok(x.run(py, n_jobs, |x, rt| dunn::dunn_terms(x, &labels.0, rt))?.map(relative))
}

/// The fields of `ClusterPairs`, in their order.
#[pyfunction]
fn cluster_pairs<'py>(
    py: Python<'py>,
    x: Measured,
    labels: &PyPartition,
    n_jobs: Jobs,
) -> PyResult<(Floats<'py>, [f64; 6])> {
    let mut found = x.run(py, n_jobs, |x, rt| pairs::cluster_pairs(x, &labels.0, rt))?;
    found.within_sums.iter_mut().for_each(|sum| *sum = relative(*sum));
    let [single, complete, average] = found.linkages;
    let rest =
        [found.between_sum, relative(found.square_sum), found.diameter, single, complete, average];
    Ok((found.within_sums.into_pyarray(py), rest.map(relative)))
}

#[pyfunction]
fn concordance(py: Python, x: Measured, labels: &PyPartition, n_jobs: Jobs) -> PyResult<[u128; 2]> {
    x.run(py, n_jobs, |x, rt| {
        RankedPairs::new(x, &labels.0, &labels.0.members()?, rt)?.concordance()
    })
}

#[pyfunction]
fn within_sum_and_bounds(
    py: Python,
    x: Measured,
    labels: &PyPartition,
    n_jobs: Jobs,
) -> PyResult<[f64; 3]> {
    x.run(py, n_jobs, |x, rt| {
        RankedPairs::new(x, &labels.0, &labels.0.members()?, rt)?.within_sum_and_bounds()
    })
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("TOP_EXPONENT", Scale::TOP_EXPONENT)?;
    module.add_function(wrap_pyfunction!(check_distances, module)?)?;
    module.add_function(wrap_pyfunction!(dunn_terms, module)?)?;
    module.add_function(wrap_pyfunction!(cluster_pairs, module)?)?;
    module.add_function(wrap_pyfunction!(concordance, module)?)?;
    module.add_function(wrap_pyfunction!(within_sum_and_bounds, module)?)
}
