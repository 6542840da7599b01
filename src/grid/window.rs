//! Copies a rectangle of a grid's cells into row order, and transposes it in vectors if need be.

use std::ops::Range;

use fearless_simd::{Level, dispatch, prelude::*, u8x16, u16x8, u32x4, u64x2};

use super::dispatch::dispatch_256;
use super::pieces::pieces;
use super::rectangle::Grid;
use super::transpose::transpose;
use crate::Stopped;
use crate::checkpoint::{Meter, STRIDE};
use crate::hints::{CACHE_LINE, prefetch};

/// Every processor has vectors of this size, and interleaving wider ones takes two instructions.
const VECTOR_BYTES: usize = 16;
/// The rows that are written together. A cache line of each stays in the first-level cache.
const TILE_ROWS: usize = 256;
/// How many stored rows ahead cells are asked for. The processor does not see the pattern itself.
const PREFETCH_ROWS: usize = 16;

/// A rectangle of a grid's cells, in a buffer whose rows begin `pitch` cells apart.
#[derive(Clone, Default)]
pub(super) struct Window {
    pub rows: Range<usize>,
    pub cols: Range<usize>,
    pub pitch: usize,
}

impl Window {
    pub fn contains(&self, inner: &Self) -> bool {
        let covers = |outer: &Range<_>, inner: &Range<_>| {
            outer.start <= inner.start && inner.end <= outer.end
        };
        covers(&self.rows, &inner.rows) && covers(&self.cols, &inner.cols)
    }

    /// From the first cell of `inner` to its last, in this window's buffer.
    #[inline]
    pub fn locate(&self, inner: &Self) -> Range<usize> {
        let first =
            (inner.rows.start - self.rows.start) * self.pitch + inner.cols.start - self.cols.start;
        first..first + (inner.rows.len() * self.pitch).saturating_sub(self.pitch - inner.cols.len())
    }

    /// Fills the window's buffer from `grid`.
    pub fn copy(
        &self,
        level: Level,
        grid: &Grid,
        buffer: &mut [u8],
        meter: &mut Meter,
    ) -> Result<(), Stopped> {
        let size = grid.cell_type().size();
        if !grid.transposed {
            for (row, line) in self.rows.clone().zip(buffer.chunks_mut(self.pitch * size)) {
                let line = &mut line[..self.cols.len() * size];
                meter.copy(&grid.stored_row(row)[self.cols.start * size..], line)?;
                meter.tick(10)?;
            }
            return Ok(());
        }
        match size {
            1 => self.transpose::<1>(level, grid, buffer, meter),
            2 => self.transpose::<2>(level, grid, buffer, meter),
            4 => self.transpose::<4>(level, grid, buffer, meter),
            _ => self.transpose::<8>(level, grid, buffer, meter),
        }
    }

    /// Picks the method for cells of `SIZE` bytes: the largest blocks that fit the window.
    fn transpose<const SIZE: usize>(
        &self,
        level: Level,
        grid: &Grid,
        buffer: &mut [u8],
        meter: &mut Meter,
    ) -> Result<(), Stopped> {
        let height = self.rows.len();
        let width = self.cols.len();
        macro_rules! blocks {
            ($vector:ident, $rows:literal) => {
                dispatch_256!(level, simd => {
                    self.in_blocks::<_, $vector<_>, SIZE, $rows>(simd, grid, buffer, meter)
                })
            };
        }
        match (SIZE, width) {
            _ if height * SIZE < VECTOR_BYTES => {
                self.transpose_by_cell::<SIZE>(grid, buffer, meter)
            }
            (_, 1) => self.interleave::<SIZE, 1>(level, grid, buffer, meter),
            (_, 2) => self.interleave::<SIZE, 2>(level, grid, buffer, meter),
            (_, 3) => self.interleave::<SIZE, 3>(level, grid, buffer, meter),
            (_, 4) => self.interleave::<SIZE, 4>(level, grid, buffer, meter),
            (1, ..8) => blocks!(u8x16, 4),
            (1, ..16) => blocks!(u8x16, 8),
            (1, _) => blocks!(u8x16, 16),
            (2, ..8) => blocks!(u16x8, 4),
            (2, _) => blocks!(u16x8, 8),
            (4, _) => blocks!(u32x4, 4),
            _ => blocks!(u64x2, 2),
        }
    }

