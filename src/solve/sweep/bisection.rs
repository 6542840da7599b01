//! Long steps with a convex penalty, in a time that grows with the logarithm of the row.
//!
//! Under a convex penalty, two steps that cross cost at least as much as the same two uncrossed. So
//! the best source never moves left as the state moves right. The middle state's best source
//! therefore splits the candidates between the states to its left and those to its right, and so on
//! in each half.
//!
//! Bisection goes down to blocks of 16 states. A block then tries, in vectors, every source between
//! its own *anchor*, the best source of its first state, and that of the next block.

use std::ops::Range;

use super::kernel::first_of;
use super::penalties::Penalties;
use super::sum::Sum;
use crate::checkpoint::{Meter, STRIDE};
use crate::grid::pieces;
use crate::{Error, Stopped};

const BLOCK: usize = 16;

pub struct Bisection<S> {
    /// The penalties from the first length to the last, with `BLOCK` dead ones on both sides.
    by_length: Vec<S>,
    anchors: Vec<usize>,
}

impl<S: Sum> Bisection<S> {
    /// For rows of at most `states`.
    pub fn new(steps: &Penalties<S>, states: usize, meter: &mut Meter) -> Result<Self, Error> {
        let mut by_length = meter.filled(steps.width() + 2 * BLOCK, S::DEAD)?;
        for (penalty, length) in by_length[BLOCK..].iter_mut().zip(steps.first..=steps.last) {
            *penalty = steps.of(length);
            meter.tick(2)?;
        }
        Ok(Self { by_length, anchors: meter.filled(states.div_ceil(BLOCK) + 1, 0)? })
    }

    /// Writes the lowest cost of arriving at each of `cols` from the row `above`.
    #[inline(always)]
    pub fn arrive(
        &mut self,
        steps: &Penalties<S>,
        above: &[S],
        cols: Range<usize>,
        arrivals: &mut [S],
        meter: &mut Meter,
    ) -> Result<(), Stopped> {
        debug_assert_eq!(arrivals.len(), cols.len());
        let anchors = &mut self.anchors;
        let blocks = cols.len().div_ceil(BLOCK);
        anchors[0] = 0;
        anchors[blocks] = above.len() - 1;
        for halving in (0..blocks.next_power_of_two().ilog2()).rev() {
            let gap = 1 << halving;
            for block in (gap..blocks).step_by(2 * gap) {
                let from = anchors[block - gap];
                let to = anchors[blocks.min(block + gap)];
                let col = cols.start + block * BLOCK;
                // If all sources in reach of this state are dead, any of them splits the live ones.
                let in_reach = col.saturating_add_signed(-steps.last).clamp(from, to);
                anchors[block] =
                    steps.best_source(above, col, from..to + 1, meter)?.unwrap_or(in_reach);
                meter.tick(10)?;
            }
        }
        for (block, arrivals) in arrivals.chunks_mut(BLOCK).enumerate() {
            let col = cols.start + block * BLOCK;
            let sources = steps.sources(col..col + BLOCK, anchors[block]..anchors[block + 1] + 1);
            // Where the step from the source 0 to `col` would be in `by_length`.
            let origin = (BLOCK + col).wrapping_add_signed(-steps.first);
            let mut best = [S::DEAD; BLOCK];
            for sources in pieces(sources, STRIDE) {
                meter.tick(4 * sources.len())?;
                for source in sources {
                    let penalties: [S; BLOCK] = first_of(&self.by_length[origin - source..]);
                    for lane in 0..BLOCK {
                        best[lane] = best[lane].lesser(above[source].plus(penalties[lane]));
                    }
                }
            }
            match arrivals.first_chunk_mut() {
                Some(whole) => *whole = best,
                None => {
                    let last = best;
                    arrivals.copy_from_slice(&last[..arrivals.len()]);
                }
            }
            meter.tick(BLOCK)?;
        }
        Ok(())
    }
}
