//! What `select_k` measures of clusterings and of columns.

use fastcvi_core::indices::separation::{self, Graph, Rows, Separation};
use numpy::{PyArray2, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;

use crate::arrays::{by_rows, require, table};
use crate::call::{Jobs, run};

type Floats<'py> = PyReadonlyArray1<'py, f64>;
type Links<'py> =
    (PyReadonlyArray1<'py, usize>, PyReadonlyArray1<'py, u32>, PyReadonlyArray1<'py, f32>);
type Table<'py> = Bound<'py, PyArray2<f64>>;

/// For each labeling, two tables. One has each cluster's weight, silhouette and cut. The other has
/// each border's two clusters, depth, z, contact, section links and crowding.
#[pyfunction]
fn measure_separation<'py>(
    py: Python<'py>,
    points: PyReadonlyArray2<f32>,
    weights: Floats,
    noise: Floats,
    links: Links,
    labelings: Vec<PyReadonlyArray1<u32>>,
    n_jobs: Jobs,
) -> PyResult<Vec<(Table<'py>, Table<'py>)>> {
    let (len, dims) = (points.shape()[0], points.shape()[1]);
    let (weights, noise) = (weights.as_slice()?, noise.as_slice()?);
    let rows = Rows { cells: by_rows(&points)?, dims, weights, noise };
    let (starts, targets) = (links.0.as_slice()?, links.1.as_slice()?);
    let graph = Graph { starts, targets, weights: links.2.as_slice()? };
    let labelings = labelings.iter().map(|each| each.as_slice()).collect::<Result<Vec<_>, _>>()?;
    require(weights.len() == len && noise.len() == dims && starts.len() == len + 1 && dims > 0)?;
    require(labelings.iter().all(|labels| labels.len() == len))?;
    let found = run(py, n_jobs, |rt| separation::measure(rows, graph, &labelings, rt))?;
    let as_tables = |Separation { clusters, borders }| {
        let of_clusters = clusters.iter().flat_map(|at| [at.weight, at.silhouette, at.cut]);
        let of_borders = borders.iter().flat_map(|at| {
            let [a, b] = at.clusters.map(f64::from);
            [a, b, at.valley.depth, at.valley.z, at.contact, at.section_links, at.crowding]
        });
        let of_clusters = table(py, of_clusters.collect(), clusters.len(), 3)?;
        Ok((of_clusters, table(py, of_borders.collect(), borders.len(), 7)?))
    };
    found.into_iter().map(as_tables).collect()
}

/// For each row of `columns`, the z of its clearest valley. `windows` holds the least and greatest
/// value to look at, and the kernel's width.
#[pyfunction]
fn column_valleys(
    columns: PyReadonlyArray2<f64>,
    weights: Floats,
    windows: Vec<[f64; 3]>,
) -> PyResult<Vec<f64>> {
    let weights = weights.as_slice()?;
    require(columns.shape() == [windows.len(), weights.len()] && !weights.is_empty())?;
    let each = by_rows(&columns)?.chunks(weights.len()).zip(windows);
    let valleys = each.map(|(values, [low, high, width])| {
        separation::deepest_valley(values, weights, [low, high], width).z
    });
    Ok(valleys.collect())
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(measure_separation, module)?)?;
    module.add_function(wrap_pyfunction!(column_valleys, module)?)
}
