//! What a sweep asks of a kernel, and the loops that kernels share.

use std::ops::Range;

use fearless_simd::{Level, mask32x8, prelude::*};

use super::job::Side;
use super::lanes::Lanes;
use super::reader::Reader;
use super::sum::Sum;
use super::table::Table;
use crate::Stopped;
use crate::checkpoint::Meter;
use crate::grid::{decode, dispatch_256, pieces};
use crate::hints::prefetch;

pub const LONGEST_RUN: usize = 32;

/// A rectangle of sums to compute. A table may hold only some of the states, so it has its own
/// column numbers.
pub struct Tile<'a> {
    pub rows: Range<usize>,
    pub cols: Range<usize>,
    /// The state in the table's column 0.
    pub first_state: usize,
    pub side: Side,
    /// The bytes of one cell for each sum. Rows begin `pitch` bytes apart.
    pub cells: &'a [u8],
    pub pitch: usize,
    /// How many bytes past each cell lies one that is needed soon.
    pub ahead: usize,
}

/// Computes rows of sums from the rows above them. The defaults suit steps of at most one column.
pub trait Kernel<L: Lanes> {
    /// The dead lanes that it needs on both sides of a row.
    fn margin(&self) -> usize {
        1
    }

    /// Roughly the time that [`advance`](Self::advance) takes, as a multiple of a unit step's.
    fn relative_cost(&self) -> usize {
        1
    }

    /// Whether computing a sum again takes far longer than keeping it.
    fn is_costly(&self) -> bool {
        false
    }

    /// The most cells in a tile. A kernel may ask for more if its cells are never converted or
    /// gathered.
    fn tile_cells(&self) -> usize {
        Reader::<L>::TILE_CELLS
    }

    /// Whether each row must be [prepared](Self::prepare_row) before its tiles are computed.
    fn prepares_rows(&self) -> bool {
        false
    }

    /// Does the work for `cols` that cannot be cut into tiles, given the row above without margins.
    fn prepare_row(
        &mut self,
        _above: &[L::Sum],
        _cols: Range<usize>,
        _first_state: usize,
        _side: Side,
        _meter: &mut Meter,
    ) -> Result<(), Stopped> {
        Ok(())
    }

    /// Computes a tile, from its top row down. Returns whether it met an infinity that would be
    /// the best cell, which it takes for a wall. A pass of its own to find those would be slower.
    fn advance(&self, level: Level, table: &mut Table<L::Sum>, tile: Tile) -> bool;

    /// The leftmost column from which a best path steps to `col`, which holds a live sum for the
    /// given state. `above` has its margins.
    #[inline(always)]
    fn came_from(
        &self,
        above: &[L::Sum],
        col: usize,
        _state: usize,
        _meter: &mut Meter,
    ) -> Result<usize, Stopped> {
        Ok(unit_step_source(above, col))
    }

    /// Fills `path` with a state for each row of the table, from the bottom up. The path goes on
    /// to the state `end` in the row below those.
    fn walk_up(
        &self,
        table: &Table<L::Sum>,
        first_state: usize,
        end: usize,
        path: &mut [u32],
        meter: &mut Meter,
    ) -> Result<(), Stopped> {
        const ROWS_A_TICK: usize = 1024;
        let mut col = end - first_state;
        for (index, states) in path.chunks_mut(ROWS_A_TICK).enumerate().rev() {
            meter.tick(5 * states.len())?;
            for (row, state) in states.iter_mut().enumerate().rev() {
                let above = table.padded_row(index * ROWS_A_TICK + row);
                col = self.came_from(above, col, first_state + col, meter)?;
                *state = (first_state + col) as u32;
            }
        }
        Ok(())
    }
}

/// [`Kernel::came_from`] for steps of at most one column, with no penalty.
#[inline(always)]
pub(super) fn unit_step_source<S: Sum>(above: &[S], col: usize) -> usize {
    // Two columns reach each other, so the rows need not wait for one another's answers.
    if let [_, first, second, _] = above {
        return usize::from(second < first);
    }
    let [left, middle, right] = first_of(&above[col..]);
    let least = left.lesser(middle).lesser(right);
    // A branch here would be mispredicted on every other row.
    let past_left = left != least;
    col + usize::from(past_left) + usize::from(past_left & (middle != least)) - 1
}

/// A kernel that works on a *run*: a fixed number of neighbouring states. Loops over such arrays
/// compile to whole vectors.
pub trait Run<S> {
    /// The lowest costs of arriving at `N` states from `state` on, without their own cells. `above`
    /// begins one margin to the left of that state.
    fn arrivals<const N: usize>(&self, above: &[S], state: usize) -> [S; N];
}

