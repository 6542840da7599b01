//! The kernel for `f32` cells and free steps of at most one column. It computes two rows a pass.
//!
//! The upper row takes its sources from memory. The lower one follows a column behind, and takes
//! them from the upper row's vectors, so it needs no loads, and the upper row need not be stored.
//!
//! It does not look for walls. An infinity that is the worst cell makes its sum dead by itself. The
//! other infinity, or NaN, spoils every sum straight below it, and so shows in a tile's last row.
//! That tile and all later ones are then left to another kernel.

use std::cell::Cell;
use std::ops::Range;

use fearless_simd::{Level, f64x4, prelude::*};

use super::job::{Side, Steps, SweepJob};
use super::kernel::{Kernel, Tile, first_of, unit_step_source};
use super::lanes::Floats;
use super::sum::Sum;
use super::table::Table;
use crate::Stopped;
use crate::checkpoint::{Meter, STRIDE};
use crate::grid::{Number, dispatch_256};
use crate::hints::prefetch;

const LANES: usize = 4;
/// The columns that are computed together. Their cells fill a cache line.
const RUN: usize = 16;

pub struct TwoRows<'a> {
    /// For walls, narrow tiles and odd rows. It has the same steps, and a margin of 1.
    other: &'a dyn Kernel<Floats>,
    /// Whether a path may step left, as well as stay and step right.
    steps_left: bool,
    met_wall: Cell<bool>,
}

impl<'a> TwoRows<'a> {
    pub fn suits(job: &SweepJob) -> bool {
        let are_free = matches!(
            job.steps,
            [Steps::Quadratic { reach: 1, penalty: 0.0 }
                | Steps::Listed { first: 0, penalties: [0.0, 0.0], .. }]
        );
        are_free && job.states > RUN && job.state_cols.is_empty() && job.grid.holds_plain::<f32>()
    }

    pub fn new(job: &SweepJob, other: &'a dyn Kernel<Floats>) -> Self {
        debug_assert!(Self::suits(job) && other.margin() == 1);
        Self { other, steps_left: job.reach().0 > 0, met_wall: Cell::new(false) }
    }
}

impl Kernel<Floats> for TwoRows<'_> {
    /// A tile's first row is copied and its last is checked, so a tall one is quicker.
    fn tile_cells(&self) -> usize {
        32 * STRIDE
    }

    fn advance(&self, level: Level, table: &mut Table<f64>, mut tile: Tile) -> bool {
        let paired = tile.rows.start..tile.rows.end - tile.rows.len() % 2;
        if tile.cols.len() > RUN && !paired.is_empty() && !self.met_wall.get() {
            table.back_up(paired.start - 1, tile.cols.clone());
            let is_done = dispatch_256!(level, simd => match self.steps_left {
                true => in_pairs::<_, true>(simd, table, paired.clone(), &tile),
                false => in_pairs::<_, false>(simd, table, paired.clone(), &tile),
            });
            if is_done {
                tile.rows.start = paired.end;
                tile.cells = tile.cells.get(paired.len() * tile.pitch..).unwrap_or_default();
            } else {
                table.restore(paired.start - 1, tile.cols.clone());
                self.met_wall.set(true);
            }
        }
        !tile.rows.is_empty() && self.other.advance(level, table, tile)
    }

    #[inline(always)]
    fn came_from(
        &self,
        above: &[f64],
        col: usize,
        _: usize,
        _: &mut Meter,
    ) -> Result<usize, Stopped> {
        Ok(match self.steps_left {
            true => unit_step_source(above, col),
            false => col - usize::from(above[col] <= above[col + 1]),
        })
    }
}

/// Computes the pairs of `rows`, which are the tile's first. Returns false if they may hold a wall.
#[inline(always)]
fn in_pairs<S: Simd, const STEPS_LEFT: bool>(
    simd: S,
    table: &mut Table<f64>,
    rows: Range<usize>,
    tile: &Tile,
) -> bool {
    // NaN lasts only if a minimum keeps its second operand's. That is so on x86 and on ARM.
    if !f64x4::splat(simd, 0.0).min(f64::NAN)[0].is_nan() {
        return false;
    }
    let sign = if tile.side == Side::Max { -1.0 } else { 1.0 };
    let ahead = tile.ahead.max(2 * tile.pitch);
    let width = tile.cols.len();
    for pair in 0..rows.len() / 2 {
        let cells = &tile.cells[2 * pair * tile.pitch..];
        let upper_cells = &cells.as_chunks().0[..width];
        let lower_cells = &cells[tile.pitch..].as_chunks().0[..width];
        let (above, below) = table.above_and_pair(rows.start + 2 * pair, tile.cols.clone());
        let pair = Pair::<S, STEPS_LEFT> { simd, upper_cells, lower_cells, sign, ahead };
        // Each call is compiled for its own case.
        match below {
            Some(rows) => pair.compute(above, Some(rows)),
            None => pair.compute(above, None),
        }
    }
    let last = &table.row(rows.end - 1)[tile.cols.clone()];
    // A loop that can end early does not vectorise.
    last.iter().fold(true, |are_sound, &sum| are_sound & (sum >= f64::MIN))
}

/// Two rows of a tile. The lower one takes the upper one to be dead outside the tile. No path that
/// counts comes from there, since the tile is as wide as its top row needs.
struct Pair<'a, S, const STEPS_LEFT: bool> {
    simd: S,
    upper_cells: &'a [CellBytes],
    lower_cells: &'a [CellBytes],
    sign: f64,
    ahead: usize,
}

