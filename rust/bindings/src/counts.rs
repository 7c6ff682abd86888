//! The count kernel, and the indices that finish from counts.

use fastcvi_core::indices::cubage as cubage_index;
use fastcvi_core::indices::sledge::{Aggregation, Supports, indicators};
use fastcvi_core::input::features::{Coding, Features};
use fastcvi_core::input::{Matrix, Partition};
use fastcvi_core::kernels::counts::{self, Counts};
use fastcvi_core::memory::zeroed;
use fastcvi_core::{Result, Runtime};
use numpy::{Element, IntoPyArray, PyArray1, PyArray2, PyArrayMethods, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::arrays::{Array, SparseArray, require, table};
use crate::call::{Jobs, run};
use crate::centroids::{Rows, UnitChoice};
use crate::partition::PyPartition;

/// The `cells` of `_table.features.Features`.
#[derive(FromPyObject)]
pub enum Cells<'py> {
    /// Each block, with the lowest code and the number of codes unless it is 0/1. 0/1
    /// columns may be packed, as a byte for each eight rows, in Fortran order.
    Dense(Vec<(Array<'py>, Option<(i64, usize)>)>),
    /// The matrix, and whether it is transposed.
    Sparse(SparseArray<'py>, bool),
}

impl Cells<'_> {
    pub fn features(&self, labels: &PyPartition) -> PyResult<Features<'_>> {
        let rows = labels.0.codes().len();
        let features = match self {
            Self::Dense(blocks) => {
                let fits = |(block, coding): &(Array, Option<_>)| match block.matrix() {
                    cells if cells.rows() == rows => cells.columns() > 0,
                    Matrix::U8(bytes) => {
                        coding.is_none()
                            && bytes.nrows() == rows.div_ceil(8)
                            && bytes.ncols() > 0
                            && bytes.t().is_standard_layout()
                    }
                    _ => false,
                };
                require(rows > 0 && blocks.iter().all(fits))?;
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
/// Clusters by features; and clusters by columns, of missing cells, if there are any.
type Tables<'py, T> = (Bound<'py, PyArray2<T>>, Option<Bound<'py, PyArray2<T>>>);

#[pyfunction]
fn count_features<'py>(
    py: Python<'py>,
    cells: Cells,
    labels: &PyPartition,
    n_jobs: Jobs,
) -> PyResult<Tables<'py, u32>> {
    tables_by(counts::count, py, &cells, labels, n_jobs)
}

#[pyfunction]
fn weigh_features<'py>(
    py: Python<'py>,
    cells: Cells,
    labels: &PyPartition,
    n_jobs: Jobs,
) -> PyResult<Tables<'py, f64>> {
    require(labels.0.weights().is_some())?;
    tables_by(counts::count_weighted, py, &cells, labels, n_jobs)
}

fn tables_by<'py, T: Element>(
    kernel: fn(&Features, &Partition, &Runtime) -> Result<Counts<T>>,
    py: Python<'py>,
    cells: &Cells,
    labels: &PyPartition,
    n_jobs: Jobs,
) -> PyResult<Tables<'py, T>> {
    let (features, clusters) = (cells.features(labels)?, labels.0.clusters());
    let found = run(py, n_jobs, |rt| kernel(&features, &labels.0, rt))?;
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

/// One size for each of the `clusters`.
pub fn sizes_for(clusters: usize, Sizes(sizes): Sizes) -> PyResult<Vec<f64>> {
    require(sizes.len() == clusters).map(|()| sizes)
}

/// The supports that are left after particularisation.
#[pyfunction]
fn particularize<'py>(
    py: Python<'py>,
    supports: Rows,
    threshold: f64,
) -> PyResult<Bound<'py, PyArray2<f64>>> {
    let given = supports.stream(UnitChoice::default())?;
    let (clusters, features) = (given.rows(), given.dims());
    let sizes = vec![1.0; clusters];
    let kept = run(py, Jobs(1), |rt| {
        let supports = Supports::new(given, &sizes, 0.0, Some(threshold), rt)?;
        let (mut kept, mut descriptors) = (zeroed(clusters * features)?, Vec::new());
        for (cluster, out) in kept.chunks_mut(features.max(1)).enumerate() {
            supports.read(cluster, &mut descriptors)?;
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
    counts: Rows,
    sizes: Sizes,
    bounds: (f64, Option<f64>),
    weights: [f64; 4],
    aggregation: Option<&str>,
    n_jobs: Jobs,
) -> PyResult<Bound<'py, PyArray1<f64>>> {
    let counts = counts.stream(UnitChoice::default())?;
    let sizes = sizes_for(counts.rows(), sizes)?;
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
    present: Rows,
    missing: Option<Array>,
    sizes: Sizes,
    widths: PyReadonlyArray1<usize>,
    n_jobs: Jobs,
) -> PyResult<f64> {
    let present = present.stream(UnitChoice::default())?;
    let (sizes, widths) = (sizes_for(present.rows(), sizes)?, widths.as_slice()?);
    let missing = missing.as_ref().map(Array::matrix);
    require(widths.iter().sum::<usize>() == present.dims())?;
    require(!present.is_sparse() || (missing.is_none() && widths.len() == present.dims()))?;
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
