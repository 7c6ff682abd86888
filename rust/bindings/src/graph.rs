//! Neighbour lists, and graphs held on the Rust side between calls.

use fastcvi_core::clustering::leiden::leiden;
use fastcvi_core::indices::modularity::{modularity, on_neighbours};
use fastcvi_core::input::NOISE;
use fastcvi_core::kernels::distinct::Ties;
use fastcvi_core::kernels::graph::{Accuracy, Graph, NeighbourLists};
use fastcvi_core::memory::collected;
use numpy::{
    IntoPyArray, PyArray1, PyArray2, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods,
};
use pyo3::prelude::*;

use crate::arrays::{require, table};
use crate::call::{Jobs, run};
use crate::centroids::{Floats, Rows, UnitChoice};
use crate::clustering::Labels;
use crate::partition::{PyPartition, unwrapped};

type Lists<'py> = (Bound<'py, PyArray2<u32>>, Bound<'py, PyArray2<f64>>);

/// The `k` nearest other rows and their distances. With a `seed` the search is approximate.
#[pyfunction]
fn neighbour_lists<'py>(
    py: Python<'py>,
    x: Rows,
    cosine: bool,
    k: usize,
    seed: Option<u64>,
    n_jobs: Jobs,
) -> PyResult<Lists<'py>> {
    let x = x.stream(UnitChoice::default())?;
    require((1..x.rows()).contains(&k))?;
    let accuracy = seed.map_or(Accuracy::Exact, |seed| Accuracy::Approximate { seed });
    let lists = run(py, n_jobs, |rt| {
        let all = collected(0..x.rows() as u32)?;
        NeighbourLists::find(x.storage, cosine, &all, k, Ties::ByRow, accuracy, rt)
    })?;
    let len = x.rows();
    Ok((table(py, lists.rows, len, k)?, table(py, lists.distances, len, k)?))
}

#[pyfunction]
fn neighbour_modularity(
    py: Python,
    x: Rows,
    cosine: bool,
    labelings: Vec<PyRef<PyPartition>>,
    k: usize,
    resolution: f64,
    n_jobs: Jobs,
) -> PyResult<Vec<f64>> {
    let (x, labelings) = (x.stream(UnitChoice::default())?, unwrapped(&labelings));
    require(k > 0 && labelings.iter().all(|labels| labels.clusters() > 1))?;
    run(py, n_jobs, |rt| on_neighbours(x.storage, cosine, &labelings, k, resolution, rt))
}

#[pyclass(frozen, name = "Graph", module = "fastcvi._core")]
struct PyGraph(Graph);

#[pymethods]
impl PyGraph {
    /// A + Aᵀ, where A links each row to those of its list, with weight 1 unless `weights` are given.
    #[staticmethod]
    fn from_lists(
        py: Python,
        lists: PyReadonlyArray2<u32>,
        weights: Option<PyReadonlyArray2<f64>>,
    ) -> PyResult<Self> {
        let (len, k) = (lists.shape()[0], lists.shape()[1]);
        require(weights.as_ref().is_none_or(|weights| weights.shape() == lists.shape()))?;
        let weights = weights.as_ref().map(|weights| weights.as_slice()).transpose()?;
        let lists = lists.as_slice()?;
        require(k > 0 && lists.iter().all(|&row| (row as usize) < len))?;
        run(py, Jobs(1), |rt| Graph::from_lists(lists, k, weights, rt)).map(Self)
    }

    /// A + Aᵀ for a sparse matrix A.
    #[staticmethod]
    fn from_similarities(py: Python, matrix: Rows) -> PyResult<Self> {
        let matrix = matrix.stream(UnitChoice::default())?;
        require(matrix.is_sparse() && matrix.rows() == matrix.dims())?;
        run(py, Jobs(1), |rt| Graph::from_similarities(&matrix, rt)).map(Self)
    }

    fn __len__(&self) -> usize {
        self.0.nodes()
    }

    /// Copies of the weights, neighbours and starts, as SciPy's `csr_array` takes them.
    fn arrays<'py>(
        &self,
        py: Python<'py>,
    ) -> (Floats<'py>, Labels<'py>, Bound<'py, PyArray1<usize>>) {
        let Graph { starts, neighbours, weights, .. } = &self.0;
        (
            PyArray1::from_slice(py, weights),
            PyArray1::from_slice(py, neighbours),
            PyArray1::from_slice(py, starts),
        )
    }

    fn leiden<'py>(
        &self,
        py: Python<'py>,
        resolutions: Vec<f64>,
        iterations: usize,
        seed: u64,
        n_jobs: Jobs,
    ) -> PyResult<Vec<Labels<'py>>> {
        let found = run(py, n_jobs, |rt| leiden(&self.0, &resolutions, iterations, seed, rt))?;
        Ok(found.into_iter().map(|labels| labels.into_pyarray(py)).collect())
    }

    /// Each labeling numbers its clusters from 0, and has -1, viewed as unsigned, for noise.
    fn modularity(
        &self,
        py: Python,
        labelings: Vec<PyReadonlyArray1<u32>>,
        resolution: f64,
        n_jobs: Jobs,
    ) -> PyResult<Vec<f64>> {
        let labelings = labelings.iter().map(|codes| codes.as_slice());
        let labelings = labelings.collect::<Result<Vec<_>, _>>()?;
        require(labelings.iter().all(|codes| codes.len() == self.0.nodes()))?;
        run(py, n_jobs, |rt| {
            rt.for_work(self.0.neighbours.len() * labelings.len()).map(labelings.iter(), |codes| {
                let last = codes.iter().copied().filter(|&code| code != NOISE).max();
                modularity(&self.0, codes, last.map_or(0, |last| last as usize + 1), resolution)
            })
        })
    }
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<PyGraph>()?;
    module.add_function(wrap_pyfunction!(neighbour_modularity, module)?)?;
    module.add_function(wrap_pyfunction!(neighbour_lists, module)?)
}
