//! The number types that the flow can run in.

use crate::grid::Number;
use crate::solve::total::{EXACT_LIMIT, REAL_LIMIT, Total};

/// The largest cell, and the largest T, in `i32`. The sum of two fits.
const I32_LIMIT: i64 = (1 << 30) - 1;

/// A cell's value, a potential, or a distance.
///
/// If no single path gains more than T, potentials lie within ±T and distances below 3T, however
/// many robots there are. Integer distances wrap into the sign bit, and compare by their `key`.
pub(in crate::solve::harvest) trait Gain: Number {
    /// The gain of a wall, and of a cell from which walls bar the way down.
    const DEAD: Self;
    /// The distance of a node that the search has not seen. Its `key` is above any distance's.
    const UNSEEN: Self = Self::DEAD;
    /// The sum of no cells.
    const NO_TOTAL: Total;

    /// The largest cell that is safe, if `cells` of them make up the total.
    fn greatest_cell(cells: usize) -> Self;
    fn plus(self, other: Self) -> Self;
    fn minus(self, other: Self) -> Self;
    /// Orders distances.
    fn key(self) -> u64;

    /// Whether a path's total is too large. Wider types accept no cells that could make it so.
    #[inline(always)]
    fn outgrows(total: Self) -> bool {
        size_of::<Self>() == size_of::<i32>() && total.to_i64() > I32_LIMIT
    }

    fn add_to(self, total: Total) -> Total {
        match total {
            Total::Exact(total) => Total::Exact(total + self.to_i64()),
            Total::Real(total) => Total::Real(total + self.to_f64()),
        }
    }

    /// How far an arc that gains `gain` falls short of the difference between the potentials of its
    /// ends.
    #[inline(always)]
    fn reduced_cost(from: Self, gain: Self, to: Self) -> Self {
        let cost = from.minus(to.plus(gain));
        // Only rounding can make it negative.
        if Self::IS_REAL { cost.greater(Self::default()) } else { cost }
    }

    /// Whether a total is above `other` by more than rounding, which would otherwise raise a real
    /// total on every trip round a cycle that gains nothing.
    #[inline(always)]
    fn beats(self, other: Self) -> bool {
        let margin = 1.0 + 4.0 * f64::EPSILON;
        self > if Self::IS_REAL { Self::from_f64(other.to_f64() * margin) } else { other }
    }

    #[inline(always)]
    fn is_dead(self) -> bool {
        self < Self::default()
    }
}

macro_rules! integer_gain {
    ($int:ty, $unsigned:ty, $greatest_cell:expr) => {
        impl Gain for $int {
            // Filling with -1 would become a `memset`, which the instruction check counts by bytes.
            const DEAD: Self = -2;
            const NO_TOTAL: Total = Total::Exact(0);

            fn greatest_cell(cells: usize) -> Self {
                (EXACT_LIMIT / cells as i64).min($greatest_cell) as Self
            }
            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                self.wrapping_add(other)
            }
            #[inline(always)]
            fn minus(self, other: Self) -> Self {
                self.wrapping_sub(other)
            }
            #[inline(always)]
            fn key(self) -> u64 {
                self as $unsigned as u64
            }
        }
    };
}
integer_gain!(i32, u32, I32_LIMIT);
integer_gain!(i64, u64, EXACT_LIMIT);

impl Gain for f64 {
    const DEAD: Self = -1.0;
    const NO_TOTAL: Total = Total::Real(0.0);

    fn greatest_cell(cells: usize) -> Self {
        REAL_LIMIT / cells as f64
    }
    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        self + other
    }
    #[inline(always)]
    fn minus(self, other: Self) -> Self {
        self - other
    }
    /// Floats from 0 up are in the order of their bits.
    #[inline(always)]
    fn key(self) -> u64 {
        self.to_bits()
    }
}
