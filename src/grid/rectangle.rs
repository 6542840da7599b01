//! The grid itself: its shape, its walls, and the ways to build one.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use super::cell::{Cell, CellType, GREATEST_EXACT_REAL, Number, with_cell_type};
use super::storage::Storage;
use crate::Error;

/// The most cells in a grid. Solvers rely on it to index cells with 31 bits, padding included.
pub(crate) const MAX_CELLS: usize = 1_000_000_000;

/// A rectangle of 1 to 1,000,000,000 numbers, row after row. It borrows or owns its cells.
///
/// A *wall* is a cell that no path may stand on: NaN, an infinity, or a value given to
/// [`with_wall`](Self::with_wall). But a solver that seeks only the highest total refuses +infinity
/// unless it was given as the wall, and one that seeks only the lowest refuses -infinity.
///
/// ```
/// use gridpath::{CellType, Grid};
///
/// let grid = Grid::from_vec(vec![1i16, 2, 3, 4, -1, 6], 3)?.with_wall(-1.0);
/// assert_eq!((grid.rows(), grid.cols(), grid.cell_type()), (2, 3, CellType::I16));
/// assert_eq!(grid.cell::<i64>(1, 2), Some(6));
/// assert_eq!(grid.cell::<i64>(1, 1), None);
/// # Ok::<(), gridpath::Error>(())
/// ```
#[derive(Clone)]
pub struct Grid<'a> {
    pub(super) storage: Storage<'a>,
    cell_type: CellType,
    /// The shape of `storage`, before any transposition.
    stored_rows: usize,
    stored_cols: usize,
    pub(super) transposed: bool,
    pub(super) wall: Option<f64>,
    /// Whether totals must be exact. That holds for integer cells, and for text of whole numbers
    /// that is stored as `f64`, since it has an infinity or a number too large for `i64`.
    exact: bool,
}

impl<'a> Grid<'a> {
    /// Borrows `cells` as rows of `cols` columns.
    pub fn new<T: Cell>(cells: &'a [T], cols: usize) -> Result<Self, Error> {
        let rows = whole_rows(cells.len(), cols)?;
        Self::from_packed(bytemuck::cast_slice(cells), T::TYPE, rows, cols)
    }

    /// Owns `cells` as rows of `cols` columns, without copying them. Clones of the grid share them.
    pub fn from_vec<T: Cell>(cells: Vec<T>, cols: usize) -> Result<Self, Error> {
        let rows = whole_rows(cells.len(), cols)?;
        count_cells(rows, cols)?;
        Ok(Self::over(Storage::Typed(Arc::new(cells)), T::TYPE, rows, cols))
    }

    /// Borrows `rows` rows of `cols` columns, which begin `stride` cells apart, as a region of a
    /// larger picture does. `cells` may end with the last row's last column.
    ///
    /// ```
    /// use gridpath::Grid;
    ///
    /// let picture = [1u8, 2, 3, 4, 5, 6, 7, 8, 9];
    /// let corner = Grid::from_strided(&picture[4..], 2, 2, 3)?;
    /// assert!(corner.cells::<u8>().flatten().eq([5, 6, 8, 9]));
    /// # Ok::<(), gridpath::Error>(())
    /// ```
    pub fn from_strided<T: Cell>(
        cells: &'a [T],
        rows: usize,
        cols: usize,
        stride: usize,
    ) -> Result<Self, Error> {
        let count = count_cells(rows, cols)?;
        if stride < cols {
            return Err(Error::Stride { stride, cols });
        }
        let Some(cells) = cells.get(..stride.saturating_mul(rows - 1).saturating_add(cols)) else {
            return Err(Error::StridedLength { rows, cols, stride, found: cells.len() });
        };
        if cells.len() == count {
            return Self::new(cells, cols);
        }
        let bytes = bytemuck::cast_slice(cells);
        let stride = stride * size_of::<T>();
        Ok(Self::over(Storage::Strided { bytes, stride }, T::TYPE, rows, cols))
    }

