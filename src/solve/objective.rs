//! Whether the best total is the highest or the lowest.

use crate::Error;

/// Which totals a solver finds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Objective {
    /// The highest and the lowest, which only a [`Descent`](crate::Descent) finds together.
    #[default]
    Both,
    /// The highest.
    Max,
    /// The lowest.
    Min,
}

impl Objective {
    /// The infinity that would beat every other cell. Where both totals are sought, each infinity
    /// is the worst cell for one of them, so both are walls.
    pub(super) fn best_infinity(self) -> Option<f64> {
        match self {
            Self::Both => None,
            Self::Max => Some(f64::INFINITY),
            Self::Min => Some(f64::NEG_INFINITY),
        }
    }

    /// For the problems that find one total.
    pub(super) fn check_single(self) -> Result<(), Error> {
        match self {
            Self::Both => Err(Error::invalid_option("objective", "must be max or min")),
            Self::Max | Self::Min => Ok(()),
        }
    }
}
