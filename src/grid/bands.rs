//! Reads a grid a band of rows at a time, so that a transposed or strided grid is never copied whole.

use std::ops::Range;

use fearless_simd::{Level, dispatch, prelude::*, u8x16, u16x8, u32x4, u64x2};

use super::convert::Cells;
use super::pieces::pieces;
use super::rectangle::Grid;
use super::transpose::transpose;
use crate::checkpoint::Meter;
use crate::hints::prefetch;
use crate::{Error, Stopped};

/// Transposition works in tiles of this many stored rows, and this many bytes of each.
const TILE_ROWS: usize = 64;
const TILE_BYTES: usize = 256;
const VECTOR_BYTES: usize = 16;
const CACHE_LINE: usize = 64;

pub(crate) struct Bands<'g> {
    grid: &'g Grid<'g>,
    /// All the cells, if they are stored one row straight after another.
    in_place: Option<&'g [u8]>,
    /// Otherwise, a copy of the current band.
    copy: Vec<u8>,
}

impl<'g> Bands<'g> {
    pub fn new(grid: &'g Grid<'g>, most_rows: usize, meter: &mut Meter) -> Result<Self, Error> {
        let in_order = !grid.transposed || grid.rows() == 1 || grid.cols() == 1;
        let in_place = grid.storage.contiguous().filter(|_| in_order);
        let band_bytes = most_rows.min(grid.rows()) * grid.cols() * grid.cell_type().size();
        let copy = if in_place.is_some() { Vec::new() } else { meter.filled(band_bytes, 0)? };
        Ok(Self { grid, in_place, copy })
    }

    /// The cells of `rows`, row after row.
    #[inline]
    pub fn read(&mut self, rows: Range<usize>, meter: &mut Meter) -> Result<Cells<'_>, Error> {
        Ok(self.read_window(rows, 0..self.grid.cols(), meter)?.0)
    }

    /// The cells of `rows` that lie in `cols`, and the distance in cells from each row to the next.
    #[inline]
    pub fn read_window(
        &mut self,
        rows: Range<usize>,
        cols: Range<usize>,
        meter: &mut Meter,
    ) -> Result<(Cells<'_>, usize), Stopped> {
        let (grid, cell_type) = (self.grid, self.grid.cell_type());
        let cells = |bytes| Cells { bytes, cell_type, wall: grid.wall };
        if let Some(bytes) = self.in_place {
            let pitch = grid.cols();
            let window = rows.start * pitch + cols.start..(rows.end - 1) * pitch + cols.end;
            return Ok((cells(bytes).slice(window), pitch));
        }
        let pitch = cols.len();
        let copy = &mut self.copy[..rows.len() * pitch * cell_type.size()];
        copy_window(grid, rows, cols, copy, meter)?;
        Ok((cells(copy), pitch))
    }
}

fn copy_window(
    grid: &Grid,
    rows: Range<usize>,
    cols: Range<usize>,
    copy: &mut [u8],
    meter: &mut Meter,
) -> Result<(), Stopped> {
    let size = grid.cell_type().size();
    if !grid.transposed {
        for (row, line) in rows.zip(copy.chunks_exact_mut(cols.len() * size)) {
            meter.copy(&grid.stored_row(row)[cols.start * size..], line)?;
            meter.tick(10)?;
        }
        return Ok(());
    }
    // Every processor has vectors of 128 bits, and interleaving wider ones takes two instructions.
    dispatch!(Level::baseline(), simd => match size {
        1 => transpose_window::<_, u8x16<_>, 1, 16>(simd, grid, rows, cols, copy, meter),
        2 => transpose_window::<_, u16x8<_>, 2, 8>(simd, grid, rows, cols, copy, meter),
        4 => transpose_window::<_, u32x4<_>, 4, 4>(simd, grid, rows, cols, copy, meter),
        _ => transpose_window::<_, u64x2<_>, 8, 2>(simd, grid, rows, cols, copy, meter),
    })
}

