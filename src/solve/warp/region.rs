//! The cells that a band leaves to a path.

use std::ops::Range;

use crate::Grid;

/// The cells whose `col - row` lies from `-left` to `right`.
#[derive(Clone, Copy)]
pub(super) struct Region {
    left: usize,
    right: usize,
    width: usize,
}

impl Region {
    pub fn new(grid: &Grid, band: Option<u32>) -> Self {
        let rows = grid.rows();
        let cols = grid.cols();
        let band = band.map_or(usize::MAX, |band| band as usize).min(rows.max(cols));
        Self {
            left: band + rows.saturating_sub(cols),
            right: band + cols.saturating_sub(rows),
            width: cols,
        }
    }

    /// A row's columns, of which there is at least one.
    pub fn cols(self, row: usize) -> Range<usize> {
        row.saturating_sub(self.left)..self.width.min(row + self.right + 1)
    }

    /// The columns that any of `rows` has.
    pub fn span(self, rows: &Range<usize>) -> Range<usize> {
        self.cols(rows.start).start..self.cols(rows.end - 1).end
    }
}
