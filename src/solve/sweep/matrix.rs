//! The kernel for a transition matrix of reals: a wide table of steps for each state.
//!
//! ```text
//! arrival[state] = min over sources of (above[source] + penalty[source][state])
//! ```
//!
//! The matrix is cut into squares, and those that forbid every step are left out. The others are
//! too many for the cache, and few of them matter in any one row. A source's sum plus its least
//! penalty in a square bounds all that it can offer there. So the sources with the lowest bounds go
//! first, and another is tried only if its bound could beat one of the arrivals so far. That
//! changes no sum.

use std::hint::select_unpredictable;
use std::ops::Range;

use fearless_simd::{Level, dispatch, f64x4, prelude::*};

use super::job::{Side, SweepJob};
use super::kernel::{Kernel, Tile, write_costs};
use super::lanes::Lanes;
use super::table::Table;
use crate::checkpoint::Meter;
use crate::grid::Number;
use crate::{Error, Stopped};

const DEAD: f64 = f64::INFINITY;
const LANES: usize = 4;
/// The sources of a square, and its states.
const SIDE: usize = 16;
/// Tables that span fewer lengths than this are quicker in the stencil.
const NARROWEST: usize = 48;

/// A value for each source or state of a square.
#[derive(Clone, Copy)]
#[repr(align(32))]
struct Line([f64; SIDE]);

const DEAD_LINE: Line = Line([DEAD; SIDE]);

type Vectors<S> = [f64x4<S>; SIDE / LANES];

impl Line {
    #[inline(always)]
    fn load<S: Simd>(&self, simd: S) -> Vectors<S> {
        let parts = self.0.as_chunks::<LANES>().0;
        let mut vectors = [f64x4::splat(simd, 0.0); SIDE / LANES];
        for (vector, part) in vectors.iter_mut().zip(parts) {
            *vector = f64x4::load_array_ref(simd, part);
        }
        vectors
    }
}

#[derive(Clone, Copy)]
struct Square {
    /// Each source's least penalty.
    least_penalties: Line,
    /// Its line of sources.
    sources: usize,
}

impl Square {
    /// The least that each source can offer to any of the states.
    #[inline(always)]
    fn bounds<S: Simd>(&self, simd: S, above: &[Line]) -> Vectors<S> {
        let mut bounds = self.least_penalties.load(simd);
        for (bound, sums) in bounds.iter_mut().zip(above[self.sources].load(simd)) {
            *bound += sums;
        }
        bounds
    }
}

/// A square that might still lower an arrival, with the least of its sources' bounds.
#[derive(Clone, Copy, Default)]
struct Candidate {
    square: usize,
    bound: f64,
}

pub struct Matrix<'a> {
    job: &'a SweepJob<'a>,
    /// For each line of states, where its squares begin, and at last where they all end.
    first_squares: Vec<usize>,
    squares: Vec<Square>,
    /// For each square and source, the penalties of the steps to its states.
    penalties: Vec<[Line; SIDE]>,
    /// The row above, with all its states.
    above: Vec<Line>,
    arrivals: Vec<Line>,
    candidates: Vec<Candidate>,
}

impl<'a> Matrix<'a> {
    /// Whether few states share a table, and the tables are wide.
    pub fn suits(job: &SweepJob) -> bool {
        let is_wide = || {
            let (left, right) = job.reach();
            left + right >= NARROWEST.min(job.states)
        };
        !job.state_steps.is_empty() && 2 * job.steps.len() >= job.states && is_wide()
    }

