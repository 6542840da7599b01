//! Reads a grid a band of rows at a time, so that a transposed grid is never copied whole.

use std::ops::Range;

use super::{Cells, Grid, with_cell_type};
use crate::Error;
use crate::checkpoint::Meter;

/// The side of the squares that transposition works in, so that reads and writes stay in cache.
const TILE: usize = 64;

pub(crate) struct Bands<'g> {
    grid: &'g Grid<'g>,
    /// Holds the current band. Empty if the stored cells are already in order.
    transposed: Vec<u8>,
}

impl<'g> Bands<'g> {
    pub fn new(grid: &'g Grid<'g>, most_rows: usize, meter: &mut Meter) -> Result<Self, Error> {
        let in_order = !grid.transposed || grid.rows() == 1 || grid.cols() == 1;
        let band_bytes = most_rows.min(grid.rows()) * grid.cols() * grid.cell_type.size();
        let transposed = if in_order { Vec::new() } else { meter.filled(band_bytes, 0)? };
        Ok(Self { grid, transposed })
    }

    /// The cells of `rows`, row after row.
    #[inline]
    pub fn read(&mut self, rows: Range<usize>, meter: &mut Meter) -> Result<Cells<'_>, Error> {
        let grid = self.grid;
        let row_bytes = grid.cols() * grid.cell_type.size();
        let bytes = if self.transposed.is_empty() {
            &grid.bytes[rows.start * row_bytes..rows.end * row_bytes]
        } else {
            let band = &mut self.transposed[..rows.len() * row_bytes];
            with_cell_type!(grid.cell_type, T => transpose::<{ size_of::<T>() }>(grid, rows, band, meter))?;
            band
        };
        Ok(Cells { bytes, cell_type: grid.cell_type, wall: grid.wall })
    }
}

fn transpose<const SIZE: usize>(
    grid: &Grid,
    rows: Range<usize>,
    band: &mut [u8],
    meter: &mut Meter,
) -> Result<(), Error> {
    let stored = grid.bytes.as_chunks::<SIZE>().0;
    for tile in pieces(0..grid.cols(), TILE) {
        for (row, line) in rows.clone().zip(band.as_chunks_mut().0.chunks_exact_mut(grid.cols())) {
            for (col, cell) in tile.clone().zip(&mut line[tile.clone()]) {
                *cell = stored[col * grid.stored_cols + row];
            }
        }
        meter.tick(2 * rows.len() * tile.len())?;
    }
    Ok(())
}

/// Cuts `range` into consecutive ranges of at most `len`.
#[inline(always)]
pub(crate) fn pieces(range: Range<usize>, len: usize) -> impl Iterator<Item = Range<usize>> {
    // Not `step_by`, whose division would show in the time of a 4 x 3 grid.
    let Range { mut start, end } = range;
    std::iter::from_fn(move || {
        let piece = start..end.min(start + len);
        start = piece.end;
        (!piece.is_empty()).then_some(piece)
    })
}
