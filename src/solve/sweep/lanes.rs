//! The number types that a sweep can run in, from the fastest to the widest.

use fearless_simd::{f32x8, mask32x8, prelude::*};

use super::job::{Side, SweepJob};
use super::sum::{I32_LIMIT, Sum};
use crate::Cell;
use crate::grid::{Accept, Number};
use crate::solve::total::{EXACT_LIMIT, REAL_LIMIT, Total};

/// A type for cells, and a type for their sums.
pub trait Lanes: Sized {
    type Cell: Cell;
    type Sum: Sum;

    /// Whether the least sum is taken off every sum now and then, so that they stay small. Such
    /// lanes take only unit steps, and no walls.
    const REBASED: bool = false;
    /// Whether every value of the cell type is accepted, so that such a grid needs no conversion.
    const TAKES_ANY_CELL: bool = false;

    /// The cells whose sums are sure to fit, or `None` if even cells of zero might not.
    fn accept(job: &SweepJob) -> Option<Accept<Self::Cell>>;

    /// Whether a kernel may meet an infinity, since no conversion has looked at its `f32` cells.
    const MEETS_INFINITIES: bool = Self::TAKES_ANY_CELL && Self::Cell::IS_REAL;

    /// What standing on `cell` adds to the sum that is being minimised.
    fn cost(cell: Self::Cell, side: Side) -> Self::Sum;

    /// The costs of some cells. Marks a lane of `infinite` if one of them is an infinity that would
    /// be the best cell.
    #[inline(always)]
    fn costs<S: Simd, const N: usize>(
        simd: S,
        cells: [Self::Cell; N],
        side: Side,
        infinite: &mut mask32x8<S>,
    ) -> [Self::Sum; N] {
        let mut costs = [Self::Sum::DEAD; N];
        if Self::MEETS_INFINITIES {
            float_costs(
                simd,
                bytemuck::cast_slice(&cells),
                side,
                bytemuck::cast_slice_mut(&mut costs),
                infinite,
            );
        } else {
            for lane in 0..N {
                costs[lane] = Self::cost(cells[lane], side);
            }
        }
        costs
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

/// Cells from 0 to 255, summed in 16 bits. For the highest total, a cell costs 255 minus its value.
pub struct Bytes;

impl Lanes for Bytes {
    type Cell = u8;
    type Sum = u16;
    const REBASED: bool = true;
    const TAKES_ANY_CELL: bool = true;

    fn accept(_: &SweepJob) -> Option<Accept<u8>> {
        Some(Accept { least: 0, greatest: u8::MAX, wall: 0, refused_infinity: None })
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
        pub struct $name;

        impl Lanes for $name {
            type Cell = $int;
            type Sum = $int;

            fn accept(job: &SweepJob) -> Option<Accept<$int>> {
                let greatest = greatest_whole_cell(job, $limit)? as $int;
                let refused_infinity = job.objective().best_infinity();
                Some(Accept { least: -greatest, greatest, wall: <$int>::MIN, refused_infinity })
            }

            #[inline(always)]
            fn cost(cell: $int, side: Side) -> $int {
                // Negates without a branch: `sign` is all ones for the highest total, or else zero.
                let sign = -<$int>::from(side == Side::Max);
                if cell == <$int>::MIN { <$int>::DEAD } else { (cell ^ sign).wrapping_sub(sign) }
            }
        }
    };
}
signed_lanes!(Integers, i32, I32_LIMIT.into());
signed_lanes!(Longs, i64, EXACT_LIMIT);

/// The largest magnitude of a cell that keeps every total, penalties included, within `limit`.
fn greatest_whole_cell(job: &SweepJob, limit: i64) -> Option<i64> {
    let rows = job.grid.rows() as i64;
    let mut penalties = 0;
    for (penalty, factor) in job.steps.iter().map(|steps| steps.largest_penalty()) {
        penalties = penalties.max((penalty as i64).checked_mul(factor)?.checked_mul(rows - 1)?);
    }
    (penalties <= limit).then(|| (limit - penalties) / rows)
}

/// The same for reals. It is negative if the penalties alone are too large.
fn greatest_real_cell(job: &SweepJob) -> f64 {
    let penalties = job.steps.iter().map(|steps| steps.largest_penalty());
    let largest = penalties.map(|(penalty, factor)| penalty * factor as f64).fold(0.0, f64::max);
    let rows = job.grid.rows() as f64;
    (REAL_LIMIT - largest * (rows - 1.0)) / rows
}

macro_rules! real_lanes {
    ($name:ident, $real:ty, takes_any_cell: $any:expr) => {
        pub struct $name;

        impl Lanes for $name {
            type Cell = $real;
            type Sum = f64;
            const TAKES_ANY_CELL: bool = $any;

            fn accept(job: &SweepJob) -> Option<Accept<$real>> {
                let limit = greatest_real_cell(job);
                let needed = if $any { f64::from(<$real>::MAX) } else { 0.0 };
                let greatest = limit as $real;
                (limit >= needed).then_some(Accept {
                    least: -greatest,
                    greatest,
                    wall: <$real>::NAN,
                    refused_infinity: job.objective().best_infinity(),
                })
            }

            #[inline(always)]
            fn cost(cell: $real, side: Side) -> f64 {
                let sign: $real = if side == Side::Max { -0.0 } else { 0.0 };
                let signed = <$real>::from_bits(cell.to_bits() ^ sign.to_bits());
                f64::from(if signed > <$real>::NEG_INFINITY { signed } else { <$real>::INFINITY })
            }
        }
    };
}
real_lanes!(Floats, f32, takes_any_cell: true);
real_lanes!(Doubles, f64, takes_any_cell: false);

/// The compiler would work on half vectors, and not at all once it has to look for infinities.
#[inline(always)]
fn float_costs<S: Simd>(
    simd: S,
    cells: &[f32],
    side: Side,
    costs: &mut [f64],
    infinite: &mut mask32x8<S>,
) {
    let sign = f32x8::splat(simd, if side == Side::Max { -0.0 } else { 0.0 }).to_bits();
    let (runs, last_cells) = cells.as_chunks();
    let (cost_runs, last_costs) = costs.as_chunks_mut::<8>();
    for (cells, costs) in runs.iter().zip(cost_runs) {
        let signed = f32x8::from_bits(f32x8::load_array_ref(simd, cells).to_bits() ^ sign);
        *infinite |= signed.simd_eq(f32::NEG_INFINITY);
        let own =
            signed.simd_gt(f32::NEG_INFINITY).select(signed, f32x8::splat(simd, f32::INFINITY));
        let (low, high) = own.widen();
        low.store_slice(&mut costs[..4]);
        high.store_slice(&mut costs[4..]);
    }
    for (&cell, cost) in last_cells.iter().zip(last_costs) {
        let best = if side == Side::Max { f32::INFINITY } else { f32::NEG_INFINITY };
        *infinite |= f32x8::splat(simd, cell).simd_eq(best);
        *cost = Floats::cost(cell, side);
    }
}
