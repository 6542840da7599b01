//! Borrows a NumPy array's cells as a grid.
//!
//! The solvers read the cells without the GIL, as NumPy's own loops do. So, as there, a program
//! must not write to an array while it is being solved.

#![allow(unsafe_code, reason = "a borrow saves a copy, which takes longer than most solving")]

use std::sync::Arc;

use gridpath::Cell;
use gridpath::local::AsGrid;
use numpy::{Element, PyArray2, PyArrayDescrMethods, PyArrayMethods};
use numpy::{PyUntypedArray, PyUntypedArrayMethods};
use pyo3::prelude::*;

use crate::errors::invalid_job;
use crate::signals::SignalWatch;

/// A grid, and the array that holds its cells.
#[pyclass(frozen, module = "pygridpath._core")]
pub struct Grid {
    /// It never leaves this struct with that lifetime.
    cells: gridpath::Grid<'static>,
    _array: Py<PyUntypedArray>,
}

impl Grid {
    pub fn cells(&self) -> &gridpath::Grid<'_> {
        &self.cells
    }

    pub fn bytes(&self) -> usize {
        self.cells.rows() * self.cells.cols() * self.cells.cell_type().size()
    }
}

/// Keeps an array alive for as long as a worker reads it, even if its batch is dropped.
#[derive(Clone)]
pub struct SharedGrid(Arc<Py<Grid>>);

impl SharedGrid {
    pub fn new(grid: Py<Grid>) -> Self {
        Self(Arc::new(grid))
    }

    /// Whether a clone of it is still about.
    pub fn is_in_use(&self) -> bool {
        Arc::strong_count(&self.0) > 1
    }
}

impl AsGrid for SharedGrid {
    fn as_grid(&self) -> gridpath::Grid<'_> {
        self.0.get().cells().clone()
    }
}

/// The array as a grid, or `None` if its shape, type or layout needs converting first.
#[pyfunction]
pub fn borrow(array: &Bound<'_, PyUntypedArray>, wall: Option<f64>) -> PyResult<Option<Grid>> {
    let dtype = array.dtype();
    let cells = match (dtype.kind(), dtype.itemsize()) {
        (b'u', 1) => borrow_as::<u8>(array),
        (b'i', 1) => borrow_as::<i8>(array),
        (b'u', 2) => borrow_as::<u16>(array),
        (b'i', 2) => borrow_as::<i16>(array),
        (b'u', 4) => borrow_as::<u32>(array),
        (b'i', 4) => borrow_as::<i32>(array),
        (b'i', 8) => borrow_as::<i64>(array),
        (b'f', 4) => borrow_as::<f32>(array),
        (b'f', 8) => borrow_as::<f64>(array),
        _ => None,
    };
    let Some(mut cells) = cells.transpose().map_err(invalid_job)? else { return Ok(None) };
    if let Some(wall) = wall {
        cells = cells.with_wall(wall);
    }
    Ok(Some(Grid { cells, _array: array.clone().unbind() }))
}

/// The grid is valid for as long as the array lives.
fn borrow_as<T: Cell + Element>(
    array: &Bound<'_, PyUntypedArray>,
) -> Option<Result<gridpath::Grid<'static>, gridpath::Error>> {
    // This also turns away the other byte order.
    let array = array.cast::<PyArray2<T>>().ok()?;
    let (&[rows, cols], &[row_stride, col_stride]) = (array.shape(), array.strides()) else {
        return None;
    };
    if array.is_empty() {
        return Some(Err(gridpath::Error::Empty));
    }
    if array.is_contiguous() {
        // SAFETY: a contiguous array has this many bytes from its start, and the caller keeps it
        // alive. Bytes need no alignment, which a mapped file may lack.
        let bytes = unsafe {
            std::slice::from_raw_parts(array.data().cast::<u8>(), array.len() * size_of::<T>())
        };
        return Some(match array.is_c_contiguous() {
            true => gridpath::Grid::from_packed(bytes, T::TYPE, rows, cols),
            false => gridpath::Grid::from_packed(bytes, T::TYPE, cols, rows)
                .map(|grid| grid.transposed()),
        });
    }
    let size = size_of::<T>() as isize;
    let is_aligned = array.data().is_aligned() && row_stride % size == 0 && col_stride % size == 0;
    (is_aligned && (row_stride == size || col_stride == size)).then(|| {
        // SAFETY: every cell is aligned, as just checked, and the caller keeps the array alive.
        gridpath::Grid::from_ndarray(unsafe { array.as_raw_array().deref_into_view() })
    })
}

/// Refuses NaN among the scores of frames and, if they are `log_probs`, probabilities.
#[pyfunction]
pub fn check_scores(py: Python<'_>, grid: &Grid, log_probs: bool) -> PyResult<()> {
    let check = if log_probs { gridpath::check_log_probs } else { gridpath::check_scores };
    let mut signals = SignalWatch::default();
    let checked = py.detach(|| check(grid.cells(), &mut signals));
    signals.into_result()?;
    checked.map_err(invalid_job)
}
