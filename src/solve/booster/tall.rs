//! The sweep of a tall grid of up to a few dozen columns, one anti-diagonal at a time.
//!
//! Each column has a lane, and runs one row behind the column to its left. A diagonal thus has a
//! cell in every lane, from the top of the grid to the bottom. Only the columns keep a [`Line`]. A
//! row is so short that it is quicker to try every jump along it:
//!
//! ```text
//! count[diagonal][col] = the count that the column's line offers
//! for distance in 1..=longest jump:
//!     if length[diagonal - distance][col - distance] >= distance:
//!         count[diagonal][col] = min(itself, count[diagonal - distance][col - distance] + 1)
//! ```
//!
//! On 60,000 x 17 cells that is 3 times as fast as the wavefront, whose strips leave half of
//! their lanes outside so narrow a grid, and whose rows often need their stacks there.

use std::ops::Range;

use fearless_simd::{dispatch, prelude::*};

use super::job::{BoosterJob, BoosterSolution};
use super::line::{Count, Line, Stacks};
use super::lines::{Lines, MOST_LANES, Vector};
use crate::Error;
use crate::checkpoint::{Meter, STRIDE};
use crate::grid::{Bands, pieces};

/// Below this many columns, a cell at a time is as quick.
const NARROWEST: usize = 8;
/// Past this many, the wavefront loses little on short jumps, and is the quicker on long ones.
const WIDEST: usize = 48;
/// With fewer rows for each column, the diagonals that lie partly outside the grid cost too much.
const LEAST_ROWS_A_COLUMN: usize = 4;

pub(super) fn suits(rows: usize, cols: usize) -> bool {
    (NARROWEST..=WIDEST).contains(&cols) && rows >= LEAST_ROWS_A_COLUMN * cols
}

pub(super) fn solve<C: Count>(
    job: &BoosterJob,
    meter: &mut Meter,
) -> Result<Option<BoosterSolution>, Error> {
    let rows = job.grid.rows();
    let cols = job.grid.cols();
    let band_rows = rows.min(2 * STRIDE / cols);
    let mut bands = Bands::new(job.grid, band_rows, meter)?;
    let mut band_cells = meter.filled(band_rows * cols, C::ZERO)?;
    let held = (band_rows + 2 * cols) * cols + MOST_LANES;
    let mut front = Front {
        cols,
        lengths: meter.filled(held, C::ZERO)?,
        counts: meter.filled(held, C::NONE)?,
        col_lines: Lines::new(cols + MOST_LANES, meter)?,
        stacks: Stacks::new(meter)?,
    };
    front.col_lines.set(0, Line::START);
    let mut kept = meter.with_capacity(if job.with_path { (rows + cols) * cols } else { 0 })?;

    let mut at_goal = C::NONE;
    for band in pieces(0..rows, band_rows) {
        let cells = &mut band_cells[..band.len() * cols];
        job.load(bands.read(band.clone(), meter)?, band.clone(), cells, meter)?;
        let mut diagonals = band.clone();
        if band.end == rows {
            // A cell of length 0 gets no count, so the goal is given a length of 1.
            cells[cells.len() - 1] = C::ONE;
            // These run off the bottom into stale lengths, from which no jump leads back.
            diagonals.end += cols - 1;
        }
        front.skew(cells);
        dispatch!(job.level, simd => front.sweep(simd, diagonals.clone(), meter))?;
        let counts = &front.counts[cols * cols..][..diagonals.len() * cols];
        at_goal = counts[counts.len() - 1];
        if job.with_path {
            kept.extend_from_slice(counts);
        }
        front.lengths.copy_within(cells.len().., 0);
        front.counts.copy_within(cells.len()..cells.len() + cols * cols, 0);
    }
    job.finish(at_goal, |row, col| kept[(row + col) * cols + col], meter)
}

struct Front<C> {
    cols: usize,
    /// Jump lengths, diagonal after diagonal: the last `cols` that were swept, those that begin in
    /// the band, and those into which its last rows reach.
    lengths: Vec<C>,
    /// The counts of the same cells.
    counts: Vec<C>,
    /// A position along a column is the number of its diagonal.
    col_lines: Lines<C>,
    stacks: Stacks<C>,
}

impl<C: Count> Front<C> {
    /// Moves the rows of a band into their diagonals.
    fn skew(&mut self, cells: &[C]) {
        let cols = self.cols;
        for (row, cells) in cells.chunks_exact(cols).enumerate() {
            let lengths = &mut self.lengths[(cols + row) * cols..];
            for (col, &cell) in cells.iter().enumerate() {
                lengths[col * (cols + 1)] = cell;
            }
        }
    }

    #[inline(always)]
    fn sweep<S: Simd>(
        &mut self,
        simd: S,
        diagonals: Range<usize>,
        meter: &mut Meter,
    ) -> Result<(), Error> {
        let (cols, lanes) = (self.cols, Vector::<C, S>::LEN);
        let lengths = &self.lengths[..];
        let counts = &mut self.counts[..self.lengths.len()];
        let longest = lengths.iter().fold(C::ZERO, |longest, &length| longest.max(length));
        let longest = longest.cast::<u32>().min(cols as u32 - 1) as usize;
        let lane_numbers = Vector::<C, S>::from_fn(simd, C::of);
        let (zero, none) =
            (Vector::<C, S>::splat(simd, C::ZERO), Vector::<C, S>::splat(simd, C::NONE));
        for (index, diagonal) in diagonals.enumerate() {
            let at = Vector::<C, S>::splat(simd, C::of(diagonal));
            for first in pieces(0..cols, lanes).map(|cols| cols.start) {
                let here = (cols + index) * cols + first;
                let col = lane_numbers + C::of(first);
                let mut from_left = none;
                // The nearest sources come last, since their counts have only just been stored.
                for distance in (1..longest.min(first + lanes - 1) + 1).rev() {
                    let source = here - distance * (cols + 1);
                    let length = Vector::<C, S>::from_slice(simd, &lengths[source..source + lanes]);
                    let count = Vector::<C, S>::from_slice(simd, &counts[source..source + lanes]);
                    // No jump comes from further away than the first column.
                    let lands = length.min(col).simd_ge(C::of(distance));
                    from_left = from_left.min(lands.select(count, none));
                }

                // Lanes past the last column lie in the next diagonal, which overwrites them.
                let length = Vector::<C, S>::from_slice(simd, &lengths[here..here + lanes]);
                let length = col.simd_lt(C::of(cols)).select(length, zero);
                let lines = self.col_lines.view(first, lanes);
                let fewest = Vector::<C, S>::from_slice(simd, lines.jumps).min(from_left + C::ONE);
                let count = length.simd_eq(zero).select(none, fewest);
                count.store_slice(&mut counts[here..here + lanes]);

                let to_redo = lines.pass(simd, at, count, length);
                if to_redo != 0 {
                    let cells = [at, count, length];
                    let cells = [cells[0].as_slice(), cells[1].as_slice(), cells[2].as_slice()];
                    self.col_lines.redo(first, to_redo, cells, &mut self.stacks, meter)?;
                }
            }
            meter.tick(cols * (2 + longest / 8))?;
        }
        Ok(())
    }
}
