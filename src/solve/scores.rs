//! Checks on a model's scores, whose rows are frames.
//!
//! To a solver NaN is a wall, and any numbers will do. In an alignment NaN means that the model has
//! failed, and probabilities give a path that is not the likeliest.

use crate::checkpoint::Meter;
use crate::{Checkpoint, Error, Grid};

/// How far from 1 a row of probabilities may sum.
const SUM_TOLERANCE: f64 = 0.01;

/// Refuses NaN, and names its frame. A grid whose [wall](Grid::with_wall) is NaN may hold it.
///
/// ```
/// use gridpath::{Grid, check_scores};
///
/// let scores = Grid::new(&[-1.0, -2.0, f32::NAN, -1.0], 2)?;
/// let error = check_scores(&scores, &mut || Ok(())).unwrap_err();
/// assert!(error.to_string().starts_with("frame 1 "));
/// # Ok::<(), gridpath::Error>(())
/// ```
pub fn check_scores(grid: &Grid, checkpoint: &mut dyn Checkpoint) -> Result<(), Error> {
    refuse_nan(grid, &mut Meter::new(checkpoint))
}

/// Like [`check_scores`], and also refuses probabilities: rows of 0 or more that all sum to 1,
/// within 0.01. Log probabilities and logits pass.
pub fn check_log_probs(grid: &Grid, checkpoint: &mut dyn Checkpoint) -> Result<(), Error> {
    refuse_nan_and_probabilities(grid, &mut Meter::new(checkpoint))
}

pub(crate) fn refuse_nan(grid: &Grid, meter: &mut Meter) -> Result<(), Error> {
    match grid.find(f64::NAN, meter)? {
        Some((frame, col)) => Err(Error::NanScore { frame, col }),
        None => Ok(()),
    }
}

pub(crate) fn refuse_nan_and_probabilities(grid: &Grid, meter: &mut Meter) -> Result<(), Error> {
    refuse_nan(grid, meter)?;
    if are_probabilities(grid, meter)? { Err(Error::Probabilities) } else { Ok(()) }
}

pub(super) fn are_probabilities(grid: &Grid, meter: &mut Meter) -> Result<bool, Error> {
    for row in 0..grid.rows() {
        let mut sum = 0.0;
        for col in 0..grid.cols() {
            // A wall has the probability 0.
            let cell = grid.number(row, col).unwrap_or(0.0);
            if cell < 0.0 {
                return Ok(false);
            }
            sum += cell;
            meter.tick(10)?;
        }
        if (sum - 1.0).abs() > SUM_TOLERANCE {
            return Ok(false);
        }
    }
    Ok(true)
}
