//! The sweep of a grid with a few columns, one cell at a time.

use std::hint::select_unpredictable as select;

use super::line::{Count, Line, Stacks};
use super::{BoosterSolution, Job, NARROWEST_WAVEFRONT};
use crate::Error;
use crate::checkpoint::{Meter, STRIDE};
use crate::grid::{Bands, pieces};

const BAND: usize = STRIDE / NARROWEST_WAVEFRONT;

pub(super) fn solve(job: &Job, meter: &mut Meter) -> Result<Option<BoosterSolution>, Error> {
    let (rows, cols) = (job.grid.rows(), job.grid.cols());
    let mut bands = Bands::new(job.grid, BAND, meter)?;
    let mut stacks = Stacks::new(meter)?;
    let mut band_cells = meter.filled(rows.min(BAND) * cols, 0u32)?;
    let mut counts = meter.with_capacity(if job.with_path { rows * cols } else { 0 })?;
    let mut columns = [Line::EMPTY; NARROWEST_WAVEFRONT];
    columns[0] = Line::START;

    let mut at_goal = u32::NONE;
    for band in pieces(0..rows, BAND) {
        let cells = &mut band_cells[..band.len() * cols];
        job.load(bands.read(band.clone(), meter)?, band.clone(), cells, meter)?;
        // The goal's count is kept like any other, if the goal seems to lead somewhere.
        if band.end == rows {
            cells[cells.len() - 1] = 1;
        }
        match &mut columns[..cols] {
            [column] => sweep_column(column, band.start, cells, &mut stacks, meter)?,
            columns => sweep_rows(columns, band.start, cells, &mut stacks, meter)?,
        }
        at_goal = cells[cells.len() - 1];
        if job.with_path {
            counts.extend_from_slice(cells);
        }
        meter.tick(5 * cells.len())?;
    }
    job.finish(at_goal, |row, col| counts[row * cols + col], meter)
}

/// Replaces each jump length in `cells` by the count of jumps to it.
fn sweep_rows(
    columns: &mut [Line<u32>],
    first_row: usize,
    cells: &mut [u32],
    stacks: &mut Stacks<u32>,
    meter: &mut Meter,
) -> Result<(), Error> {
    let last_col = columns.len() as u32 - 1;
    for (row, cells) in (first_row as u32..).zip(cells.chunks_exact_mut(columns.len())) {
        let mut line = Line::<u32>::EMPTY;
        for ((col, cell), column) in (0..).zip(cells).zip(columns.iter_mut()) {
            let length = *cell;
            *cell = select(length == 0, u32::NONE, line.jumps.min(column.jumps));
            column.pass(row, *cell, length, stacks, meter)?;
            if col < last_col {
                line.pass(col, *cell, length, stacks, meter)?;
            }
        }
        line.end(stacks);
    }
    Ok(())
}

/// The same for a lone column, whose line then stays in registers.
fn sweep_column(
    column: &mut Line<u32>,
    first_row: usize,
    cells: &mut [u32],
    stacks: &mut Stacks<u32>,
    meter: &mut Meter,
) -> Result<(), Error> {
    let mut line = *column;
    for (row, cell) in (first_row as u32..).zip(cells) {
        let length = *cell;
        *cell = select(length == 0, u32::NONE, line.jumps);
        line.pass(row, *cell, length, stacks, meter)?;
    }
    *column = line;
    Ok(())
}