    /// Takes a two-dimensional `ndarray` view.
    ///
    /// It is borrowed if each row, or each column, is contiguous. That covers C order, Fortran
    /// order, and slices of either. Any other view is copied.
    ///
    /// ```
    /// use gridpath::Grid;
    /// use ndarray::{array, s};
    ///
    /// let array = array![[1.0f32, 2.0, 3.0], [4.0, 5.0, 6.0]];
    /// let grid = Grid::from_ndarray(array.slice(s![.., 1..]))?;
    /// assert!(grid.cells::<f32>().flatten().eq([2.0, 3.0, 5.0, 6.0]));
    /// # Ok::<(), gridpath::Error>(())
    /// ```
    #[cfg(feature = "ndarray")]
    pub fn from_ndarray<T: Cell>(view: ndarray::ArrayView2<'a, T>) -> Result<Self, Error> {
        let (rows, cols) = view.dim();
        let count = count_cells(rows, cols)?;
        let borrow = |view: ndarray::ArrayView2<'a, T>| {
            let storage = match view.to_slice() {
                Some(cells) => Storage::Packed(bytemuck::cast_slice(cells).into()),
                None if view.row(0).is_standard_layout() => Storage::View(T::untyped(view)),
                None => return None,
            };
            Some(Self::over(storage, T::TYPE, view.nrows(), view.ncols()))
        };
        if let Some(grid) =
            borrow(view).or_else(|| Some(borrow(view.reversed_axes())?.transposed()))
        {
            return Ok(grid);
        }
        let mut cells = Vec::new();
        let bytes = count.saturating_mul(size_of::<T>());
        cells.try_reserve_exact(count).map_err(|_| Error::OutOfMemory { bytes })?;
        view.iter().for_each(|&cell| cells.push(cell));
        Self::from_vec(cells, cols)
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
        Ok(Self::over(Storage::Packed(bytes), cell_type, rows, cols))
    }

    fn over(storage: Storage<'a>, cell_type: CellType, rows: usize, cols: usize) -> Self {
        Self {
            storage,
            cell_type,
            stored_rows: rows,
            stored_cols: cols,
            transposed: false,
            wall: None,
            exact: !cell_type.is_real(),
        }
    }

    /// Makes the cells that hold `value` walls. For `f32` cells it is first rounded to `f32`.
    ///
    /// Walls that the grid already has stay walls, at the price of a copy.
    #[must_use]
    pub fn with_wall(self, value: f64) -> Self {
        with_cell_type!(self.cell_type, T => match (self.wall_cell::<T>(), T::from_wall(value)) {
            (None, _) => Self { wall: Some(value), ..self },
            (Some(_), None) => self,
            (Some(old), Some(new)) if old.is_same(new) => self,
            (Some(old), Some(new)) => {
                let emptied = Self { storage: Storage::Packed(Cow::default()), ..self };
                let mut bytes = self.into_packed().0.into_owned();
                let cells = bytes.chunks_exact_mut(size_of::<T>());
                for cell in cells.filter(|cell| bytemuck::pod_read_unaligned::<T>(cell).is_same(new)) {
                    cell.copy_from_slice(&old.to_le_bytes());
                }
                Self { storage: Storage::Packed(bytes.into()), ..emptied }
            }
        })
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

    /// The type in which the cells are stored.
    pub fn cell_type(&self) -> CellType {
        self.cell_type
    }

    /// One cell, converted to `T` as by `as`. `None` for a wall, or for a place outside the grid.
    pub fn cell<T: Cell>(&self, row: usize, col: usize) -> Option<T> {
        if row < self.rows() && col < self.cols() { self.get(row, col) } else { None }
    }

    /// Every [`cell`](Self::cell), row after row.
    pub fn cells<T: Cell>(&self) -> impl Iterator<Item = Option<T>> {
        (0..self.rows()).flat_map(move |row| (0..self.cols()).map(move |col| self.get(row, col)))
    }

    /// The bytes that its cells take.
    #[cfg(feature = "service")]
    pub(crate) fn bytes(&self) -> usize {
        self.stored_rows * self.stored_cols * self.cell_type.size()
    }

    #[cfg(feature = "service")]
    pub(crate) fn is_transposed(&self) -> bool {
        self.transposed
    }

    pub(crate) fn is_exact(&self) -> bool {
        self.exact
    }

    /// The largest magnitude up to which the cells of an exact grid are sure not to be rounded.
    pub(crate) fn greatest_exact_cell(&self) -> i64 {
        if self.cell_type.is_real() { GREATEST_EXACT_REAL } else { i64::MAX }
    }

    /// Whether the cells are values of `T`, of which none was made a wall.
    pub(crate) fn holds_plain<T: Cell>(&self) -> bool {
        self.cell_type == T::TYPE && self.wall_cell::<T>().is_none()
    }

    /// Marks real cells as whole numbers, whose totals must be exact or refused.
    pub(crate) fn demand_exact(mut self) -> Self {
        self.exact = true;
        self
    }

    /// The cell converted to `T`, or `None` for a wall.
    pub(crate) fn get<T: Number>(&self, row: usize, col: usize) -> Option<T> {
        with_cell_type!(self.cell_type, Stored => {
            let cell: Stored = self.stored(row, col);
            (!cell.is_always_wall() && Some(cell) != self.wall_cell()).then(|| cell.cast())
        })
    }

    /// The cell, even if it is NaN or an infinity. `None` if it holds the value given as the wall.
    pub(crate) fn number(&self, row: usize, col: usize) -> Option<f64> {
        with_cell_type!(self.cell_type, Stored => {
            let cell: Stored = self.stored(row, col);
            (!self.is_wall_value(cell)).then(|| cell.to_f64())
        })
    }

    #[inline]
    fn stored<T: Number>(&self, row: usize, col: usize) -> T {
        let (row, col) = if self.transposed { (col, row) } else { (row, col) };
        bytemuck::pod_read_unaligned(
            &self.stored_row(row)[col * size_of::<T>()..][..size_of::<T>()],
        )
    }

    pub(super) fn is_wall_value<T: Number>(&self, cell: T) -> bool {
        self.wall_cell::<T>().is_some_and(|wall| wall.is_same(cell))
    }

    /// A view of the same cells.
    pub(crate) fn borrowed(&self) -> Grid<'_> {
        Grid { storage: self.storage.borrowed(), ..*self }
    }

    /// The same grid, with a copy of any cells that it borrows.
    #[cfg(feature = "cli")]
    pub(crate) fn into_owned(self) -> Grid<'static> {
        let Self { cell_type, stored_rows, stored_cols, transposed, wall, exact, .. } = self;
        let storage = Storage::Packed(self.into_packed().0.into_owned().into());
        Grid { storage, cell_type, stored_rows, stored_cols, transposed, wall, exact }
    }

    /// The stored cells, one row straight after another and before any transposition, and the wall.
    pub(crate) fn into_packed(self) -> (Cow<'a, [u8]>, Option<f64>) {
        if let Storage::Packed(bytes) = self.storage {
            return (bytes, self.wall);
        }
        let mut bytes = Vec::with_capacity(self.stored_rows * self.stored_row(0).len());
        for row in 0..self.stored_rows {
            bytes.extend_from_slice(self.stored_row(row));
        }
        (bytes.into(), self.wall)
    }

    /// The bytes of a row as it is stored, which is a column if the grid is transposed.
    #[inline]
    pub(super) fn stored_row(&self, row: usize) -> &[u8] {
        self.storage.row(row, self.stored_cols * self.cell_type.size())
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
        _ => Err(Error::TooManyCells { rows, cols, limit: MAX_CELLS }),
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
