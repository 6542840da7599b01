//! Transposes a small matrix in vector registers.

use fearless_simd::prelude::*;

/// Takes `N` rows, a power of two, and returns the same values column after column.
///
/// Each round of interleaving rotates the bits of a value's position by one place, so log2(`N`)
/// rounds move the row number from the top bits to the bottom.
#[inline(always)]
pub(crate) fn transpose<S: Simd, V: SimdBase<S>, const N: usize>(mut rows: [V; N]) -> [V; N] {
    for _ in 0..N.ilog2() {
        let before = rows;
        for pair in 0..N / 2 {
            (rows[2 * pair], rows[2 * pair + 1]) = before[pair].interleave(before[pair + N / 2]);
        }
    }
    rows
}
