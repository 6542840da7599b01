//! The integration tests: one binary, so that they link once, with a module per topic.
#![cfg(feature = "cli")]

mod access;
mod cases;
mod cli;
mod client;
mod files;
mod layout;
mod memory;
mod operating;
mod released;
mod serve;
#[path = "../support/mod.rs"]
mod support;
mod workdir;

use self::support::{cost, grids, npy_file, process};
