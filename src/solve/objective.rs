//! Whether the best total is the highest or the lowest.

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