type CellBytes = [u8; size_of::<f32>()];
/// The sums of one row of a run.
type Vectors<S> = [f64x4<S>; RUN / LANES];

impl<S: Simd, const STEPS_LEFT: bool> Pair<'_, S, STEPS_LEFT> {
    /// Writes both rows `below`. If there are none, the lower one overwrites the row `above`, which
    /// has one more column on both sides.
    #[inline(always)]
    fn compute(&self, above: &mut [f64], mut below: Option<[&mut [f64]; 2]>) {
        let width = self.upper_cells.len();
        // The last run overlaps the one before, so that no width leaves a scalar remainder.
        let last = width - 1 - RUN;
        let outside = if last == 0 { f64::DEAD } else { self.upper_sum(above, last - 1) };
        let before_last = self.ending(outside, self.upper_sum(above, last));
        let first = self.upper_sum(above, 0);
        let mut before = self.ending(f64::DEAD, first);

        let mut col = 0;
        while col + RUN < last {
            let sums = self.run(above, col, before);
            keep(sums, col, above, &mut below);
            before = sums[0][RUN / LANES - 1];
            col += RUN;
        }
        let sums = self.run(above, col, before);
        let last_sums = self.run(above, last, before_last);
        keep(sums, col, above, &mut below);
        keep(last_sums, last, above, &mut below);

        let [.., left, middle] = *last_sums[0][RUN / LANES - 1];
        let end = left.lesser(middle) + self.cost(self.lower_cells[width - 1]);
        match below {
            Some([upper, lower]) => {
                upper[0] = first;
                lower[width - 1] = end;
            }
            None => above[width] = end,
        }
    }

    /// The upper row's sums from `col + 1` on, and the lower row's from `col` on. `before` ends
    /// with the upper row's sums up to `col`.
    #[inline(always)]
    fn run(&self, above: &[f64], col: usize, mut before: f64x4<S>) -> [Vectors<S>; 2] {
        let above = &above[col + 1..col + RUN + 3];
        let upper_cells = &self.upper_cells[col + 1..col + RUN + 1];
        let lower_cells = &self.lower_cells[col..col + RUN];
        prefetch(upper_cells.as_flattened(), self.ahead);
        prefetch(lower_cells.as_flattened(), self.ahead);
        let mut upper = [before; RUN / LANES];
        for (index, sums) in upper.iter_mut().enumerate() {
            let above = &above[index * LANES..];
            let left = f64x4::from_slice(self.simd, &above[..LANES]);
            let middle = f64x4::from_slice(self.simd, &above[1..][..LANES]);
            let right = f64x4::from_slice(self.simd, &above[2..][..LANES]);
            *sums = self.sums([left, middle, right], &upper_cells[index * LANES..]);
        }
        let mut lower = upper;
        for (index, sums) in lower.iter_mut().enumerate() {
            let right = upper[index];
            let left = before.slide::<2>(right);
            let middle = left.slide_within_blocks::<1>(right);
            *sums = self.sums([left, middle, right], &lower_cells[index * LANES..]);
            before = right;
        }
        [upper, lower]
    }

    #[inline(always)]
    fn sums(&self, [left, middle, right]: [f64x4<S>; 3], cells: &[CellBytes]) -> f64x4<S> {
        let [a, b, c, d]: [f32; LANES] = bytemuck::cast(first_of::<_, LANES>(cells));
        let cells = f64x4::load_array(self.simd, [a.into(), b.into(), c.into(), d.into()]);
        let sides = if STEPS_LEFT { left.min(right) } else { left };
        // A product with 1 or -1 is exact, so it does not matter whether this is fused.
        cells.mul_add(self.sign, sides.min(middle))
    }

    #[inline(always)]
    fn upper_sum(&self, above: &[f64], col: usize) -> f64 {
        let [left, middle, right] = first_of(&above[col..]);
        let sides = if STEPS_LEFT { left.lesser(right) } else { left };
        sides.lesser(middle) + self.cost(self.upper_cells[col])
    }

    #[inline(always)]
    fn cost(&self, cell: CellBytes) -> f64 {
        self.sign * f64::from(f32::from_ne_bytes(cell))
    }

    #[inline(always)]
    fn ending(&self, last_but_one: f64, last: f64) -> f64x4<S> {
        f64x4::load_array(self.simd, [f64::DEAD, f64::DEAD, last_but_one, last])
    }
}

/// Stores the sums of the run at `col`, as [`Pair::compute`] says.
#[inline(always)]
fn keep<S: Simd>(
    [upper_sums, lower_sums]: [Vectors<S>; 2],
    col: usize,
    above: &mut [f64],
    below: &mut Option<[&mut [f64]; 2]>,
) {
    match below {
        Some([upper, lower]) => {
            store(upper_sums, &mut upper[col + 1..col + RUN + 1]);
            store(lower_sums, &mut lower[col..col + RUN]);
        }
        None => store(lower_sums, &mut above[col + 1..col + RUN + 1]),
    }
}

#[inline(always)]
fn store<S: Simd>(vectors: Vectors<S>, sums: &mut [f64]) {
    for (index, vector) in vectors.into_iter().enumerate() {
        vector.store_slice(&mut sums[index * LANES..][..LANES]);
    }
}
