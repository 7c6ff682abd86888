//! Encoded labels, held on the Rust side between calls.

use fastcvi_core::input::Partition;
use fastcvi_core::memory::collected;
use fastcvi_core::{Error, with_view};
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::arrays::{Array, require};
use crate::call::{Jobs, run, to_exception};

#[pyclass(frozen, name = "Partition", module = "fastcvi._core")]
pub struct PyPartition(pub Partition);

pub fn unwrapped<'a>(labelings: &'a [PyRef<PyPartition>]) -> Vec<&'a Partition> {
    labelings.iter().map(|labels| &labels.0).collect()
}

#[pymethods]
impl PyPartition {
    fn __len__(&self) -> usize {
        self.0.codes().len()
    }

    /// Each row's cluster, with -1 for noise.
    #[getter]
    fn codes<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray1<i32>>> {
        let codes = collected(self.0.codes().iter().map(|code| code.cast_signed()));
        Ok(codes.map_err(to_exception)?.into_pyarray(py))
    }

    #[getter]
    fn sizes<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray1<i64>>> {
        let sizes = collected(self.0.sizes().iter().map(|&size| size as i64));
        Ok(sizes.map_err(to_exception)?.into_pyarray(py))
    }

    /// None unless rows have weights.
    #[getter]
    fn weights<'py>(&self, py: Python<'py>) -> Option<Bound<'py, PyArray1<f64>>> {
        self.0.weights().map(|weights| PyArray1::from_slice(py, weights))
    }

    /// Each cluster's sum of weights, or its size as an integer if rows have none.
    #[getter]
    fn masses<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        Ok(match self.0.weights() {
            Some(_) => self.0.masses().map_err(to_exception)?.into_pyarray(py).into_any(),
            None => self.sizes(py)?.into_any(),
        })
    }

    /// Also gives the former numbers of the clusters that weigh more than 0.
    fn weighted<'py>(
        &self,
        py: Python<'py>,
        weights: PyReadonlyArray1<f64>,
    ) -> PyResult<(Self, Bound<'py, PyArray1<usize>>)> {
        let weights = weights.as_slice()?;
        require(weights.len() == self.0.codes().len())?;
        let (weighted, kept) = run(py, Jobs(1), |_| self.0.weighted(weights))?;
        Ok((Self(weighted), kept.into_pyarray(py)))
    }
}

/// Renumbers one contiguous column of whole numbers. Also returns each cluster's label.
#[pyfunction]
fn encode_labels<'py>(
    py: Python<'py>,
    labels: Array<'py>,
    noise: Option<i64>,
) -> PyResult<(PyPartition, Bound<'py, PyArray1<i64>>)> {
    let labels = labels.matrix();
    let scattered = || Error::Invalid("labels must be contiguous".into());
    let (partition, names) = run(
        py,
        Jobs(1),
        |rt| with_view!(labels, view => Partition::from_labels(view.as_slice().ok_or_else(scattered)?, noise, rt)),
    )?;
    Ok((PyPartition(partition), names.into_pyarray(py)))
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<PyPartition>()?;
    module.add_function(wrap_pyfunction!(encode_labels, module)?)
}
