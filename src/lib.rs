//! Exact best paths through grids.
//!
//! | solver | finds |
//! |---|---|
//! | [`Booster`] | the fewest jumps from the top left cell to the bottom right cell |
//! | [`Descent`] | the highest and lowest totals from the top row to the bottom row |
//! | [`Harvest`] | the most that robots collect together on their way down |
//! | [`Trellis`] | the best path by steps of your own: Viterbi decoding, and alignment |
//! | [`Ridges`] | several descents that never cross, with the best sum of totals |
//!
//! Each is a [`Solver`]. It takes a [`Grid`], which borrows or owns your cells, and runs on the
//! calling thread with the widest vector instructions that the processor has. A [`Checkpoint`] can
//! pause or stop it, and cap its memory.
//!
//! ```
//! use gridpath::{Descent, Grid, Total};
//!
//! let grid = Grid::parse("[[1,2,3],[4,x,6],[4,9,0]]")?;
//! let min = Descent::new().with_path(true).solve_min(&grid)?.expect("a way past the wall");
//! assert_eq!((min.total, min.cols), (Total::Exact(8), vec![1, 2, 2]));
//! # Ok::<(), gridpath::Error>(())
//! ```
//!
//! # Features
//!
//! With `default-features = false` the crate is the solvers alone, and needs no tokio. `service`
//! adds the modules `proto`, `server`, `client` and `local`. `cli`, the default, also adds the
//! binary. `ndarray` adds `Grid::from_ndarray`.

#[cfg(target_endian = "big")]
compile_error!("gridpath reads cells in place, as little-endian bytes");

mod checkpoint;
#[cfg(feature = "service")]
mod engine;
mod error;
mod formats;
mod grid;
mod hints;
#[cfg(feature = "service")]
mod schedule;
mod solve;
#[cfg(feature = "service")]
mod tls_advice;
#[cfg(feature = "service")]
mod wire;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
#[cfg(feature = "service")]
pub mod client;
#[cfg(all(feature = "cli", any(test, fuzzing)))]
pub mod fuzzing;
#[cfg(feature = "service")]
pub mod local;
#[cfg(feature = "service")]
pub mod proto;
#[cfg(feature = "service")]
pub mod server;

pub use checkpoint::Checkpoint;
pub use error::{Error, Stopped};
pub use grid::{Cell, CellType, Grid};
pub use solve::*;