/// Computes a tile in the longest runs that fit it. Returns what [`Kernel::advance`] does.
#[inline(always)]
pub fn in_runs<S: Simd, L: Lanes>(
    simd: S,
    kernel: &impl Run<L::Sum>,
    table: &mut Table<L::Sum>,
    tile: Tile,
) -> bool {
    match tile.cols.len() {
        ..8 => in_runs_of::<S, L, 1>(simd, kernel, table, tile),
        8..LONGEST_RUN => in_runs_of::<S, L, 8>(simd, kernel, table, tile),
        LONGEST_RUN.. => in_runs_of::<S, L, LONGEST_RUN>(simd, kernel, table, tile),
    }
}

#[inline(always)]
fn in_runs_of<S: Simd, L: Lanes, const N: usize>(
    simd: S,
    kernel: &impl Run<L::Sum>,
    table: &mut Table<L::Sum>,
    Tile { rows, cols, first_state, side, cells, pitch, ahead }: Tile,
) -> bool {
    let width = cols.len();
    let size = size_of::<L::Cell>();
    let mut infinite = mask32x8::splat(simd, false);
    for (index, row) in rows.enumerate() {
        let (above, sums) = table.above_and_row(row);
        let above = &above[cols.start..];
        let sums = &mut sums[cols.start..][..width];
        let cells = &cells[index * pitch..][..width * size];
        let mut next = 0;
        while next < width {
            // The last run overlaps the one before, so that no width leaves a scalar remainder.
            let col = next.min(width - N);
            next += N;
            for line in (0..N * size).step_by(64) {
                prefetch(cells, col * size + line + ahead);
            }
            let mut run: [_; N] = kernel.arrivals(&above[col..], first_state + cols.start + col);
            let mut own = [L::Cell::default(); N];
            bytemuck::cast_slice_mut(&mut own).copy_from_slice(&cells[col * size..][..N * size]);
            let costs = L::costs(simd, own, side, &mut infinite);
            for lane in 0..N {
                run[lane] = run[lane].plus(costs[lane]);
            }
            sums[col..col + N].copy_from_slice(&run);
        }
    }
    infinite.any_true()
}

/// Writes some rows of a table from their costs. It is an instance of [`register_loop`].
pub type RegisterLoop<K, S> = fn(&K, &mut Table<S>, Range<usize>, &[S]);

/// Computes a tile of whole rows, which are narrow.
pub fn in_registers<L: Lanes, K>(
    level: Level,
    kernel: &K,
    register_loop: RegisterLoop<K, L::Sum>,
    table: &mut Table<L::Sum>,
    Tile { rows, cells, pitch, side, .. }: Tile,
) -> bool {
    const CELLS: usize = 256;
    let width = table.width();
    debug_assert_eq!(pitch, width * size_of::<L::Cell>());
    let height = CELLS >> width.next_power_of_two().ilog2();
    let mut costs = [L::Sum::default(); CELLS];
    let mut met_infinity = false;
    for (rows, cells) in pieces(rows, height).zip(cells.chunks(height * pitch)) {
        met_infinity |= write_costs::<L>(level, cells, side, &mut costs);
        register_loop(kernel, table, rows, &costs);
    }
    met_infinity
}

/// Computes `rows` of `WIDTH` states, with the row in scalar registers. In memory, so narrow a row
/// would stall on reading what the one before has just written.
///
/// `arrival` gives the lowest cost of arriving at a state from the row above.
#[inline(always)]
pub fn register_loop<S: Sum, const WIDTH: usize>(
    table: &mut Table<S>,
    rows: Range<usize>,
    costs: &[S],
    arrival: impl Fn(&[S; WIDTH], usize) -> S,
) {
    let mut sums: [S; WIDTH] = first_of(table.row(rows.start - 1));
    let next_sums = costs.as_chunks::<WIDTH>().0[..rows.len()].iter().map(|costs| {
        let above = sums;
        for state in 0..WIDTH {
            sums[state] = arrival(&above, state).plus(costs[state]);
        }
        sums
    });
    table.fill(rows, next_sums);
}

/// Writes a cost for each cell, in a loop of its own, which vectorises. Returns what
/// [`Kernel::advance`] does.
pub fn write_costs<L: Lanes>(level: Level, cells: &[u8], side: Side, costs: &mut [L::Sum]) -> bool {
    const RUN: usize = 8;
    let size = size_of::<L::Cell>();
    let (runs, rest) = costs[..cells.len() / size].as_chunks_mut::<RUN>();
    let (run_cells, last_cells) = cells.split_at(runs.len() * RUN * size);
    dispatch_256!(level, simd => {
        let mut infinite = mask32x8::splat(simd, false);
        for (costs, cells) in runs.iter_mut().zip(run_cells.chunks_exact(RUN * size)) {
            *costs = L::costs(simd, bytemuck::pod_read_unaligned(cells), side, &mut infinite);
        }
        for (cost, cell) in rest.iter_mut().zip(decode(last_cells)) {
            [*cost] = L::costs(simd, [cell], side, &mut infinite);
        }
        infinite.any_true()
    })
}

/// The first `N` values.
#[inline(always)]
pub fn first_of<T: Copy, const N: usize>(values: &[T]) -> [T; N] {
    *values.first_chunk().expect("the run lies within the row")
}
