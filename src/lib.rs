//! Exact best paths through grids.
//!
//! Each problem, such as [`Descent`], is a [`Solver`], whose page lists them all. It takes a
//! [`Grid`], which borrows or owns your cells, and runs on the calling thread with the widest vector
//! instructions that the processor has. A [`Checkpoint`] can pause or stop it, and cap its memory.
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
//! adds the modules `proto`, `server`, `client` and `local`, and `transcript` the module of that
//! name. `cli`, the default, adds both and the binary. `ndarray` adds `Grid::from_ndarray`.

#[cfg(target_endian = "big")]
compile_error!("gridpath reads cells in place, as little-endian bytes");

#[cfg(feature = "service")]
mod budget;
mod checkpoint;
#[cfg(feature = "service")]
mod engine;
mod error;
#[cfg(feature = "service")]
mod escaped;
mod formats;
mod grid;
mod hints;
#[cfg(feature = "service")]
mod problems;
#[cfg(feature = "service")]
mod schedule;
mod solve;
#[cfg(feature = "service")]
mod stream;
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
#[cfg(feature = "transcript")]
pub mod transcript;

pub use checkpoint::Checkpoint;
pub use error::{Error, Stopped};
pub use grid::{Cell, CellType, Grid};
pub use solve::*;
