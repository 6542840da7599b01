//! Makes the potentials exact, by Dijkstra's method from the bottom row, a tile of cells at a time.
//!
//! With only the arcs that lead down, a cell's best total is its gain plus the best of the three
//! below, so one vectorised sweep finds them all. The arcs that lead back along the robots' paths
//! then raise some totals, which raise others above them, and so on.
//!
//! The order of those corrections decides the time. Sweeping the whole grid again would take a pass
//! for each turn of the most winding way, and a taller grid has more turns. But a total's
//! *shortfall*, its distance below the old potential, never falls along an arc. So the least
//! shortfall is final, as in Dijkstra's search. [`tiles`](super::tiles) wait in the order of the
//! least shortfall that has reached them, and the first is [settled](super::settle) whole. A tile
//! is settled a few times, or a dozen where many robots run side by side.
//!
//! With reals it may never end, if rounding has left a cycle that gains. So it must be able to give
//! up. It works in the search's array of distances, so the old potentials then still hold.

use super::back_arcs::BackArcs;
use super::gain::Gain;
use super::network::Flow;
use super::potentials::sweep_row;
use super::tiles::Tiles;
use crate::checkpoint::{Meter, STRIDE};
use crate::grid::pieces;
use crate::{Error, Stopped};

/// The estimated nanoseconds a cell at which a search of the whole grid would have been quicker.
pub(super) const BUDGET: usize = 64;

impl<G: Gain> Flow<'_, G> {
    /// Returns the estimated nanoseconds that the tiles took, or `None` if it gave up. Either way
    /// the distances are lost.
    #[inline(always)]
    pub(super) fn tighten(
        &mut self,
        budget: usize,
        meter: &mut Meter,
    ) -> Result<Option<usize>, Error> {
        let mut tiles = Tiles::new(self.rows(), self.pitch - 1, meter)?;
        let arcs = BackArcs::new(self, &tiles, meter)?;
        self.sweep_grid(meter)?;
        for arc in arcs.all() {
            let (target, total) = arc.follow(self.distances, self.pitch);
            if total.beats(self.distances[target]) {
                let (row, col) = self.position(arc.cell as usize);
                tiles.mark(row, col, self.shortfall(target, total));
            }
            meter.tick(20)?;
        }
        let allowed = budget.saturating_mul(self.gains.len());
        let mut nanos_left = allowed;
        while let Some(tile) = tiles.first() {
            if !self.settle(&tile, &mut tiles, &arcs, &mut nanos_left, meter)? {
                return Ok(None);
            }
        }
        for index in 1..self.visits.len() {
            self.visits[index].potential = self.exit_total(index);
            meter.tick(20)?;
        }
        std::mem::swap(&mut self.potentials, &mut self.distances);
        Ok(Some(allowed - nanos_left))
    }

    /// Finds each cell's best total by the arcs that lead down.
    #[inline(always)]
    fn sweep_grid(&mut self, meter: &mut Meter) -> Result<(), Stopped> {
        let pitch = self.pitch;
        let cols = self.pitch - 1;
        meter.copy(&self.gains[self.bottom..], &mut self.distances[self.bottom..][..cols])?;
        for row_start in (pitch + 1..self.bottom).step_by(pitch).rev() {
            for piece in pieces(row_start..row_start + cols, STRIDE) {
                sweep_row(self.distances, pitch, piece.start, &self.gains[piece.clone()]);
                meter.tick(10 + piece.len())?;
            }
        }
        Ok(())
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
