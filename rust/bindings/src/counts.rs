//! The count kernel, and the indices that finish from counts.

use fastcvi_core::indices::cubage as cubage_index;
use fastcvi_core::indices::sledge::{Aggregation, Supports, indicators};
use fastcvi_core::input::features::{Coding, Features};
use fastcvi_core::kernels::counts;
use fastcvi_core::memory::zeroed;
use numpy::{IntoPyArray, PyArray1, PyArray2, PyArrayMethods, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::arrays::{Array, SparseArray, require, table};
use crate::call::{Jobs, run};
use crate::partition::PyPartition;

/// The `cells` of `_input.features.Features`.
#[derive(FromPyObject)]
pub enum Cells<'py> {
    /// Each block, with the lowest code and the number of codes unless it is 0/1.
    Dense(Vec<(Array<'py>, Option<(i64, usize)>)>),
    /// The matrix, and whether it is transposed.
    Sparse(SparseArray<'py>, bool),
}

impl Cells<'_> {
    pub fn features(&self, labels: &PyPartition) -> PyResult<Features<'_>> {
        let rows = labels.0.codes().len();
        let features = match self {
            Self::Dense(blocks) => {
                let fits =
                    |block: &Array| block.matrix().rows() == rows && block.matrix().columns() > 0;
                require(rows > 0 && blocks.iter().all(|block| fits(&block.0)))?;
                let coding = |(low, width)| Coding { low, width };
                Features::dense(
                    rows,
                    blocks.iter().map(|block| (block.0.matrix(), block.1.map(coding))),
                )
            }
            Self::Sparse(cells, transposed) => Features::sparse(cells.csr()?, *transposed),
        };
        require(features.rows == rows)?;
        Ok(features)
    }
}

pub type CountTable<'py> = Bound<'py, PyArray2<u32>>;
type WeightTable<'py> = Bound<'py, PyArray2<f64>>;

/// Clusters by features; and clusters by columns, of missing cells, if there are any.
#[pyfunction]
fn count_features<'py>(
    py: Python<'py>,
    cells: Cells,
    labels: &PyPartition,
    n_jobs: Jobs,
) -> PyResult<(CountTable<'py>, Option<CountTable<'py>>)> {
    let (features, clusters) = (cells.features(labels)?, labels.0.clusters());
    let found = run(py, n_jobs, |rt| counts::count(&features, &labels.0, rt))?;
    let missing = found.missing.map(|missing| table(py, missing, clusters, features.columns));
    Ok((table(py, found.present, clusters, features.count)?, missing.transpose()?))
}

#[pyfunction]
fn weigh_features<'py>(
    py: Python<'py>,
    cells: Cells,
    labels: &PyPartition,
    n_jobs: Jobs,
) -> PyResult<(WeightTable<'py>, Option<WeightTable<'py>>)> {
    let (features, clusters) = (cells.features(labels)?, labels.0.clusters());
    let found = run(py, n_jobs, |rt| counts::count_weighted(&features, &labels.0, rt))?;
    let missing = found.missing.map(|missing| table(py, missing, clusters, features.columns));
    Ok((table(py, found.present, clusters, features.count)?, missing.transpose()?))
}

/// Numbers of rows, or sums of weights.
pub struct Sizes(Vec<f64>);

impl<'py> FromPyObject<'_, 'py> for Sizes {
    type Error = PyErr;

    fn extract(sizes: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        Ok(Self(match sizes.cast::<PyArray1<i64>>() {
            Ok(rows) => rows.readonly().as_array().iter().map(|&size| size as f64).collect(),
            Err(_) => sizes.extract::<PyReadonlyArray1<f64>>()?.as_array().to_vec(),
        }))
    }
}

/// One size for each row of `counts`.
pub fn sizes_for(counts: &Array, Sizes(sizes): Sizes) -> PyResult<Vec<f64>> {
    require(sizes.len() == counts.matrix().rows()).map(|()| sizes)
}

/// The supports that are left after particularisation.
#[pyfunction]
fn particularize<'py>(
    py: Python<'py>,
    supports: Array,
    threshold: f64,
) -> PyResult<Bound<'py, PyArray2<f64>>> {
    let given = supports.matrix();
    let (clusters, features) = (given.rows(), given.columns());
    let sizes = vec![1.0; clusters];
    let kept = run(py, Jobs(1), |rt| {
        let supports = Supports::new(given, &sizes, 0.0, Some(threshold), rt)?;
        let (mut kept, mut descriptors) = (zeroed(clusters * features)?, Vec::new());
        for (cluster, out) in kept.chunks_mut(features.max(1)).enumerate() {
            supports.read(cluster, &mut descriptors);
            descriptors.iter().for_each(|&(feature, support)| out[feature] = support);
        }
        Ok(kept)
    })?;
    table(py, kept, clusters, features)
}

/// Each cluster's score, or its four weighted indicators in turn.
#[pyfunction]
fn sledge<'py>(
    py: Python<'py>,
    counts: Array,
    sizes: Sizes,
    bounds: (f64, Option<f64>),
    weights: [f64; 4],
    aggregation: Option<&str>,
    n_jobs: Jobs,
) -> PyResult<Bound<'py, PyArray1<f64>>> {
    let (sizes, counts) = (sizes_for(&counts, sizes)?, counts.matrix());
    let (min_support, threshold) = bounds;
    let aggregation = aggregation.map(|name| match name {
        "harmonic" => Aggregation::Harmonic,
        "geometric" => Aggregation::Geometric,
        _ => Aggregation::Median,
    });
    let scores = run(py, n_jobs, |rt| {
        let parts = indicators(&Supports::new(counts, &sizes, min_support, threshold, rt)?, rt)?;
        let weighted =
            parts.iter().map(|parts| [0, 1, 2, 3].map(|part| parts[part] * weights[part]));
        Ok(match aggregation {
            Some(aggregation) => weighted.map(|parts| aggregation.of(parts)).collect::<Vec<_>>(),
            None => weighted.flatten().collect(),
        })
    })?;
    Ok(scores.into_pyarray(py))
}

#[pyfunction]
fn cubage(
    py: Python,
    present: Array,
    missing: Option<Array>,
    sizes: Sizes,
    widths: PyReadonlyArray1<usize>,
    n_jobs: Jobs,
) -> PyResult<f64> {
    let (sizes, widths) = (sizes_for(&present, sizes)?, widths.as_slice()?);
    let (present, missing) = (present.matrix(), missing.as_ref().map(Array::matrix));
    require(widths.iter().sum::<usize>() == present.columns())?;
    require(missing.is_none_or(|m| (m.rows(), m.columns()) == (sizes.len(), widths.len())))?;
    run(py, n_jobs, |rt| cubage_index::cubage(present, missing, &sizes, widths, rt))
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("NotBinary", module.py().get_type::<crate::call::NotBinary>())?;
    module.add_function(wrap_pyfunction!(count_features, module)?)?;
    module.add_function(wrap_pyfunction!(particularize, module)?)?;
    module.add_function(wrap_pyfunction!(weigh_features, module)?)?;
    module.add_function(wrap_pyfunction!(sledge, module)?)?;
    module.add_function(wrap_pyfunction!(cubage, module)?)
}
