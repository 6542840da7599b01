//! A path's score.

use std::fmt;

/// The largest magnitude that an exact total may be able to reach.
pub(super) const EXACT_LIMIT: i64 = 1 << 62;
/// The same for reals. It leaves room for the sums of a few totals.
pub(super) const REAL_LIMIT: f64 = 1e307;

/// The sum along a path.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Total {
    /// Without rounding: the cells are integers, and any penalty is whole.
    Exact(i64),
    /// Summed in 64-bit floats.
    Real(f64),
}

impl Total {
    /// The total, rounded if it is an integer past 2<sup>53</sup>.
    pub fn to_f64(self) -> f64 {
        match self {
            Self::Exact(total) => total as f64,
            Self::Real(total) => total,
        }
    }

    /// The total, if it is exact.
    pub fn exact(self) -> Option<i64> {
        match self {
            Self::Exact(total) => Some(total),
            Self::Real(_) => None,
        }
    }
}

impl fmt::Display for Total {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exact(total) => total.fmt(formatter),
            Self::Real(total) => total.fmt(formatter),
        }
    }
}

/// A path and its total. Where that is exact, a tie goes to the path that is leftmost in every row.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ScoredPath {
    /// The sum of the path's cells, worsened by its penalties.
    pub total: Total,
    /// The path's column in each row. Empty unless paths were asked for.
    pub cols: Vec<u32>,
}
