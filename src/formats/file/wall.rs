//! Finds cells that were meant to hold the wall value, but differ from it by rounding.

use crate::{CellType, Grid};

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

/// A note that names the first cell that is close to `wall`, but was not taken for it.
pub(super) fn near_miss(grid: &Grid, wall: f64) -> Option<String> {
    // Nothing rounds a short whole number, so the usual walls cost no pass over the grid.
    if wall.is_nan() || (wall.fract() == 0.0 && wall.abs() < 1e6) {
        return None;
    }
    let may_be_cut_short = format!("{wall:.4e}").parse() != Ok(wall);
    let is_close = |cell: f64| {
        is_rounded_copy(cell, wall)
            || cell as f32 == wall as f32
            || (may_be_cut_short && (cell - wall).abs() <= SIX_DIGITS * wall.abs())
    };
    let near = grid.cells::<f64>().flatten().find(|&cell| cell != wall && is_close(cell))?;
    let shown = if grid.cell_type() == CellType::F32 && near as f32 != wall as f32 {
        format!("{:?}", near as f32)
    } else {
        format!("{near:?}")
    };
    let finding = if grid.cells::<f64>().all(|cell| cell.is_some()) {
        format!("the wall value matches no cell, but cells of {shown} are close to it")
    } else {
        format!("cells of {shown} are close to the wall value, but are not walls")
    };
    Some(format!("{finding}; --wall={near:?} makes them walls"))
}
