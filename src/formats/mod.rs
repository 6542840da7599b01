//! Turns text and files into grids. Only files may have headers, indices and other separators.

mod cells;
#[cfg(feature = "cli")]
pub(crate) mod file;
mod list;
pub(crate) mod number;
mod rows;
mod scanner;
pub(crate) mod text;
