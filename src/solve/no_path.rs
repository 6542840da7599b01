//! The words for a job that has no path.

use crate::checkpoint::Meter;
use crate::{Error, Grid};

/// Where all paths stop.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum DeadEnd {
    /// The first row that no path reaches.
    Row(usize),
    /// Some reach the last row, but not where they may end.
    End,
}

impl DeadEnd {
    pub fn describe(self, grid: &Grid, meter: &mut Meter) -> Result<String, Error> {
        let Self::Row(row) = self else {
            let last = grid.rows() - 1;
            return Ok(format!("paths reach the last row, {last}, but none ends where it must"));
        };
        let verb = if row == 0 { "can start in" } else { "reaches" };
        let cause = if is_all_walls(grid, row, meter)? { ", which is all walls" } else { "" };
        Ok(format!("no path {verb} row {row}{cause}"))
    }
}

fn is_all_walls(grid: &Grid, row: usize, meter: &mut Meter) -> Result<bool, Error> {
    for col in 0..grid.cols() {
        if grid.get::<f64>(row, col).is_some() {
            return Ok(false);
        }
        meter.tick(10)?;
    }
    Ok(true)
}

/// For an alignment whose tokens do not fit its frames.
pub(super) fn too_few_frames(needed: usize, grid: &Grid) -> String {
    let hint = if grid.cols() >= needed { "; if its frames are columns, transpose it" } else { "" };
    let rows = grid.rows();
    format!("a path needs at least {needed} frames, one a row, but the grid has {rows}{hint}")
}
