//! The path through a grid of three columns, for the kernel in `three_wide.rs`.
//!
//! Once that kernel knows each stretch's *lead*, its left gain less its right one at its top, the
//! stretches are swept again. Each row leaves its *choices* in its own place in the path: for each
//! column of the row below, the leftmost of the best columns to step there from. The walk up then
//! replaces the choices by the path's column.

use fearless_simd::{prelude::*, u16x16};

use crate::Stopped;
use crate::checkpoint::{Meter, STRIDE};
use crate::solve::sweep::Side;

/// The bits of one choice. A column is named by where its choice lies, so that a step up is one
/// shift and one mask.
const BITS: u16 = 4;
const FIRST: u16 = 0;
const MIDDLE: u16 = BITS;
const LAST: u16 = 2 * BITS;

/// With its cells XOR this, either objective seeks the highest total.
fn mirror(side: Side) -> u8 {
    if side == Side::Max { 0 } else { u8::MAX }
}

/// Appends the choices of the rows of `cells`, for which `path` has room.
pub(super) fn record_rows(mut lead: i16, side: Side, cells: &[u8], path: &mut Vec<u32>) {
    for cells in cells.as_chunks::<3>().0 {
        let [first, middle, last] = cells.map(|cell| i16::from(cell ^ mirror(side)));
        let [first, middle] = [lead + first, lead.max(0) + middle];
        lead = first.max(middle) - middle.max(last);
        let to_first = if middle > first { MIDDLE } else { FIRST };
        let to_middle = if lead < 0 { LAST } else { to_first };
        let to_last = if last > middle { LAST } else { MIDDLE };
        path.push((to_first | to_middle << MIDDLE | to_last << LAST).into());
    }
}

/// Writes the choices of sixteen stretches. `row` gives the cells of one of their rows, by column.
#[inline(always)]
pub(super) fn record_stretches<S: Simd>(
    simd: S,
    leads: &[i16; 16],
    side: Side,
    row: impl Fn(usize) -> [u16x16<S>; 3],
    path: &mut [u32],
) {
    let stretch = path.len() / leads.len();
    let mirror = u16::from(mirror(side));
    let mut left = u16x16::from_fn(simd, |lane| leads[lane].max(0).unsigned_abs());
    let mut right = u16x16::from_fn(simd, |lane| leads[lane].min(0).unsigned_abs());
    let first_col = u16x16::splat(simd, FIRST);
    let middle_col = u16x16::splat(simd, MIDDLE);
    let last_col = u16x16::splat(simd, LAST);
    for index in 0..stretch {
        let [first, middle_cell, last] = row(index);
        let first = left + (first ^ mirror);
        let middle = left.max(right) + (middle_cell ^ mirror);
        let last = right + (last ^ mirror);
        left = first.max(middle) - (middle_cell ^ mirror);
        right = middle.max(last) - (middle_cell ^ mirror);
        let to_first = middle.simd_gt(first).select(middle_col, first_col);
        let to_middle = right.simd_gt(left).select(last_col, to_first);
        let to_last = last.simd_gt(middle).select(last_col, middle_col);
        let choices = to_first | to_middle << u32::from(MIDDLE) | to_last << u32::from(LAST);
        for (lane, &choices) in choices.as_slice().iter().enumerate() {
            path[lane * stretch + index] = choices.into();
        }
    }
}

/// Replaces each row's choices by the column of the leftmost best path.
pub(super) fn walk_up(mut path: Vec<u32>, meter: &mut Meter) -> Result<Vec<u32>, Stopped> {
    // Every column leads to the middle one, so its choice is the best end.
    let mut col = u32::from(MIDDLE);
    for piece in path.rchunks_mut(STRIDE) {
        for choices in piece.iter_mut().rev() {
            col = *choices >> col & ((1 << BITS) - 1);
            *choices = col / u32::from(BITS);
        }
        meter.tick(piece.len())?;
    }
    Ok(path)
}
