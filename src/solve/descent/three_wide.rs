//! The kernel for tall grids of three columns, too narrow to fill a vector.
//!
//! A path is scored by its *gain* over going straight down the middle column. The middle cell can
//! be reached from anywhere, so all that a row needs from those above is two numbers: the best gain
//! in the left two columns, and in the right two. For the highest total, a row updates them like
//! this:
//!
//! ```text
//! new_left  = max(right, left  + max(0, first - middle))
//! new_right = max(left,  right + max(0, last  - middle))
//! ```
//!
//! Each row waits for the one above. To fill a vector, a band is cut into sixteen *stretches* of
//! rows, one for each lane. A stretch does not know the pair that it will start from, so it
//! computes the best gain from each side at its top to each side at its bottom. These 2 x 2
//! matrices are then applied in order.
//!
//! On 100,000 rows of bytes, that is about 16 times as fast as the kernel for narrow rows.

use fearless_simd::{Bytes as _, dispatch, prelude::*, u8x16, u16x8, u16x16};

use crate::checkpoint::Meter;
use crate::grid::{Bands, pieces, transpose};
use crate::solve::attempt::AttemptError;
use crate::solve::sweep::{BestPaths, Bytes, Converter, Side, SweepJob, Swept};
use crate::solve::total::{ScoredPath, Total};

const LANES: usize = 16;
/// The most rows in one lane.
const STRETCH: usize = 240;
/// A stretch starts with one side this far ahead, more than a row can gain, to rule out the other.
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

/// Only for three columns, unit steps, any start and end, and no path.
pub(super) fn solve(job: &SweepJob, meter: &mut Meter) -> Result<Swept, AttemptError> {
    debug_assert!(
        job.states == 3 && job.starts.is_empty() && job.ends.is_empty() && !job.with_path
    );
    let rows = job.grid.rows();
    let band_rows = rows.min(LANES * STRETCH);
    let mut bands = Bands::new(job.grid, band_rows, meter)?;
    let mut converter = Converter::<Bytes>::new(job, 3 * band_rows, meter)?;
    let stretch_of = |rows: usize| rows / LANES / WHOLE_ROWS * WHOLE_ROWS;
    let mut side_by_side = meter.filled(3 * stretch_of(band_rows) / 2, CellPairs::default())?;
    let mut progress = Progress::default();
    for band in pieces(0..rows, band_rows) {
        let (cells, _) = converter.convert(bands.read(band.clone(), meter)?, band.len(), 3, 3)?;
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
    let mut solution = BestPaths::default();
    for &side in job.sides {
        let total = progress.middle_column + if side == Side::Max { above } else { -below };
        solution.set(side, ScoredPath { total: Total::Exact(total), cols: Vec::new() });
    }
    Ok(Ok(solution))
}

/// Works in vectors of 128 bits, since interleaving wider ones takes two instructions.
#[inline(always)]
fn set_side_by_side<S: Simd>(simd: S, cells: &[u8], side_by_side: &mut [CellPairs]) {
    let vectors = cells.as_chunks::<16>().0;
    let blocks = side_by_side.as_chunks_mut::<8>().0;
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
        let ahead = u16x16::splat(simd, HEAD_START);
        let zero = u16x16::splat(simd, 0);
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
