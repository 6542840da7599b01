//! The library as a caller sees it. These tests need neither the service nor the binary.

#[path = "../support/cost.rs"]
mod cost;
mod defaults;
mod grids;
mod harvest;
mod solvers;
mod trellis;
#[cfg(feature = "ndarray")]
mod views;
