//! `fastcvi._core`: converts arguments, releases the GIL, calls the core crate, converts back.

mod agreement;
mod allocator;
mod arrays;
mod bins;
mod call;
mod centroids;
mod clustering;
mod codes;
mod counts;
mod dcvi;
mod generate;
mod graph;
mod mixture;
mod neighbour_indices;
mod pairs;
mod partition;
mod patterns;
mod separation;
mod silhouette;

use pyo3::prelude::*;

#[pymodule]
fn _core(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    agreement::register(module)?;
    bins::register(module)?;
    call::register(module)?;
    centroids::register(module)?;
    silhouette::register(module)?;
    clustering::register(module)?;
    mixture::register(module)?;
    separation::register(module)?;
    codes::register(module)?;
    counts::register(module)?;
    patterns::register(module)?;
    dcvi::register(module)?;
    neighbour_indices::register(module)?;
    generate::register(module)?;
    graph::register(module)?;
    pairs::register(module)?;
    partition::register(module)?;
    Ok(())
}
