//! k-means, and the nearest centre or known row.

use fastcvi_core::clustering::kmeans::{self, Options};
use fastcvi_core::input::Space;
use fastcvi_core::kernels::nearest_row;
use numpy::{IntoPyArray, PyArray1, PyArray2, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::arrays::{Array, require, table};
use crate::call::{Jobs, run};

pub type Labels<'py> = Bound<'py, PyArray1<u32>>;
type Weights<'py> = PyReadonlyArray1<'py, f64>;
type Fit<'py> = (Labels<'py>, Bound<'py, PyArray2<f64>>, f64);

/// For each k: labels, centres and inertia. `options` are starts, iterations, tolerance and seed.
#[pyfunction(name = "kmeans")]
fn fit_kmeans<'py>(
    py: Python<'py>,
    x: Array,
    cosine: bool,
    weights: Option<Weights>,
    ks: Vec<usize>,
    options: (usize, usize, f64, u64),
    n_jobs: Jobs,
) -> PyResult<Vec<Fit<'py>>> {
    let (x, weights) = (x.matrix(), weights.as_ref().map(Weights::as_slice).transpose()?);
    let (starts, max_iterations, tolerance, seed) = options;
    require(weights.is_none_or(|weights| weights.len() == x.rows()) && !ks.contains(&0))?;
    let options = Options { starts, max_iterations, tolerance, seed };
    let fits = run(py, n_jobs, |rt| {
        kmeans::kmeans(&Space::new(x, cosine, rt)?, weights, &ks, options, rt)
    })?;
    fits.into_iter()
        .map(|fit| {
            let k = fit.centres.len() / x.columns();
            Ok((fit.labels.into_pyarray(py), table(py, fit.centres, k, x.columns())?, fit.inertia))
        })
        .collect()
}

#[pyfunction]
fn nearest_centres<'py>(
    py: Python<'py>,
    x: Array,
    centres: Array,
    n_jobs: Jobs,
) -> PyResult<Labels<'py>> {
    let (x, centres) = (x.matrix(), centres.matrix());
    require(x.columns() == centres.columns())?;
    let nearest = run(py, n_jobs, |rt| {
        let [x, centres] = Space::pair(x, centres, false, rt)?;
        nearest_row::nearest_centres(&x, &centres, rt)
    })?;
    Ok(nearest.into_pyarray(py))
}

#[pyfunction]
fn nearest_known<'py>(
    py: Python<'py>,
    x: Array,
    known: Array,
    cosine: bool,
    n_jobs: Jobs,
) -> PyResult<Labels<'py>> {
    let (x, known) = (x.matrix(), known.matrix());
    require(x.columns() == known.columns() && known.rows() > 0)?;
    let nearest = run(py, n_jobs, |rt| {
        let [known, x] = Space::pair(known, x, cosine, rt)?;
        nearest_row::nearest_known(&known, &x, rt)
    })?;
    Ok(nearest.into_pyarray(py))
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(nearest_known, module)?)?;
    module.add_function(wrap_pyfunction!(fit_kmeans, module)?)?;
    module.add_function(wrap_pyfunction!(nearest_centres, module)?)
}
