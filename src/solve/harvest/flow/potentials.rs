//! The potentials that guide the search: for each node, no less than its best total to the bottom.

use std::ops::Range;

use super::gain::Gain;
use super::network::Flow;
use crate::Stopped;
use crate::checkpoint::{Meter, STRIDE};
use crate::grid::pieces;
use crate::solve::attempt::AttemptError;

impl<G: Gain> Flow<'_, G> {
    /// Finds each cell's best total to the bottom, and marks the cells that have none as dead.
    #[inline(always)]
    pub(super) fn set_first_potentials(&mut self, meter: &mut Meter) -> Result<(), AttemptError> {
        let pitch = self.pitch;
        let cols = self.pitch - 1;
        meter.copy(&self.gains[self.bottom..], &mut self.potentials[self.bottom..][..cols])?;
        for row_start in (pitch + 1..self.bottom).step_by(pitch).rev() {
            for piece in pieces(row_start..row_start + cols, STRIDE) {
                let gains = &mut self.gains[piece.clone()];
                let (has_dead, greatest) = sweep_row(self.potentials, pitch, piece.start, gains);
                if G::outgrows(greatest) {
                    return Err(AttemptError::Outgrown);
                }
                if has_dead {
                    for (gain, potential) in gains.iter_mut().zip(&self.potentials[piece.clone()]) {
                        *gain = if potential.is_dead() { G::DEAD } else { *gain };
                    }
                }
                meter.tick(10 + piece.len())?;
            }
        }
        Ok(())
    }

    /// Folds the last search, whose way had the length `loss`, into the potentials. That keeps
    /// reduced costs from being negative on the arcs that its robot has reversed.
    #[inline(always)]
    pub(super) fn update_potentials(&mut self, loss: G, meter: &mut Meter) -> Result<(), Stopped> {
        let updated = |potential: G, distance: G| {
            if distance.key() < loss.key() {
                potential.minus(loss.minus(distance))
            } else {
                potential
            }
        };
        for piece in pieces(0..self.gains.len(), STRIDE) {
            let nodes =
                self.potentials[piece.clone()].iter_mut().zip(&self.distances[piece.clone()]);
            for (potential, distance) in nodes {
                *potential = updated(*potential, *distance);
            }
            meter.tick(piece.len())?;
        }
        for visit in &mut self.visits {
            visit.potential = updated(visit.potential, visit.distance);
            meter.tick(2)?;
        }
        Ok(())
    }

    /// Makes every node unseen, for a new search.
    #[inline(always)]
    pub(super) fn forget_distances(&mut self, meter: &mut Meter) -> Result<(), Stopped> {
        for distances in self.distances.chunks_mut(STRIDE) {
            distances.fill(G::UNSEEN);
            meter.tick(distances.len())?;
        }
        for visit in &mut self.visits {
            visit.distance = G::UNSEEN;
            meter.tick(2)?;
        }
        Ok(())
    }
}

/// Sets the totals of the cells from `first`, which have these `gains`, by the arcs that lead down.
/// Returns whether any is dead, and the greatest.
#[inline(always)]
pub(super) fn sweep_row<G: Gain>(
    totals: &mut [G],
    pitch: usize,
    first: usize,
    gains: &[G],
) -> (bool, G) {
    // Counting vectorises in every type, where the least of several reals does not.
    let mut dead = 0u32;
    let mut greatest = G::default();
    let nodes = with_best_below(totals, pitch, first..first + gains.len());
    for ((total, below), &gain) in nodes.zip(gains) {
        *total = if below.is_dead() | gain.is_dead() { G::DEAD } else { below.plus(gain) };
        dead += u32::from(total.is_dead());
        greatest = greatest.greater(*total);
    }
    (dead > 0, greatest)
}

/// Each of the `cells` of one row in `totals`, with the best of the three totals below it.
#[inline(always)]
pub(super) fn with_best_below<G: Gain>(
    totals: &mut [G],
    pitch: usize,
    cells: Range<usize>,
) -> impl Iterator<Item = (&mut G, G)> {
    let (here, below) = totals[cells.start..].split_at_mut(pitch - 1);
    let below = &below[..cells.len() + 2];
    let moves = below.iter().zip(&below[1..]).zip(&below[2..]);
    here.iter_mut().zip(moves.map(|((&left, &middle), &right)| left.greater(middle).greater(right)))
}
