//! Exact best paths through grids.

#[cfg(target_endian = "big")]
compile_error!("gridpath reads cells in place, as little-endian bytes");

mod checkpoint;
mod error;
mod formats;
mod grid;

#[cfg(feature = "service")]
pub mod client;
#[cfg(feature = "service")]
pub mod proto;

pub use checkpoint::{Checkpoint, Stopped};
pub use error::Error;
pub use grid::{Cell, CellType, Grid};
