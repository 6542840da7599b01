//! The kernel for any steps. It gives each table of steps to the method that suits it.
//!
//! | table | method | time for each state |
//! |---|---|---|
//! | few steps | [`Stencil`] | its steps, in vectors across the states |
//! | many steps, all with one penalty | [`Doubling`] | the logarithm of its width |
//! | many steps, with a convex penalty | [`Bisection`] | the logarithm of the row |
//! | any other, or one that few states use | a scan | its width, in vectors across the sources |
//!
//! The last three work on a whole row, and leave their results in a row of *arrivals*. The stencil
//! takes the lesser of those and its own steps, if it has any, and the cells are added in the same
//! pass. A job with only a few states goes to [`FewStates`] instead, and one with a wide table for
//! each state to [`Matrix`].

use std::ops::Range;

use fearless_simd::{Level, dispatch};

use super::best_paths::{Attempt, Swept, best_paths};
use super::bisection::Bisection;
use super::doubling::Doubling;
use super::few_states::{FewStates, MOST_STATES};
use super::job::{Side, SweepJob};
use super::kernel::{Kernel, Tile, in_runs};
use super::lanes::{Doubles, Floats, Integers, Lanes, Longs};
use super::matrix::Matrix;
use super::penalties::{Curve, Penalties};
use super::stencil::{Seeded, Stencil};
use super::sum::Sum;
use super::table::Table;
use super::two_rows::TwoRows;
use crate::checkpoint::Meter;
use crate::grid::dispatch_256;
use crate::solve::attempt::{AttemptError, in_narrowest_lanes};
use crate::solve::no_path::DeadEnd;
use crate::{CellType, Error, Stopped};

/// The widest tables for which trying each step beats doubling, and bisection.
const WIDEST_FLAT_STENCIL: usize = 6;
const WIDEST_CONVEX_STENCIL: usize = 49;
/// The most steps in the stencil of a lone table. More would leave too long between two ticks.
const LARGEST_STENCIL: usize = 1024;
/// The same for several tables, where each step may take a penalty for each state.
const LARGEST_SHARED_STENCIL: usize = 64;
/// Doubling or bisecting takes about as long for each state as scanning this many steps.
const WHOLE_ROW_COST: usize = 64;

/// The attempts to make for any steps, from the narrowest lanes to the widest.
pub fn general_attempts(job: &SweepJob) -> &'static [Attempt] {
    match (job.exact, job.grid.cell_type()) {
        (true, _) => &[attempt::<Integers>, attempt::<Longs>],
        (false, _) if TwoRows::suits(job) => &[two_rows],
        (false, CellType::F32) => &[real_attempt::<Floats>, real_attempt::<Doubles>],
        (false, _) => &[real_attempt::<Doubles>],
    }
}

/// Where all paths stop, for a job that has none.
pub fn dead_end(job: SweepJob, meter: &mut Meter) -> Result<DeadEnd, Error> {
    let job = SweepJob {
        ends: &[],
        with_path: false,
        seeks_dead_row: true,
        ..job.without_needless_steps()
    };
    let out_of_range = |meter: &mut Meter| job.out_of_range(meter);
    let swept = in_narrowest_lanes(&job, general_attempts(&job), out_of_range, meter)?;
    Ok(swept.err().unwrap_or(DeadEnd::End))
}

/// With no penalty, no sum of `f32` cells can outgrow an `f64`.
fn two_rows(job: &SweepJob, meter: &mut Meter) -> Result<Swept, AttemptError> {
    best_paths(job, &mut TwoRows::new(job, &General::new(job, meter)?), meter)
}

fn real_attempt<L: Lanes<Sum = f64>>(
    job: &SweepJob,
    meter: &mut Meter,
) -> Result<Swept, AttemptError> {
    if job.states > MOST_STATES && Matrix::suits(job) {
        L::accept(job).ok_or(AttemptError::Outgrown)?;
        return best_paths::<L>(job, &mut Matrix::new(job, meter)?, meter);
    }
    attempt::<L>(job, meter)
}

fn attempt<L: Lanes>(job: &SweepJob, meter: &mut Meter) -> Result<Swept, AttemptError> {
    // The penalties must be known to fit before they are converted.
    L::accept(job).ok_or(AttemptError::Outgrown)?;
    if job.states <= MOST_STATES {
        return best_paths::<L>(job, &mut FewStates::new(job), meter);
    }
    best_paths::<L>(job, &mut General::new(job, meter)?, meter)
}

struct General<'a, S> {
    level: Level,
    tables: Vec<Penalties<S>>,
    state_tables: &'a [u32],
    stencil: Stencil<S>,
    wide_tables: Vec<WideTable<S>>,
    doubling: Doubling<S>,
    /// For each side and state: what the wide tables found, or dead for the stencil's states.
    arrivals: [Vec<S>; 2],
    /// The arrivals of one wide table at all states, from which those of its own states are picked.
    unpicked: Vec<S>,
}

