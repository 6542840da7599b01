//! The integration tests: one binary, so that they link once, with a module per topic.
#![cfg(feature = "cli")]

mod cases;
mod cli;
mod client;
mod files;
#[path = "../support/grids.rs"]
mod grids;
mod memory;
#[path = "../support/process.rs"]
mod process;
mod serve;
mod workdir;
