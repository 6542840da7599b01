//! The sweep of a wide grid, one anti-diagonal at a time.
//!
//! The cells of an anti-diagonal share no row and no column, so a vector takes many at once, with a
//! row's line and a column's line in each lane. The few lanes that need their stack are then redone
//! one by one. The grid is swept in strips, whose rows' lines stay in the first-level cache.

use fearless_simd::{dispatch, prelude::*};

use super::job::{BoosterJob, BoosterSolution};
use super::line::{Count, Line, Stacks};
use super::lines::{Lines, MOST_LANES, Vector};
use crate::Error;
use crate::checkpoint::Meter;
use crate::grid::{Bands, pieces, transpose};

pub(super) const TALLEST_STRIP: usize = 128;
/// The diagonals whose cells are gathered together.
const TILE: usize = 32;

pub(super) fn solve<C: Count>(
    job: &BoosterJob,
    meter: &mut Meter,
) -> Result<Option<BoosterSolution>, Error> {
    let rows = job.grid.rows();
    let cols = job.grid.cols();
    let height = rows.min(cols).next_multiple_of(MOST_LANES).min(TALLEST_STRIP);
    // Zeros between the rows let a diagonal run off either side of the grid.
    let pitch = cols + height;
    let mut bands = Bands::new(job.grid, height, meter)?;
    let kept_diagonals = if job.with_path { rows.div_ceil(height) * pitch } else { 0 };
    let mut front = Front {
        height,
        cols,
        lengths: meter.filled(height * pitch + TILE, C::ZERO)?,
        tile: meter.filled(TILE * height, C::ZERO)?,
        row_lines: Lines::new(height, meter)?,
        col_lines: Lines::new(cols + 2 * height, meter)?,
        stacks: Stacks::new(meter)?,
        kept: meter.with_capacity(kept_diagonals * height)?,
    };
    front.col_lines.set(height + cols - 1, Line::START);

    let mut at_goal = C::NONE;
    for strip in pieces(0..rows, height) {
        let cells = bands.read(strip.clone(), meter)?;
        for (lane, lengths) in front.lengths.chunks_exact_mut(pitch).take(strip.len()).enumerate() {
            let row = strip.start + lane;
            job.load(
                cells.slice(lane * cols..(lane + 1) * cols),
                row..row + 1,
                &mut lengths[..cols],
                meter,
            )?;
        }
        // A cell of length 0 gets no count, so the goal is given a length of 1.
        if strip.end == rows {
            front.lengths[(strip.len() - 1) * pitch + cols - 1] = C::ONE;
        }
        at_goal = dispatch!(job.level, simd => front.sweep(simd, strip.start, strip.len(), job.with_path, meter))?;
    }
    let count_at = |row: usize, col: usize| {
        let strip = row / height;
        let lane = row % height;
        front.kept[(strip * (pitch - 1) + lane + col) * height + lane]
    };
    job.finish(at_goal, count_at, meter)
}

struct Front<C> {
    height: usize,
    cols: usize,
    /// The strip's jump lengths, row after row.
    lengths: Vec<C>,
    /// The jump lengths of some diagonals, which the sweep replaces by counts.
    tile: Vec<C>,
    row_lines: Lines<C>,
    /// From right to left, as a diagonal meets them, with `height` empty ones on both sides.
    col_lines: Lines<C>,
    stacks: Stacks<C>,
    /// For a path: every tile of counts.
    kept: Vec<C>,
}

impl<C: Count> Front<C> {
    /// Sweeps the `rows` of the strip that begins at `top`, and returns the count of its last cell.
    #[inline(always)]
    fn sweep<S: Simd>(
        &mut self,
        simd: S,
        top: usize,
        rows: usize,
        keep: bool,
        meter: &mut Meter,
    ) -> Result<C, Error> {
        let (height, cols, lanes) = (self.height, self.cols, Vector::<C, S>::LEN);
        let lane_numbers = Vector::<C, S>::from_fn(simd, C::of);
        let mut last_count = C::NONE;
        for diagonals in pieces(0..cols + rows - 1, TILE) {
            self.gather(simd, diagonals.start);
            for (diagonal, cells) in diagonals.clone().zip(self.tile.chunks_exact_mut(height)) {
                let in_grid =
                    (diagonal + 1).saturating_sub(cols) / lanes * lanes..rows.min(diagonal + 1);
                for first in in_grid.step_by(lanes) {
                    let first_line = height + cols - 1 + first - diagonal;
                    let cells = &mut cells[first..first + lanes];
                    let length = Vector::<C, S>::from_slice(simd, cells);
                    let row_lines = self.row_lines.view(first, lanes);
                    let col_lines = self.col_lines.view(first_line, lanes);
                    let fewest =
                        Vector::<C, S>::from_slice(simd, row_lines.jumps)
                            .min(Vector::<C, S>::from_slice(simd, col_lines.jumps));
                    let count = length
                        .simd_eq(C::ZERO)
                        .select(Vector::<C, S>::splat(simd, C::NONE), fewest);
                    count.store_slice(cells);

                    let col = Vector::<C, S>::splat(simd, C::of(diagonal - first)) - lane_numbers;
                    let row = lane_numbers + C::of(top + first);
                    let rows_to_redo = row_lines.pass(simd, col, count, length);
                    let cols_to_redo = col_lines.pass(simd, row, count, length);
                    if rows_to_redo | cols_to_redo != 0 {
                        let count = count.as_slice();
                        let length = length.as_slice();
                        let stacks = &mut self.stacks;
                        self.row_lines.redo(
                            first,
                            rows_to_redo,
                            [col.as_slice(), count, length],
                            stacks,
                            meter,
                        )?;
                        self.col_lines.redo(
                            first_line,
                            cols_to_redo,
                            [row.as_slice(), count, length],
                            stacks,
                            meter,
                        )?;
                    }
                }
                last_count = cells[rows - 1];
            }
            if keep {
                self.kept.extend_from_slice(&self.tile[..diagonals.len() * height]);
            }
            meter.tick(2 * diagonals.len() * height)?;
        }
        for lane in 0..height {
            self.row_lines.get(lane).end(&mut self.stacks);
            self.row_lines.set(lane, Line::EMPTY);
        }
        Ok(last_count)
    }

    /// Fills the tile with the diagonals from `first` on. With each row shifted by one more than
    /// the row above, they are the columns of the strip.
    #[inline(always)]
    fn gather<S: Simd>(&mut self, simd: S, first: usize) {
        const ROWS: usize = 8;
        let (height, lanes) = (self.height, Vector::<C, S>::LEN);
        let shifted_pitch = self.cols + height - 1;
        for top in (0..height).step_by(ROWS) {
            for left in (0..TILE).step_by(lanes) {
                let mut block = [Vector::<C, S>::splat(simd, C::ZERO); ROWS];
                for (row, vector) in block.iter_mut().enumerate() {
                    let start = (top + row) * shifted_pitch + first + left;
                    *vector = Vector::<C, S>::from_slice(simd, &self.lengths[start..start + lanes]);
                }
                let piece = lanes.min(ROWS);
                for (index, vector) in transpose(block).iter().enumerate() {
                    for (part, values) in vector.as_slice().chunks_exact(piece).enumerate() {
                        let position = index * lanes + part * piece;
                        let start = (left + position / ROWS) * height + top + position % ROWS;
                        self.tile[start..start + piece].copy_from_slice(values);
                    }
                }
            }
        }
    }
}
