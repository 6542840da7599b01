//! Runs a kernel down the grid, band by band, and traces the best path back up.
//!
//! For a path, the sweep saves one row of sums per band. On the way back it recomputes only the
//! part of each band that could lead to the path: a cone that widens by one step per row.

use std::ops::Range;

use fearless_simd::dispatch;

use super::lanes::{Feed, Lanes, Sum};
use super::long_step::LongStep;
use super::table::Table;
use super::unit_step::Tile;
use super::{DescentSolution, Job, ScoredPath, Side, unit_step};
use crate::checkpoint::{Meter, STRIDE};
use crate::grid::{Bands, Number, decode, pieces};
use crate::solve::Halt;
use crate::{Error, Stopped};

/// The rows between two saved ones, and between two moves of the base.
const BAND: usize = 64;
/// The top row and the first band are summed before any check, so they must always fit.
const TALLEST_REBASED_BAND: usize = 192;
const _: () = assert!((1 + TALLEST_REBASED_BAND) * 255 < u16::DEAD as usize);
/// Up to this width a path's sums are all kept, since its cone would be the whole band.
const WIDEST_KEPT_WHOLE: usize = 16;
/// How far ahead cells are asked for: along whole rows, and down a cone.
const PREFETCH_BYTES: usize = 4096;
const PREFETCH_ROWS: usize = 6;

pub(super) fn sweep<L: Lanes>(
    job: &Job,
    meter: &mut Meter,
) -> Result<Option<DescentSolution>, Halt> {
    let mut sweep = Sweep::<L>::new(job, meter)?;
    let mut passes = Vec::with_capacity(2);
    for &side in job.sides {
        passes.push(sweep.pass(side, meter)?);
    }
    sweep.descend(&mut passes, meter)?;

    let rows = job.grid.rows();
    let mut solution = DescentSolution::default();
    for pass in &passes {
        let bottom = pass.table.row(rows - 1);
        let end = match job.end_col {
            Some(col) => col,
            None => leftmost_least(bottom, meter)?,
        };
        if bottom[end].is_dead() {
            return Ok(None);
        }
        let total = L::total(bottom[end], pass.base, pass.side, rows);
        let cols = if job.with_path { sweep.trace(pass, end, meter)? } else { Vec::new() };
        solution.set(pass.side, ScoredPath { total, cols });
    }
    Ok(Some(solution))
}

/// The sums of one objective.
struct Pass<S> {
    side: Side,
    table: Table<S>,
    /// What has been taken off every sum.
    base: i64,
    /// The row above each band.
    saved: Vec<S>,
}

struct Sweep<'a, L: Lanes> {
    job: &'a Job<'a>,
    band_rows: usize,
    keeps_whole: bool,
    bands: Bands<'a>,
    feed: Feed<L>,
    long_step: Option<LongStep<L::Sum>>,
}

impl<'a, L: Lanes> Sweep<'a, L> {
    /// The cells that one objective computes before the other's sums take their turn in the cache.
    const TILE: usize = 8 * STRIDE / size_of::<L::Cell>();

    fn new(job: &'a Job<'a>, meter: &mut Meter) -> Result<Self, Halt> {
        let accept = L::accept(job).ok_or(Halt::Outgrown)?;
        let (rows, cols) = (job.grid.rows(), job.grid.cols());
        // Taller bands spread a narrow grid's cost per band over more cells.
        let band_rows = match (cols <= WIDEST_KEPT_WHOLE, L::REBASED) {
            (false, _) => BAND,
            (true, true) => TALLEST_REBASED_BAND,
            (true, false) => 8 * BAND,
        };
        let needs_long_step = !L::REBASED && !job.step.is_unit();
        Ok(Self {
            job,
            band_rows,
            keeps_whole: job.with_path && cols <= WIDEST_KEPT_WHOLE,
            bands: Bands::new(job.grid, band_rows, meter)?,
            feed: Feed::new(job.level, accept, Self::TILE.min(rows.min(band_rows) * cols), meter)?,
            long_step: needs_long_step.then(|| LongStep::new(job.step, cols, meter)).transpose()?,
        })
    }

