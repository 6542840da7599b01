//! The kernel for tall grids of three columns, too narrow to fill a vector.
//!
//! A path is scored by what it gains over going down the middle column. All that the next row needs
//! from the rows above is two numbers: the best gain in the left two columns, and in the right two.
//! A stretch of rows maps that pair to a new one by a 2 x 2 matrix in the (max, +) algebra. Sixteen
//! stretches build their matrices side by side, one in each lane.

use fearless_simd::{Bytes as _, dispatch, prelude::*, u8x16, u16x8, u16x16};

use super::lanes::{Bytes, Feed};
use super::{DescentSolution, Job, ScoredPath, Side};
use crate::checkpoint::Meter;
use crate::grid::{Bands, pieces};
use crate::solve::transpose::transpose;
use crate::solve::{Halt, Total};

const LANES: usize = 16;
/// The most rows in one lane.
const STRETCH: usize = 240;
/// A start that is behind by this much never wins in the first row.
const HEAD_START: u16 = 256;
const _: () = assert!(HEAD_START as usize + STRETCH * 255 <= u16::MAX as usize);
/// A stretch is a multiple of these rows, whose cells make whole vectors.
const WHOLE_ROWS: usize = 16;

/// Two consecutive cells of each stretch, the first in the low byte.
type CellPairs = [u16; LANES];

#[derive(Default)]
struct Progress {
    middle_column: i64,
    /// For each objective, the best gain in the left two columns and in the right two.
    gains: [[i64; 2]; 2],
}

pub(super) fn solve(job: &Job, meter: &mut Meter) -> Result<Option<DescentSolution>, Halt> {
    let rows = job.grid.rows();
    let plain = job.step.is_unit() && job.start_col.is_none() && job.end_col.is_none();
    if job.grid.cols() != 3 || job.with_path || !plain {
        return Err(Halt::Outgrown);
    }
    let band_rows = rows.min(LANES * STRETCH);
    let mut bands = Bands::new(job.grid, band_rows, meter)?;
    let mut feed = Feed::<Bytes>::new(job.level, Bytes::ACCEPT, 3 * band_rows, meter)?;
    let stretch_of = |rows: usize| rows / LANES / WHOLE_ROWS * WHOLE_ROWS;
    let mut side_by_side = meter.filled(3 * stretch_of(band_rows) / 2, CellPairs::default())?;
    let mut progress = Progress::default();
    for band in pieces(0..rows, band_rows) {
        let cells = feed.take(bands.read(band.clone(), meter)?, 0..3 * band.len())?;
        let stretch = stretch_of(band.len());
        let (stretches, rest) = cells.split_at(3 * LANES * stretch);
        if stretch > 0 {
            let side_by_side = &mut side_by_side[..3 * stretch / 2];
            dispatch!(job.level, simd => {
                set_side_by_side(simd, stretches, side_by_side);
                progress.in_lanes(simd, side_by_side);
            });
        }
        progress.row_by_row(rest);
        meter.tick(band.len())?;
    }
    let [above, below] = progress.gains.map(|[left, right]| left.max(right));
    let mut solution = DescentSolution::default();
    for &side in job.sides {
        let total = progress.middle_column + if side == Side::Max { above } else { -below };
        solution.set(side, ScoredPath { total: Total::Exact(total), cols: Vec::new() });
    }
    Ok(Some(solution))
}

/// Works in vectors of 128 bits, since interleaving wider ones takes two instructions.
#[inline(always)]
fn set_side_by_side<S: Simd>(simd: S, cells: &[u8], side_by_side: &mut [CellPairs]) {
    let (vectors, blocks) = (cells.as_chunks::<16>().0, side_by_side.as_chunks_mut::<8>().0);
    let stretch = blocks.len();
    for (half, vectors) in vectors.chunks_exact(8 * stretch).take(2).enumerate() {
        let stretches: [_; 8] = std::array::from_fn(|lane| &vectors[lane * stretch..][..stretch]);
        for (index, block) in blocks.iter_mut().enumerate() {
            let mut rows = [u16x8::splat(simd, 0); 8];
            for (row, stretch) in rows.iter_mut().zip(stretches) {
                *row = u8x16::load_array_ref(simd, &stretch[index]).bitcast();
            }
            for (vector, pairs) in transpose(rows).into_iter().zip(block) {
                vector.store_slice(&mut pairs[8 * half..][..8]);
            }
        }
    }
}

impl Progress {
    fn row_by_row(&mut self, cells: &[u8]) {
        for &[first, middle, last] in cells.as_chunks().0 {
            self.middle_column += i64::from(middle);
            let above = [first.saturating_sub(middle), last.saturating_sub(middle)];
            let below = [middle.saturating_sub(first), middle.saturating_sub(last)];
            for (gains, [to_left, to_right]) in self.gains.iter_mut().zip([above, below]) {
                let [left, right] = *gains;
                *gains =
                    [right.max(left + i64::from(to_left)), left.max(right + i64::from(to_right))];
            }
        }
    }

    #[inline(always)]
    fn in_lanes<S: Simd>(&mut self, simd: S, side_by_side: &[CellPairs]) {
        let (ahead, zero) = (u16x16::splat(simd, HEAD_START), u16x16::splat(simd, 0));
        let (mut middles, mut matrices) = (zero, [[[ahead, zero], [zero, ahead]]; 2]);
        for [a, b, c] in side_by_side.as_chunks().0 {
            let a = u16x16::load_array_ref(simd, a);
            let b = u16x16::load_array_ref(simd, b);
            let c = u16x16::load_array_ref(simd, c);
            for [first, middle, last] in [[a & 255, a >> 8, b & 255], [b >> 8, c & 255, c >> 8]] {
                middles += middle;
                let above = [first.saturating_sub(middle), last.saturating_sub(middle)];
                let below = [middle.saturating_sub(first), middle.saturating_sub(last)];
                for (matrix, [to_left, to_right]) in matrices.iter_mut().zip([above, below]) {
                    for [left, right] in matrix {
                        (*left, *right) = (right.max(*left + to_left), left.max(*right + to_right));
                    }
                }
            }
        }
        for lane in 0..LANES {
            self.middle_column += i64::from(middles[lane]);
            for (gains, [from_left, from_right]) in self.gains.iter_mut().zip(&matrices) {
                let [left, right] = gains.map(|gain| gain - i64::from(HEAD_START));
                *gains = [0, 1].map(|end| {
                    (left + i64::from(from_left[end][lane]))
                        .max(right + i64::from(from_right[end][lane]))
                });
            }
        }
    }
}
