//! Density cores, DCVI and MST-DCVI.

use std::collections::HashMap;

use fastcvi_core::indices::dcvi::clustering::Constants;
use fastcvi_core::indices::dcvi::cores::Cores;
use fastcvi_core::indices::dcvi::neighbourhoods::Neighbourhoods;
use fastcvi_core::indices::dcvi::{clustering, score};
use fastcvi_core::input::Geometry;
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::arrays::Array;
use crate::call::{Jobs, run};
use crate::pairs::Measured;
use crate::partition::PyPartition;

type Numbers<'py> = Bound<'py, PyArray1<i64>>;
type PyCores<'py> = (usize, Bound<'py, PyArray1<bool>>, Numbers<'py>);

/// Row or cluster numbers, with -1 for noise.
fn numbers<'py>(py: Python<'py>, values: &[u32]) -> Numbers<'py> {
    let widened = values.iter().map(|&value| i64::from(value.wrapping_add(1)) - 1);
    PyArray1::from_iter(py, widened)
}

fn to_python(py: Python<'_>, cores: Cores) -> PyCores<'_> {
    (cores.n_neighbors, cores.is_core.into_pyarray(py), numbers(py, &cores.representatives))
}

/// Lambda, and for each row whether it is a core and the first row of its core.
#[pyfunction]
fn density_cores<'py>(py: Python<'py>, x: Measured, n_jobs: Jobs) -> PyResult<PyCores<'py>> {
    let cores = x.run(py, n_jobs, |x, rt| Cores::of(&Neighbourhoods::among(x, |_| 0, rt)?))?;
    Ok(to_python(py, cores))
}

#[pyfunction]
fn dcvi(
    py: Python,
    x: Measured,
    is_core: PyReadonlyArray1<bool>,
    representatives: PyReadonlyArray1<i64>,
    labels: &PyPartition,
    n_jobs: Jobs,
) -> PyResult<f64> {
    let (is_core, representatives) = (is_core.as_slice()?, representatives.as_slice()?);
    x.run(py, n_jobs, |x, rt| score::dcvi(x, representatives, is_core, &labels.0, rt))
}

type PyClustering<'py> = (PyCores<'py>, Numbers<'py>, Numbers<'py>, Vec<(usize, f64)>);

/// The cores, the labels, the tree's edges as a flat list of rows, and the DCVI of each k tried.
/// The default rule leaves the last two empty for Euclidean data.
///
/// `constants` replaces some of the default rule's, for the script that fits them.
#[pyfunction]
#[pyo3(signature = (x, metric, least_rows, n_jobs, constants=None))]
fn mst_dcvi<'py>(
    py: Python<'py>,
    x: Array,
    metric: &str,
    least_rows: Option<usize>,
    n_jobs: Jobs,
    constants: Option<HashMap<String, f64>>,
) -> PyResult<PyClustering<'py>> {
    let x = x.matrix();
    let found = run(py, n_jobs, |rt| {
        let mut chosen = Constants::default();
        constants.iter().flatten().try_for_each(|(name, &value)| chosen.set(name, value))?;
        clustering::mst_dcvi(&Geometry::new(x, metric, rt)?, least_rows, &chosen, rt)
    })?;
    Ok((
        to_python(py, found.cores),
        numbers(py, &found.labels),
        numbers(py, found.edges.as_flattened()),
        found.scores,
    ))
}

#[pyfunction]
fn mst_dcvi_constants() -> Vec<(&'static str, f64)> {
    Constants::default().by_name().map(|(name, value)| (name, *value)).to_vec()
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(density_cores, module)?)?;
    module.add_function(wrap_pyfunction!(dcvi, module)?)?;
    module.add_function(wrap_pyfunction!(mst_dcvi, module)?)?;
    module.add_function(wrap_pyfunction!(mst_dcvi_constants, module)?)
}
