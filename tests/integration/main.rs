//! The integration tests: one binary, so that they link once, with a module per topic.
#![cfg(feature = "cli")]

mod cli;
mod client;
mod files;
mod workdir;
