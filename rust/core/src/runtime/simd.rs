//! The instruction sets that kernels are compiled for.

use fearless_simd::Level;

/// The levels that this processor runs, by name, best first. The last needs no detection.
pub fn simd_levels() -> Vec<(&'static str, Level)> {
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    let detected = [
        ("avx512", Level::new().as_avx512().map(Level::Avx512)),
        ("avx2", Level::new().as_avx2().map(Level::Avx2)),
        ("sse4.2", Level::new().as_sse4_2().map(Level::Sse4_2)),
    ];
    #[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
    let detected: [(&str, Option<Level>); 0] = [];
    let baseline = if cfg!(target_arch = "aarch64") { "neon" } else { "portable" };
    detected
        .into_iter()
        .filter_map(|(name, level)| Some((name, level?)))
        .chain([(baseline, Level::baseline())])
        .collect()
}
