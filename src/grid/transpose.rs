//! Transposes a small matrix in vector registers.

use fearless_simd::prelude::*;

/// Takes `N` rows, a power of two, and returns the same values column after column.
///
/// Each round of interleaving rotates the bits of a value's position by one place, so log2(`N`)
/// rounds move the row number from the top bits to the bottom.
#[inline(always)]
pub(crate) fn transpose<S: Simd, V: SimdBase<S>, const N: usize>(rows: [V; N]) -> [V; N] {
    const { assert!(N.is_power_of_two() && N <= 16) };
    // The compiler would not unroll a loop of four rounds, and would keep the rows in memory.
    let rows = if N >= 2 { interleave(rows) } else { rows };
    let rows = if N >= 4 { interleave(rows) } else { rows };
    let rows = if N >= 8 { interleave(rows) } else { rows };
    if N >= 16 { interleave(rows) } else { rows }
}

/// Interleaves the first half of the rows with the second.
#[inline(always)]
fn interleave<S: Simd, V: SimdBase<S>, const N: usize>(rows: [V; N]) -> [V; N] {
    let mut mixed = rows;
    for pair in 0..N / 2 {
        (mixed[2 * pair], mixed[2 * pair + 1]) = rows[pair].interleave(rows[pair + N / 2]);
    }
    mixed
}
