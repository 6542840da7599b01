//! The library as a caller sees it. These tests need neither the service nor the binary.

mod alignment;
#[path = "../support/cost.rs"]
mod cost;
mod defaults;
mod grids;
mod harvest;
mod no_path;
mod solvers;
mod speech;
mod trellis;
#[cfg(feature = "ndarray")]
mod views;
mod warp;