    fn pass(&self, side: Side, meter: &mut Meter) -> Result<Pass<L::Sum>, Error> {
        let (rows, cols) = (self.job.grid.rows(), self.job.grid.cols());
        if self.keeps_whole {
            return Ok(Pass {
                side,
                table: Table::full(rows, cols, meter)?,
                base: 0,
                saved: Vec::new(),
            });
        }
        let saved_rows = if self.job.with_path { (rows - 1).div_ceil(self.band_rows) } else { 0 };
        let saved = meter.with_capacity(saved_rows * cols)?;
        Ok(Pass { side, table: Table::rolling(cols, meter)?, base: 0, saved })
    }

    fn descend(&mut self, passes: &mut [Pass<L::Sum>], meter: &mut Meter) -> Result<(), Halt> {
        let (rows, cols) = (self.job.grid.rows(), self.job.grid.cols());
        self.enter(passes, meter)?;
        for band in pieces(1..rows, self.band_rows) {
            for pass in passes.iter_mut() {
                let above = pass.table.row_mut(band.start - 1);
                if L::REBASED && band.start > 1 {
                    pass.base += dispatch!(self.job.level, _ => rebase(bytemuck::cast_slice_mut(above), self.band_rows, meter))?;
                }
                if self.job.with_path && !self.keeps_whole {
                    for piece in above.chunks(STRIDE) {
                        pass.saved.extend_from_slice(piece);
                        meter.tick(size_of_val(piece) / 2)?;
                    }
                }
            }
            self.advance(passes, band.clone(), band.start, 0..cols, meter)?;
        }
        Ok(())
    }

    /// Fills in the top row.
    fn enter(&mut self, passes: &mut [Pass<L::Sum>], meter: &mut Meter) -> Result<(), Halt> {
        let top = self.bands.read(0..1, meter)?;
        for cols in pieces(0..self.job.grid.cols(), STRIDE) {
            let cells = self.feed.take(top, cols.clone())?;
            for pass in passes.iter_mut() {
                let sums = &mut pass.table.row_mut(0)[cols.clone()];
                for ((sum, cell), col) in sums.iter_mut().zip(decode(cells)).zip(cols.clone()) {
                    if self.job.start_col.is_none_or(|start| start == col) {
                        *sum = L::cost(cell, pass.side);
                    }
                }
            }
            meter.tick(2 * cols.len())?;
        }
        Ok(())
    }

    /// Computes the `window` of columns in the grid's `band`, into the tables from `first_row` on.
    fn advance(
        &mut self,
        passes: &mut [Pass<L::Sum>],
        band: Range<usize>,
        first_row: usize,
        window: Range<usize>,
        meter: &mut Meter,
    ) -> Result<(), Halt> {
        let (level, grid_cols, width) = (self.job.level, self.job.grid.cols(), window.len());
        let band_cells = self.bands.read(band.clone(), meter)?;
        let contiguous = width == grid_cols && self.long_step.is_none();
        let rows_at_once = if contiguous { (Self::TILE / width).max(1) } else { 1 };
        let ahead = if contiguous {
            PREFETCH_BYTES
        } else {
            PREFETCH_ROWS * grid_cols * size_of::<L::Cell>()
        };
        for rows in pieces(0..band.len(), rows_at_once) {
            let table_rows = first_row + rows.start..first_row + rows.end;
            for cols in pieces(0..width, Self::TILE) {
                let first_cell = rows.start * grid_cols + window.start + cols.start;
                let count = rows.len() * cols.len();
                let cells = self.feed.take(band_cells, first_cell..first_cell + count)?;
                for Pass { table, side, .. } in passes.iter_mut() {
                    match &mut self.long_step {
                        Some(long_step) if !L::REBASED => {
                            let (above, sums) = table.above_and_row(table_rows.start);
                            if cols.start == 0 {
                                long_step.arrive(level, &above[1..=width], sums, meter)?;
                            }
                            dispatch!(level, _ => add_costs::<L>(&mut sums[cols.clone()], cells, *side));
                        }
                        _ => {
                            let tile =
                                Tile { rows: table_rows.clone(), cols: cols.clone(), cells, ahead };
                            L::advance(level, table, tile, *side);
                        }
                    }
                    meter.tick(4 * rows.len() + count * size_of::<L::Sum>() / 8)?;
                }
            }
        }
        Ok(())
    }

