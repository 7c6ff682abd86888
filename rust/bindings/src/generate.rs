//! The generators. Each fills the caller's array and returns the stream's new state.

use fastcvi_core::generate::{Canard, Catbird, KEY_WORDS, RandomState};
use fastcvi_core::{Error, Runtime};
use numpy::{PyArray1, PyReadonlyArray1, PyReadwriteArray2};
use pyo3::prelude::*;

use crate::call::{Jobs, run};

/// The key, the position in it, and the spare normal.
type State<Key> = (Key, usize, Option<f64>);
type OldState<'py> = State<PyReadonlyArray1<'py, u32>>;
type NewState<'py> = State<Bound<'py, PyArray1<u32>>>;

#[derive(FromPyObject)]
enum Output<'py> {
    Wide(PyReadwriteArray2<'py, i64>),
    Narrow(PyReadwriteArray2<'py, u8>),
}

fn advance<'py>(
    py: Python<'py>,
    (key, position, spare_normal): OldState<'py>,
    n_jobs: Jobs,
    draw: impl FnOnce(&mut RandomState, &Runtime) -> fastcvi_core::Result<()> + Send,
) -> PyResult<NewState<'py>> {
    let key = <[u32; KEY_WORDS]>::try_from(key.as_slice()?);
    let random = run(py, n_jobs, |rt| {
        let key = key.map_err(|_| Error::Invalid(format!("a key has {KEY_WORDS} words")))?;
        let mut random = RandomState::new(&key, position, spare_normal, rt.level())?;
        draw(&mut random, rt).map(|()| random)
    })?;
    let key = PyArray1::from_slice(py, random.twister.key());
    Ok((key, random.twister.position(), random.spare_normal))
}

macro_rules! fill {
    ($py:expr, $model:expr, $out:expr, $state:expr, $n_jobs:expr) => {
        fill!($py, $model, $out, $state, $n_jobs; Wide, Narrow)
    };
    ($py:expr, $model:expr, $out:expr, $state:expr, $n_jobs:expr; $($variant:ident),*) => {
        match $out {
            $(Output::$variant(mut out) => {
                let out = out.as_slice_mut()?;
                advance($py, $state, $n_jobs, |random, rt| $model.fill(random, out, rt))
            })*
        }
    };
}

#[pyfunction]
fn catbird<'py>(
    py: Python<'py>,
    parameters: (u32, Vec<usize>, f64, f64),
    sizes: Vec<usize>,
    out: Output<'py>,
    state: OldState<'py>,
    n_jobs: Jobs,
) -> PyResult<NewState<'py>> {
    let (columns, dependent, threshold, noise) = parameters;
    let model = Catbird { columns, dependent: &dependent, sizes: &sizes, threshold, noise };
    fill!(py, model, out, state, n_jobs)
}

#[pyfunction]
fn canard<'py>(
    py: Python<'py>,
    parameters: (u32, usize, u32, f64),
    sizes: Vec<usize>,
    out: Output<'py>,
    state: OldState<'py>,
) -> PyResult<NewState<'py>> {
    let (columns, informative, categories, spread) = parameters;
    let model = Canard { columns, informative, categories, spread, sizes: &sizes };
    fill!(py, model, out, state, Jobs(1))
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(catbird, module)?)?;
    module.add_function(wrap_pyfunction!(canard, module)?)
}
