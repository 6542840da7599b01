//! What all of booster's sweeps do first and last: read the jump lengths, and trace the path.

use std::ops::Range;

use fearless_simd::Level;

use super::line::Count;
use crate::checkpoint::Meter;
use crate::grid::{Accept, Cells};
use crate::solve::blame::blame_cell;
use crate::{Error, Grid};

/// The fewest jumps, and one way to make them.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct BoosterSolution {
    /// 0 if the start is the goal.
    pub jumps: u32,
    /// The row and column of each cell stood on, from start to goal. Empty unless asked for.
    pub path: Vec<(u32, u32)>,
}

/// A grid in the orientation that is swept.
pub(super) struct BoosterJob<'a> {
    pub grid: &'a Grid<'a>,
    pub level: Level,
    /// Whether `grid` is the transpose of the caller's.
    pub swapped: bool,
    /// Whether a path comes from the left in `grid`, and not from above, if both are as near.
    pub left_first: bool,
    pub with_path: bool,
}

impl BoosterJob<'_> {
    /// Converts `cells`, which lie in `rows`, to jump lengths. A wall becomes 0: no jump leaves it.
    pub fn load<C: Count>(
        &self,
        cells: Cells,
        rows: Range<usize>,
        lengths: &mut [C],
        meter: &mut Meter,
    ) -> Result<(), Error> {
        let accept = Accept {
            least: C::ZERO,
            greatest: C::LONGEST_JUMP,
            wall: C::ZERO,
            refused_infinity: None,
        };
        if !cells.convert(self.level, accept, lengths).invalid {
            return Ok(meter.tick(lengths.len())?);
        }
        let is_valid = |cell: f64| cell >= 0.0 && cell.fract() == 0.0;
        let rule = "booster needs whole numbers, 0 or more";
        if !self.swapped {
            return Err(blame_cell(self.grid, rows, is_valid, rule, meter));
        }
        // The first bad cell in the caller's order may lie in any of the swept rows.
        let given = self.grid.borrowed().transposed();
        Err(blame_cell(&given, 0..given.rows(), is_valid, rule, meter))
    }

    /// Turns the count at the goal into a solution. For a path, `count_at` gives the jumps to any
    /// cell from which a jump can start.
    pub fn finish<C: Count>(
        &self,
        at_goal: C,
        count_at: impl Fn(usize, usize) -> C,
        meter: &mut Meter,
    ) -> Result<Option<BoosterSolution>, Error> {
        let mut row = self.grid.rows() - 1;
        let mut col = self.grid.cols() - 1;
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
                let (first, second) = if self.left_first { (left, up) } else { (up, left) };
                if let Some(source) = first.filter(jumps_here).or_else(|| second.filter(jumps_here))
                {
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
