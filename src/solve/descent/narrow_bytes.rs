//! The kernel for unit steps over bytes, where a whole row of sums fits one or two small vectors.
//!
//! The row stays in registers, and finds its neighbours by sliding one lane left and one right.
//! Lanes past the row are dead. For totals on 4 to 16 columns, that is 2 to 4.5 times as fast as
//! reading the row back from memory. On 8 to 12 it is nearly 3 times as fast as scalar registers.

use fearless_simd::{Level, dispatch, prelude::*, u8x16, u16x8};

use crate::solve::sweep::{Bytes, Kernel, Lanes, OVERRUN, Sum, Table, Tile};

const LANES: usize = 8;
pub(super) const WIDEST: usize = 2 * LANES;
const _: () = assert!(WIDEST <= OVERRUN);

#[derive(Default)]
pub(super) struct NarrowBytes;

impl Kernel<Bytes> for NarrowBytes {
    fn advance(&self, level: Level, table: &mut Table<u16>, tile: Tile) -> bool {
        debug_assert!(table.width() <= WIDEST && tile.pitch == table.width());
        dispatch!(level, simd => match table.width() {
            ..=LANES => in_vectors::<_, 1>(simd, table, tile),
            _ => in_vectors::<_, 2>(simd, table, tile),
        });
        false
    }
}

#[inline(always)]
fn in_vectors<S: Simd, const VECTORS: usize>(
    simd: S,
    table: &mut Table<u16>,
    Tile { rows, cells, side, .. }: Tile,
) {
    let width = table.width();
    // A cell XOR the cost of a zero is its cost: either itself, or 255 minus itself.
    let dead = u16x8::splat(simd, u16::DEAD);
    let mirror = u16x8::splat(simd, Bytes::cost(0, side));
    let (mut sums, mut past_row) = ([dead; VECTORS], [dead; VECTORS]);
    let above = table.overrunning_row(rows.start - 1);
    for index in 0..VECTORS {
        let cols = u16x8::from_fn(simd, |lane| (index * LANES + lane) as u16);
        past_row[index] = cols.simd_ge(width as u16).select(dead, u16x8::splat(simd, 0));
        sums[index] = u16x8::from_slice(simd, &above[index * LANES..][..LANES]) | past_row[index];
    }

    // The last rows are too near the end of the cells to load a whole vector there.
    let tail_start = cells.len().saturating_sub(WIDEST);
    let mut tail = [0; 2 * WIDEST];
    tail[..cells.len() - tail_start].copy_from_slice(&cells[tail_start..]);

    for (index, row) in rows.enumerate() {
        let first = index * width;
        let source = if first < tail_start { &cells[first..] } else { &tail[first - tail_start..] };
        let costs: [_; 2] = u8x16::from_slice(simd, &source[..WIDEST]).widen().into();
        let above = sums;
        let out = table.overrunning_row(row);
        for index in 0..VECTORS {
            let before = if index > 0 { above[index - 1] } else { dead };
            let after = if index + 1 < VECTORS { above[index + 1] } else { dead };
            let left = before.slide::<7>(above[index]);
            let right = above[index].slide::<1>(after);
            let cost = (costs[index] ^ mirror) | past_row[index];
            sums[index] = above[index].min(left).min(right).saturating_add(cost);
            sums[index].store_slice(&mut out[index * LANES..][..LANES]);
        }
    }
}