/// A table that is not in the stencil.
struct WideTable<S> {
    index: usize,
    method: Method<S>,
    /// The states that use it, in order. Empty if all do.
    states: Vec<u32>,
}

enum Method<S> {
    Doubling,
    Bisection(Bisection<S>),
    Scan,
}

impl<'a, S: Sum> General<'a, S> {
    fn new(job: &SweepJob<'a>, meter: &mut Meter) -> Result<Self, Error> {
        let states = job.states;
        let state_tables = job.state_steps;
        let mut tables = meter.with_capacity(job.steps.len())?;
        for &steps in job.steps {
            tables.push(Penalties::new(steps, meter)?);
        }
        let mut users = meter.filled(tables.len(), 0)?;
        users[0] = states - state_tables.len();
        for &table in state_tables {
            users[table as usize] += 1;
            meter.tick(2)?;
        }

        let mut in_stencil = meter.filled(tables.len(), None)?;
        let lengths = fill_stencil(&tables, &users, &mut in_stencil, meter)?;
        let stencil = Stencil::new(&lengths, &in_stencil, &users, state_tables, meter)?;

        let wide = (0..tables.len()).filter(|&index| in_stencil[index].is_none());
        let mut wide_tables = meter.with_capacity(wide.clone().count())?;
        let mut widest_doubled = 0;
        for index in wide {
            let table = &tables[index];
            let scan_cost = users[index].saturating_mul(table.width() + WHOLE_ROW_COST);
            let method = match table.curve {
                _ if scan_cost / WHOLE_ROW_COST < states => Method::Scan,
                Curve::Irregular => Method::Scan,
                Curve::Convex => Method::Bisection(Bisection::new(table, states, meter)?),
                Curve::Flat => {
                    widest_doubled = widest_doubled.max(table.width());
                    Method::Doubling
                }
            };
            let states = meter.with_capacity(users[index].min(state_tables.len()))?;
            wide_tables.push(WideTable { index, method, states });
            meter.tick(50)?;
        }
        for (state, &table) in state_tables.iter().enumerate() {
            if let Ok(wide) = wide_tables.binary_search_by_key(&(table as usize), |wide| wide.index)
            {
                wide_tables[wide].states.push(state as u32);
            }
            meter.tick(10)?;
        }

        let mut row_if = |needed| meter.filled(if needed { states } else { 0 }, S::DEAD);
        let any_wide = !wide_tables.is_empty();
        let arrivals = [
            row_if(any_wide && job.sides.contains(&Side::Max))?,
            row_if(any_wide && job.sides.contains(&Side::Min))?,
        ];
        let unpicked = row_if(any_wide && !state_tables.is_empty())?;
        let doubling = match widest_doubled {
            0 => Doubling::default(),
            width => Doubling::new(states, width, meter)?,
        };
        let level = job.level;
        Ok(Self { level, tables, state_tables, stencil, wide_tables, doubling, arrivals, unpicked })
    }

    /// Not generic over the cells, so that lanes with the same sums share its code.
    fn find_arrivals(
        &mut self,
        above: &[S],
        cols: Range<usize>,
        first_state: usize,
        side: Side,
        meter: &mut Meter,
    ) -> Result<(), Stopped> {
        let arrivals = &mut self.arrivals[side as usize][first_state..];
        for WideTable { index, method, states } in &mut self.wide_tables {
            let steps = &self.tables[*index];
            let doubling = &mut self.doubling;
            if states.is_empty() {
                let arrivals = &mut arrivals[cols.clone()];
                method.arrive(self.level, steps, doubling, above, cols.clone(), arrivals, meter)?;
                continue;
            }
            let [start, end] = [cols.start, cols.end]
                .map(|col| states.partition_point(|&state| (state as usize) < first_state + col));
            let own_cols = states[start..end].iter().map(|&state| state as usize - first_state);
            meter.tick(50)?;
            if let Method::Scan = method {
                scan(self.level, steps, above, own_cols, arrivals, 0, meter)?;
            } else {
                let unpicked = &mut self.unpicked[cols.clone()];
                method.arrive(self.level, steps, doubling, above, cols.clone(), unpicked, meter)?;
                for col in own_cols {
                    arrivals[col] = self.unpicked[col];
                    meter.tick(1)?;
                }
            }
        }
        Ok(())
    }
}

