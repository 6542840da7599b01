//! The vector instructions that the kernels can run in.

use fearless_simd::Level;

/// Every vector level that this machine has, with its name, widest first.
pub(crate) fn vector_levels() -> Vec<(&'static str, Level)> {
    let best = Level::new();
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    let levels = [
        ("avx512", best.as_avx512().map(Level::Avx512)),
        ("avx2", best.as_avx2().map(Level::Avx2)),
        ("sse4.2", best.as_sse4_2().map(Level::Sse4_2)),
        ("sse2", best.as_sse2().map(Level::Sse2)),
    ];
    #[cfg(target_arch = "aarch64")]
    let levels = [("neon", best.as_neon().map(Level::Neon))];
    #[cfg(not(any(target_arch = "x86", target_arch = "x86_64", target_arch = "aarch64")))]
    let levels = [];
    let scalar = ("scalar", best.is_fallback().then_some(best));
    levels.into_iter().chain([scalar]).filter_map(|(name, level)| Some((name, level?))).collect()
}
