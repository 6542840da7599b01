//! The kernel: sixteen rows at once, each one column behind the row above.
//!
//! ```text
//! sum[row][col] = cost + min(sum[row - 1][col - 1], sum[row - 1][col], sum[row][col - 1])
//! ```
//!
//! A sum needs the one to its left, so a row does not vectorise. But the cells of an anti-diagonal,
//! a *front*, need only the two fronts before. Each sum is formed as the plain loop forms it, so
//! its rounding does not depend on the vectors.
//!
//! Vector `k` holds the rows `k`, `k + 4`, `k + 8` and `k + 12`. The rows above them are then the
//! vector before, and only the first vector needs its lanes moved.

use fearless_simd::{Level, dispatch, f64x4, i64x4, prelude::*};

use crate::hints::prefetch;
use crate::solve::sweep::Sum;

const LANES: usize = 4;
const VECTORS: usize = 4;
/// The rows of a strip.
pub(super) const HEIGHT: usize = LANES * VECTORS;
/// The most fronts in one call.
pub(super) const FRONTS: usize = 128;
/// From one row of cells to the next. The padding keeps the rows in different cache sets.
pub(super) const PITCH: usize = FRONTS + 8;

/// The steps that a [`Warp`](crate::Warp) may take. Each can go right or down.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum WarpSteps {
    /// Also diagonally, as in Whisper and librosa. A diagonal step may pass between two walls.
    #[default]
    Diagonal,
    /// Only right or down.
    NoDiagonal,
    /// Also diagonally, and a cell that is entered so counts twice ("symmetric2").
    DoubleDiagonal,
}

/// The step by which a best path enters a cell.
pub(super) enum Step {
    Diagonal,
    Down,
    Right,
}

/// The steps into the cells of one front. A cell has a bit in the low half if the diagonal step
/// loses, and one in the high half if the step right beats the step down.
#[derive(Clone, Copy, Default)]
pub(super) struct Choices(u32);

impl Choices {
    pub fn step(self, row: usize) -> Step {
        let bits = self.0 >> (row % VECTORS * LANES + row / VECTORS);
        match (bits & 1, bits >> HEIGHT & 1) {
            (0, _) => Step::Diagonal,
            (_, 0) => Step::Down,
            _ => Step::Right,
        }
    }
}

/// A type of sum that the kernel has vectors of.
pub(super) trait VectorSum: Sum {
    type Vector<S: Simd>: SimdBase<S, Element = Self, Array = [Self; LANES]>;

    /// [`Sum::plus`] in each lane.
    fn plus_each<S: Simd>(sums: Self::Vector<S>, costs: Self::Vector<S>) -> Self::Vector<S>;
}

impl VectorSum for f64 {
    type Vector<S: Simd> = f64x4<S>;

    #[inline(always)]
    fn plus_each<S: Simd>(sums: f64x4<S>, costs: f64x4<S>) -> f64x4<S> {
        sums + costs
    }
}

impl VectorSum for i64 {
    type Vector<S: Simd> = i64x4<S>;

    #[inline(always)]
    fn plus_each<S: Simd>(sums: i64x4<S>, costs: i64x4<S>) -> i64x4<S> {
        let greater = sums.max(costs);
        greater.simd_eq(Self::DEAD).select(greater, sums + costs)
    }
}

/// The sums that the next front of a strip needs.
pub(super) struct Wavefront<T> {
    steps: WarpSteps,
    /// A cell times this is its cost.
    sign: T,
    /// Where the strip's last row is in a front: its vector, and its lane.
    bottom: (usize, usize),
    /// For each cell of the next front, the sum to its left, and the one above that.
    left: [[T; LANES]; VECTORS],
    corner: [[T; LANES]; VECTORS],
}

