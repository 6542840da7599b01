//! Looks for an infinity or NaN, in the order in which the cells are stored.

use std::ops::Range;

use super::cell::{CellType, Number, decode};
use super::rectangle::Grid;
use crate::Stopped;
use crate::checkpoint::{Meter, STRIDE};

impl Grid<'_> {
    /// The row and column of the first cell that holds `value`, which is an infinity or NaN.
    /// `None` also if `value` is the grid's wall.
    pub(crate) fn find(
        &self,
        value: f64,
        meter: &mut Meter,
    ) -> Result<Option<(usize, usize)>, Stopped> {
        self.find_within(value, 0..self.rows(), 0..self.cols(), meter)
    }

    /// The same within a rectangle.
    pub(crate) fn find_within(
        &self,
        value: f64,
        rows: Range<usize>,
        cols: Range<usize>,
        meter: &mut Meter,
    ) -> Result<Option<(usize, usize)>, Stopped> {
        match self.cell_type() {
            CellType::F32 => self.find_as(value as f32, rows, cols, meter),
            CellType::F64 => self.find_as(value, rows, cols, meter),
            _ => Ok(None),
        }
    }

    fn find_as<T: Number>(
        &self,
        value: T,
        rows: Range<usize>,
        cols: Range<usize>,
        meter: &mut Meter,
    ) -> Result<Option<(usize, usize)>, Stopped> {
        if self.is_wall_value(value) {
            return Ok(None);
        }
        let size = size_of::<T>();
        let width = if self.transposed { self.rows() } else { self.cols() };
        let (stored_rows, stored_cols) = if self.transposed { (cols, rows) } else { (rows, cols) };
        // Whole rows are searched as one, since each may be only a few cells long.
        if let Some(bytes) = self.storage.contiguous().filter(|_| stored_cols.len() == width) {
            let bytes = &bytes[stored_rows.start * width * size..stored_rows.end * width * size];
            if position(bytes, value, meter)?.is_none() {
                return Ok(None);
            }
        }
        let mut first = None;
        for row in stored_rows {
            let bytes = &self.stored_row(row)[stored_cols.start * size..stored_cols.end * size];
            if let Some(offset) = position(bytes, value, meter)? {
                let col = stored_cols.start + offset;
                let place = if self.transposed { (col, row) } else { (row, col) };
                first = Some(place.min(first.unwrap_or(place)));
            }
        }
        Ok(first)
    }
}

#[inline(always)]
fn position<T: Number>(
    bytes: &[u8],
    value: T,
    meter: &mut Meter,
) -> Result<Option<usize>, Stopped> {
    for (index, piece) in bytes.chunks(STRIDE * size_of::<T>()).enumerate() {
        meter.tick(5 + piece.len() / 8)?;
        // A loop that can end early does not vectorise.
        let is_here = match value.is_nan() {
            true => decode::<T>(piece).fold(false, |found, cell| found | cell.is_nan()),
            false => decode::<T>(piece).fold(false, |found, cell| found | (cell == value)),
        };
        if is_here {
            let offset = decode::<T>(piece).position(|cell| cell.is_same(value));
            return Ok(offset.map(|offset| index * STRIDE + offset));
        }
    }
    Ok(None)
}
