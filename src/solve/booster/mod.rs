//! Booster: the fewest jumps right or down, from the top left cell to the bottom right cell.
//!
//! One sweep over the grid, linear in the cells whatever their values. Each row and each column
//! knows the fewest jumps that land on its next cell ([`line`](mod@line)), so a cell's count is the
//! lesser of its two lines'.

mod dead_end;
mod job;
mod line;
mod lines;
mod narrow;
mod tall;
#[cfg(test)]
mod tests;
#[cfg(test)]
mod textbook;
mod wavefront;

use fearless_simd::Level;

use self::job::BoosterJob;
pub use self::job::BoosterSolution;
use self::line::Count;
use super::solver::impl_solver;
use crate::checkpoint::Meter;
use crate::{Error, Grid};

/// Past this many columns, their lines cost more than transposing the grid.
const WIDEST_UNSWAPPED: usize = 1 << 14;

/// Finds the fewest jumps from the top left cell to the bottom right cell.
///
/// From a cell that holds `n`, a jump goes 1 to `n` cells right or down, over walls too. Cells are
/// whole numbers, 0 or more.
///
/// ```
/// use gridpath::{Booster, Grid};
///
/// let grid = Grid::new(&[2u8, 0, 2, 0, 2, 3, 0, 3], 4)?;
/// let solution = Booster::new().with_path(true).solve(&grid)?.unwrap();
/// assert_eq!(solution.jumps, 3);
/// assert_eq!(solution.path.len(), 4);
/// # Ok::<(), gridpath::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Booster {
    with_path: bool,
}

impl_solver!(Booster => BoosterSolution);

impl Booster {
    /// Counts the jumps, without their path.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether to return the path as well as its length.
    pub fn with_path(self, with_path: bool) -> Self {
        Self { with_path }
    }

    /// Booster has no option that could be wrong.
    pub(crate) fn validate(&self) -> Result<(), Error> {
        Ok(())
    }

    /// Why [`run`](Self::run) found no path.
    pub(crate) fn why_no_path(&self, grid: &Grid, meter: &mut Meter) -> Result<String, Error> {
        dead_end::find(grid, meter)?.describe(grid, meter)
    }

    pub(crate) fn run(
        &self,
        grid: &Grid,
        level: Level,
        meter: &mut Meter,
    ) -> Result<Option<BoosterSolution>, Error> {
        self.validate()?;
        // The problem is symmetric, so the sweep may have whichever orientation suits it.
        let rows = grid.rows();
        let cols = grid.cols();
        let short = rows.min(cols);
        let long = rows.max(cols);
        let is_tall = tall::suits(long, short);
        let is_flat = rows < cols && (rows <= narrow::WIDEST || cols > WIDEST_UNSWAPPED);
        let swapped = is_flat || (rows < cols && is_tall);
        let view = if swapped { grid.borrowed().transposed() } else { grid.borrowed() };
        // A tie goes to the jump down in a flat grid, and otherwise to the jump right, whichever
        // way round the grid is swept. So changing either width changes which path a tie gives.
        let left_first = swapped == is_flat;
        let job = BoosterJob { grid: &view, level, swapped, left_first, with_path: self.with_path };
        let fits_u16 = rows + cols + wavefront::TALLEST_STRIP <= u16::LONGEST_JUMP.into();
        match (is_tall, fits_u16) {
            (true, true) => tall::solve::<u16>(&job, meter),
            (true, false) => tall::solve::<u32>(&job, meter),
            _ if short <= narrow::WIDEST => narrow::solve(&job, meter),
            (false, true) => wavefront::solve::<u16>(&job, meter),
            (false, false) => wavefront::solve::<u32>(&job, meter),
        }
    }
}