/// Some consecutive fronts.
pub(super) struct Tile<'a, T> {
    /// Each row's cell in each front.
    pub cells: &'a [[T; PITCH]; HEIGHT],
    /// For each front, the sum above its top cell. The sum of its bottom cell takes that place.
    pub border: &'a mut [T],
    pub choices: &'a mut [Choices],
    pub upcoming: Upcoming<'a>,
}

/// Where the next tile's cells are stored: from `bytes` on, in rows that begin `pitch` bytes apart.
pub(super) struct Upcoming<'a> {
    pub bytes: &'a [u8],
    pub pitch: usize,
    /// The bytes of a cell.
    pub size: usize,
}

impl<T: VectorSum> Wavefront<T> {
    /// For a strip of `height` rows. `corner` is the sum above and to the left of its first cell.
    pub fn new(steps: WarpSteps, sign: T, height: usize, corner: T) -> Self {
        let left = [[T::DEAD; LANES]; VECTORS];
        let bottom = ((height - 1) % VECTORS, (height - 1) / VECTORS);
        let mut wavefront = Self { steps, sign, bottom, left, corner: left };
        wavefront.corner[0][0] = corner;
        wavefront
    }

    pub fn advance(&mut self, level: Level, tile: Tile<T>) {
        match self.steps {
            // The usual job has a copy of the loop with no choice in it.
            WarpSteps::Diagonal if T::IS_REAL => {
                dispatch!(level, simd => self.in_vectors(simd, WarpSteps::Diagonal, tile))
            }
            steps => dispatch!(level, simd => self.in_vectors(simd, steps, tile)),
        }
    }

    #[inline(always)]
    fn in_vectors<S: Simd>(
        &mut self,
        simd: S,
        steps: WarpSteps,
        Tile { cells, border, choices, upcoming }: Tile<T>,
    ) {
        let dead = T::Vector::<S>::splat(simd, T::DEAD);
        let mut left = [dead; VECTORS];
        let mut corner = [dead; VECTORS];
        for index in 0..VECTORS {
            left[index] = T::Vector::<S>::load_array(simd, self.left[index]);
            corner[index] = T::Vector::<S>::load_array(simd, self.corner[index]);
        }
        let sign = self.sign;
        let bottom_vector = self.bottom.0 % VECTORS;
        let bottom_lane = self.bottom.1 % LANES;
        for (front, (border, choices)) in (0..FRONTS).zip(border.iter_mut().zip(choices)) {
            let top = T::Vector::<S>::splat(simd, *border).slide::<3>(left[VECTORS - 1]);
            let above = [top, left[0], left[1], left[2]];
            let mut bits = 0;
            // Each front asks for a piece of one row, so that memory is read while sums are formed.
            let next = front % HEIGHT * upcoming.pitch + front / HEIGHT * HEIGHT * upcoming.size;
            prefetch(upcoming.bytes, next);
            prefetch(upcoming.bytes, next + HEIGHT * upcoming.size / 2);
            for index in 0..VECTORS {
                let own = [
                    cells[index][front],
                    cells[index + 4][front],
                    cells[index + 8][front],
                    cells[index + 12][front],
                ];
                let cost = T::Vector::<S>::load_array(simd, own) * sign;
                let diagonal = match steps {
                    WarpSteps::Diagonal => corner[index],
                    WarpSteps::NoDiagonal => dead,
                    WarpSteps::DoubleDiagonal => T::plus_each(corner[index], cost),
                };
                let straight = above[index].min(left[index]);
                let not_diagonal = straight.simd_lt(diagonal).to_bitmask();
                let right_beats_down = left[index].simd_lt(above[index]).to_bitmask();
                bits |= (not_diagonal | right_beats_down << HEIGHT) << (index * LANES);
                left[index] = T::plus_each(straight.min(diagonal), cost);
                self.left[index] = left[index].to_array();
            }
            corner = above;
            *border = self.left[bottom_vector][bottom_lane];
            *choices = Choices(bits as u32);
        }
        for (kept, corner) in self.corner.iter_mut().zip(corner) {
            *kept = corner.to_array();
        }
    }
}
