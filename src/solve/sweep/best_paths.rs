//! Runs a kernel down the grid, band by band, and traces the best path back up.
//!
//! Going down, it skips the states that no start can have reached, and those that can reach no end.
//!
//! Keeping every sum for the way back would take far more memory than the grid. So the sweep saves
//! one row of sums in each *interval* of rows. On the way back it recomputes, from the saved row,
//! only the states that could lead to the path: a *cone* that widens by one step for each row up.
//! A small job saves more rows, or all of them, since time then matters more than memory.

use std::ops::Range;

use fearless_simd::dispatch;

use super::job::{Side, SweepJob};
use super::kernel::{Kernel, Tile};
use super::lanes::Lanes;
use super::reader::Reader;
use super::sum::Sum;
use super::table::Table;
use crate::checkpoint::{Meter, STRIDE};
use crate::grid::{decode, pieces};
use crate::solve::attempt::AttemptError;
use crate::solve::no_path::DeadEnd;
use crate::solve::total::ScoredPath;
use crate::{Error, Stopped};

/// The rows that are read together. Rebased sums are lowered once a band.
const BAND: usize = 64;
/// For small jobs with a path. A cone, too, is computed as a stack of rectangles of this height.
const SHORT_BAND: usize = BAND / 2;
/// The top row and the first band are summed before any check, so they must always fit.
const TALLEST_REBASED_BAND: usize = 192;
const _: () = assert!((1 + TALLEST_REBASED_BAND) * 255 < u16::DEAD as usize);
/// Up to this many states, a cone would be the whole row. So for a path every sum is kept.
const NARROW: usize = 16;
/// Up to this much memory for a path, it is better to save time than memory.
const MODEST_BYTES: usize = 16 << 20;
/// The same for a kernel that takes long over each sum.
const GENEROUS_BYTES: usize = 128 << 20;
/// How far ahead cells are asked for: along whole rows, and down a cone.
const PREFETCH_BYTES: usize = 4096;
const PREFETCH_ROWS: usize = 6;

/// Solves a job with one kernel, in one type of lane.
pub type Attempt = fn(&SweepJob, &mut Meter) -> Result<Swept, AttemptError>;

/// The paths, or where all paths stop. Only a job that seeks the dead row is told of one.
pub type Swept = Result<BestPaths, DeadEnd>;

/// A path for each side that the job asked for.
#[derive(Default)]
pub struct BestPaths {
    pub max: Option<ScoredPath>,
    pub min: Option<ScoredPath>,
}

impl BestPaths {
    pub fn set(&mut self, side: Side, path: ScoredPath) {
        match side {
            Side::Max => self.max = Some(path),
            Side::Min => self.min = Some(path),
        }
    }
}

pub fn best_paths<L: Lanes>(
    job: &SweepJob,
    kernel: &mut dyn Kernel<L>,
    meter: &mut Meter,
) -> Result<Swept, AttemptError> {
    let mut sweep = Sweep::new(job, kernel, meter)?;
    let mut passes = Vec::with_capacity(2);
    for &side in job.sides {
        passes.push(sweep.pass(side, meter)?);
    }
    if let Some(row) = sweep.descend(&mut passes, meter)? {
        return Ok(Err(DeadEnd::Row(row)));
    }

    let rows = job.grid.rows();
    let mut paths = BestPaths::default();
    for pass in &passes {
        let bottom = pass.table.row(rows - 1);
        let end = match job.ends {
            [] => lowest_best(bottom, 0..bottom.len(), meter)?,
            ends => lowest_best(bottom, ends.iter().map(|&end| end as usize), meter)?,
        };
        let Some(end) = end else { return Ok(Err(DeadEnd::End)) };
        let total = L::total(bottom[end], pass.base, pass.side, rows);
        let cols = if job.with_path { sweep.trace(pass, end, meter)? } else { Vec::new() };
        paths.set(pass.side, ScoredPath { total, cols });
    }
    Ok(Ok(paths))
}

/// The sums of one objective.
struct Pass<S> {
    side: Side,
    table: Table<S>,
    /// The state in the table's column 0.
    first_state: usize,
    /// What has been taken off every sum.
    base: i64,
    /// The row above each interval.
    saved: Vec<S>,
}

impl<S> Pass<S> {
    fn new(side: Side, table: Table<S>) -> Self {
        Self { side, table, first_state: 0, base: 0, saved: Vec::new() }
    }
}

struct Sweep<'a, L: Lanes> {
    job: &'a SweepJob<'a>,
    kernel: &'a mut dyn Kernel<L>,
    reader: Reader<'a, L>,
    band_rows: usize,
    /// The rows between two saved ones, if any are saved. It is a multiple of `band_rows`.
    interval: Option<usize>,
}

