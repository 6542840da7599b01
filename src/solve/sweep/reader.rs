//! Finds the cell of each state, a tile at a time, so that the grid of states is never built.

use std::ops::Range;

use super::converter::Converter;
use super::job::SweepJob;
use super::lanes::Lanes;
use crate::Stopped;
use crate::checkpoint::{Meter, STRIDE};
use crate::grid::{Bands, Cells, pieces};
use crate::solve::attempt::AttemptError;

pub struct Reader<'a, L: Lanes> {
    job: &'a SweepJob<'a>,
    /// The most cells in a tile.
    tile_cells: usize,
    bands: Bands<'a>,
    converter: Converter<L>,
    /// The current tile's cells, if states are mapped to columns.
    gathered: Vec<u8>,
}

/// Some rows of the grid, from which tiles can be taken.
pub struct Band<'a, L: Lanes> {
    cells: Cells<'a>,
    pitch: usize,
    /// The grid's columns that `cells` hold.
    cols: Range<usize>,
    state_cols: &'a [u32],
    converter: &'a mut Converter<L>,
    gathered: &'a mut [u8],
}

impl<'a, L: Lanes> Reader<'a, L> {
    /// The cells that one objective computes before the other's sums take their turn in the cache.
    pub const TILE_CELLS: usize = 8 * STRIDE / size_of::<L::Cell>();

    pub fn new(
        job: &'a SweepJob<'a>,
        band_rows: usize,
        meter: &mut Meter,
    ) -> Result<Self, AttemptError> {
        let grid = job.grid;
        let band_rows = band_rows.min(job.grid.rows());
        let tile_cells = Self::TILE_CELLS.min(band_rows * job.states.max(grid.cols()));
        let gathered_cells = if job.state_cols.is_empty() { 0 } else { tile_cells };
        Ok(Self {
            job,
            tile_cells,
            converter: Converter::new(job, tile_cells, meter)?,
            bands: Bands::new(grid, band_rows, meter)?,
            gathered: meter.filled(gathered_cells * grid.cell_type().size(), 0)?,
        })
    }

    /// Reads what the `states` need of `rows`.
    #[inline]
    pub fn band(
        &mut self,
        rows: Range<usize>,
        states: Range<usize>,
        meter: &mut Meter,
    ) -> Result<Band<'_, L>, Stopped> {
        let state_cols = self.job.state_cols;
        let cols = if state_cols.is_empty() { states } else { 0..self.job.grid.cols() };
        let (cells, pitch) = self.bands.read_window(rows, cols.clone(), meter)?;
        let converter = &mut self.converter;
        let gathered = &mut self.gathered[..];
        Ok(Band { cells, pitch, cols, state_cols, converter, gathered })
    }

    /// Checks that the cells of `rows` fit the lanes, where computing `states` might not read them.
    /// Whether a job is refused as too large thus depends on its grid, and not on what was skipped.
    #[inline]
    pub fn check_skipped(
        &mut self,
        rows: Range<usize>,
        states: Range<usize>,
        meter: &mut Meter,
    ) -> Result<(), AttemptError> {
        let read = if self.job.state_cols.is_empty() { states } else { 0..0 };
        for cols in [0..read.start, read.end..self.job.grid.cols()] {
            if cols.is_empty() {
                continue;
            }
            if self.converter.can_fail() {
                self.check(rows.clone(), cols, meter)?;
            } else {
                self.check_unconverted(rows.clone(), cols, meter)?;
            }
        }
        Ok(())
    }

    /// The same for the top row, which is converted like the others, but meets no kernel.
    pub fn check_top_row(&mut self, meter: &mut Meter) -> Result<(), AttemptError> {
        let converted = if self.converter.can_fail() { self.job.states } else { 0 };
        self.check_skipped(0..1, 0..converted, meter)
    }

    fn check_unconverted(
        &self,
        rows: Range<usize>,
        cols: Range<usize>,
        meter: &mut Meter,
    ) -> Result<(), AttemptError> {
        if L::MEETS_INFINITIES
            && let Some(infinity) = self.job.objective().best_infinity()
            && self.job.grid.find_within(infinity, rows, cols, meter)?.is_some()
        {
            return Err(AttemptError::Outgrown);
        }
        Ok(())
    }

    fn check(
        &mut self,
        rows: Range<usize>,
        cols: Range<usize>,
        meter: &mut Meter,
    ) -> Result<(), AttemptError> {
        let height = rows.len();
        let width = cols.len();
        let (cells, pitch) = self.bands.read_window(rows, cols, meter)?;
        for rows in pieces(0..height, (self.tile_cells / width).max(1)) {
            for cols in pieces(0..width, self.tile_cells) {
                let tile = rows.start * pitch + cols.start..(rows.end - 1) * pitch + cols.end;
                self.converter.convert(cells.slice(tile), rows.len(), cols.len(), pitch)?;
                meter.tick(rows.len() * (10 + cols.len()))?;
            }
        }
        Ok(())
    }
}

impl<L: Lanes> Band<'_, L> {
    /// The cells of `states` in the band's `rows`, as the bytes of `L::Cell`, and their pitch.
    #[inline]
    pub fn tile(
        &mut self,
        rows: Range<usize>,
        states: Range<usize>,
    ) -> Result<(&[u8], usize), AttemptError> {
        let height = rows.len();
        let width = states.len();
        let pitch = self.pitch;
        if self.state_cols.is_empty() {
            let first = rows.start * pitch + states.start - self.cols.start;
            let cells = self.cells.slice(first..first + (height - 1) * pitch + width);
            return self.converter.convert(cells, height, width, pitch);
        }
        let cells = self.cells.slice(rows.start * pitch..(rows.end - 1) * pitch + self.cols.len());
        let gathered = cells.gather(height, pitch, &self.state_cols[states], self.gathered);
        self.converter.convert(gathered, height, width, width)
    }
}
