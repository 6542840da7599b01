//! Finds cells that were meant to hold the wall value, but differ from it by rounding.

use super::error::FileError;
use crate::Grid;

/// No measurement is this large. Such a value marks missing cells, as the end of float32 does.
const HUGE: f64 = 1e30;

/// `%g` and NumPy's `print` keep six digits.
const SIX_DIGITS: f64 = 5e-6;

/// Whether `cell` can only be `wall`, written with other digits.
pub(super) fn is_rounded_copy(cell: f64, wall: f64) -> bool {
    if wall.abs() >= HUGE {
        (cell - wall).abs() <= 0.01 * wall.abs()
    } else {
        cell as f32 == wall as f32 && wall.fract() != 0.0
    }
}

/// Refuses a grid with a cell of which `wall` is a rounded print. It would be summed as a number.
pub(super) fn refuse_near_miss(grid: &Grid, wall: f64) -> Result<(), FileError> {
    let has_digits = |digits: usize| format!("{wall:.*e}", digits - 1).parse() == Ok(wall);
    // Nothing rounds a short whole number, so the usual walls cost no pass over the grid.
    if !wall.is_finite() || (wall.fract() == 0.0 && wall.abs() < 1e6) {
        return Ok(());
    }
    let tolerance = if has_digits(6) && !has_digits(5) { SIX_DIGITS * wall.abs() } else { 0.0 };
    let is_close = |&cell: &f64| {
        cell != wall && (is_rounded_copy(cell, wall) || (cell - wall).abs() <= tolerance)
    };
    grid.cells::<f64>().flatten().find(is_close).map_or(Ok(()), |near| {
        Err(FileError::Format(format!(
            "cells of {near:?} differ from the wall value only by rounding; pass --wall={near:?} to make them walls"
        )))
    })
}
