//! The server's promises, each over a real socket. They live here to put a gate in its jobs.

mod connections;
mod gate;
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