impl<'a, L: Lanes> Sweep<'a, L> {
    fn new(
        job: &'a SweepJob<'a>,
        kernel: &'a mut dyn Kernel<L>,
        meter: &mut Meter,
    ) -> Result<Self, AttemptError> {
        let rows = job.grid.rows();
        let states = job.states;
        let spare_bytes = if kernel.is_costly() { GENEROUS_BYTES } else { MODEST_BYTES };
        let may_spend_memory = job.with_path
            && !L::REBASED
            && rows.saturating_mul(states) <= spare_bytes / size_of::<L::Sum>();
        let band_rows = match (states.max(job.grid.cols()) <= NARROW, L::REBASED) {
            _ if job.seeks_dead_row => 1,
            // Taller bands spread a narrow grid's cost per band over more cells.
            (true, true) => TALLEST_REBASED_BAND,
            (true, false) => 8 * BAND,
            // Saving twice as many rows halves the width of the cones.
            (false, _) if may_spend_memory => SHORT_BAND,
            (false, _) => BAND,
        };
        // Where the cones are whole rows, tracing would compute every sum a second time.
        let keeps_all =
            states <= NARROW || (may_spend_memory && cone_width(job, SHORT_BAND) == states);
        let interval = (job.with_path && !keeps_all).then(|| Self::interval(job, band_rows));
        Ok(Self { job, kernel, reader: Reader::new(job, band_rows, meter)?, band_rows, interval })
    }

    /// A longer interval means fewer saved rows but a larger cone, so it doubles while that saves
    /// memory. For an hour of speech, that makes 1.5 GB into 110 MB.
    fn interval(job: &SweepJob, band_rows: usize) -> usize {
        let saved = |interval: usize| (job.grid.rows() / interval).saturating_mul(job.states);
        let sums = |interval: usize| {
            saved(interval).saturating_add(interval.saturating_mul(cone_width(job, interval)))
        };
        let mut interval = band_rows;
        // A cone is not rebased, so rebased sums fit it for one band only.
        while !L::REBASED
            && saved(interval) > MODEST_BYTES / size_of::<L::Sum>()
            && sums(2 * interval) < sums(interval)
        {
            interval *= 2;
        }
        interval
    }

    fn pass(&self, side: Side, meter: &mut Meter) -> Result<Pass<L::Sum>, Error> {
        let rows = self.job.grid.rows();
        let states = self.job.states;
        let margin = self.kernel.margin();
        // With one state there is only one path, so no sums are needed to trace it.
        if self.job.with_path && self.interval.is_none() && states > 1 {
            return Ok(Pass::new(side, Table::full(rows, states, margin, meter)?));
        }
        let saved_rows = self.interval.map_or(0, |interval| (rows - 1).div_ceil(interval));
        let saved = meter.with_capacity(saved_rows.saturating_mul(states))?;
        Ok(Pass { saved, ..Pass::new(side, Table::rolling(states, margin, meter)?) })
    }

    /// Returns the first row with no live sum, if the job seeks that.
    fn descend(
        &mut self,
        passes: &mut [Pass<L::Sum>],
        meter: &mut Meter,
    ) -> Result<Option<usize>, AttemptError> {
        let job = self.job;
        let rows = self.job.grid.rows();
        self.fill_top_row(passes, meter)?;
        // Rebasing looks at every sum, so it must not meet the stale ones of skipped states.
        let skips = !L::REBASED && job.states > NARROW;
        let (starts, ends) = match skips {
            true => (span(job.starts, job.states, meter)?, span(job.ends, job.states, meter)?),
            false => (0..job.states, 0..job.states),
        };
        let (left, right) = job.reach();
        for band in pieces(1..rows, self.band_rows) {
            if job.seeks_dead_row && is_dead(passes[0].table.row(band.start - 1), meter)? {
                return Ok(Some(band.start - 1));
            }
            let saves = self.interval.is_some_and(|every| (band.start - 1).is_multiple_of(every));
            for pass in passes.iter_mut() {
                let above = pass.table.row_mut(band.start - 1);
                if L::REBASED && band.start > 1 {
                    let sums = bytemuck::cast_slice_mut(above);
                    pass.base += dispatch!(job.level, _ => rebase(sums, self.band_rows, meter))?;
                }
                if saves {
                    for piece in above.chunks(STRIDE) {
                        pass.saved.extend_from_slice(piece);
                        meter.tick(size_of_val(piece) / 2)?;
                    }
                }
            }
            // States that no start has reached are still dead, as they should be. Those that reach
            // no end keep stale sums, but only other such states ever read them.
            let reached = widen(&starts, (left, right), band.end - 1);
            let leading_to_ends = widen(&ends, (right, left), rows - 1 - band.start);
            let end = reached.end.min(leading_to_ends.end).min(job.states);
            let states = reached.start.max(leading_to_ends.start).min(end)..end;
            self.reader.check_skipped(band.clone(), states.clone(), meter)?;
            if !states.is_empty() {
                self.advance(passes, band.clone(), band.start, states, meter)?;
            }
            meter.tick(20)?;
        }
        let is_last_dead = job.seeks_dead_row && is_dead(passes[0].table.row(rows - 1), meter)?;
        Ok(is_last_dead.then_some(rows - 1))
    }

