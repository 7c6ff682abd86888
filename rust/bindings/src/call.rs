//! Running the core: thread count, the GIL, Ctrl-C and errors.

use std::sync::{Mutex, OnceLock, PoisonError};

use fastcvi_core::memory::keep_reserve;
use fastcvi_core::runtime::{self, Interrupt, Overrides, available_cores};
use fastcvi_core::{Error, Runtime};
use pyo3::exceptions::{PyKeyboardInterrupt, PyMemoryError, PyValueError};
use pyo3::prelude::*;

/// More threads than this only cost memory, so larger requests are capped.
const MAX_THREADS: usize = 256;

pyo3::create_exception!(fastcvi._core, NotBinary, PyValueError, "Holds a column and its value.");

static OVERRIDES: Mutex<Option<Overrides>> = Mutex::new(None);

/// The `n_jobs` argument, as a number of threads.
#[derive(Clone, Copy)]
pub struct Jobs(pub usize);

impl FromPyObject<'_, '_> for Jobs {
    type Error = PyErr;

    fn extract(n_jobs: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let threads = match n_jobs.extract::<Option<isize>>() {
            Ok(None) => default_threads(),
            Ok(Some(count @ 1..)) => count.unsigned_abs(),
            Ok(Some(count @ ..=-1)) => available_cores().saturating_add_signed(count + 1),
            _ => {
                return Err(PyValueError::new_err(format!(
                    "n_jobs must be None, a number of threads, or -1 for all cores; got {}",
                    n_jobs.repr()?
                )));
            }
        };
        Ok(Self(threads.clamp(1, MAX_THREADS)))
    }
}

/// joblib limits its workers through `OMP_NUM_THREADS`, which may list a count for each nesting level.
fn default_threads() -> usize {
    ["OMP_NUM_THREADS", "RAYON_NUM_THREADS"]
        .into_iter()
        .filter_map(|name| std::env::var(name).ok()?.split(',').next()?.trim().parse().ok())
        .filter(|&limit| limit > 0)
        .fold(available_cores(), usize::min)
}

/// Runs `work` without the GIL, stopping it if a signal handler raises.
pub fn run<T: Send>(
    py: Python,
    jobs: Jobs,
    work: impl FnOnce(&Runtime) -> fastcvi_core::Result<T> + Send,
) -> PyResult<T> {
    let overrides = OVERRIDES.lock().unwrap_or_else(PoisonError::into_inner).unwrap_or_default();
    keep_reserve().map_err(to_exception)?;
    let raised = OnceLock::new();
    let should_stop = || {
        if let Some(Err(exception)) = Python::try_attach(|py| py.check_signals()) {
            raised.get_or_init(|| exception);
        }
        raised.get().is_some()
    };
    let result =
        py.detach(|| work(&Runtime::new(jobs.0, overrides, &Interrupt::new(&should_stop))));
    match raised.into_inner() {
        Some(exception) => Err(exception),
        None => result.map_err(to_exception),
    }
}

pub fn to_exception(error: Error) -> PyErr {
    match error {
        Error::Interrupted => PyKeyboardInterrupt::new_err(()),
        Error::OutOfMemory { .. } => PyMemoryError::new_err(error.to_string()),
        Error::NotBinary { column, value } => NotBinary::new_err((column, value)),
        _ => PyValueError::new_err(error.to_string()),
    }
}

/// The number of threads that `n_jobs` stands for.
#[pyfunction]
fn thread_count(n_jobs: Jobs) -> usize {
    n_jobs.0
}

/// The instruction sets that this processor runs, best first.
#[pyfunction]
fn simd_levels() -> Vec<&'static str> {
    runtime::simd_levels().into_iter().map(|(name, _)| name).collect()
}

/// Pins automatic choices for the whole process, for tests and benchmarks. No argument unpins them.
#[pyfunction]
#[pyo3(signature = (*, simd=None, path=None, eager_threads=false))]
fn force(simd: Option<&str>, path: Option<&str>, eager_threads: bool) -> PyResult<()> {
    let unknown = |name| PyValueError::new_err(format!("{name:?} cannot be forced here"));
    let levels = runtime::simd_levels();
    let level = simd
        .map(|name| levels.iter().find(|level| level.0 == name).ok_or_else(|| unknown(name)))
        .transpose()?
        .map(|level| level.1);
    let path = path
        .map(|name| runtime::PATHS.iter().find(|&&path| path == name).ok_or_else(|| unknown(name)))
        .transpose()?
        .copied();
    *OVERRIDES.lock().unwrap_or_else(PoisonError::into_inner) =
        Some(Overrides { level, eager_threads, path });
    Ok(())
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(thread_count, module)?)?;
    module.add_function(wrap_pyfunction!(simd_levels, module)?)?;
    module.add_function(wrap_pyfunction!(force, module)?)
}
