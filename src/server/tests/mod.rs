//! The server's promises, each over a real socket. They live here to reach the engine's `Gate`.

mod connections;
mod harness;
mod limits;
mod memory;
mod mounted;
mod overload;
mod protocol;
mod results;
mod sharing;
mod shutdown;
mod stopping;
mod tenants;