    pub fn new(job: &'a SweepJob<'a>, meter: &mut Meter) -> Result<Self, Error> {
        let lines = job.states.div_ceil(SIDE);
        let mut matrix = Self {
            job,
            first_squares: meter.with_capacity(lines + 1)?,
            squares: Vec::new(),
            penalties: Vec::new(),
            above: meter.filled(lines, DEAD_LINE)?,
            arrivals: meter.filled(lines, DEAD_LINE)?,
            candidates: meter.filled(lines, Candidate::default())?,
        };
        // For each line of sources, its square among those of the current line of states.
        let mut squares = meter.filled(lines, 0)?;
        for line in 0..lines {
            let first_square = matrix.squares.len();
            matrix.first_squares.push(first_square);
            for state in line * SIDE..job.states.min((line + 1) * SIDE) {
                for (source, penalty) in job.sources_of(state) {
                    let square = &mut squares[source / SIDE];
                    if *square <= first_square {
                        matrix.add_square(source / SIDE, meter)?;
                        *square = matrix.squares.len();
                    }
                    matrix.penalties[*square - 1][source % SIDE].0[state % SIDE] = penalty;
                    let least = &mut matrix.squares[*square - 1].least_penalties.0[source % SIDE];
                    *least = least.lesser(penalty);
                    meter.tick(5)?;
                }
                meter.tick(job.steps_to(state).width())?;
            }
        }
        matrix.first_squares.push(matrix.squares.len());
        // The last line may have lanes with no state. Dead, they would always be its worst.
        let last_states = job.states - (lines - 1) * SIDE;
        for penalties in matrix.penalties[matrix.first_squares[lines - 1]..].as_flattened_mut() {
            let first = penalties.0[0];
            penalties.0[last_states..].fill(first);
            meter.tick(5)?;
        }
        Ok(matrix)
    }

    fn add_square(&mut self, sources: usize, meter: &mut Meter) -> Result<(), Error> {
        meter.push(&mut self.squares, Square { least_penalties: DEAD_LINE, sources })?;
        meter.push(&mut self.penalties, [DEAD_LINE; SIDE])?;
        Ok(meter.tick(1000)?)
    }

    /// Takes the row `above`, which begins with the state `first_state`, and finds the arrivals at
    /// `states`. Both types of cell share its code.
    fn find_arrivals(
        &mut self,
        above: &[f64],
        first_state: usize,
        states: Range<usize>,
        meter: &mut Meter,
    ) -> Result<(), Stopped> {
        // In a cone, sums outside it are stale. But no step leads from there to the cone's states.
        for (state, &sum) in (first_state..).zip(above) {
            self.above[state / SIDE].0[state % SIDE] = sum;
        }
        dispatch!(self.job.level, simd => {
            for line in states.start / SIDE..states.end.div_ceil(SIDE) {
                let squares = self.first_squares[line]..self.first_squares[line + 1];
                meter.tick(20 + 30 * squares.len())?;
                self.arrive(simd, line, squares);
            }
            Ok(())
        })
    }

    /// Finds the arrivals at one line of states, which has these `squares`.
    #[inline(always)]
    fn arrive<S: Simd>(&mut self, simd: S, line: usize, squares: Range<usize>) {
        let mut lowest = DEAD;
        let mut first = None;
        for (square, candidate) in squares.clone().zip(&mut self.candidates) {
            let [a, b, c, d] = self.squares[square].bounds(simd, &self.above);
            let bound = a.min(b).min(c.min(d)).reduce_min();
            *candidate = Candidate { square, bound };
            first = select_unpredictable(bound < lowest, Some(square), first);
            lowest = lowest.lesser(bound);
        }
        let mut arrivals = DEAD_LINE.load(simd);
        if let Some(first) = first {
            for source in 0..SIDE {
                self.try_source(simd, first, source, &mut arrivals);
            }
            self.candidates[first - squares.start].bound = DEAD;
        }
        // Each square's best source comes next. That leaves few others, and takes no branch that
        // could be mispredicted.
        let mut count = self.keep_candidates(squares.len(), worst(arrivals));
        for &Candidate { square, bound } in &self.candidates[..count] {
            let best = self.sources_within(simd, square, bound).trailing_zeros() as usize;
            self.try_source(simd, square, best, &mut arrivals);
        }
        count = self.keep_candidates(count, worst(arrivals));
        for candidates in self.candidates[..count].chunks(u64::BITS as usize / SIDE) {
            let limit = worst(arrivals).lesser(f64::MAX);
            let mut sources = 0;
            for (index, candidate) in candidates.iter().enumerate() {
                sources |= self.sources_within(simd, candidate.square, limit) << (index * SIDE);
            }
            while sources != 0 {
                let source = sources.trailing_zeros() as usize;
                sources &= sources - 1;
                self.try_source(simd, candidates[source / SIDE].square, source, &mut arrivals);
            }
        }
        for (part, arrivals) in self.arrivals[line].0.as_chunks_mut().0.iter_mut().zip(arrivals) {
            arrivals.store_array(part);
        }
    }

