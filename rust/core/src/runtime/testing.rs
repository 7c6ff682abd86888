//! Runtimes for tests.

use super::{Interrupt, Overrides, Runtime, simd_levels};
use crate::Result;

/// Runs `work` on `threads` threads, however small it is.
pub fn with_threads<T>(threads: usize, work: impl FnOnce(&Runtime) -> T) -> T {
    let overrides = Overrides { eager_threads: true, ..Overrides::default() };
    work(&Runtime::new(threads, overrides, &Interrupt::new(&|| false)))
}

/// Runs `check` on every instruction set that this processor has.
pub fn at_every_level(check: impl FnMut(&Runtime) -> Result<()>) {
    on_paths(&[], check);
}

/// [`at_every_level`], on the automatic path and on each of the forced `paths`.
pub fn on_paths(paths: &[&'static str], mut check: impl FnMut(&Runtime) -> Result<()>) {
    for (name, level) in simd_levels() {
        for path in [None].into_iter().chain(paths.iter().copied().map(Some)) {
            // The test runner shows this if the check fails.
            println!("{name}, path {path:?}");
            let overrides = Overrides { level: Some(level), eager_threads: true, path };
            check(&Runtime::new(2, overrides, &Interrupt::new(&|| false))).unwrap();
        }
    }
}
