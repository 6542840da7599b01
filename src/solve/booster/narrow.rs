//! The sweep of a grid with a few columns, one cell at a time.
//!
//! Only the columns keep a [`Line`]. Within so short a row it is quicker to try every jump.

use std::array;
use std::hint::select_unpredictable as select;

use super::job::{BoosterJob, BoosterSolution};
use super::line::{Count, Line, Stacks};
use crate::Error;
use crate::checkpoint::{Meter, STRIDE};
use crate::grid::{Bands, pieces};

/// Up to this many columns, the wavefront's diagonals would fill too little of a vector.
pub(super) const WIDEST: usize = 11;
const BAND: usize = STRIDE / WIDEST;

type Sweep =
    fn(&mut [Line<u32>], u32, &mut [u32], &mut Stacks<u32>, &mut Meter) -> Result<(), Error>;

/// By width, so that each is unrolled.
const SWEEPS: [Sweep; WIDEST] = [
    sweep::<1>,
    sweep::<2>,
    sweep::<3>,
    sweep::<4>,
    sweep::<5>,
    sweep::<6>,
    sweep::<7>,
    sweep::<8>,
    sweep::<9>,
    sweep::<10>,
    sweep::<11>,
];

pub(super) fn solve(job: &BoosterJob, meter: &mut Meter) -> Result<Option<BoosterSolution>, Error> {
    let rows = job.grid.rows();
    let cols = job.grid.cols();
    let mut bands = Bands::new(job.grid, BAND, meter)?;
    let mut stacks = Stacks::new(meter)?;
    let mut band_cells = meter.filled(rows.min(BAND) * cols, 0u32)?;
    let mut counts = meter.with_capacity(if job.with_path { rows * cols } else { 0 })?;
    let mut columns = [Line::EMPTY; WIDEST];
    columns[0] = Line::START;

    let mut at_goal = u32::NONE;
    for band in pieces(0..rows, BAND) {
        let cells = &mut band_cells[..band.len() * cols];
        job.load(bands.read(band.clone(), meter)?, band.clone(), cells, meter)?;
        // A cell of length 0 gets no count, so the goal is given a length of 1.
        if band.end == rows {
            cells[cells.len() - 1] = 1;
        }
        SWEEPS[cols - 1](&mut columns, band.start as u32, cells, &mut stacks, meter)?;
        at_goal = cells[cells.len() - 1];
        if job.with_path {
            counts.extend_from_slice(cells);
        }
        meter.tick(5 * cells.len())?;
    }
    job.finish(at_goal, |row, col| counts[row * cols + col], meter)
}

/// Replaces each jump length in `cells` by the count of jumps to it.
fn sweep<const WIDTH: usize>(
    columns: &mut [Line<u32>],
    first_row: u32,
    cells: &mut [u32],
    stacks: &mut Stacks<u32>,
    meter: &mut Meter,
) -> Result<(), Error> {
    let mut lines: [Line<u32>; WIDTH] = array::from_fn(|col| columns[col]);
    for (row, cells) in (first_row..).zip(cells.as_chunks_mut::<WIDTH>().0) {
        let lengths = *cells;
        let mut counts: [u32; WIDTH] = array::from_fn(|col| lines[col].jumps);
        for from in 0..WIDTH {
            for to in from + 1..WIDTH {
                let by_jump =
                    select(lengths[from] >= (to - from) as u32, counts[from] + 1, u32::NONE);
                counts[to] = counts[to].min(by_jump);
            }
        }
        for col in 0..WIDTH {
            cells[col] = select(lengths[col] == 0, u32::NONE, counts[col]);
            lines[col].pass(row, cells[col], lengths[col], stacks, meter)?;
        }
    }
    columns[..WIDTH].copy_from_slice(&lines);
    Ok(())
}
