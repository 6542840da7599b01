//! The kernels for steps of at most one column, with no penalty.
//!
//! ```text
//! sums[col] = min(above[col - 1], above[col], above[col + 1]) + cost[col]
//! ```

use std::ops::Range;

use fearless_simd::{Level, dispatch};

use crate::solve::sweep::{
    Kernel, Lanes, RegisterLoop, Run, Sum, Table, Tile, first_of, in_registers, in_runs,
    register_loop,
};

pub(super) const WIDEST_IN_REGISTERS: usize = 10;

/// For wide rows, which are computed in vectors.
#[derive(Default)]
pub(super) struct InRuns;

impl<L: Lanes> Kernel<L> for InRuns {
    fn advance(&self, level: Level, table: &mut Table<L::Sum>, tile: Tile) -> bool {
        dispatch!(level, simd => in_runs::<_, L>(simd, self, table, tile))
    }
}

impl<S: Sum> Run<S> for InRuns {
    #[inline(always)]
    fn arrivals<const N: usize>(&self, above: &[S], _: usize) -> [S; N] {
        let above = &above[..N + 2];
        let mut least: [S; N] = first_of(above);
        let middle: [S; N] = first_of(&above[1..]);
        let right: [S; N] = first_of(&above[2..]);
        for lane in 0..N {
            least[lane] = least[lane].lesser(middle[lane]).lesser(right[lane]);
        }
        least
    }
}

/// For narrow rows, which stay in scalar registers.
#[derive(Default)]
pub(super) struct InRegisters;

impl<L: Lanes> Kernel<L> for InRegisters {
    fn advance(&self, level: Level, table: &mut Table<L::Sum>, tile: Tile) -> bool {
        macro_rules! by_width {
            ($($width:literal)*) => {
                [$(advance::<L::Sum, $width>),*]
            };
        }
        let kernels: [RegisterLoop<Self, _>; WIDEST_IN_REGISTERS] = by_width!(1 2 3 4 5 6 7 8 9 10);
        in_registers::<L, _>(level, self, kernels[table.width() - 1], table, tile)
    }
}

fn advance<S: Sum, const WIDTH: usize>(
    _: &InRegisters,
    table: &mut Table<S>,
    rows: Range<usize>,
    costs: &[S],
) {
    register_loop::<S, WIDTH>(table, rows, costs, |above, col| {
        let left = col.saturating_sub(1);
        let right = (col + 1).min(WIDTH - 1);
        above[left].lesser(above[col]).lesser(above[right])
    });
}
