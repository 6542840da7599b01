//! Sweeps under ever better bounds until one sweep is exact, and traces its path back.

use std::ops::Range;

use fearless_simd::{Level, Simd, dispatch};

use super::chain::{Chain, State};
use super::costs::FrameCosts;
use super::front::{DEAD, Front, Row};
use super::snapshots::Snapshots;
use crate::Error;
use crate::checkpoint::Meter;
use crate::grid::Number;
use crate::solve::attempt::AttemptError;
use crate::solve::no_path::DeadEnd;

/// A beam that may have lost the best path is tried again this many times as wide.
const WIDENING: f64 = 4.0;
/// That is done only if it costs at most this share of the exact sweep that it might shorten.
const WIDENING_SHARE: f64 = 0.125;

/// What decides the search's time and memory. The cost that it finds does not depend on it.
#[derive(Clone, Copy, Debug)]
pub struct Tuning {
    /// How far behind a row's best the first sweep keeps states. It has to cover the skip of a
    /// long phrase.
    pub beam: f64,
    /// Up to this many tokens, one sweep of all states is quicker than two of fewer.
    pub most_unpruned_tokens: usize,
    /// The steps from one pruning to the next, and at least from one saved row to the next in a
    /// pruned sweep. Both are powers of two.
    pub prune_interval: usize,
    pub save_interval: usize,
    /// The budget for the rows that a whole sweep saves. Each level of tracing has a quarter of it.
    pub snapshot_bytes: usize,
}

impl Default for Tuning {
    fn default() -> Self {
        Self {
            beam: 300.0,
            most_unpruned_tokens: 128,
            prune_interval: 8,
            save_interval: 64,
            snapshot_bytes: 32 << 20,
        }
    }
}

/// Which states a sweep keeps.
#[derive(Clone, Copy)]
struct Goal {
    /// The state to reach in the last step.
    target: State,
    /// No state may cost more than this.
    bound: f64,
    /// Nor this much more than its row's best.
    beam: f64,
}

/// What a sweep came to.
struct Swept {
    /// The target's sum, which is dead if no path was found.
    sum: f64,
    /// The blocks that were computed.
    work: usize,
}

pub struct Search<'a> {
    chain: &'a Chain,
    costs: FrameCosts<'a>,
    front: Front<'a>,
    level: Level,
    tuning: Tuning,
}

impl<'a> Search<'a> {
    pub fn new(
        chain: &'a Chain,
        costs: FrameCosts<'a>,
        level: Level,
        tuning: Tuning,
        meter: &mut Meter,
    ) -> Result<Self, Error> {
        Ok(Self { chain, costs, front: Front::new(chain, meter)?, level, tuning })
    }

    /// The least cost, and its path's state in each frame. A tie goes to the lowest state in the
    /// last frame, and from there backwards.
    pub fn best_path(
        &mut self,
        meter: &mut Meter,
    ) -> Result<Option<(f64, Vec<State>)>, AttemptError> {
        let steps = 0..self.costs.steps();
        let frames = steps.len() - 2;
        if self.chain.fewest_frames() > frames {
            return Ok(None);
        }
        let target = State::blank(self.chain.tokens());
        let is_pruned = self.chain.tokens() > self.tuning.most_unpruned_tokens;
        let beam = if is_pruned { self.tuning.beam } else { f64::INFINITY };
        let mut goal = Goal { target, bound: f64::MAX, beam };
        let interval = if is_pruned { self.tuning.save_interval } else { 1 };
        let mut saved = Snapshots::new(interval, self.tuning.snapshot_bytes);
        if !is_pruned {
            saved.reserve((steps.len() + 1).min(1 << 16), self.chain.links.len(), meter)?;
        }
        let sum = loop {
            saved.clear(interval);
            let swept = self.sweep(Row::START, steps.clone(), goal, &mut saved, meter)?;
            // A beam drops only states that cost more than its width.
            if swept.sum <= goal.beam {
                break swept.sum;
            }
            goal.bound = goal.bound.lesser(swept.sum);
            goal.beam = self.next_beam(goal, swept.work);
        };
        if sum == DEAD {
            return Ok(None);
        }
        let mut path = meter.filled(frames, target)?;
        self.trace(&saved, steps, (target, sum), &mut path, meter)?;
        Ok(Some((sum, path)))
    }

    /// A wider beam, or an infinite one for the exact sweep, after a beam that took this `work`.
    fn next_beam(&self, Goal { bound, beam, .. }: Goal, work: usize) -> f64 {
        // A window is about as wide as the costs that it spans. In the exact sweep they fall from
        // the whole bound to nothing.
        let all_blocks = self.costs.steps() as f64 * self.chain.links.len() as f64;
        let work = work.max(self.costs.steps()) as f64;
        let exact_work = all_blocks.lesser(work * (bound / 2.0 / beam));
        // The second test ends the widening where the costs are on another scale than the beam.
        let is_worthwhile = WIDENING * work <= WIDENING_SHARE * exact_work
            && beam < self.tuning.beam * WIDENING.powi(5);
        if is_worthwhile { WIDENING * beam } else { f64::INFINITY }
    }

