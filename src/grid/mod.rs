//! A validated rectangle of cells.

mod bands;
mod cell;
mod convert;

use std::borrow::Cow;
use std::fmt;

pub(crate) use bands::{Bands, pieces};
pub use cell::{Cell, CellType};
pub(crate) use cell::{Number, decode, with_cell_type};
pub(crate) use convert::{Accept, Cells};

use crate::Error;

/// The most cells in a grid. Solvers rely on it to index cells with 31 bits, padding included.
pub(crate) const MAX_CELLS: usize = 1_000_000_000;

/// A rectangle of 1 to 1,000,000,000 numbers, row after row. It borrows its cells where it can.
///
/// A *wall* is a cell that no path may stand on: NaN, an infinity, or a value given to
/// [`with_wall`](Self::with_wall).
#[derive(Clone)]
pub struct Grid<'a> {
    bytes: Cow<'a, [u8]>,
    cell_type: CellType,
    /// The shape of `bytes`, before any transposition.
    stored_rows: usize,
    stored_cols: usize,
    transposed: bool,
    wall: Option<f64>,
    /// Whether totals must be exact. Text with whole numbers past `i64` is, though held as reals.
    exact: bool,
}

impl<'a> Grid<'a> {
    /// Borrows `cells` as rows of `cols` columns.
    pub fn new<T: Cell>(cells: &'a [T], cols: usize) -> Result<Self, Error> {
        let rows = whole_rows(cells.len(), cols)?;
        Self::from_packed(bytemuck::cast_slice(cells), T::TYPE, rows, cols)
    }

    /// Takes little-endian values of `cell_type`, borrowed or owned, at any alignment.
    pub fn from_packed(
        bytes: impl Into<Cow<'a, [u8]>>,
        cell_type: CellType,
        rows: usize,
        cols: usize,
    ) -> Result<Self, Error> {
        let bytes = bytes.into();
        let cell_bytes = cell_type.size();
        if count_cells(rows, cols)?.checked_mul(cell_bytes) != Some(bytes.len()) {
            return Err(Error::PackedLength { rows, cols, cell_bytes, found: bytes.len() });
        }
        Ok(Self {
            bytes,
            cell_type,
            stored_rows: rows,
            stored_cols: cols,
            transposed: false,
            wall: None,
            exact: !cell_type.is_real(),
        })
    }

    /// Makes the cells that hold `value` walls. For `f32` cells it is first rounded to `f32`.
    ///
    /// Walls that the grid already has stay walls, at the price of a copy.
    #[must_use]
    pub fn with_wall(mut self, value: f64) -> Self {
        with_cell_type!(self.cell_type, T => {
            match (self.wall_cell::<T>(), T::from_wall(value)) {
                (None, _) => self.wall = Some(value),
                (Some(_), None) => {}
                (Some(old), Some(new)) => {
                    let cells = self.bytes.to_mut().chunks_exact_mut(size_of::<T>());
                    for cell in cells.filter(|cell| bytemuck::pod_read_unaligned::<T>(cell) == new) {
                        cell.copy_from_slice(&old.to_le_bytes());
                    }
                }
            }
        });
        self
    }

    /// Swaps rows and columns, without moving a cell.
    #[must_use]
    pub fn transposed(mut self) -> Self {
        self.transposed = !self.transposed;
        self
    }

    /// The number of rows, after any transposition.
    pub fn rows(&self) -> usize {
        if self.transposed { self.stored_cols } else { self.stored_rows }
    }

    /// The number of columns, after any transposition.
    pub fn cols(&self) -> usize {
        if self.transposed { self.stored_rows } else { self.stored_cols }
    }

    pub(crate) fn cell_type(&self) -> CellType {
        self.cell_type
    }

    pub(crate) fn is_exact(&self) -> bool {
        self.exact
    }

    /// Marks real cells as whole numbers, whose totals must be exact or refused.
    pub(crate) fn demand_exact(mut self) -> Self {
        self.exact = true;
        self
    }

    /// The cell converted to `T`, or `None` for a wall.
    pub(crate) fn get<T: Number>(&self, row: usize, col: usize) -> Option<T> {
        let (row, col) = if self.transposed { (col, row) } else { (row, col) };
        let index = row * self.stored_cols + col;
        with_cell_type!(self.cell_type, Stored => {
            let bytes = &self.bytes[index * size_of::<Stored>()..][..size_of::<Stored>()];
            let cell: Stored = bytemuck::pod_read_unaligned(bytes);
            (!cell.is_always_wall() && Some(cell) != self.wall_cell()).then(|| cell.cast())
        })
    }

    /// A view of the same cells.
    pub(crate) fn borrowed(&self) -> Grid<'_> {
        Grid { bytes: Cow::Borrowed(&self.bytes), ..*self }
    }

    /// The stored bytes and the wall value, for sending the grid as it was before transposition.
    #[cfg(feature = "cli")]
    pub(crate) fn into_packed(self) -> (Cow<'a, [u8]>, Option<f64>) {
        (self.bytes, self.wall)
    }

    fn wall_cell<T: Number>(&self) -> Option<T> {
        self.wall.and_then(T::from_wall)
    }
}

/// Leaves out the cells, which may be many.
impl fmt::Debug for Grid<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Grid({} x {} of {:?})", self.rows(), self.cols(), self.cell_type)
    }
}

/// The cells of a shape, if a grid may have that shape.
pub(crate) fn count_cells(rows: usize, cols: usize) -> Result<usize, Error> {
    match rows.checked_mul(cols) {
        Some(0) => Err(Error::Empty),
        Some(cells) if cells <= MAX_CELLS => Ok(cells),
        _ => Err(Error::TooManyCells { rows, cols }),
    }
}

/// The rows that `cells` fill.
pub(crate) fn whole_rows(cells: usize, cols: usize) -> Result<usize, Error> {
    match cells {
        0 => Err(Error::Empty),
        _ if cells.is_multiple_of(cols) => Ok(cells / cols),
        _ => Err(Error::Ragged { cells, cols }),
    }
}
