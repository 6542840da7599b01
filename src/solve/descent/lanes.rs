//! The number types that a descent can run in, from the fastest to the roomiest.

use std::ops::Range;

use fearless_simd::Level;

use super::table::Table;
use super::unit_step::{self, Tile};
use super::{Job, Side, narrow_bytes};
use crate::checkpoint::Meter;
use crate::grid::{Accept, Cells, Number};
use crate::solve::{EXACT_LIMIT, Halt, REAL_LIMIT, Total};
use crate::{Cell, Error};

/// The lowest cost of reaching a cell.
pub(super) trait Sum: Number {
    /// No path reaches the cell. It loses to every other sum, and stays dead whatever is added.
    const DEAD: Self;

    fn plus(self, cost: Self) -> Self;

    #[inline(always)]
    fn is_dead(self) -> bool {
        self == Self::DEAD
    }
}

impl Sum for u16 {
    const DEAD: Self = Self::MAX;

    #[inline(always)]
    fn plus(self, cost: Self) -> Self {
        self.saturating_add(cost)
    }
}

/// The most that the costs of a path may add up to in `i32` lanes, up or down. Negative costs can
/// lower a dead sum by as much, which leaves it well clear of the live ones.
const I32_LIMIT: i32 = 1 << 28;

impl Sum for i32 {
    const DEAD: Self = Self::MAX / 2;

    #[inline(always)]
    fn plus(self, cost: Self) -> Self {
        self.wrapping_add(cost).min(Self::DEAD)
    }

    #[inline(always)]
    fn is_dead(self) -> bool {
        self > I32_LIMIT
    }
}

impl Sum for i64 {
    const DEAD: Self = Self::MAX;

    #[inline(always)]
    fn plus(self, cost: Self) -> Self {
        if self.max(cost) == Self::DEAD { Self::DEAD } else { self.wrapping_add(cost) }
    }
}

impl Sum for f64 {
    const DEAD: Self = Self::INFINITY;

    #[inline(always)]
    fn plus(self, cost: Self) -> Self {
        self + cost
    }
}

/// A type for cells, and a type for their sums.
pub(super) trait Lanes: Sized {
    type Cell: Cell;
    type Sum: Sum;

    /// Whether sums count from a moving base. Such lanes take only unit steps, and no walls.
    const REBASED: bool = false;
    /// Whether every value of the cell type is accepted, so that such a grid needs no conversion.
    const TAKES_ANY_CELL: bool = false;

    /// The cells whose sums are sure to fit, if these lanes suit the job at all.
    fn accept(job: &Job) -> Option<Accept<Self::Cell>>;

    /// What standing on `cell` adds to the sum that is being minimised.
    fn cost(cell: Self::Cell, side: Side) -> Self::Sum;

    /// Computes a tile by unit steps.
    fn advance(level: Level, table: &mut Table<Self::Sum>, tile: Tile, side: Side) {
        unit_step::advance::<Self>(level, table, tile, side);
    }

    /// The total of a path through `rows` rows, whose costs add up to `base + sum`.
    fn total(sum: Self::Sum, _base: i64, side: Side, _rows: usize) -> Total {
        match (Self::Sum::IS_REAL, side) {
            (false, Side::Min) => Total::Exact(sum.to_i64()),
            (false, Side::Max) => Total::Exact(-sum.to_i64()),
            // Starting from zero turns -0.0 into 0.0.
            (true, Side::Min) => Total::Real(0.0 + sum.to_f64()),
            (true, Side::Max) => Total::Real(0.0 - sum.to_f64()),
        }
    }
}

/// Cells from 0 to 255, summed in 16 bits.
pub(super) struct Bytes;

impl Bytes {
    pub const ACCEPT: Accept<u8> = Accept { least: 0, greatest: u8::MAX, wall: 0 };
}

impl Lanes for Bytes {
    type Cell = u8;
    type Sum = u16;
    const REBASED: bool = true;
    const TAKES_ANY_CELL: bool = true;

    fn accept(job: &Job) -> Option<Accept<u8>> {
        // One or two columns are quicker in plain registers.
        (job.step.is_unit() && job.grid.cols() > 2).then_some(Self::ACCEPT)
    }

    fn advance(level: Level, table: &mut Table<u16>, tile: Tile, side: Side) {
        match table.width() {
            ..=narrow_bytes::WIDEST => narrow_bytes::advance(level, table, tile, side),
            _ => unit_step::advance::<Self>(level, table, tile, side),
        }
    }

    #[inline(always)]
    fn cost(cell: u8, side: Side) -> u16 {
        u16::from(cell ^ if side == Side::Max { u8::MAX } else { 0 })
    }

    fn total(sum: u16, base: i64, side: Side, rows: usize) -> Total {
        let cost = base + i64::from(sum);
        Total::Exact(if side == Side::Max { 255 * rows as i64 - cost } else { cost })
    }
}

