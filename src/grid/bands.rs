//! Reads a grid in bands of rows, so that a transposed or strided grid is never copied whole.

use std::ops::Range;

use fearless_simd::Level;

use super::convert::Cells;
use super::rectangle::Grid;
use super::window::Window;
use crate::checkpoint::Meter;
use crate::hints::CACHE_LINE;
use crate::{Error, Stopped};

/// Memory is slow to deliver less than this from one place. So a transposed grid is read ahead,
/// until each stored row gives as much, or the band reaches its limit.
const LEAST_RUN_BYTES: usize = 256;
const READ_AHEAD_LIMIT: usize = 4 << 20;
/// Rows that lie a multiple of this apart share a few cache sets, and evict each other while they
/// are being written. A cache line of padding makes a wide transposition up to twice as fast.
const PADDED_MULTIPLE: usize = 256;

pub(crate) struct Bands<'g> {
    grid: &'g Grid<'g>,
    /// All the cells, if they are stored one row straight after another.
    in_place: Option<&'g [u8]>,
    /// Otherwise, a copy of the window `held`, which has room for `capacity` whole rows.
    copy: Vec<u8>,
    held: Window,
    capacity: usize,
}

impl<'g> Bands<'g> {
    #[inline]
    pub fn new(grid: &'g Grid<'g>, most_rows: usize, meter: &mut Meter) -> Result<Self, Error> {
        let in_order = !grid.transposed || grid.rows() == 1 || grid.cols() == 1;
        let in_place = grid.storage.contiguous().filter(|_| in_order);
        let mut bands =
            Self { grid, in_place, copy: Vec::new(), held: Window::default(), capacity: 0 };
        if in_place.is_none() {
            let size = grid.cell_type().size();
            // Any window's pitch is at most this, with the padding of `padded`.
            let row_bytes = match grid.cols() * size {
                bytes @ ..PADDED_MULTIPLE => bytes,
                bytes => bytes + CACHE_LINE,
            };
            let ahead = (LEAST_RUN_BYTES / size).min(READ_AHEAD_LIMIT / row_bytes);
            bands.capacity =
                most_rows.max(if grid.transposed { ahead } else { 0 }).min(grid.rows());
            bands.copy = meter.filled(bands.capacity * row_bytes, 0)?;
        }
        Ok(bands)
    }

    /// The cells of `rows`, row after row.
    #[inline]
    pub fn read(&mut self, rows: Range<usize>, meter: &mut Meter) -> Result<Cells<'_>, Error> {
        let cols = self.grid.cols();
        Ok(self.fetch(Window { rows, cols: 0..cols, pitch: cols }, true, meter)?.0)
    }

    /// The cells of `rows` that lie in `cols`, and the distance in cells from each row to the next.
    #[inline]
    pub fn read_window(
        &mut self,
        rows: Range<usize>,
        cols: Range<usize>,
        meter: &mut Meter,
    ) -> Result<(Cells<'_>, usize), Stopped> {
        let pitch = self.padded(cols.len());
        self.fetch(Window { rows, cols, pitch }, false, meter)
    }

    /// A pitch for rows of `width` cells.
    fn padded(&self, width: usize) -> usize {
        let size = self.grid.cell_type().size();
        if (width * size).is_multiple_of(PADDED_MULTIPLE) {
            width + CACHE_LINE / size
        } else {
            width
        }
    }

    /// Copies `wanted`, unless it is held already. If `needs_pitch`, a copy with any other pitch
    /// does not count.
    #[inline]
    fn fetch(
        &mut self,
        wanted: Window,
        needs_pitch: bool,
        meter: &mut Meter,
    ) -> Result<(Cells<'_>, usize), Stopped> {
        let grid = self.grid;
        let cells = |bytes| Cells { bytes, cell_type: grid.cell_type(), wall: grid.wall };
        if let Some(bytes) = self.in_place {
            let all = Window { rows: 0..grid.rows(), cols: 0..grid.cols(), pitch: grid.cols() };
            return Ok((cells(bytes).slice(all.locate(&wanted)), all.pitch));
        }
        if !self.held.contains(&wanted) || (needs_pitch && self.held.pitch != wanted.pitch) {
            let mut window = wanted.clone();
            // Only a reader of whole rows that has moved on downwards is likely to want the next.
            let has_moved_on = (1..wanted.rows.end).contains(&self.held.rows.end);
            if has_moved_on && wanted.cols.len() == grid.cols() {
                window.rows.end = grid.rows().min(wanted.rows.start + self.capacity);
            }
            self.held = Window::default();
            window.copy(Level::new(), grid, &mut self.copy, meter)?;
            self.held = window;
        }
        Ok((cells(&self.copy).slice(self.held.locate(&wanted)), self.held.pitch))
    }
}
