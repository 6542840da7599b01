//! The integration tests: one binary, so that they link once, with a module per topic.
#![cfg(feature = "cli")]

mod access;
mod cases;
mod cli;
mod client;
#[path = "../support/cost.rs"]
mod cost;
mod files;
#[path = "../support/grids.rs"]
mod grids;
mod layout;
mod memory;
#[path = "../support/npy_file.rs"]
mod npy_file;
mod operating;
#[path = "../support/process.rs"]
mod process;
mod released;
mod serve;
mod workdir;