/// Copies a window of a transposed grid, whose cells have `SIZE` bytes and go `N` to a vector.
///
/// Stored rows often lie a power of two apart, and would then evict each other from the cache. So
/// each tile is first copied to a small buffer, and transposed from there in blocks of `N` x `N`.
#[inline(always)]
fn transpose_window<S, V, const SIZE: usize, const N: usize>(
    simd: S,
    grid: &Grid,
    rows: Range<usize>,
    cols: Range<usize>,
    copy: &mut [u8],
    meter: &mut Meter,
) -> Result<(), Stopped>
where
    S: Simd,
    V: SimdBase<S, ByteVector = u8x16<S>>,
{
    if rows.len() < N || cols.len() < N {
        return transpose_by_cell::<SIZE>(grid, rows, cols, copy, meter);
    }
    let line_bytes = cols.len() * SIZE;
    let mut tile = [[0; TILE_BYTES]; TILE_ROWS];
    for tile_cols in overlapping(cols.len(), TILE_ROWS, N) {
        for tile_rows in overlapping(rows.len(), TILE_BYTES / SIZE, N) {
            let bytes = (rows.start + tile_rows.start) * SIZE..(rows.start + tile_rows.end) * SIZE;
            for (col, buffer) in tile_cols.clone().zip(&mut tile) {
                let stored = &grid.stored_row(cols.start + col)[bytes.clone()];
                // A copy of a known length needs no call.
                match stored.first_chunk() {
                    Some(whole) => *buffer = *whole,
                    None => buffer[..stored.len()].copy_from_slice(stored),
                }
                if col + TILE_ROWS < cols.len() {
                    let in_next_tile = grid.stored_row(cols.start + col + TILE_ROWS);
                    for byte in (bytes.start..bytes.end + CACHE_LINE - 1).step_by(CACHE_LINE) {
                        prefetch(in_next_tile, byte);
                    }
                }
            }
            for block_rows in overlapping(tile_rows.len(), N, N) {
                let first = (tile_rows.start + block_rows.start) * line_bytes;
                let mut lines = copy[first..][..N * line_bytes].chunks_exact_mut(line_bytes);
                let mut lines: [_; N] = std::array::from_fn(|_| {
                    let line = lines.next().expect("the block has N rows");
                    &mut line[tile_cols.start * SIZE..][..tile_cols.len() * SIZE]
                });
                for col in (0..tile_cols.len()).step_by(N) {
                    let col = col.min(tile_cols.len() - N);
                    let mut block = [V::from_bytes(u8x16::splat(simd, 0)); N];
                    for (vector, buffer) in block.iter_mut().zip(&tile[col..col + N]) {
                        let cells = &buffer[block_rows.start * SIZE..][..VECTOR_BYTES];
                        *vector = V::from_bytes(u8x16::from_slice(simd, cells));
                    }
                    for (vector, line) in transpose(block).into_iter().zip(&mut lines) {
                        vector.to_bytes().store_slice(&mut line[col * SIZE..][..VECTOR_BYTES]);
                    }
                }
            }
            meter.tick(tile_rows.len() * tile_cols.len() + 20 * tile_cols.len())?;
        }
    }
    Ok(())
}

/// Cuts `0..len` into pieces of `most`. If the last is shorter than `least`, it begins earlier.
#[inline(always)]
fn overlapping(len: usize, most: usize, least: usize) -> impl Iterator<Item = Range<usize>> {
    pieces(0..len, most).map(move |piece| piece.start.min(piece.end - least)..piece.end)
}

/// For a window that is too narrow or too short for a block.
fn transpose_by_cell<const SIZE: usize>(
    grid: &Grid,
    rows: Range<usize>,
    cols: Range<usize>,
    copy: &mut [u8],
    meter: &mut Meter,
) -> Result<(), Stopped> {
    let (width, copy) = (cols.len(), copy.as_chunks_mut::<SIZE>().0);
    for (offset, col) in cols.enumerate() {
        let stored = &grid.stored_row(col).as_chunks::<SIZE>().0[rows.clone()];
        for (line, cell) in copy.chunks_exact_mut(width).zip(stored) {
            line[offset] = *cell;
        }
        meter.tick(5 + rows.len())?;
    }
    Ok(())
}
