//! Compiles a kernel for fewer vector levels, where the others would gain it little.

/// Like `fearless_simd::dispatch!`, but on x86-64 only for AVX2 and SSE2. That halves the code of a
/// kernel whose vectors have a fixed size of at most 256 bits, or which mostly waits for memory.
macro_rules! dispatch_256 {
    (@in $token:ident, $simd:pat => $work:expr) => {
        fearless_simd::Simd::vectorize(
            $token,
            #[inline(always)]
            || {
                let $simd = $token;
                $work
            },
        )
    };
    ($level:expr, $simd:pat => $work:expr) => {{
        let level: fearless_simd::Level = $level;
        #[cfg(target_arch = "x86_64")]
        let output = match level.as_avx2() {
            Some(avx2) => $crate::grid::dispatch_256!(@in avx2, $simd => $work),
            None => {
                let sse2 = level.as_sse2().expect("every x86-64 processor has SSE2");
                $crate::grid::dispatch_256!(@in sse2, $simd => $work)
            }
        };
        #[cfg(not(target_arch = "x86_64"))]
        let output = fearless_simd::dispatch!(level, $simd => $work);
        output
    }};
}
pub(crate) use dispatch_256;
