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
//! [`three_wide_path`](super::three_wide_path) finds the path.

use fearless_simd::{Bytes as _, Level, dispatch, prelude::*, u8x16, u16x8, u16x16};

use super::three_wide_path::{record_rows, record_stretches, walk_up};
use crate::checkpoint::Meter;
use crate::grid::{Bands, dispatch_256, pieces, transpose};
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

/// Only for three columns, unit steps, and any start and end.
pub(super) fn solve<const WITH_PATH: bool>(
    job: &SweepJob,
    meter: &mut Meter,
) -> Result<Swept, AttemptError> {
    debug_assert!(job.states == 3 && job.starts.is_empty() && job.ends.is_empty());
    let rows = job.grid.rows();
    let band_rows = rows.min(LANES * STRETCH);
    let mut bands = Bands::new(job.grid, band_rows, meter)?;
    let mut converter = Converter::<Bytes>::new(job, 3 * band_rows, meter)?;
    let stretch_of = |rows: usize| rows / LANES / WHOLE_ROWS * WHOLE_ROWS;
    let mut side_by_side = meter.filled(3 * stretch_of(band_rows) / 2, CellPairs::default())?;
    let mut progress = Progress::default();
    let traced = if WITH_PATH { job.sides } else { &[] };
    let mut paths = [Vec::new(), Vec::new()];
    for &side in traced {
        paths[side as usize] = meter.with_capacity(rows)?;
    }
    for band in pieces(0..rows, band_rows) {
        let (cells, _) = converter.convert(bands.read(band.clone(), meter)?, band.len(), 3, 3)?;
        let stretch = stretch_of(band.len());
        let (stretches, rest) = cells.split_at(3 * LANES * stretch);
        if stretch > 0 {
            let side_by_side = &mut side_by_side[..3 * stretch / 2];
            let leads = progress.apply(&Stretches::new(job.level, stretches, side_by_side));
            for &side in traced {
                let path = &mut paths[side as usize];
                path.resize(band.start + LANES * stretch, 0);
                let pairs = side_by_side.as_chunks().0;
                dispatch_256!(job.level, simd => record_stretches(
                    simd,
                    &leads[side as usize],
                    side,
                    #[inline(always)]
                    |row| two_rows(simd, &pairs[row / 2])[row % 2],
                    &mut path[band.start..],
                ));
            }
        }
        for &side in traced {
            let lead = lead(progress.gains[side as usize]);
            record_rows(lead, side, rest, &mut paths[side as usize]);
        }
        progress.row_by_row(rest);
        meter.tick(band.len() * (1 + 2 * traced.len()))?;
    }
    let [above, below] = progress.gains.map(|[left, right]| left.max(right));
    let mut solution = BestPaths::default();
    for &side in job.sides {
        let total = progress.middle_column + if side == Side::Max { above } else { -below };
        let cols = match WITH_PATH {
            true => walk_up(std::mem::take(&mut paths[side as usize]), meter)?,
            false => Vec::new(),
        };
        solution.set(side, ScoredPath { total: Total::Exact(total), cols });
    }
    Ok(Ok(solution))
}

/// Both gains count the best path to the middle column, so they differ by at most one cell.
fn lead([left, right]: [i64; 2]) -> i16 {
    (left - right) as i16
}

/// The three cells of two consecutive rows of each stretch.
#[inline(always)]
fn two_rows<S: Simd>(simd: S, [a, b, c]: &[CellPairs; 3]) -> [[u16x16<S>; 3]; 2] {
    let a = u16x16::load_array_ref(simd, a);
    let b = u16x16::load_array_ref(simd, b);
    let c = u16x16::load_array_ref(simd, c);
    [[a & 255, a >> 8, b & 255], [b >> 8, c & 255, c >> 8]]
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
    #[inline]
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

    /// Returns, for each objective, the lead at the top of each stretch.
    #[inline(always)]
    fn apply(&mut self, Stretches { middles, matrices }: &Stretches) -> [[i16; LANES]; 2] {
        let mut leads = [[0; LANES]; 2];
        for lane in 0..LANES {
            self.middle_column += i64::from(middles[lane]);
            for (side, gains) in self.gains.iter_mut().enumerate() {
                let [from_left, from_right] = &matrices[side];
                leads[side][lane] = lead(*gains);
                let [left, right] = gains.map(|gain| gain - i64::from(HEAD_START));
                *gains = [0, 1].map(|end| {
                    (left + i64::from(from_left[end][lane]))
                        .max(right + i64::from(from_right[end][lane]))
                });
            }
        }
        leads
    }
}

/// What each stretch of a band adds.
struct Stretches {
    middles: [u16; LANES],
    /// By objective, by the side at the top, and by the side at the bottom.
    matrices: [[[[u16; LANES]; 2]; 2]; 2],
}

impl Stretches {
    fn new(level: Level, cells: &[u8], side_by_side: &mut [CellPairs]) -> Self {
        dispatch!(level, simd => {
            set_side_by_side(simd, cells, side_by_side);
            Self::in_lanes(simd, side_by_side)
        })
    }

    #[inline(always)]
    fn in_lanes<S: Simd>(simd: S, side_by_side: &[CellPairs]) -> Self {
        let ahead = u16x16::splat(simd, HEAD_START);
        let zero = u16x16::splat(simd, 0);
        let (mut middles, mut matrices) = (zero, [[[ahead, zero], [zero, ahead]]; 2]);
        for pairs in side_by_side.as_chunks().0 {
            for [first, middle, last] in two_rows(simd, pairs) {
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
        let mut stretches = Self { middles: *middles, matrices: Default::default() };
        let vectors = matrices.as_flattened().as_flattened();
        for (lanes, vector) in
            stretches.matrices.as_flattened_mut().as_flattened_mut().iter_mut().zip(vectors)
        {
            *lanes = **vector;
        }
        stretches
    }
}