macro_rules! signed_lanes {
    ($name:ident, $int:ty, $limit:expr) => {
        pub(super) struct $name;

        impl Lanes for $name {
            type Cell = $int;
            type Sum = $int;

            fn accept(job: &Job) -> Option<Accept<$int>> {
                let greatest = greatest_whole_cell(job, $limit)? as $int;
                Some(Accept { least: -greatest, greatest, wall: <$int>::MIN })
            }

            #[inline(always)]
            fn cost(cell: $int, side: Side) -> $int {
                let sign = -<$int>::from(side == Side::Max);
                if cell == <$int>::MIN { <$int>::DEAD } else { (cell ^ sign).wrapping_sub(sign) }
            }
        }
    };
}
signed_lanes!(Integers, i32, I32_LIMIT.into());
signed_lanes!(Longs, i64, EXACT_LIMIT);

/// Whole numbers in floats, which are exact up to 2^53. Long steps are mostly minima, and before
/// AVX-512 a minimum of `i64` takes several instructions.
pub(super) struct WholeDoubles;

impl Lanes for WholeDoubles {
    type Cell = f64;
    type Sum = f64;

    fn accept(job: &Job) -> Option<Accept<f64>> {
        let greatest = greatest_whole_cell(job, 1 << 52)? as f64;
        (!job.step.is_unit()).then_some(Accept { least: -greatest, greatest, wall: f64::NAN })
    }

    #[inline(always)]
    fn cost(cell: f64, side: Side) -> f64 {
        Doubles::cost(cell, side)
    }

    fn total(sum: f64, base: i64, side: Side, rows: usize) -> Total {
        Longs::total(sum as i64, base, side, rows)
    }
}

/// The largest magnitude of a cell that keeps every total, penalties included, within `limit`.
fn greatest_whole_cell(job: &Job, limit: i64) -> Option<i64> {
    // An exact grid is held as reals only if a cell is past `i64`.
    if job.grid.cell_type().is_real() {
        return None;
    }
    let (rows, reach) = (job.grid.rows() as i64, job.step.reach as i64);
    let penalties = (job.step.penalty as i64).checked_mul(reach * reach)?.checked_mul(rows - 1)?;
    (penalties <= limit).then(|| (limit - penalties) / rows)
}

macro_rules! real_lanes {
    ($name:ident, $real:ty, takes_any_cell: $any:expr) => {
        pub(super) struct $name;

        impl Lanes for $name {
            type Cell = $real;
            type Sum = f64;
            const TAKES_ANY_CELL: bool = $any;

            fn accept(job: &Job) -> Option<Accept<$real>> {
                let (rows, reach) = (job.grid.rows() as f64, job.step.reach as f64);
                let room = (REAL_LIMIT - job.step.penalty * reach * reach * (rows - 1.0)) / rows;
                let needed = if $any { f64::from(<$real>::MAX) } else { 0.0 };
                let greatest = room as $real;
                (room >= needed).then_some(Accept {
                    least: -greatest,
                    greatest,
                    wall: <$real>::NAN,
                })
            }

            #[inline(always)]
            fn cost(cell: $real, side: Side) -> f64 {
                let sign: $real = if side == Side::Max { -0.0 } else { 0.0 };
                let signed = <$real>::from_bits(cell.to_bits() ^ sign.to_bits());
                f64::from(if cell.abs() < <$real>::INFINITY { signed } else { <$real>::INFINITY })
            }
        }
    };
}
real_lanes!(Floats, f32, takes_any_cell: true);
real_lanes!(Doubles, f64, takes_any_cell: false);

/// Hands out cells as the bytes of `L::Cell`, converting only where it has to.
pub(super) struct Feed<L: Lanes> {
    level: Level,
    accept: Accept<L::Cell>,
    converted: Vec<L::Cell>,
}

impl<L: Lanes> Feed<L> {
    pub fn new(
        level: Level,
        accept: Accept<L::Cell>,
        most_cells: usize,
        meter: &mut Meter,
    ) -> Result<Self, Error> {
        Ok(Self { level, accept, converted: meter.filled(most_cells, L::Cell::default())? })
    }

    #[inline]
    pub fn take<'a>(&'a mut self, band: Cells<'a>, cells: Range<usize>) -> Result<&'a [u8], Halt> {
        let converted = &mut self.converted[..cells.len()];
        let cells = band.slice(cells);
        if let Some(bytes) = cells.verbatim::<L::Cell>().filter(|_| L::TAKES_ANY_CELL) {
            return Ok(bytes);
        }
        let found = cells.convert(self.level, self.accept, converted);
        if !found.all_in_range() || (found.wall && L::REBASED) {
            return Err(Halt::Outgrown);
        }
        Ok(bytemuck::cast_slice(converted))
    }
}
