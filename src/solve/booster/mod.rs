//! Booster: the fewest jumps right or down, from the top left cell to the bottom right cell.
//!
//! One sweep over the grid, linear in the cells whatever their values. Each row and each column
//! knows the fewest jumps that land on its next cell ([`line`](mod@line)), so a cell's count is the
//! lesser of its two lines'.

mod job;
mod line;
mod lines;
mod narrow;
#[cfg(test)]
mod tests;
#[cfg(test)]
mod textbook;
mod wavefront;

use fearless_simd::Level;

pub use self::job::BoosterSolution;
use self::job::Job;
use self::line::Count;
use crate::checkpoint::Meter;
use crate::{Checkpoint, Error, Grid, Solver};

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

impl Solver for Booster {
    type Solution = BoosterSolution;

    fn solve_with(
        &self,
        grid: &Grid,
        checkpoint: &mut dyn Checkpoint,
    ) -> Result<Option<BoosterSolution>, Error> {
        self.run(grid, Level::new(), &mut Meter::new(checkpoint))
    }
}

impl Booster {
    /// Counts the jumps, without their path.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether to return the path as well as its length.
    pub fn with_path(self, with_path: bool) -> Self {
        Self { with_path }
    }

    /// Solves `grid`. `None` means that the goal cannot be reached.
    pub fn solve(&self, grid: &Grid) -> Result<Option<BoosterSolution>, Error> {
        Solver::solve(self, grid)
    }

    /// Like [`solve`](Self::solve), with a checkpoint that can pause or stop the work.
    pub fn solve_with(
        &self,
        grid: &Grid,
        checkpoint: &mut dyn Checkpoint,
    ) -> Result<Option<BoosterSolution>, Error> {
        Solver::solve_with(self, grid, checkpoint)
    }

    pub(crate) fn run(
        &self,
        grid: &Grid,
        level: Level,
        meter: &mut Meter,
    ) -> Result<Option<BoosterSolution>, Error> {
        // The problem is symmetric, so the sweep may have whichever orientation suits it.
        let (rows, cols) = (grid.rows(), grid.cols());
        let swapped = rows < cols && (rows <= narrow::WIDEST || cols > WIDEST_UNSWAPPED);
        let view = if swapped { grid.borrowed().transposed() } else { grid.borrowed() };
        let job = Job { grid: &view, level, swapped, with_path: self.with_path };
        if rows.min(cols) <= narrow::WIDEST {
            narrow::solve(&job, meter)
        } else if rows + cols + wavefront::TALLEST_STRIP <= u16::LONGEST_JUMP.into() {
            wavefront::solve::<u16>(&job, meter)
        } else {
            wavefront::solve::<u32>(&job, meter)
        }
    }
}
