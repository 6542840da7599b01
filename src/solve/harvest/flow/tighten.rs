//! Makes the potentials exact, by sweeping from the bottom row to the top.
//!
//! With only the arcs that lead down, a cell's best total is its gain plus the best of the three
//! below, which vectorises. The arcs that lead up all lie along the robots' paths. So a band of
//! rows is swept upwards, and the paths are followed downwards, by turns until no total rises.
//!
//! That takes few turns unless many robots run side by side. With reals it may never end, if one
//! huge cell has rounded small ones away and left a cycle that gains. So it must be able to give
//! up. It works in the search's array of distances, so the old potentials then still hold.

use std::ops::Range;

use super::gain::Gain;
use super::network::Flow;
use super::potentials::with_best_below;
use crate::Stopped;
use crate::checkpoint::{Meter, STRIDE};
use crate::grid::pieces;

const SHORTEST_BAND: usize = 16;
/// The estimated nanoseconds a cell at which a search of the whole grid would have been quicker.
pub(super) const BUDGET: usize = 24;
/// The estimated nanoseconds to sweep a row besides its cells, or to look at a visit.
const STEP_NANOS: usize = 10;

/// The totals that may lag behind those below them: in `rows`, the cone above `cols`.
struct Stale {
    rows: Range<usize>,
    cols: Range<usize>,
}

impl<G: Gain> Flow<'_, G> {
    /// Returns false if it gave up. Either way the distances are lost.
    #[inline(always)]
    pub(super) fn tighten(&mut self, budget: usize, meter: &mut Meter) -> Result<bool, Stopped> {
        let (mut top, cols) = (self.visits_by_row.len() - 1, self.pitch - 1);
        meter.copy(&self.gains[self.bottom..], &mut self.distances[self.bottom..][..cols])?;
        let (mut height, mut spent) = (SHORTEST_BAND, 0);
        while top > 1 {
            let band = top.saturating_sub(height).max(1)..top;
            for piece in pieces(band.start * self.pitch..band.end * self.pitch, STRIDE) {
                meter.tick(piece.len())?;
                self.distances[piece].fill(G::default());
            }
            let (mut stale, mut deepest) = (Stale { rows: band.clone(), cols: 0..cols }, band.end);
            while !stale.rows.is_empty() {
                if spent >= budget.saturating_mul(self.gains.len()) {
                    return Ok(false);
                }
                self.sweep_up(&stale, &mut spent, meter)?;
                stale = self.follow_robots(stale.rows, &mut spent, meter)?;
                deepest = deepest.max(stale.rows.end);
            }
            // This band's changes spread down to the row `deepest`. The next band is made as tall
            // as they were deep, so that sweeping such rows again costs no more than the band
            // itself.
            (top, height) = (band.start, SHORTEST_BAND.max(deepest - band.end));
        }
        for index in 1..self.visits.len() {
            self.visits[index].potential = self.exit_total(index);
            meter.tick(STEP_NANOS)?;
        }
        std::mem::swap(&mut self.potentials, &mut self.distances);
        Ok(true)
    }

    #[inline(always)]
    fn sweep_up(
        &mut self,
        stale: &Stale,
        spent: &mut usize,
        meter: &mut Meter,
    ) -> Result<(), Stopped> {
        // Rounding the columns out to whole vectors is quicker than a scalar remainder.
        const ROUNDED: usize = 32;
        let Range { start: mut left, end: mut right } = stale.cols;
        for row in stale.rows.clone().rev() {
            (left, right) = (left.saturating_sub(1), right + 1);
            let cols =
                left / ROUNDED * ROUNDED..right.next_multiple_of(ROUNDED).min(self.pitch - 1);
            let first = row * self.pitch + 1;
            for piece in pieces(first + cols.start..first + cols.end, STRIDE) {
                let nodes = with_best_below(self.distances, self.pitch, piece.clone());
                for ((total, below), &gain) in nodes.zip(&self.gains[piece.clone()]) {
                    let best = below.plus(gain).greater(*total);
                    *total = if gain.is_dead() { G::DEAD } else { best };
                }
                let nanos = STEP_NANOS + piece.len() * size_of::<G>() / 8;
                *spent += nanos;
                meter.tick(nanos)?;
            }
        }
        Ok(())
    }

    /// Raises the cells that robots enter to the totals of the exits that they came from, through
    /// `rows` and for as long as any rises.
    #[inline(always)]
    fn follow_robots(
        &mut self,
        rows: Range<usize>,
        spent: &mut usize,
        meter: &mut Meter,
    ) -> Result<Stale, Stopped> {
        let (mut left, mut right, mut last_raised_row) = (usize::MAX, 0, 0);
        let mut row = rows.start;
        while row < rows.end.max(last_raised_row + 1).min(self.visits_by_row.len() - 1) {
            let mut index = self.visits_by_row[row] as usize;
            while index != 0 {
                let (total, visit) = (self.exit_total(index), &self.visits[index]);
                let first = self.below(visit.cell as usize, 0);
                for (step, below) in self.distances[first..first + 3].iter_mut().enumerate() {
                    if (visit.leaving[step] > 0) & total.beats(*below) {
                        *below = total;
                        let col = first + step - (row + 1) * self.pitch - 1;
                        (left, right, last_raised_row) =
                            (left.min(col), right.max(col + 1), row + 1);
                    }
                }
                index = visit.next_in_row as usize;
                *spent += STEP_NANOS;
                meter.tick(STEP_NANOS)?;
            }
            row += 1;
        }
        Ok(Stale { rows: rows.start..last_raised_row, cols: left..right })
    }

    /// The best total from a visit's exit: on downwards, or back through the cell.
    #[inline(always)]
    fn exit_total(&self, index: usize) -> G {
        let visit = &self.visits[index];
        let cell = visit.cell as usize;
        if cell >= self.bottom {
            return G::default();
        }
        let below = &self.distances[self.below(cell, 0)..][..3];
        let down = below[0].greater(below[1]).greater(below[2]);
        let back = self.distances[cell].plus(visit.refund());
        if visit.robots > 0 { down.greater(back) } else { down }
    }
}
