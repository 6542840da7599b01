//! A validated rectangle of cells, and the ways in which solvers read it.

mod bands;
mod cell;
mod convert;
mod dispatch;
mod find;
#[cfg(feature = "service")]
mod owner;
mod pieces;
mod rectangle;
mod storage;
#[cfg(test)]
mod tests;
mod transpose;
#[cfg(feature = "ndarray")]
mod view;
mod window;

pub(crate) use bands::Bands;
pub use cell::{Cell, CellType};
pub(crate) use cell::{GREATEST_EXACT_REAL, Number, decode, with_cell_type};
pub(crate) use convert::{Accept, Cells};
pub(crate) use dispatch::dispatch_256;
#[cfg(feature = "service")]
pub use owner::AsGrid;
pub(crate) use pieces::pieces;
pub use rectangle::Grid;
#[cfg_attr(not(feature = "cli"), allow(unused_imports, reason = "the file readers use it"))]
pub(crate) use rectangle::count_cells;
pub(crate) use rectangle::{MAX_CELLS, whole_rows};
pub(crate) use transpose::transpose;
