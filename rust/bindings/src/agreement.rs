//! The contingency table, and the measures of agreement that follow from it.

use fastcvi_core::indices::{mutual_information as information, rand};
use fastcvi_core::kernels::contingency::{Contingency, Numbers, Overlap};
use fastcvi_core::memory::collected;
use fastcvi_core::with_view;
use numpy::{IntoPyArray, PyArray1, PyArray2, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::arrays::{Array, require, table};
use crate::call::{Jobs, run, to_exception};
use crate::partition::{PyPartition, unwrapped};

type Integers<'py> = PyReadonlyArray1<'py, i64>;

#[pyclass(frozen, name = "Contingency", module = "fastcvi._core")]
struct PyContingency(Contingency);

#[pymethods]
impl PyContingency {
    /// From distinct cells that are above 0.
    #[new]
    fn new(left: Integers, right: Integers, rows: Integers, shape: [usize; 2]) -> PyResult<Self> {
        let places = left.as_slice()?.iter().zip(right.as_slice()?);
        let fits = |place: i64, size: usize| (0..size as i64).contains(&place);
        require(
            places.clone().all(|(&left, &right)| fits(left, shape[0]) && fits(right, shape[1])),
        )?;
        let cells = places.zip(rows.as_slice()?).map(|((&left, &right), &rows)| Overlap {
            left: left as u32,
            right: right as u32,
            rows: rows.unsigned_abs(),
        });
        collected(cells)
            .and_then(|cells| Contingency::new(cells, shape))
            .map(Self)
            .map_err(to_exception)
    }

    /// The left cluster, the right cluster and the count of each cell that is not 0.
    fn cells<'py>(&self, py: Python<'py>) -> PyResult<[Bound<'py, PyArray1<i64>>; 3]> {
        let field = |of: fn(&Overlap) -> i64| {
            collected(self.0.cells.iter().map(of))
                .map(|all| all.into_pyarray(py))
                .map_err(to_exception)
        };
        Ok([field(|c| c.left.into())?, field(|c| c.right.into())?, field(|c| c.rows as i64)?])
    }

    fn pair_counts(&self) -> [u128; 4] {
        rand::pair_counts(&self.0)
    }

    fn adjusted_rand(&self) -> f64 {
        rand::adjusted_rand(&self.0)
    }

    /// The entropy of each side, and their mutual information.
    fn information(&self, py: Python) -> [f64; 3] {
        let Contingency { left_sizes, right_sizes, .. } = &self.0;
        py.detach(|| {
            let [left, right] = [left_sizes, right_sizes].map(|sizes| information::entropy(sizes));
            [left, right, information::mutual_information(&self.0)]
        })
    }

    fn expected_information(&self, py: Python, n_jobs: Jobs) -> PyResult<f64> {
        run(py, n_jobs, |rt| information::expected_mutual_information(&self.0, rt))
    }
}

#[pyfunction]
fn contingency(
    py: Python,
    left: &PyPartition,
    right: &PyPartition,
    n_jobs: Jobs,
) -> PyResult<PyContingency> {
    require(left.0.codes().len() == right.0.codes().len())?;
    run(py, n_jobs, |rt| Contingency::of(&left.0, &right.0, rt)).map(PyContingency)
}

/// For two contiguous columns of integers. None unless they span few numbers.
#[pyfunction]
fn contingency_of_numbers(
    py: Python,
    left: Array,
    right: Array,
    n_jobs: Jobs,
) -> PyResult<Option<PyContingency>> {
    let sides = [left.matrix(), right.matrix()];
    require(sides[0].rows() == sides[1].rows())?;
    let [Some(left), Some(right)] = sides.map(|side| {
        with_view!(side, view => view.to_slice().map(|all| Box::new(all) as Box<dyn Numbers>))
    }) else {
        return Ok(None);
    };
    let sides = [&*left, &*right];
    Ok(run(py, n_jobs, |rt| Contingency::of_numbers(sides, rt))?.map(PyContingency))
}

#[pyfunction]
fn adjusted_rand_table<'py>(
    py: Python<'py>,
    labelings: Vec<PyRef<PyPartition>>,
    n_jobs: Jobs,
) -> PyResult<Bound<'py, PyArray2<f64>>> {
    let partitions = unwrapped(&labelings);
    require(partitions.windows(2).all(|two| two[0].codes().len() == two[1].codes().len()))?;
    let values = run(py, n_jobs, |rt| rand::adjusted_rand_table(&partitions, rt))?;
    table(py, values, partitions.len(), partitions.len())
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<PyContingency>()?;
    module.add_function(wrap_pyfunction!(contingency, module)?)?;
    module.add_function(wrap_pyfunction!(contingency_of_numbers, module)?)?;
    module.add_function(wrap_pyfunction!(adjusted_rand_table, module)?)
}
