//! Lends a grid to threads that may outlive the caller's stack frame.

use std::sync::Arc;

use super::rectangle::Grid;

/// Whatever holds the cells of a grid, such as a mapped file or another language's array.
pub trait AsGrid: Send + Sync + 'static {
    /// The same grid each time. It is called often, so it should borrow the cells.
    fn as_grid(&self) -> Grid<'_>;
}

impl AsGrid for Grid<'static> {
    fn as_grid(&self) -> Grid<'_> {
        self.borrowed()
    }
}

impl<T: AsGrid> AsGrid for Arc<T> {
    fn as_grid(&self) -> Grid<'_> {
        T::as_grid(self)
    }
}
