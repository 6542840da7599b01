//! Collects rows of text, which must all be as long as the first.

use super::cells::{CellBuilder, Walls};
use super::number::Value;
use super::scanner::{Place, ends_word};
use crate::checkpoint::Meter;
use crate::grid::MAX_CELLS;
use crate::{Error, Grid};

pub(super) struct RowBuilder {
    cells: CellBuilder,
    /// 0 until the first row has ended.
    cols: usize,
    /// The cells before the current row.
    row_start: usize,
}

impl RowBuilder {
    /// Makes room for the cells that `text` seems to have.
    pub fn new(text: &[u8], walls: Walls, meter: &mut Meter) -> Result<Self, Error> {
        let capacity = count_words(text, meter)?;
        Ok(Self { cells: CellBuilder::new(capacity, walls, meter)?, cols: 0, row_start: 0 })
    }

    #[inline(always)]
    pub fn push(&mut self, value: Value, meter: &mut Meter) -> Result<(), Error> {
        self.cells.push(value, meter)
    }

    /// Ends the row that began at `start`.
    #[inline(always)]
    pub fn end_row(&mut self, start: Place) -> Result<(), Error> {
        let len = self.cells.len() - self.row_start;
        self.row_start = self.cells.len();
        if self.cols == 0 {
            self.cols = len;
        }
        match len {
            0 => Err(start.error("this row is empty, but a row needs at least one cell")),
            _ if len == self.cols => Ok(()),
            _ => Err(start.error(ragged_row(self.cols, "in the first row", len))),
        }
    }

    pub fn finish(self, meter: &mut Meter) -> Result<Grid<'static>, Error> {
        self.cells.finish(self.cols, meter)
    }
}

/// The complaint about a row of the wrong length. `source` is where the expectation comes from.
pub(super) fn ragged_row(expected: usize, source: &str, found: usize) -> String {
    let cells = if expected == 1 { "cell" } else { "cells" };
    format!("expected {expected} {cells} as {source}, but this row has {found}")
}

/// One quick pass that spares the cells from being copied as they grow.
pub(super) fn count_words(text: &[u8], meter: &mut Meter) -> Result<usize, Error> {
    // Sums of this many flags fit in a byte.
    const PIECE: usize = 224;
    let Some((&first, after_first)) = text.split_first() else { return Ok(0) };
    let mut words = usize::from(!ends_word(first));
    for (before, piece) in text.chunks(PIECE).zip(after_first.chunks(PIECE)) {
        let starts = before
            .iter()
            .zip(piece)
            .map(|(&before, &byte)| u8::from(ends_word(before) & !ends_word(byte)));
        words += usize::from(starts.fold(0, u8::wrapping_add));
        meter.tick(PIECE)?;
    }
    Ok(words.min(MAX_CELLS))
}
