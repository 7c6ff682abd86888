//! Finite mixtures.

use fastcvi_core::clustering::mixture::{self, Covariance, Options, Rows};
use numpy::{IntoPyArray, PyArray2, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;

use crate::arrays::{by_rows, require, table};
use crate::call::{Jobs, run};
use crate::clustering::Labels;

type Coefficients<'py> = PyReadonlyArray2<'py, f32>;

/// Numbers, codes, each category's number of levels, and the form of the covariances.
#[derive(FromPyObject)]
struct Table<'py>(PyReadonlyArray2<'py, f32>, PyReadonlyArray2<'py, i8>, Vec<usize>, String);

impl Table<'_> {
    fn rows(&self) -> PyResult<Rows<'_>> {
        let Self(numbers, codes, levels, covariance) = self;
        let (len, dims) = (numbers.shape()[0], numbers.shape()[1]);
        require(codes.shape() == [len, levels.len()] && levels.iter().all(|&count| count < 128))?;
        let covariance = match covariance.as_str() {
            "shared" => Covariance::Shared,
            "diagonal" => Covariance::Diagonal,
            other => require(other == "full").map(|()| Covariance::Full)?,
        };
        Ok(Rows {
            len,
            numbers: by_rows(numbers)?,
            dims,
            codes: by_rows(codes)?,
            levels,
            covariance,
        })
    }
}

fn cells_of<'a>(mixture: &'a Coefficients, rows: &Rows) -> PyResult<&'a [f32]> {
    require(mixture.shape()[0] > 0 && mixture.shape()[1] == rows.terms())?;
    by_rows(mixture)
}

/// From each start: the coefficients and the log-likelihood.
#[pyfunction]
fn fit_mixtures<'py>(
    py: Python<'py>,
    rows: Table,
    weights: PyReadonlyArray1<f64>,
    noise: PyReadonlyArray1<f64>,
    starts: Vec<PyReadonlyArray1<u32>>,
    options: (usize, f64),
    n_jobs: Jobs,
) -> PyResult<Vec<(Bound<'py, PyArray2<f32>>, f64)>> {
    let (rows, weights, noise) = (rows.rows()?, weights.as_slice()?, noise.as_slice()?);
    let starts = starts.iter().map(|labels| labels.as_slice()).collect::<Result<Vec<_>, _>>()?;
    require(weights.len() == rows.len && noise.len() == rows.dims)?;
    require(starts.iter().all(|labels| labels.len() == rows.len))?;
    let options = Options { max_iterations: options.0, tolerance: options.1 };
    let fits = run(py, n_jobs, |rt| mixture::fit(rows, weights, noise, &starts, options, rt))?;
    let terms = rows.terms();
    fits.into_iter()
        .map(|fit| {
            let clusters = fit.coefficients.len() / terms;
            Ok((table(py, fit.coefficients, clusters, terms)?, fit.log_likelihood))
        })
        .collect()
}

#[pyfunction]
fn mixture_labels<'py>(
    py: Python<'py>,
    rows: Table,
    mixtures: Vec<Coefficients>,
    n_jobs: Jobs,
) -> PyResult<Vec<Labels<'py>>> {
    let rows = rows.rows()?;
    let mixtures =
        mixtures.iter().map(|each| cells_of(each, &rows)).collect::<PyResult<Vec<_>>>()?;
    let found = run(py, n_jobs, |rt| mixture::assign(rows, &mixtures, rt))?;
    Ok(found.into_iter().map(|labels| labels.into_pyarray(py)).collect())
}

#[pyfunction]
fn mixture_probabilities<'py>(
    py: Python<'py>,
    rows: Table,
    mixture: Coefficients,
    n_jobs: Jobs,
) -> PyResult<Bound<'py, PyArray2<f32>>> {
    let rows = rows.rows()?;
    let cells = cells_of(&mixture, &rows)?;
    let found = run(py, n_jobs, |rt| mixture::probabilities(rows, cells, rt))?;
    table(py, found, rows.len, mixture.shape()[0])
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(fit_mixtures, module)?)?;
    module.add_function(wrap_pyfunction!(mixture_labels, module)?)?;
    module.add_function(wrap_pyfunction!(mixture_probabilities, module)?)
}