    /// Where all paths stop, if [`best_path`](Self::best_path) finds none.
    pub fn dead_end(&mut self, meter: &mut Meter) -> Result<DeadEnd, AttemptError> {
        self.front.restore(Row::START, State::blank(self.chain.tokens()), meter)?;
        for step in 0..self.costs.steps() - 1 {
            let costs = self.costs.of(step, meter)?;
            let is_alive = dispatch!(self.level, simd => {
                let advanced = self.front.advance(simd, costs, f64::MAX, meter);
                advanced.map(|()| self.front.prune(simd, f64::MAX, 0))
            })?;
            if !is_alive {
                return Ok(DeadEnd::Row(step - 1));
            }
        }
        Ok(DeadEnd::End)
    }

    /// Takes `steps` from the row `start`.
    fn sweep(
        &mut self,
        start: Row,
        steps: Range<usize>,
        goal: Goal,
        saved: &mut Snapshots,
        meter: &mut Meter,
    ) -> Result<Swept, AttemptError> {
        self.front.restore(start, goal.target, meter)?;
        dispatch!(self.level, simd => self.sweep_in_vectors(simd, steps, goal, saved, meter))
    }

    #[inline(always)]
    fn sweep_in_vectors<S: Simd>(
        &mut self,
        simd: S,
        steps: Range<usize>,
        Goal { target, bound, beam }: Goal,
        saved: &mut Snapshots,
        meter: &mut Meter,
    ) -> Result<Swept, AttemptError> {
        let mut limit = bound;
        let mut work = 0;
        for step in steps.clone() {
            let taken = step - steps.start;
            if taken & (self.tuning.prune_interval - 1) == 0 {
                if beam < f64::INFINITY {
                    limit = bound.lesser(self.front.least(simd) + beam);
                }
                if !self.front.prune(simd, limit, self.first_in_time(target, steps.end - step)) {
                    return Ok(Swept { sum: DEAD, work });
                }
            }
            if saved.wants(taken) {
                saved.save(self.front.row(), meter)?;
            }
            // The last step may have to skip any number of phrases.
            let limit = if step + 1 == steps.end { bound } else { limit };
            self.front.advance(simd, self.costs.of(step, meter)?, limit, meter)?;
            work += self.front.row().blocks.len();
        }
        if saved.wants(steps.len()) {
            saved.save(self.front.row(), meter)?;
        }
        Ok(Swept { sum: self.front.row().sum(target), work })
    }

    /// No pair before this one can reach `target` in so many `steps`.
    fn first_in_time(&self, target: State, steps: usize) -> usize {
        let earlier = &self.chain.earliest[..target.pair()];
        let Some(&last) = earlier.last().filter(|_| !self.chain.may_skip) else { return 0 };
        // A step passes at most one token, so the search need not look further back.
        let nearest = earlier.len().saturating_sub(steps + 1);
        nearest + earlier[nearest..].partition_point(|&frames| (last - frames) as usize > steps)
    }

    /// Writes the path through `steps` that ends in a state with its sum. Returns the state from
    /// which it takes the first of them.
    ///
    /// Each interval between two `saved` rows is swept again. The sum at its end is now known, and
    /// is so tight a bound that few states are left.
    fn trace(
        &mut self,
        saved: &Snapshots,
        steps: Range<usize>,
        (mut state, mut sum): (State, f64),
        path: &mut [State],
        meter: &mut Meter,
    ) -> Result<State, AttemptError> {
        if saved.interval == 1 {
            for step in steps.clone().rev() {
                let taken = step - steps.start;
                if let Some(frame) = self.costs.frame_of(step) {
                    path[frame] = state;
                }
                state = self.before_skips(saved.after(taken + 1), state, meter)?;
                state = self.source(saved.after(taken), state);
                meter.tick(20)?;
            }
            return Ok(state);
        }
        meter.scope(|meter| {
            let mut finer = Snapshots::new(1, self.tuning.snapshot_bytes / 4);
            for first in steps.clone().step_by(saved.interval).rev() {
                let interval = first..steps.end.min(first + saved.interval);
                let start = saved.after(first - steps.start);
                let goal = Goal { target: state, bound: sum, beam: f64::INFINITY };
                finer.clear(1);
                self.sweep(start, interval.clone(), goal, &mut finer, meter)?;
                state = self.trace(&finer, interval, (state, sum), path, meter)?;
                sum = start.sum(state);
            }
            Ok(state)
        })
    }

    /// The state that a step led to, if a best path has skipped on from there to `state`.
    fn before_skips(&self, row: Row, mut state: State, meter: &mut Meter) -> Result<State, Error> {
        if state.is_token() || !self.chain.may_skip {
            return Ok(state);
        }
        let Some(gap) = self.chain.gap_at(state.pair()) else { return Ok(state) };
        for [before, gap] in self.chain.gaps[..=gap].array_windows().rev() {
            if row.sum(State::blank(before.pair)) + gap.skip != row.sum(state) {
                break;
            }
            state = State::blank(before.pair);
            meter.tick(10)?;
        }
        Ok(state)
    }

    /// The lowest of the best states in `row` from which a step leads to `state`.
    fn source(&self, row: Row, state: State) -> State {
        let longest = if state.is_token() && self.chain.may_jump(state.pair()) { 2 } else { 1 };
        let sources = (state.0.saturating_sub(longest)..=state.0).map(State);
        let better = |best, source| if row.sum(source) < row.sum(best) { source } else { best };
        sources.reduce(better).unwrap_or(state)
    }
}
