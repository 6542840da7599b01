//! Shares the workers between calls. It knows nothing of gRPC, grids or memory.
//!
//! A *worker* is the right to compute, not a thread. A *task* is a job, or several quick ones, that
//! has started. `policy.rs` decides which tasks have a worker, and `threads.rs` obeys.

mod costs;
mod policy;
mod shares;
mod shedding;
mod terms;
mod threads;

pub(crate) use terms::{Caller, Cost, Deadline, Interrupt, Offer, Owner, Shape};
pub(crate) use threads::{Load, Queue, Scheduler, Source, Task, Turn};
