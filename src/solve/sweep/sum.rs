//! The number types that hold sums.

use crate::grid::Number;

/// The lowest cost of reaching a state.
pub trait Sum: Number {
    /// No path reaches the state. It loses to every other sum, and stays dead whatever is added.
    const DEAD: Self;

    fn plus(self, cost: Self) -> Self;

    #[inline(always)]
    fn negated(self) -> Self {
        if Self::IS_REAL { Self::from_f64(-self.to_f64()) } else { Self::from_i64(-self.to_i64()) }
    }

    #[inline(always)]
    fn is_dead(self) -> bool {
        self == Self::DEAD
    }
}

impl Sum for u16 {
    const DEAD: Self = Self::MAX;

    #[inline(always)]
    fn plus(self, cost: Self) -> Self {
        self.saturating_add(cost)
    }
}

/// The most that the costs and penalties of a path may add up to in `i32` lanes, up or down.
/// Negative ones can lower a dead sum by as much, which leaves it well clear of the live ones.
pub const I32_LIMIT: i32 = 1 << 28;

impl Sum for i32 {
    const DEAD: Self = Self::MAX / 2;

    #[inline(always)]
    fn plus(self, cost: Self) -> Self {
        self.wrapping_add(cost).min(Self::DEAD)
    }

    #[inline(always)]
    fn is_dead(self) -> bool {
        self > I32_LIMIT
    }
}

impl Sum for i64 {
    const DEAD: Self = Self::MAX;

    #[inline(always)]
    fn plus(self, cost: Self) -> Self {
        if self.max(cost) == Self::DEAD { Self::DEAD } else { self.wrapping_add(cost) }
    }
}

impl Sum for f64 {
    const DEAD: Self = Self::INFINITY;

    #[inline(always)]
    fn plus(self, cost: Self) -> Self {
        self + cost
    }
}