/// Picks the tables for the stencil, those with the fewest steps first. Returns its lengths.
fn fill_stencil<'a, S: Sum>(
    tables: &'a [Penalties<S>],
    users: &[usize],
    in_stencil: &mut [Option<&'a Penalties<S>>],
    meter: &mut Meter,
) -> Result<Vec<isize>, Error> {
    let is_lone = users.iter().filter(|&&users| users > 0).count() == 1;
    let is_candidate = |table: &Penalties<S>| match table.curve {
        // Beside other tables, a flat one would be doubled over their states too.
        Curve::Flat if is_lone => table.allowed <= WIDEST_FLAT_STENCIL,
        Curve::Flat | Curve::Convex => table.allowed <= WIDEST_CONVEX_STENCIL,
        Curve::Irregular => table.allowed <= LARGEST_STENCIL,
    };
    let mut candidates = meter.with_capacity(tables.len())?;
    let indexed = tables.iter().enumerate().filter(|(_, table)| is_candidate(table));
    candidates.extend(indexed.map(|(index, table)| (table.allowed, index)));
    candidates.sort_unstable();

    // Every state pays for every length in the stencil, so it may hold only a few more than the
    // average state needs.
    let needed: u64 =
        candidates.iter().map(|&(allowed, index)| users[index] as u64 * allowed as u64).sum();
    let average = (needed / users.iter().sum::<usize>() as u64) as usize;
    let most = if is_lone { average } else { LARGEST_SHARED_STENCIL.min(2 * average + 8) };

    let mut lengths = meter.with_capacity(most + 1)?;
    for (_, index) in candidates {
        let table = &tables[index];
        let known = lengths.len();
        for length in table.first..=table.last {
            if !table.of(length).is_dead() && !lengths[..known].contains(&length) {
                lengths.push(length);
            }
            meter.tick(2 + known)?;
            if lengths.len() > most {
                break;
            }
        }
        if lengths.len() > most {
            lengths.truncate(known);
        } else {
            in_stencil[index] = Some(table);
        }
    }
    Ok(lengths)
}

impl<S: Sum> Method<S> {
    /// Writes the lowest cost of arriving at each of `cols` from the row `above`.
    #[expect(clippy::too_many_arguments, reason = "it only passes them on")]
    fn arrive(
        &mut self,
        level: Level,
        steps: &Penalties<S>,
        doubling: &mut Doubling<S>,
        above: &[S],
        cols: Range<usize>,
        arrivals: &mut [S],
        meter: &mut Meter,
    ) -> Result<(), Stopped> {
        match self {
            Self::Doubling => {
                dispatch!(level, _ => doubling.arrive(steps, above, cols, arrivals, meter))
            }
            Self::Bisection(bisection) => {
                dispatch_256!(level, _ => bisection.arrive(steps, above, cols, arrivals, meter))
            }
            Self::Scan => scan(level, steps, above, cols.clone(), arrivals, cols.start, meter),
        }
    }
}

/// Tries every step to each of `cols`. `arrivals` begins at the column `first_col`.
fn scan<S: Sum>(
    level: Level,
    steps: &Penalties<S>,
    above: &[S],
    cols: impl Iterator<Item = usize>,
    arrivals: &mut [S],
    first_col: usize,
    meter: &mut Meter,
) -> Result<(), Stopped> {
    dispatch!(level, _ => {
        for col in cols {
            arrivals[col - first_col] = steps.arrival(above, col, meter)?;
            meter.tick(10)?;
        }
        Ok(())
    })
}

impl<L: Lanes> Kernel<L> for General<'_, L::Sum> {
    fn margin(&self) -> usize {
        self.stencil.margin
    }

    fn relative_cost(&self) -> usize {
        1 + self.stencil.terms() / 2
    }

    fn prepares_rows(&self) -> bool {
        !self.wide_tables.is_empty()
    }

    fn prepare_row(
        &mut self,
        above: &[L::Sum],
        cols: Range<usize>,
        first_state: usize,
        side: Side,
        meter: &mut Meter,
    ) -> Result<(), Stopped> {
        self.find_arrivals(above, cols, first_state, side, meter)
    }

    fn advance(&self, level: Level, table: &mut Table<L::Sum>, tile: Tile) -> bool {
        let seeded = Seeded::new(&self.stencil, &self.arrivals[tile.side as usize]);
        dispatch!(level, simd => in_runs::<_, L>(simd, &seeded, table, tile))
    }

    #[inline(always)]
    fn came_from(
        &self,
        above: &[L::Sum],
        col: usize,
        state: usize,
        meter: &mut Meter,
    ) -> Result<usize, Stopped> {
        let above = &above[self.stencil.margin..above.len() - self.stencil.margin];
        let steps = &self.tables[self.state_tables.get(state).map_or(0, |&table| table as usize)];
        let source = steps.best_source(above, col, 0..above.len(), meter)?;
        Ok(source.expect("a live sum has a live source"))
    }
}