    fn fill_top_row(
        &mut self,
        passes: &mut [Pass<L::Sum>],
        meter: &mut Meter,
    ) -> Result<(), AttemptError> {
        let all = 0..self.job.states;
        let starts = self.job.starts;
        self.reader.check_top_row(meter)?;
        let mut top = self.reader.band(0..1, all.clone(), meter)?;
        for states in pieces(all, STRIDE) {
            let (cells, _) = top.tile(0..1, states.clone())?;
            for pass in passes.iter_mut() {
                let sums = &mut pass.table.row_mut(0)[states.clone()];
                for (sum, cell) in sums.iter_mut().zip(decode(cells)) {
                    *sum = L::cost(cell, pass.side);
                }
            }
            meter.tick(2 * states.len())?;
        }
        for pass in passes.iter_mut().filter(|_| !starts.is_empty()) {
            meter.scope(|meter| keep_only(pass.table.row_mut(0), starts, meter))?;
        }
        Ok(())
    }

    /// Computes `states` in the grid's rows `band`, into the tables' rows from `first_row` on.
    fn advance(
        &mut self,
        passes: &mut [Pass<L::Sum>],
        band: Range<usize>,
        first_row: usize,
        states: Range<usize>,
        meter: &mut Meter,
    ) -> Result<(), AttemptError> {
        let job = self.job;
        let kernel = &mut *self.kernel;
        let cost = kernel.relative_cost();
        let prepares_rows = kernel.prepares_rows();
        // A costly kernel gets smaller tiles, since it cannot tick within one.
        let tile_cells = kernel.tile_cells() >> (cost / 32 + 1).ilog2();
        let tile_rows = match states.len() {
            width if prepares_rows || width > tile_cells => 1,
            width if band.len() * width <= tile_cells => band.len(),
            width => 1 << (tile_cells / width).ilog2(),
        };
        let is_cone = 2 * states.len() < job.states;
        let mut band_cells = self.reader.band(band.clone(), states.clone(), meter)?;
        for rows in pieces(0..band.len(), tile_rows) {
            let table_rows = first_row + rows.start..first_row + rows.end;
            for pass in passes.iter().filter(|_| prepares_rows) {
                let cols = states.start - pass.first_state..states.end - pass.first_state;
                let above = pass.table.row(table_rows.start - 1);
                kernel.prepare_row(above, cols, pass.first_state, pass.side, meter)?;
            }
            for states in pieces(states.clone(), tile_cells) {
                let (cells, pitch) = band_cells.tile(rows.clone(), states.clone())?;
                let ahead = if is_cone { PREFETCH_ROWS * pitch } else { PREFETCH_BYTES };
                for &mut Pass { ref mut table, first_state, side, .. } in passes.iter_mut() {
                    let rows = table_rows.clone();
                    let cols = states.start - first_state..states.end - first_state;
                    let nanos = cost * rows.len() * (4 + cols.len() * size_of::<L::Sum>() / 8);
                    let tile = Tile { rows, cols, first_state, side, cells, pitch, ahead };
                    if kernel.advance(job.level, table, tile) && job.sides.len() == 1 {
                        return Err(AttemptError::Outgrown);
                    }
                    meter.tick(nanos)?;
                }
            }
        }
        Ok(())
    }