    /// The leftmost best path that ends in the column `end`.
    fn trace(
        &mut self,
        pass: &Pass<L::Sum>,
        end: usize,
        meter: &mut Meter,
    ) -> Result<Vec<u32>, Halt> {
        let (rows, cols) = (self.job.grid.rows(), self.job.grid.cols());
        let mut path = meter.filled(rows, end as u32)?;
        if self.keeps_whole {
            self.walk_up(&pass.table, 0, end, &mut path[..rows - 1], meter)?;
            return Ok(path);
        }
        let tallest = self.band_rows.min(rows - 1);
        let half_width = tallest * self.job.step.reach;
        let width = cols.min(2 * half_width + 1);
        meter.scope(|meter| {
            let table = Table::full(tallest + 1, width, meter)?;
            let mut cone = [Pass { side: pass.side, table, base: 0, saved: Vec::new() }];
            let mut col = end;
            for (index, saved) in pass.saved.chunks_exact(cols).enumerate().rev() {
                let top = index * self.band_rows;
                let band = top + 1..rows.min(top + 1 + self.band_rows);
                let left = col.saturating_sub(half_width).min(cols - width);
                meter.copy(&saved[left..], cone[0].table.row_mut(0))?;
                self.advance(&mut cone, band.clone(), 1, left..left + width, meter)?;
                col =
                    self.walk_up(&cone[0].table, left, col, &mut path[top..band.end - 1], meter)?;
            }
            Ok(path)
        })
    }

    /// Fills `path`, one entry per row of the table, from `col` in the row below them. The table
    /// begins at the column `left`. Returns the column in its first row.
    fn walk_up(
        &self,
        table: &Table<L::Sum>,
        left: usize,
        col: usize,
        path: &mut [u32],
        meter: &mut Meter,
    ) -> Result<usize, Stopped> {
        let mut offset = col - left;
        for (index, steps) in path.chunks_mut(STRIDE).enumerate().rev() {
            meter.tick(5 * steps.len())?;
            for (above, step) in table.padded_rows(index * STRIDE).zip(steps).rev() {
                offset = match (&self.long_step, above) {
                    (Some(long_step), _) => {
                        long_step.came_from(&above[1..=table.width()], offset, meter)?
                    }
                    // These rows lie wholly within one step, so each is free of the row below.
                    (None, [_, _, _]) => 0,
                    (None, [_, first, second, _]) => usize::from(second < first),
                    // Two bits for each column's answer, so that only a shift waits for the row below.
                    (None, &[_, first, second, third, _]) => {
                        let (left, right) =
                            (usize::from(second < first), 1 + usize::from(third < second));
                        let middle = if third < first.lesser(second) { 2 } else { left };
                        (left | middle << 2 | right << 4) >> (2 * offset) & 3
                    }
                    (None, _) => unit_step::came_from(above, offset),
                };
                *step = (left + offset) as u32;
            }
        }
        Ok(left + offset)
    }
}

#[inline(always)]
fn add_costs<L: Lanes>(sums: &mut [L::Sum], cells: &[u8], side: Side) {
    for (sum, cell) in sums.iter_mut().zip(decode(cells)) {
        *sum = sum.plus(L::cost(cell, side));
    }
}

/// Takes the least sum off all of them and returns it, if they then have room for another band.
#[inline(always)]
fn rebase(sums: &mut [u16], band_rows: usize, meter: &mut Meter) -> Result<i64, Halt> {
    // One more than a dead sum wraps to zero, which leaves it out of the greatest.
    let (mut least, mut past_greatest) = (u16::MAX, 0);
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
        return Err(Halt::Outgrown);
    }
    for piece in sums.chunks_mut(STRIDE) {
        for sum in piece.iter_mut() {
            *sum -= if sum.is_dead() { 0 } else { least };
        }
        meter.tick(piece.len() / 4)?;
    }
    Ok(least.into())
}

fn leftmost_least<S: Number>(sums: &[S], meter: &mut Meter) -> Result<usize, Stopped> {
    let (mut least, mut holder) = (sums[0], 0);
    for cols in pieces(0..sums.len(), STRIDE) {
        meter.tick(cols.len())?;
        for col in cols {
            if sums[col] < least {
                (least, holder) = (sums[col], col);
            }
        }
    }
    Ok(holder)
}
