//! The steps of Apriori, which `_counting.patterns` takes in turn.

use fastcvi_core::kernels::patterns::{self, Bitsets, Itemsets};
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::PyFrozenSet;

use crate::arrays::{Array, require, table};
use crate::call::{Jobs, run};
use crate::counts::{Cells, CountTable, Sizes, sizes_for};
use crate::partition::PyPartition;

type Masks<'py> = Bound<'py, PyArray1<u64>>;

fn itemsets<'a>(
    items: &'a PyReadonlyArray2<u32>,
    masks: &'a PyReadonlyArray1<u64>,
) -> PyResult<Itemsets<'a>> {
    let (count, length) = (items.shape()[0], items.shape()[1]);
    require(items.is_c_contiguous() && length > 0 && count == masks.len())?;
    Ok(Itemsets { items: items.as_slice()?, length, masks: masks.as_slice()? })
}

#[pyclass(frozen, name = "Bitsets", module = "fastcvi._core")]
struct PyBitsets(Bitsets);

#[pymethods]
impl PyBitsets {
    #[new]
    fn new(
        py: Python,
        cells: Cells,
        labels: &PyPartition,
        items: PyReadonlyArray2<u32>,
        n_jobs: Jobs,
    ) -> PyResult<Self> {
        let (features, items) = (cells.features(labels)?, items.as_slice()?.as_chunks().0);
        run(py, n_jobs, |rt| Bitsets::new(&features, &labels.0, items, rt)).map(Self)
    }

    fn count<'py>(
        &self,
        py: Python<'py>,
        items: PyReadonlyArray2<u32>,
        masks: PyReadonlyArray1<u64>,
        cluster_numbers: Vec<usize>,
        n_jobs: Jobs,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (bitsets, itemsets) = (&self.0, itemsets(&items, &masks)?);
        require(itemsets.items.iter().max().is_none_or(|&item| (item as usize) < bitsets.items()))?;
        require(cluster_numbers.len() == bitsets.clusters())?;
        let (clusters, width) = (bitsets.clusters(), itemsets.masks.len());
        if bitsets.is_weighted() {
            let counts =
                run(py, n_jobs, |rt| bitsets.count::<f64>(itemsets, &cluster_numbers, rt))?;
            return Ok(table(py, counts, clusters, width)?.into_any());
        }
        let counts = run(py, n_jobs, |rt| bitsets.count::<u32>(itemsets, &cluster_numbers, rt))?;
        Ok(table(py, counts, clusters, width)?.into_any())
    }
}

#[pyfunction]
fn frequent_in<'py>(
    py: Python<'py>,
    counts: Array,
    sizes: Sizes,
    min_support: f64,
) -> PyResult<Masks<'py>> {
    let (sizes, counts) = (&sizes_for(counts.matrix().rows(), sizes)?, counts.matrix());
    Ok(run(py, Jobs(1), |_| patterns::frequent_in(counts, sizes, min_support))?.into_pyarray(py))
}

#[pyfunction]
fn next_candidates<'py>(
    py: Python<'py>,
    items: PyReadonlyArray2<u32>,
    masks: PyReadonlyArray1<u64>,
    limit: usize,
) -> PyResult<Option<(CountTable<'py>, Masks<'py>)>> {
    let frequent = itemsets(&items, &masks)?;
    let found = run(py, Jobs(1), |rt| patterns::next_candidates(frequent, limit, rt))?;
    let Some((items, masks)) = found else { return Ok(None) };
    Ok(Some((table(py, items, masks.len(), frequent.length + 1)?, masks.into_pyarray(py))))
}

/// For each row of each table, the frozenset of those `names`.
#[pyfunction]
fn name_sets<'py>(
    py: Python<'py>,
    tables: Vec<PyReadonlyArray2<u32>>,
    names: Vec<Bound<'py, PyAny>>,
) -> PyResult<Bound<'py, PyArray1<Py<PyAny>>>> {
    let mut sets = Vec::new();
    for table in &tables {
        let items = table.as_slice()?;
        require(
            table.is_c_contiguous() && items.iter().all(|&item| (item as usize) < names.len()),
        )?;
        for row in items.chunks(table.shape()[1].max(1)) {
            if sets.len() % 4096 == 0 {
                py.check_signals()?;
            }
            let set = PyFrozenSet::new(py, row.iter().map(|&item| &names[item as usize]))?;
            hide_from_collector(&set);
            sets.push(set.into_any().unbind());
        }
    }
    Ok(PyArray1::from_vec(py, sets))
}

/// The cycle collector would go over every set again and again, for longer than the mining takes,
/// and to no end: it cannot see into the array that holds them.
#[expect(unsafe_code, reason = "PyO3 has no safe way to untrack an object")]
fn hide_from_collector(set: &Bound<PyFrozenSet>) {
    // SAFETY: the set is alive, this thread is attached, and any container may be untracked.
    unsafe { pyo3::ffi::PyObject_GC_UnTrack(set.as_ptr().cast()) };
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<PyBitsets>()?;
    module.add_function(wrap_pyfunction!(frequent_in, module)?)?;
    module.add_function(wrap_pyfunction!(next_candidates, module)?)?;
    module.add_function(wrap_pyfunction!(name_sets, module)?)
}
