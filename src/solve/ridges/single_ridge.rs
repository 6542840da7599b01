//! The best single ridge between bounds, by dynamic programming.
//!
//! It is a descent, but over a range of columns that differs from row to row, and in the very
//! integers that the cuts use. A ridge that was best only up to rounding would be no sound bound.

use std::ops::Range;

use super::costs::{Amount, Costs};
use super::limits::Limits;
use crate::Error;
use crate::checkpoint::Meter;

/// The sum at a cell that no ridge reaches.
const UNREACHED: Amount = Amount::MAX / 2;

pub(super) struct SingleRidge {
    /// The lowest sums in the row above, and in this row.
    sums: [Vec<Amount>; 2],
    /// For each cell, the column in the row above that its best ridge comes from.
    sources: Vec<u32>,
    /// The ridge that was found last: its column in each row.
    pub cols: Vec<u32>,
}

impl SingleRidge {
    pub fn bytes(limits: Limits) -> u128 {
        let rows = limits.rows as u128;
        let cols = limits.cols as u128;
        2 * cols * size_of::<Amount>() as u128 + rows * (cols + 1) * size_of::<u32>() as u128
    }

    pub fn new(limits: Limits, meter: &mut Meter) -> Result<Self, Error> {
        Ok(Self {
            sums: [meter.filled(limits.cols, 0)?, meter.filled(limits.cols, 0)?],
            sources: meter.filled(limits.rows * limits.cols, 0)?,
            cols: meter.filled(limits.rows, 0)?,
        })
    }

    /// Finds the leftmost best ridge that keeps to the columns `allowed` in each row, which
    /// are at least one. False if there is no such ridge.
    pub fn solve(
        &mut self,
        limits: Limits,
        costs: &Costs,
        allowed: &dyn Fn(usize) -> Range<usize>,
        meter: &mut Meter,
    ) -> Result<bool, Error> {
        let mut above = 0..0;
        for row in 0..limits.rows {
            let here = allowed(row);
            let [previous, sums] = &mut self.sums;
            let sources = &mut self.sources[row * limits.cols..][..limits.cols];
            if row > 0 {
                let step = Step { max_step: limits.max_step, penalty: costs.penalty, previous };
                step.arrive(above, here.clone(), sums, sources, meter)?;
            }
            for col in here.clone() {
                sums[col] = match costs.at(row, col) {
                    Some(cost) if row == 0 => cost,
                    Some(cost) if sums[col] < UNREACHED => sums[col] + cost,
                    _ => UNREACHED,
                };
                meter.tick(10)?;
            }
            self.sums.swap(0, 1);
            above = here;
        }
        // The best end is the best source of a free step of any length.
        let last = Step { max_step: limits.cols, penalty: 0, previous: &self.sums[0] };
        let Some((_, mut col)) = last.best_source(above, 0, meter)? else { return Ok(false) };
        for row in (0..limits.rows).rev() {
            self.cols[row] = col as u32;
            col = self.sources[row * limits.cols + col] as usize;
            meter.tick(20)?;
        }
        Ok(true)
    }
}

/// The move from one row to the next.
struct Step<'a> {
    max_step: usize,
    penalty: Amount,
    previous: &'a [Amount],
}

impl Step<'_> {
    /// Finds the cheapest way from the columns `above` to each of the columns `here`.
    ///
    /// The penalty is convex, so the best steps to two cells never cross. The cells are taken at
    /// ever finer strides, and each searches only between the sources of the two on either side. A
    /// long `max_step` then costs its logarithm.
    fn arrive(
        &self,
        above: Range<usize>,
        here: Range<usize>,
        sums: &mut [Amount],
        sources: &mut [u32],
        meter: &mut Meter,
    ) -> Result<(), Error> {
        for stride in (0..=here.len().ilog2()).rev().map(|power| 1 << power) {
            for col in (here.start + stride - 1..here.end).step_by(2 * stride) {
                let first = if col >= here.start + stride {
                    sources[col - stride] as usize
                } else {
                    above.start
                };
                let last = if col + stride < here.end {
                    sources[col + stride] as usize
                } else {
                    above.end - 1
                };
                // With no source in reach, the column itself parts the sources on its two sides.
                let (sum, source) = self
                    .best_source(first..last + 1, col, meter)?
                    .unwrap_or((UNREACHED, col.clamp(first, last)));
                sums[col] = sum;
                sources[col] = source as u32;
            }
        }
        Ok(())
    }

    /// The lowest sum on arriving at `col` from one of `candidates`, and the leftmost that gives it.
    #[inline(always)]
    fn best_source(
        &self,
        candidates: Range<usize>,
        col: usize,
        meter: &mut Meter,
    ) -> Result<Option<(Amount, usize)>, Error> {
        let mut best = (UNREACHED, 0);
        for source in candidates.start.max(col.saturating_sub(self.max_step))
            ..candidates.end.min(col + self.max_step + 1)
        {
            let sum = self.previous[source]
                + self.penalty * Amount::from((source.abs_diff(col) as i64).pow(2));
            if sum < best.0 {
                best = (sum, source);
            }
            meter.tick(3)?;
        }
        meter.tick(5)?;
        Ok((best.0 < UNREACHED).then_some(best))
    }
}
