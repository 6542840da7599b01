//! The kernel for any steps among a few states, too few to fill a vector.
//!
//! The tables of steps are written out as a matrix, with a penalty for each state and source. The
//! row of sums stays in scalar registers, and each state tries its sources in an unrolled loop:
//!
//! ```text
//! sums[state] = min over sources of (above[source] + penalties[state][source]) + cost[state]
//! ```
//!
//! For totals on 2 to 7 states, that is 2 to 4 times as fast as the general kernel.

use std::array;
use std::hint::select_unpredictable as select;
use std::ops::Range;

use fearless_simd::Level;

use super::job::SweepJob;
use super::kernel::{Kernel, Tile, first_of, in_registers, register_loop};
use super::lanes::Lanes;
use super::sum::Sum;
use super::table::Table;
use crate::Stopped;
use crate::checkpoint::{Meter, STRIDE};
use crate::grid::pieces;

pub const MOST_STATES: usize = 7;

/// The instance of a function that is unrolled for a number of states.
macro_rules! unrolled {
    ($function:ident::<$lanes:ty>, $states:expr) => {
        unrolled!($function, $lanes, $states, 1 2 3 4 5 6 7)
    };
    ($function:ident, $lanes:ty, $states:expr, $($count:literal)*) => {{
        let instances: [_; MOST_STATES] = [$($function::<$lanes, $count>),*];
        instances[$states - 1]
    }};
}

pub struct FewStates<S> {
    /// By state, and then by source. Dead where a step is forbidden.
    penalties: [[S; MOST_STATES]; MOST_STATES],
    /// Whether no step is longer than one state, so that each state has three sources to try.
    tridiagonal: bool,
}

impl<S: Sum> FewStates<S> {
    pub fn new(job: &SweepJob) -> Self {
        let mut penalties = [[S::DEAD; MOST_STATES]; MOST_STATES];
        for (state, penalties) in penalties[..job.states].iter_mut().enumerate() {
            let steps = job.steps_to(state);
            for (source, penalty) in penalties[..job.states].iter_mut().enumerate() {
                *penalty = steps.penalty(state as isize - source as isize);
            }
        }
        let (left, right) = job.reach();
        Self { penalties, tridiagonal: left.max(right) <= 1 }
    }
}

impl<L: Lanes> Kernel<L> for FewStates<L::Sum> {
    fn relative_cost(&self) -> usize {
        MOST_STATES
    }

    fn advance(&self, level: Level, table: &mut Table<L::Sum>, tile: Tile) -> bool {
        in_registers::<L, _>(level, self, unrolled!(advance::<L::Sum>, table.width()), table, tile)
    }

    fn walk_up(
        &self,
        table: &Table<L::Sum>,
        first_state: usize,
        end: usize,
        path: &mut [u32],
        meter: &mut Meter,
    ) -> Result<(), Stopped> {
        debug_assert_eq!(first_state, 0, "a table of so few states holds them all");
        unrolled!(walk_up::<L::Sum>, table.width())(self, table, end, path, meter)
    }
}

fn advance<S: Sum, const STATES: usize>(
    kernel: &FewStates<S>,
    table: &mut Table<S>,
    rows: Range<usize>,
    costs: &[S],
) {
    let penalties: [[S; STATES]; STATES] =
        array::from_fn(|state| first_of(&kernel.penalties[state]));
    if STATES <= 2 || kernel.tridiagonal {
        register_loop(table, rows, costs, |above, state| {
            arrival(above, &penalties[state], state, 1)
        });
    } else {
        register_loop(table, rows, costs, |above, state| {
            arrival(above, &penalties[state], state, STATES)
        });
    }
}

/// The lowest cost of arriving at `state` from the sources within `reach` of it.
#[inline(always)]
fn arrival<S: Sum, const STATES: usize>(
    above: &[S; STATES],
    penalties: &[S; STATES],
    state: usize,
    reach: usize,
) -> S {
    let mut least = above[state].plus(penalties[state]);
    for source in 0..STATES {
        if (1..=reach).contains(&source.abs_diff(state)) {
            least = least.lesser(above[source].plus(penalties[source]));
        }
    }
    least
}

fn walk_up<S: Sum, const STATES: usize>(
    kernel: &FewStates<S>,
    table: &Table<S>,
    mut state: usize,
    path: &mut [u32],
    meter: &mut Meter,
) -> Result<(), Stopped> {
    for from_end in pieces(0..path.len(), STRIDE) {
        meter.tick(2 * STATES * from_end.len())?;
        for row in (path.len() - from_end.end..path.len() - from_end.start).rev() {
            let above: [S; STATES] = first_of(table.row(row));
            let penalties = &kernel.penalties[state];
            let mut least = above[0].plus(penalties[0]);
            state = 0;
            for source in 1..STATES {
                let sum = above[source].plus(penalties[source]);
                state = select(sum < least, source, state);
                least = sum.lesser(least);
            }
            path[row] = state as u32;
        }
    }
    Ok(())
}