    /// Reads along `N` stored rows at once. A vector from each makes a block, which is
    /// transposed in registers. At the far edges a block overlaps the one before.
    #[inline(always)]
    fn in_blocks<
        S: Simd,
        V: SimdBase<S, ByteVector = u8x16<S>>,
        const SIZE: usize,
        const N: usize,
    >(
        &self,
        simd: S,
        grid: &Grid,
        buffer: &mut [u8],
        meter: &mut Meter,
    ) -> Result<(), Stopped> {
        let height = self.rows.len();
        let width = self.cols.len();
        let pitch = self.pitch * SIZE;
        let ahead = PREFETCH_ROWS * grid.stored_row(0).len();
        for rows in whole_blocks(height, V::LEN, TILE_ROWS) {
            let bytes = (self.rows.start + rows.start) * SIZE..(self.rows.start + rows.end) * SIZE;
            let lines = &mut buffer[rows.start * pitch..rows.end * pitch];
            for cols in whole_blocks(width, N, N) {
                let mut stored = [&[][..]; N];
                for (col, vectors) in cols.clone().zip(&mut stored) {
                    let cells = &grid.stored_row(self.cols.start + col)[bytes.clone()];
                    let mut byte = 0;
                    while byte < cells.len() + CACHE_LINE - 1 {
                        prefetch(cells, ahead + byte);
                        byte += CACHE_LINE;
                    }
                    *vectors = cells.as_chunks().0;
                }
                transpose_strip::<S, V, SIZE, N>(simd, &stored, lines, pitch, cols.start * SIZE);
                meter.tick(N * (20 + rows.len()))?;
            }
        }
        Ok(())
    }

    /// For a window of a few columns. With their number known, the compiler makes shuffles of it.
    /// On three columns of bytes, that is over 20 times as fast as a cell at a time.
    fn interleave<const SIZE: usize, const WIDTH: usize>(
        &self,
        level: Level,
        grid: &Grid,
        buffer: &mut [u8],
        meter: &mut Meter,
    ) -> Result<(), Stopped> {
        debug_assert_eq!(self.pitch, WIDTH, "so short a row is not padded");
        let lines = buffer.as_chunks_mut::<SIZE>().0.as_chunks_mut::<WIDTH>().0;
        for rows in pieces(0..self.rows.len(), STRIDE) {
            let first = self.rows.start + rows.start;
            let lines = &mut lines[rows];
            let mut stored = [&[][..]; WIDTH];
            for (col, cells) in stored.iter_mut().enumerate() {
                let column = grid.stored_row(self.cols.start + col).as_chunks::<SIZE>().0;
                *cells = &column[first..][..lines.len()];
            }
            dispatch!(level, _ => {
                let stored = stored.map(|cells| &cells[..lines.len()]);
                for row in 0..lines.len() {
                    for col in 0..WIDTH {
                        lines[row][col] = stored[col][row];
                    }
                }
            });
            meter.tick(WIDTH * lines.len())?;
        }
        Ok(())
    }

    /// For a window that is too short for a block.
    fn transpose_by_cell<const SIZE: usize>(
        &self,
        grid: &Grid,
        buffer: &mut [u8],
        meter: &mut Meter,
    ) -> Result<(), Stopped> {
        let buffer = buffer.as_chunks_mut::<SIZE>().0;
        for (offset, col) in self.cols.clone().enumerate() {
            let stored = &grid.stored_row(col).as_chunks::<SIZE>().0[self.rows.clone()];
            for (line, cell) in buffer.chunks_mut(self.pitch).zip(stored) {
                line[offset] = *cell;
            }
            meter.tick(5 + stored.len())?;
        }
        Ok(())
    }
}

/// Covers `0..len` with ranges of at most `most`, each a multiple of `block`. If `len` is no such
/// multiple, the last range overlaps the one before.
#[inline(always)]
fn whole_blocks(len: usize, block: usize, most: usize) -> impl Iterator<Item = Range<usize>> {
    let last = (!len.is_multiple_of(block)).then_some(len - block..len);
    pieces(0..len / block * block, most).chain(last)
}

/// Turns `N` stored rows into the `N` columns that begin `offset` bytes into each of the `lines`.
#[inline(always)]
fn transpose_strip<
    S: Simd,
    V: SimdBase<S, ByteVector = u8x16<S>>,
    const SIZE: usize,
    const N: usize,
>(
    simd: S,
    stored: &[&[[u8; VECTOR_BYTES]]; N],
    mut lines: &mut [u8],
    pitch: usize,
    offset: usize,
) {
    // With this known, the loop needs only one bounds check for each line.
    let blocks = stored[0].len();
    assert!(
        offset <= pitch
            && N * SIZE <= pitch - offset
            && stored.iter().all(|row| row.len() == blocks)
    );
    #[expect(clippy::needless_range_loop, reason = "it indexes each of the rows")]
    for index in 0..blocks {
        let mut block = [V::from_bytes(u8x16::splat(simd, 0)); N];
        for row in 0..N {
            block[row] = V::from_bytes(u8x16::load_array_ref(simd, &stored[row][index]));
        }
        for vector in &transpose(block) {
            for cells in vector.to_bytes().as_slice().chunks_exact(N * SIZE) {
                let line;
                (line, lines) = lines.split_at_mut(pitch);
                line[offset..][..N * SIZE].copy_from_slice(cells);
            }
        }
    }
}
