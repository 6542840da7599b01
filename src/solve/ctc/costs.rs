//! What each state costs in a frame: how far its score falls short of the frame's best.
//!
//! A sweep takes one *step* for each frame, and one more at either end. Those two are free gaps, so
//! that a path starts in the first gap and ends in the last, whichever phrases it skips.

use fearless_simd::Level;

use super::chain::{BLANK_SLOT, Chain, GAP_SLOT, NO_TOKEN_SLOT, UNSPELLED_SLOT};
use super::row_reader::{RowReader, highest};
use crate::checkpoint::Meter;
use crate::grid::Number;
use crate::solve::attempt::AttemptError;
use crate::{Error, Grid};

pub struct FrameCosts<'a> {
    reader: RowReader<'a>,
    frames: usize,
    /// Each frame's score in a gap. Empty if that is the blank's.
    gap_scores: &'a [f64],
    /// One step's costs by slot. The length is a power of two, so that a mask bounds any slot.
    costs: Vec<f64>,
}

impl<'a> FrameCosts<'a> {
    /// For a grid whose cells are known to be in range.
    pub fn new(
        grid: &'a Grid<'a>,
        level: Level,
        chain: &'a Chain,
        gap_scores: &'a [f64],
        meter: &mut Meter,
    ) -> Result<Self, Error> {
        Ok(Self {
            reader: RowReader::new(grid, level, &chain.cols, f64::MAX, meter)?,
            frames: grid.rows(),
            gap_scores,
            costs: meter.filled(chain.cols.len().next_power_of_two(), f64::INFINITY)?,
        })
    }

    pub(super) fn steps(&self) -> usize {
        self.frames + 2
    }

    /// The frame that a step takes, if it is not one of the two at the ends.
    pub(super) fn frame_of(&self, step: usize) -> Option<usize> {
        step.checked_sub(1).filter(|&frame| frame < self.frames)
    }

    #[inline(always)]
    pub(super) fn of(&mut self, step: usize, meter: &mut Meter) -> Result<&[f64], AttemptError> {
        let Some(frame) = self.frame_of(step) else {
            self.costs.fill(f64::INFINITY);
            self.costs[GAP_SLOT] = 0.0;
            return Ok(&self.costs);
        };
        let scores = self.reader.row(frame, meter)?;
        let gap_score = self.gap_scores.get(frame).copied().unwrap_or(scores[BLANK_SLOT]);
        // In a frame of walls, -infinity less itself would be NaN.
        let best = highest(scores).greater(gap_score).greater(f64::MIN);
        for (cost, score) in self.costs.iter_mut().zip(scores) {
            *cost = best - score;
        }
        self.costs[GAP_SLOT] = best - gap_score;
        self.costs[UNSPELLED_SLOT] = best - gap_score;
        self.costs[NO_TOKEN_SLOT] = f64::INFINITY;
        meter.tick(scores.len())?;
        Ok(&self.costs)
    }
}
