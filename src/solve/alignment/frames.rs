//! What an alignment needs to know of whole frames, beyond the columns of its tokens.

use fearless_simd::Level;

use crate::Grid;
use crate::checkpoint::{Meter, STRIDE};
use crate::grid::Number;
use crate::solve::attempt::AttemptError;
use crate::solve::ctc::{RowReader, highest};
use crate::solve::total::REAL_LIMIT;

/// A score this far below its frame's highest adds nothing to a sum of `f32` probabilities.
const NEGLIGIBLE: f32 = -25.0;

pub(super) struct Frames<'a> {
    pub grid: &'a Grid<'a>,
    reader: RowReader<'a>,
    /// The columns of the blank, and of the separator or else the blank again.
    pauses: (usize, usize),
    pub gap_scores: Vec<f64>,
}

impl<'a> Frames<'a> {
    /// Reads the whole grid, and so checks that its cells are in range.
    pub fn new(
        grid: &'a Grid<'a>,
        level: Level,
        (blank, separator): (u32, u32),
        gap_penalty: f64,
        meter: &mut Meter,
    ) -> Result<Self, AttemptError> {
        let mut frames = Self {
            grid,
            reader: RowReader::new(grid, level, &[], REAL_LIMIT / grid.rows() as f64, meter)?,
            pauses: (blank as usize, separator as usize),
            gap_scores: meter.with_capacity(grid.rows())?,
        };
        for frame in 0..grid.rows() {
            let (pause, best) = frames.pause_and_best(frame, meter)?;
            frames.gap_scores.push(pause.greater(best - gap_penalty));
        }
        Ok(frames)
    }

    /// The higher score of the blank and the separator, and the highest of all.
    fn pause_and_best(
        &mut self,
        frame: usize,
        meter: &mut Meter,
    ) -> Result<(f64, f64), AttemptError> {
        let scores = self.reader.row(frame, meter)?;
        let (blank, separator) = self.pauses;
        Ok((scores[blank].greater(scores[separator]), metered_highest(scores, meter)?))
    }

    /// Whether the blank or the separator is highest.
    pub fn is_pause(&mut self, frame: usize, meter: &mut Meter) -> Result<bool, AttemptError> {
        let (pause, best) = self.pause_and_best(frame, meter)?;
        Ok(pause == best)
    }

    /// The column of the highest score.
    pub fn best_col(&mut self, frame: usize, meter: &mut Meter) -> Result<usize, AttemptError> {
        let scores = self.reader.row(frame, meter)?;
        let best = metered_highest(scores, meter)?;
        Ok(scores.iter().position(|&score| score == best).unwrap_or_default())
    }

    /// A column's probability, after a softmax of its frame.
    pub fn probability(
        &mut self,
        frame: usize,
        col: usize,
        meter: &mut Meter,
    ) -> Result<f32, AttemptError> {
        let scores = self.reader.row(frame, meter)?;
        let best = metered_highest(scores, meter)?;
        let mut sum = 0.0;
        for piece in scores.chunks(STRIDE) {
            let shortfalls = piece.iter().map(|score| (score - best) as f32);
            let weights = shortfalls.filter(|&shortfall| shortfall > NEGLIGIBLE).map(f32::exp);
            sum += weights.map(f64::from).sum::<f64>();
            meter.tick(5 * piece.len())?;
        }
        Ok(((scores[col] - best).exp() / sum) as f32)
    }
}

fn metered_highest(scores: &[f64], meter: &mut Meter) -> Result<f64, AttemptError> {
    let mut best = f64::NEG_INFINITY;
    for piece in scores.chunks(STRIDE) {
        best = best.greater(highest(piece));
        meter.tick(5 + piece.len() / 2)?;
    }
    Ok(best)
}
