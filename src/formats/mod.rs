//! Turns text and files into grids. Only files get guesses about headers and separators.

mod cells;
mod list;
mod number;
mod rows;
mod scanner;
pub(crate) mod text;
