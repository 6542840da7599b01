//! Checks of the options that several solvers have.

use crate::{Error, Grid};

pub(super) fn check_column(option: &'static str, col: u32, grid: &Grid) -> Result<usize, Error> {
    let cols = grid.cols();
    if col as usize >= cols {
        return Err(Error::Column { option, col, cols });
    }
    Ok(col as usize)
}

pub(super) fn check_step_penalty(penalty: f64) -> Result<(), Error> {
    if penalty.is_finite() && penalty >= 0.0 { Ok(()) } else { Err(Error::StepPenalty { penalty }) }
}