    /// Of the first `count` candidates, moves those with a bound below `limit` to the front, and counts them.
    #[inline(always)]
    fn keep_candidates(&mut self, count: usize, limit: f64) -> usize {
        let mut kept = 0;
        for index in 0..count {
            let candidate = self.candidates[index];
            self.candidates[kept] = candidate;
            kept += usize::from(candidate.bound < limit);
        }
        kept
    }

    /// A bit for each source of a square whose bound is at most `limit`.
    #[inline(always)]
    fn sources_within<S: Simd>(&self, simd: S, square: usize, limit: f64) -> u64 {
        let mut sources = 0;
        for (index, bounds) in
            self.squares[square].bounds(simd, &self.above).into_iter().enumerate()
        {
            sources |= bounds.simd_le(limit).to_bitmask() << (index * LANES);
        }
        sources
    }

    #[inline(always)]
    fn try_source<S: Simd>(
        &self,
        simd: S,
        square: usize,
        source: usize,
        arrivals: &mut Vectors<S>,
    ) {
        let sum = self.above[self.squares[square].sources].0[source % SIDE];
        for (arrival, penalties) in
            arrivals.iter_mut().zip(self.penalties[square][source % SIDE].load(simd))
        {
            *arrival = arrival.min(penalties + sum);
        }
    }
}

#[inline(always)]
fn worst<S: Simd>([a, b, c, d]: Vectors<S>) -> f64 {
    a.max(b).max(c.max(d)).reduce_max()
}

impl<L: Lanes<Sum = f64>> Kernel<L> for Matrix<'_> {
    fn is_costly(&self) -> bool {
        true
    }

    fn prepares_rows(&self) -> bool {
        true
    }

    fn prepare_row(
        &mut self,
        above: &[f64],
        cols: Range<usize>,
        first_state: usize,
        _: Side,
        meter: &mut Meter,
    ) -> Result<(), Stopped> {
        self.find_arrivals(
            above,
            first_state,
            first_state + cols.start..first_state + cols.end,
            meter,
        )
    }

    fn advance(&self, level: Level, table: &mut Table<f64>, tile: Tile) -> bool {
        let sums = &mut table.row_mut(tile.rows.start)[tile.cols.clone()];
        let met_infinity = write_costs::<L>(level, tile.cells, tile.side, sums);
        for (state, sum) in (tile.first_state + tile.cols.start..).zip(sums) {
            *sum += self.arrivals[state / SIDE].0[state % SIDE];
        }
        met_infinity
    }

    fn came_from(
        &self,
        above: &[f64],
        col: usize,
        state: usize,
        meter: &mut Meter,
    ) -> Result<usize, Stopped> {
        let above = &above[1..above.len() - 1];
        let first_state = state - col;
        let mut best = (DEAD, 0);
        for (source, penalty) in self.job.sources_of(state) {
            let source = source.wrapping_sub(first_state);
            let sum = above.get(source).map_or(DEAD, |sum| sum + penalty);
            if sum < best.0 {
                best = (sum, source);
            }
        }
        meter.tick(2 * self.job.steps_to(state).width())?;
        Ok(best.1)
    }
}
