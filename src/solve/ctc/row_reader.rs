//! Reads a frame's scores as `f64`, with -infinity for a wall.

use std::ops::Range;

use fearless_simd::Level;

use crate::checkpoint::{Meter, STRIDE};
use crate::grid::{Accept, Bands, Number, pieces};
use crate::solve::attempt::AttemptError;
use crate::{Error, Grid};

pub struct RowReader<'a> {
    grid: &'a Grid<'a>,
    level: Level,
    accept: Accept<f64>,
    /// The columns to read. Empty means all.
    cols: &'a [u32],
    width: usize,
    bands: Bands<'a>,
    band_rows: usize,
    gathered: Vec<u8>,
    /// The scores of the rows `held`.
    scores: Vec<f64>,
    held: Range<usize>,
}

impl<'a> RowReader<'a> {
    /// A cell of a greater magnitude than `greatest` outgrows the reader, and so does +infinity.
    pub fn new(
        grid: &'a Grid<'a>,
        level: Level,
        cols: &'a [u32],
        greatest: f64,
        meter: &mut Meter,
    ) -> Result<Self, Error> {
        let width = if cols.is_empty() { grid.cols() } else { cols.len() };
        let band_rows = (STRIDE / 4 / width).min(16 * STRIDE / grid.cols()).clamp(1, grid.rows());
        let refused_infinity = Some(f64::INFINITY);
        Ok(Self {
            grid,
            level,
            accept: Accept {
                least: -greatest,
                greatest,
                wall: f64::NEG_INFINITY,
                refused_infinity,
            },
            cols,
            width,
            bands: Bands::new(grid, band_rows, meter)?,
            band_rows,
            gathered: meter.filled(band_rows * cols.len() * grid.cell_type().size(), 0)?,
            scores: meter.filled(band_rows * width, 0.0)?,
            held: 0..0,
        })
    }

    #[inline]
    pub fn row(&mut self, row: usize, meter: &mut Meter) -> Result<&[f64], AttemptError> {
        if !self.held.contains(&row) {
            self.load(row, meter)?;
        }
        Ok(&self.scores[(row - self.held.start) * self.width..][..self.width])
    }

    fn load(&mut self, first: usize, meter: &mut Meter) -> Result<(), AttemptError> {
        let rows = first..self.grid.rows().min(first + self.band_rows);
        let mut cells = self.bands.read(rows.clone(), meter)?;
        if !self.cols.is_empty() {
            cells = cells.gather(rows.len(), self.grid.cols(), self.cols, &mut self.gathered);
        }
        for piece in pieces(0..rows.len() * self.width, STRIDE) {
            meter.tick(50 + 2 * piece.len())?;
            let scores = &mut self.scores[piece.clone()];
            if !cells.slice(piece).convert(self.level, self.accept, scores).all_in_range() {
                return Err(AttemptError::Outgrown);
            }
        }
        self.held = rows;
        Ok(())
    }
}

/// The highest of some scores. It keeps several maxima, which the compiler makes a vector of.
#[inline(always)]
pub fn highest(scores: &[f64]) -> f64 {
    let (groups, rest) = scores.as_chunks::<4>();
    let mut maxima = [f64::NEG_INFINITY; 4];
    for group in groups {
        for lane in 0..4 {
            maxima[lane] = maxima[lane].greater(group[lane]);
        }
    }
    rest.iter().copied().chain(maxima).fold(f64::NEG_INFINITY, Number::greater)
}
