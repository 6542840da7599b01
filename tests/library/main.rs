//! The library as a caller sees it. These tests need neither the service nor the binary.

mod alignment;
mod defaults;
mod grids;
mod harvest;
mod no_path;
mod solvers;
#[path = "../support/mod.rs"]
mod support;
mod trellis;
#[cfg(feature = "ndarray")]
mod views;
mod warp;

use self::support::{cost, speech};
