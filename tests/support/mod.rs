//! What the tests and the benchmarks share. It is no crate, because the Python sdist holds this
//! package without its tests, and Cargo refuses a manifest whose path dependency is missing.

#![allow(dead_code, reason = "each program that includes this uses a part of it")]

pub mod cost;
#[cfg(feature = "cli")]
pub mod grids;
pub mod npy_file;
#[cfg(feature = "cli")]
pub mod process;
pub mod speech;
