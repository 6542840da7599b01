//! The kernel for steps of at most one column, with no penalty.
//!
//! A sum is the least of the three above it, plus its cell. A wide row is cut into runs of a fixed
//! length, which compile to whole vectors. The last run overlaps the one before, so that no width
//! leaves a scalar remainder. A narrow row would stall on reading what it has just written, so it
//! stays in registers instead.

use std::array;
use std::ops::Range;

use fearless_simd::{Level, dispatch};

use super::Side;
use super::lanes::{Lanes, Sum};
use super::table::Table;
use crate::grid::{Number, decode, pieces};
use crate::hints::prefetch;

/// The `cols` of a table's `rows`, and as many `cells`.
pub(super) struct Tile<'a> {
    pub rows: Range<usize>,
    pub cols: Range<usize>,
    pub cells: &'a [u8],
    /// How many bytes past each cell lies one that is needed soon.
    pub ahead: usize,
}

pub(super) fn advance<L: Lanes>(level: Level, table: &mut Table<L::Sum>, tile: Tile, side: Side) {
    macro_rules! by_width {
        ($($width:literal)*) => {
            match table.width() {
                $($width if !L::REBASED => in_registers::<L, $width>(table, tile, side),)*
                _ => dispatch!(level, _ => in_runs::<L>(table, tile, side)),
            }
        };
    }
    by_width!(1 2 3 4 5 6 7 8 9 10 11 12 13 14);
}

/// The column that the leftmost best path to `col` comes from, given the padded row above.
#[inline(always)]
pub(super) fn came_from<S: Sum>(above: &[S], col: usize) -> usize {
    let [left, middle, right] = read(&above[col..]);
    let least = left.lesser(middle).lesser(right);
    let past_left = left != least;
    col + usize::from(past_left) + usize::from(past_left & (middle != least)) - 1
}

fn in_registers<L: Lanes, const WIDTH: usize>(
    table: &mut Table<L::Sum>,
    Tile { rows, cells, .. }: Tile,
    side: Side,
) {
    const ROWS: usize = 32;
    let mut sums: [L::Sum; WIDTH] = read(table.row(rows.start - 1));
    let mut costs = [[L::Sum::DEAD; WIDTH]; ROWS];
    for (rows, cells) in pieces(rows, ROWS).zip(cells.chunks(ROWS * WIDTH * size_of::<L::Cell>())) {
        // Apart from the sums, the costs vectorise.
        for (cost, cell) in costs.as_flattened_mut().iter_mut().zip(decode(cells)) {
            *cost = L::cost(cell, side);
        }
        let next_sums = costs[..rows.len()].iter().map(|costs| {
            sums = array::from_fn(|col| {
                let (left, right) = (col.saturating_sub(1), (col + 1).min(WIDTH - 1));
                sums[left].lesser(sums[col]).lesser(sums[right]).plus(costs[col])
            });
            sums
        });
        table.fill(rows, next_sums);
    }
}

#[inline(always)]
fn in_runs<L: Lanes>(table: &mut Table<L::Sum>, tile: Tile, side: Side) {
    match tile.cols.len() {
        ..8 => in_runs_of::<L, 1>(table, tile, side),
        8..32 => in_runs_of::<L, 8>(table, tile, side),
        32.. => in_runs_of::<L, 32>(table, tile, side),
    }
}

#[inline(always)]
fn in_runs_of<L: Lanes, const RUN: usize>(
    table: &mut Table<L::Sum>,
    Tile { rows, cols, cells, ahead }: Tile,
    side: Side,
) {
    let width = cols.len();
    let row_bytes = width * size_of::<L::Cell>();
    for (index, row) in rows.enumerate() {
        let (above, sums) = table.above_and_row(row);
        let (above, sums) = (&above[cols.start..][..width + 2], &mut sums[cols.start..][..width]);
        let cells = &cells[index * row_bytes..][..row_bytes];
        let mut col = 0;
        while col + RUN < width {
            run::<L, RUN>(above, cells, ahead, sums, col, side);
            col += RUN;
        }
        run::<L, RUN>(above, cells, ahead, sums, width - RUN, side);
    }
}

#[inline(always)]
fn run<L: Lanes, const RUN: usize>(
    above: &[L::Sum],
    cells: &[u8],
    ahead: usize,
    sums: &mut [L::Sum],
    col: usize,
    side: Side,
) {
    let first_byte = col * size_of::<L::Cell>();
    for line in (0..RUN * size_of::<L::Cell>()).step_by(64) {
        prefetch(cells, first_byte + line + ahead);
    }
    let above = &above[col..col + RUN + 2];
    let (left, middle, right): ([_; RUN], [_; RUN], [_; RUN]) =
        (read(above), read(&above[1..]), read(&above[2..]));
    let cells = read_cells::<L, RUN>(cells, col);
    let mut least = left;
    for lane in 0..RUN {
        least[lane] =
            left[lane].lesser(middle[lane]).lesser(right[lane]).plus(L::cost(cells[lane], side));
    }
    sums[col..col + RUN].copy_from_slice(&least);
}

#[inline(always)]
pub(super) fn read<T: Copy, const N: usize>(values: &[T]) -> [T; N] {
    *values.first_chunk().expect("the run lies within the row")
}

#[inline(always)]
fn read_cells<L: Lanes, const N: usize>(bytes: &[u8], col: usize) -> [L::Cell; N] {
    let mut cells = [L::Cell::default(); N];
    let size = size_of::<L::Cell>();
    bytemuck::cast_slice_mut(&mut cells).copy_from_slice(&bytes[col * size..(col + N) * size]);
    cells
}
