//! The kernel for tall grids of three columns, too narrow to fill a vector.
//!
//! All that the next row needs from the rows above is two numbers: the best sum in the left two
//! columns, and in the right two. A stretch of rows maps that pair to a new one by a 2 x 2 matrix in
//! the (min, +) algebra. Sixteen stretches build their matrices side by side, one in each lane.

use fearless_simd::{dispatch, prelude::*, u16x16};

use super::lanes::{Bytes, Feed, Lanes};
use super::{DescentSolution, Job, ScoredPath, Side};
use crate::checkpoint::Meter;
use crate::grid::{Bands, pieces};
use crate::solve::Halt;
use crate::solve::transpose::transpose;

const LANES: usize = 16;
/// The rows in one lane. Their sums must fit 16 bits.
const STRETCH: usize = 128;
const STRETCH_CELLS: usize = 3 * STRETCH;

/// The best sums so far in the left two columns and in the right two.
type Pair = [i64; 2];

pub(super) fn solve(job: &Job, meter: &mut Meter) -> Result<Option<DescentSolution>, Halt> {
    let rows = job.grid.rows();
    let plain = job.step.is_unit() && job.start_col.is_none() && job.end_col.is_none();
    if job.grid.cols() != 3 || job.with_path || !plain {
        return Err(Halt::Outgrown);
    }
    let band_rows = rows.min(LANES * STRETCH);
    let mut bands = Bands::new(job.grid, band_rows, meter)?;
    let mut feed = Feed::<Bytes>::new(job.level, Bytes::ACCEPT, 3 * band_rows, meter)?;
    let mut side_by_side =
        meter.filled(if rows < LANES * STRETCH { 0 } else { LANES * STRETCH_CELLS }, 0)?;
    let mut pairs: [Pair; 2] = Default::default();
    for band in pieces(0..rows, band_rows) {
        let cells = feed.take(bands.read(band.clone(), meter)?, 0..3 * band.len())?;
        if band.len() == LANES * STRETCH {
            dispatch!(job.level, simd => in_lanes(simd, cells, &mut side_by_side, job.sides, &mut pairs));
        } else {
            row_by_row(cells, job.sides, &mut pairs);
        }
        meter.tick(band.len())?;
    }
    let mut solution = DescentSolution::default();
    for (&side, [left, right]) in job.sides.iter().zip(pairs) {
        let total = Bytes::total(0, left.min(right), side, rows);
        solution.set(side, ScoredPath { total, cols: Vec::new() });
    }
    Ok(Some(solution))
}

fn row_by_row(cells: &[u8], sides: &[Side], pairs: &mut [Pair; 2]) {
    for (&side, pair) in sides.iter().zip(pairs) {
        *pair = cells.as_chunks::<3>().0.iter().fold(*pair, |[left, right], row| {
            let [first, middle, last] = row.map(|cell| i64::from(Bytes::cost(cell, side)));
            let through_middle = left.min(right) + middle;
            [through_middle.min(left + first), through_middle.min(right + last)]
        });
    }
}

#[inline(always)]
fn in_lanes<S: Simd>(
    simd: S,
    cells: &[u8],
    side_by_side: &mut [u16],
    sides: &[Side],
    pairs: &mut [Pair; 2],
) {
    let stretches = &cells.as_chunks::<STRETCH_CELLS>().0[..LANES];
    let len = S::u8s::LEN;
    for (step, out) in side_by_side.chunks_exact_mut(LANES * len).enumerate() {
        let mut block = [S::u8s::splat(simd, 0); LANES];
        for (vector, stretch) in block.iter_mut().zip(stretches) {
            *vector = S::u8s::from_slice(simd, &stretch[len * step..][..len]);
        }
        for (vector, out) in transpose(block).into_iter().zip(out.chunks_exact_mut(len)) {
            let (low, high) = vector.widen();
            low.store_slice(&mut out[..len / 2]);
            high.store_slice(&mut out[len / 2..]);
        }
    }

    for (&side, pair) in sides.iter().zip(pairs) {
        let mirror = u16x16::splat(simd, Bytes::cost(0, side));
        // A start that is dearer by more than any cell never wins in the first row.
        let (free, barred) = (u16x16::splat(simd, 0), u16x16::splat(simd, 256));
        let mut matrix = [[free, barred], [barred, free]];
        for [first, middle, last] in side_by_side.as_chunks::<LANES>().0.as_chunks::<3>().0 {
            let first = u16x16::load_array_ref(simd, first) ^ mirror;
            let middle = u16x16::load_array_ref(simd, middle) ^ mirror;
            let last = u16x16::load_array_ref(simd, last) ^ mirror;
            for [left, right] in &mut matrix {
                let through_middle = left.min(*right) + middle;
                (*left, *right) =
                    (through_middle.min(*left + first), through_middle.min(*right + last));
            }
        }
        let [from_left, from_right] = matrix;
        for lane in 0..LANES {
            let [left, right] = *pair;
            for (end, best) in pair.iter_mut().enumerate() {
                *best = (left + i64::from(from_left[end][lane]))
                    .min(right + i64::from(from_right[end][lane]));
            }
        }
    }
}
