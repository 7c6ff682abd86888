//! No entry point of the core panics, hangs or gives NaN, and no code path changes its answer.
//!
//! Without `cargo fuzz`, this program replays the inputs whose files it is given.

#![cfg_attr(fuzzing, no_main)]

mod case;
mod entries;

use arbitrary::Unstructured;
use fastcvi_core::Runtime;
use fastcvi_core::runtime::{Interrupt, Overrides, PATHS, simd_levels};

use case::Case;
use entries::ENTRIES;

fn check(bytes: &[u8]) -> arbitrary::Result<()> {
    let bytes = &mut Unstructured::new(bytes);
    let entry = bytes.choose(ENTRIES)?;
    let level = Some(bytes.choose(&simd_levels())?.1);
    let path = PATHS.get(bytes.int_in_range(0..=PATHS.len())?).copied();
    let threads = bytes.int_in_range(1..=2)?;
    let case = Case::new(bytes)?;

    let run = |threads, overrides| {
        (entry.run)(&case, &Runtime::new(threads, overrides, &Interrupt::new(&|| false)))
    };
    let usual = run(1, Overrides::default());
    let forced = run(threads, Overrides { level, path, eager_threads: true });
    let context = || format!("{} on path {path:?} at {level:?}, for {case:?}", entry.name);
    for values in usual.iter().chain(&forced) {
        assert!(!values.iter().any(|value| value.is_nan()), "NaN from {}", context());
    }
    if let (Ok(usual), Ok(forced), Some(tolerance)) = (usual, forced, entry.tolerance) {
        assert_eq!(usual.len(), forced.len(), "{}", context());
        for (a, b) in usual.into_iter().zip(forced) {
            let is_close = a == b || (a - b).abs() <= tolerance * a.abs().min(b.abs()).max(1.0);
            assert!(is_close, "{a} and {b} from {}", context());
        }
    }
    Ok(())
}

#[cfg(fuzzing)]
libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    check(bytes).ok();
});

#[cfg(not(fuzzing))]
fn main() -> std::io::Result<()> {
    for path in std::env::args_os().skip(1) {
        check(&std::fs::read(path)?).ok();
    }
    Ok(())
}
