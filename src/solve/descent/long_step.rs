//! The kernel for any `max_step` and `step_penalty`. Its cost grows at most with the logarithm of
//! the step, in three ways:
//!
//! - With no penalty, the minimum over a window comes from windows of doubling length.
//! - With a penalty and a short step, each distance is tried in turn.
//! - With a penalty and a long step, the best predecessor never moves left as the column moves
//!   right, because the penalty is convex. Bisection finds it for every 16th column, and the columns
//!   between two of those need only the candidates between their two predecessors.

use std::ops::Range;

use fearless_simd::{Level, dispatch};

use super::Step;
use super::lanes::Sum;
use super::unit_step::read;
use crate::checkpoint::{Meter, STRIDE};
use crate::grid::pieces;
use crate::{Error, Stopped};

/// The longest step for which trying each distance beats bisection.
const SHORT_REACH: usize = 24;
/// The columns between two whose predecessor is found by bisection.
const BLOCK: usize = 16;
/// The columns that try each distance together, in registers.
const RUN: usize = 32;

pub(super) struct LongStep<S> {
    reach: usize,
    /// The penalty of each move from `-(reach + BLOCK)` to `reach + BLOCK`, dead past the reach.
    /// Empty if there is no penalty.
    penalties: Vec<S>,
    /// The row above with `reach` dead lanes on both sides, and room to double its windows.
    windows: [Vec<S>; 2],
    /// The best predecessor of every `BLOCK`th column.
    anchors: Vec<usize>,
}

impl<S: Sum> LongStep<S> {
    /// For rows of at most `width` columns.
    pub fn new(step: Step, width: usize, meter: &mut Meter) -> Result<Self, Error> {
        let Step { reach, penalty } = step;
        let mut kernel = Self {
            reach,
            penalties: Vec::new(),
            windows: [Vec::new(), Vec::new()],
            anchors: Vec::new(),
        };
        if penalty == 0.0 || reach <= SHORT_REACH {
            for window in &mut kernel.windows {
                *window = meter.filled(width + 2 * reach + RUN, S::DEAD)?;
            }
        } else {
            kernel.anchors = meter.filled(width.div_ceil(BLOCK) + 1, 0)?;
        }
        if penalty != 0.0 {
            kernel.penalties = meter.filled(2 * (reach + BLOCK) + 1, S::DEAD)?;
            for (index, slot) in kernel.penalties[BLOCK..=BLOCK + 2 * reach].iter_mut().enumerate()
            {
                let squared = (index.abs_diff(reach) as i64).pow(2);
                *slot = if S::IS_REAL {
                    S::from_f64(penalty * squared as f64)
                } else {
                    S::from_i64(penalty as i64 * squared)
                };
                meter.tick(2)?;
            }
        }
        Ok(kernel)
    }

    /// Writes the lowest cost of arriving at each column from the row `above`.
    pub fn arrive(
        &mut self,
        level: Level,
        above: &[S],
        sums: &mut [S],
        meter: &mut Meter,
    ) -> Result<(), Stopped> {
        dispatch!(level, _ => {
            if self.penalties.is_empty() {
                self.by_doubling(above, sums, meter)
            } else if self.reach <= SHORT_REACH {
                self.by_distance(above, sums, meter)
            } else {
                self.by_bisection(above, sums, meter)
            }
        })
    }

    /// The column that the leftmost best path to `col` comes from.
    pub fn came_from(&self, above: &[S], col: usize, meter: &mut Meter) -> Result<usize, Stopped> {
        let best = self.best_predecessor(above, col, 0..above.len(), meter)?;
        Ok(best.expect("a live sum has a live predecessor"))
    }

    #[inline(always)]
    fn pad(&mut self, above: &[S], meter: &mut Meter) -> Result<(), Stopped> {
        let (left, rest) = self.windows[0].split_at_mut(self.reach);
        let (middle, right) = rest.split_at_mut(above.len());
        for piece in left.chunks_mut(STRIDE).chain(right[..self.reach].chunks_mut(STRIDE)) {
            piece.fill(S::DEAD);
            meter.tick(piece.len())?;
        }
        meter.copy(above, middle)
    }

    #[inline(always)]
    fn by_doubling(
        &mut self,
        above: &[S],
        sums: &mut [S],
        meter: &mut Meter,
    ) -> Result<(), Stopped> {
        self.pad(above, meter)?;
        let window = 2 * self.reach + 1;
        let [minima, doubled] = &mut self.windows;
        let (mut span, mut len) = (1, above.len() + 2 * self.reach);
        while 2 * span < window {
            len -= span;
            lesser_of(&mut doubled[..len], minima, &minima[span..], meter)?;
            std::mem::swap(minima, doubled);
            span *= 2;
        }
        lesser_of(sums, minima, &minima[window - span..], meter)
    }

