//! Booster: the fewest jumps right or down, from the top left cell to the bottom right cell.
//!
//! One sweep over the grid, linear in the cells whatever their values. Each row and each column
//! knows the fewest jumps that land on its next cell ([`line`](mod@line)), so a cell's count is the
//! lesser of its two lines'.

mod line;
mod lines;
mod narrow;
#[cfg(test)]
mod tests;
#[cfg(test)]
mod textbook;
mod wavefront;

use std::ops::Range;

use fearless_simd::Level;

use self::line::Count;
use super::blame_cell;
use crate::checkpoint::{Meter, unwatched};
use crate::grid::{Accept, Cells};
use crate::{Checkpoint, Error, Grid};

/// Below this many columns, a diagonal fills too little of a vector.
const NARROWEST_WAVEFRONT: usize = 12;
/// Past this many columns, their state costs more than transposing the grid.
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

/// The fewest jumps, and one way to make them.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct BoosterSolution {
    /// 0 if the start is the goal.
    pub jumps: u32,
    /// The row and column of each cell stood on, from start to goal. Empty unless asked for.
    pub path: Vec<(u32, u32)>,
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
        self.solve_with(grid, &mut unwatched)
    }

    /// Like [`solve`](Self::solve), under the watch of a checkpoint.
    pub fn solve_with(
        &self,
        grid: &Grid,
        checkpoint: &mut dyn Checkpoint,
    ) -> Result<Option<BoosterSolution>, Error> {
        self.run(grid, Level::new(), &mut Meter::new(checkpoint))
    }

    pub(crate) fn run(
        &self,
        grid: &Grid,
        level: Level,
        meter: &mut Meter,
    ) -> Result<Option<BoosterSolution>, Error> {
        // The problem is symmetric, so the sweep may have whichever orientation suits it.
        let (rows, cols) = (grid.rows(), grid.cols());
        let swapped = rows < cols && (rows < NARROWEST_WAVEFRONT || cols > WIDEST_UNSWAPPED);
        let view = if swapped { grid.borrowed().transposed() } else { grid.borrowed() };
        let job = Job { grid: &view, level, swapped, with_path: self.with_path };
        if rows.min(cols) < NARROWEST_WAVEFRONT {
            narrow::solve(&job, meter)
        } else if rows + cols + wavefront::TALLEST_STRIP <= u16::LONGEST_JUMP.into() {
            wavefront::solve::<u16>(&job, meter)
        } else {
            wavefront::solve::<u32>(&job, meter)
        }
    }
}

struct Job<'a> {
    grid: &'a Grid<'a>,
    level: Level,
    /// Whether `grid` is the transpose of the caller's.
    swapped: bool,
    with_path: bool,
}

impl Job<'_> {
    /// Converts `cells`, which lie in `rows`, to jump lengths. Nothing leaves a wall, as for a zero.
    fn load<C: Count>(
        &self,
        cells: Cells,
        rows: Range<usize>,
        lengths: &mut [C],
        meter: &mut Meter,
    ) -> Result<(), Error> {
        let accept = Accept { least: C::ZERO, greatest: C::LONGEST_JUMP, wall: C::ZERO };
        if !cells.convert(self.level, accept, lengths).invalid {
            return Ok(meter.tick(lengths.len())?);
        }
        let is_valid = |cell: f64| cell >= 0.0 && cell.fract() == 0.0;
        let mut error =
            blame_cell(self.grid, rows, is_valid, "booster needs whole numbers, 0 or more", meter);
        if let Error::Cell { row, col, .. } = &mut error {
            (*row, *col) = self.as_given(*row, *col);
        }
        Err(error)
    }

    /// Turns the count at the goal into a solution. For a path, `count_at` gives the jumps to any
    /// cell that can be left again.
    fn finish<C: Count>(
        &self,
        at_goal: C,
        count_at: impl Fn(usize, usize) -> C,
        meter: &mut Meter,
    ) -> Result<Option<BoosterSolution>, Error> {
        let (mut row, mut col) = (self.grid.rows() - 1, self.grid.cols() - 1);
        if at_goal == C::NONE || self.grid.get::<f64>(row, col).is_none() {
            return Ok(None);
        }
        let jumps = at_goal.cast();
        let mut path = meter.filled(if self.with_path { jumps as usize + 1 } else { 0 }, (0, 0))?;
        for (count, stop) in path.iter_mut().enumerate().skip(1).rev() {
            let (given_row, given_col) = self.as_given(row, col);
            *stop = (given_row as u32, given_col as u32);
            // Looking left and up by turns makes the search as long as the jump, not the grid.
            let mut distance = 0;
            (row, col) = loop {
                distance += 1;
                meter.tick(20)?;
                let left = col.checked_sub(distance).map(|col| (row, col));
                let up = row.checked_sub(distance).map(|row| (row, col));
                assert!(left.is_some() || up.is_some(), "a reached cell has a predecessor");
                let jumps_here = |&(row, col): &(usize, usize)| {
                    count_at(row, col) == C::of(count - 1)
                        && self.grid.get(row, col) >= Some(distance as f64)
                };
                if let Some(source) = left.filter(jumps_here).or_else(|| up.filter(jumps_here)) {
                    break source;
                }
            };
        }
        Ok(Some(BoosterSolution { jumps, path }))
    }

    fn as_given(&self, row: usize, col: usize) -> (usize, usize) {
        if self.swapped { (col, row) } else { (row, col) }
    }
}
