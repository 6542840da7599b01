//! The server's promises, each over a real socket. They live here to reach the [`Gate`].

mod connections;
mod gate;
mod harness;
mod limits;
mod results;
mod sharing;
mod shutdown;
mod stopping;

pub(crate) use gate::Gate;