    #[inline(always)]
    fn by_distance(
        &mut self,
        above: &[S],
        sums: &mut [S],
        meter: &mut Meter,
    ) -> Result<(), Stopped> {
        self.pad(above, meter)?;
        let ([padded, arrivals], reach) = (&mut self.windows, self.reach);
        let penalties = &self.penalties[reach + BLOCK..][..=reach];
        let runs = &mut arrivals.as_chunks_mut::<RUN>().0[..sums.len().div_ceil(RUN)];
        for (run, arrivals) in runs.iter_mut().enumerate() {
            let sources = &padded[run * RUN..][..2 * reach + RUN];
            let mut best: [S; RUN] = read(&sources[reach..]);
            for (distance, &penalty) in penalties.iter().enumerate().skip(1) {
                let (left, right): ([S; RUN], [S; RUN]) =
                    (read(&sources[reach - distance..]), read(&sources[reach + distance..]));
                for lane in 0..RUN {
                    best[lane] = best[lane].lesser(left[lane].lesser(right[lane]).plus(penalty));
                }
            }
            *arrivals = best;
            meter.tick(8 * reach)?;
        }
        meter.copy(arrivals, sums)
    }

    #[inline(always)]
    fn by_bisection(
        &mut self,
        above: &[S],
        sums: &mut [S],
        meter: &mut Meter,
    ) -> Result<(), Stopped> {
        let (last_col, blocks) = (above.len() - 1, above.len().div_ceil(BLOCK));
        (self.anchors[0], self.anchors[blocks]) = (0, last_col);
        for halving in (0..blocks.next_power_of_two().ilog2()).rev() {
            let gap = 1 << halving;
            for block in (gap..blocks).step_by(2 * gap) {
                let (from, to) = (self.anchors[block - gap], self.anchors[blocks.min(block + gap)]);
                let col = block * BLOCK;
                // Where nothing reaches a column, no path crosses it either.
                let best = self.best_predecessor(above, col, from..to + 1, meter)?;
                self.anchors[block] = best.unwrap_or(col.clamp(from, to));
            }
        }
        for block in 0..blocks {
            // The last block overlaps the one before.
            let col = (block * BLOCK).min(sums.len() - BLOCK);
            let from = self.anchors[col / BLOCK].max(col.saturating_sub(self.reach));
            let to = (self.anchors[block + 1] + 1).min(col + BLOCK + self.reach);
            let mut best = [S::DEAD; BLOCK];
            for candidates in pieces(from..to, STRIDE) {
                meter.tick(4 * candidates.len())?;
                for source in candidates {
                    let penalties: [S; BLOCK] =
                        read(&self.penalties[self.reach + BLOCK + col - source..]);
                    for lane in 0..BLOCK {
                        best[lane] = best[lane].lesser(above[source].plus(penalties[lane]));
                    }
                }
            }
            sums[col..col + BLOCK].copy_from_slice(&best);
            meter.tick(BLOCK)?;
        }
        Ok(())
    }

    /// The leftmost of the best `candidates` to step to `col` from, if any can.
    #[inline(always)]
    fn best_predecessor(
        &self,
        above: &[S],
        col: usize,
        candidates: Range<usize>,
        meter: &mut Meter,
    ) -> Result<Option<usize>, Stopped> {
        const SCAN: usize = 64;
        let in_reach = candidates.start.max(col.saturating_sub(self.reach))
            ..candidates.end.min(col + self.reach + 1);
        let zeros = [S::default(); SCAN];
        let penalties = |sources: &Range<usize>| match self.penalties.is_empty() {
            true => &zeros[..sources.len()],
            false => &self.penalties[self.reach + BLOCK + sources.start - col..][..sources.len()],
        };
        let (mut least, mut holder) = (S::DEAD, 0..0);
        for sources in pieces(in_reach, SCAN) {
            let sum = least_sum(&above[sources.clone()], penalties(&sources));
            meter.tick(sources.len())?;
            if sum < least {
                (least, holder) = (sum, sources);
            }
        }
        if least.is_dead() {
            return Ok(None);
        }
        // A bit for each source, since a loop that can end early does not vectorise.
        let sums = above[holder.clone()].iter().zip(penalties(&holder)).enumerate();
        let best = sums.fold(0, |best, (index, (sum, &penalty))| {
            best | u64::from(sum.plus(penalty) == least) << index
        });
        Ok(Some(holder.start + best.trailing_zeros() as usize))
    }
}

/// Keeps eight running minima, since the compiler may not reorder a minimum of floats by itself.
#[inline(always)]
fn least_sum<S: Sum>(sums: &[S], penalties: &[S]) -> S {
    let ((sums, last_sums), (penalties, last_penalties)) =
        (sums.as_chunks::<8>(), penalties.as_chunks::<8>());
    let mut least = [S::DEAD; 8];
    for (sums, penalties) in sums.iter().zip(penalties) {
        for lane in 0..8 {
            least[lane] = least[lane].lesser(sums[lane].plus(penalties[lane]));
        }
    }
    let rest = last_sums.iter().zip(last_penalties).map(|(sum, &penalty)| sum.plus(penalty));
    rest.chain(least).fold(S::DEAD, S::lesser)
}

/// Sets each lane of `out` to the lesser of the same lanes of `first` and `second`.
#[inline(always)]
fn lesser_of<S: Sum>(
    out: &mut [S],
    first: &[S],
    second: &[S],
    meter: &mut Meter,
) -> Result<(), Stopped> {
    for lanes in pieces(0..out.len(), STRIDE) {
        let inputs = first[lanes.clone()].iter().zip(&second[lanes.clone()]);
        for (lane, (&a, &b)) in out[lanes.clone()].iter_mut().zip(inputs) {
            *lane = a.lesser(b);
        }
        meter.tick(10 + lanes.len() / 2)?;
    }
    Ok(())
}