    /// The best path that ends in the state `end`. Each tie goes to the lowest state.
    fn trace(
        &mut self,
        pass: &Pass<L::Sum>,
        end: usize,
        meter: &mut Meter,
    ) -> Result<Vec<u32>, AttemptError> {
        let job = self.job;
        let rows = self.job.grid.rows();
        let mut path = meter.filled(rows, end as u32)?;
        if job.states == 1 {
            return Ok(path);
        }
        let Some(interval) = self.interval else {
            self.kernel.walk_up(&pass.table, 0, end, &mut path[..rows - 1], meter)?;
            return Ok(path);
        };
        let height = interval.min(rows - 1);
        let width = cone_width(job, height);
        let (left, right) = job.reach();
        meter.scope(|meter| {
            let table = Table::full(height + 1, width, self.kernel.margin(), meter)?;
            let mut cone = [Pass::new(pass.side, table)];
            for (index, saved) in pass.saved.chunks_exact(job.states).enumerate().rev() {
                let top = index * interval;
                let bottom = (top + interval).min(rows - 1);
                let end = path[bottom] as usize;
                let first =
                    end.saturating_sub(height.saturating_mul(right)).min(job.states - width);
                cone[0].first_state = first;
                meter.copy(&saved[first..], cone[0].table.row_mut(0))?;
                // The walk up does not need the bottom row, but a whole band is quicker to compute.
                for band in pieces(top + 1..bottom + 1, SHORT_BAND) {
                    let reach = widen(&(end..end + 1), (right, left), bottom - band.start);
                    let states = reach.start..reach.end.min(job.states);
                    self.advance(&mut cone, band.clone(), band.start - top, states, meter)?;
                }
                self.kernel.walk_up(&cone[0].table, first, end, &mut path[top..bottom], meter)?;
            }
            Ok(path)
        })
    }
}

/// The states that can lead to one state in `steps` steps.
fn cone_width(job: &SweepJob, steps: usize) -> usize {
    let (left, right) = job.reach();
    steps.saturating_mul(left + right).min(job.states - 1) + 1
}

/// `states`, and all that lie within some `steps` of them, each of at most `left` or `right`.
fn widen(states: &Range<usize>, (left, right): (usize, usize), steps: usize) -> Range<usize> {
    states.start.saturating_sub(steps.saturating_mul(left))
        ..states.end.saturating_add(steps.saturating_mul(right))
}

/// From the lowest of the `listed` states to the highest. An empty list stands for all `states`.
fn span(listed: &[u32], states: usize, meter: &mut Meter) -> Result<Range<usize>, Stopped> {
    let mut lowest = u32::MAX;
    let mut highest = 0;
    for &state in listed {
        lowest = lowest.min(state);
        highest = highest.max(state);
        meter.tick(1)?;
    }
    Ok(if listed.is_empty() { 0..states } else { lowest as usize..highest as usize + 1 })
}

fn is_dead<S: Sum>(sums: &[S], meter: &mut Meter) -> Result<bool, Stopped> {
    for piece in sums.chunks(STRIDE) {
        if !piece.iter().all(|sum| sum.is_dead()) {
            return Ok(false);
        }
        meter.tick(piece.len())?;
    }
    Ok(true)
}

/// Makes every sum dead, except those of `states`.
fn keep_only<S: Sum>(sums: &mut [S], states: &[u32], meter: &mut Meter) -> Result<(), Error> {
    let mut kept = meter.filled(sums.len(), S::DEAD)?;
    for &state in states {
        kept[state as usize] = sums[state as usize];
        meter.tick(5)?;
    }
    Ok(meter.copy(&kept, sums)?)
}

/// The lowest of the `states` that have the least sum among them, unless all are dead.
fn lowest_best<S: Sum>(
    sums: &[S],
    states: impl Iterator<Item = usize>,
    meter: &mut Meter,
) -> Result<Option<usize>, Stopped> {
    let mut best = (S::DEAD, 0);
    for state in states {
        if (sums[state], state) < best {
            best = (sums[state], state);
        }
        meter.tick(2)?;
    }
    Ok((!best.0.is_dead()).then_some(best.1))
}

/// Takes the least sum off all of them and returns it, if they then have room for another band.
#[inline(always)]
fn rebase(sums: &mut [u16], band_rows: usize, meter: &mut Meter) -> Result<i64, AttemptError> {
    // One more than a dead sum wraps to zero, which leaves it out of the greatest.
    let mut least = u16::MAX;
    let mut past_greatest = 0;
    for piece in sums.chunks(STRIDE) {
        for &sum in piece {
            least = least.min(sum);
            past_greatest = past_greatest.max(sum.wrapping_add(1));
        }
        meter.tick(piece.len() / 4)?;
    }
    if usize::from(past_greatest - least) + band_rows * usize::from(u8::MAX)
        > usize::from(u16::DEAD)
    {
        return Err(AttemptError::Outgrown);
    }
    for piece in sums.chunks_mut(STRIDE) {
        for sum in piece.iter_mut() {
            *sum -= if sum.is_dead() { 0 } else { least };
        }
        meter.tick(piece.len() / 4)?;
    }
    Ok(least.into())
}
