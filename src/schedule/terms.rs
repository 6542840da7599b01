//! What the scheduler is told of callers and their jobs.

use std::time::{Duration, Instant};

pub(super) type CallId = u64;
pub(super) type TaskId = u64;

/// A tenant at one priority: those whose calls count as one when workers are shared.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Owner {
    pub tenant: u64,
    pub is_bulk: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Caller {
    pub owner: Owner,
    /// The tenant's share of the workers, against that of others.
    pub weight: u32,
    pub deadline: Option<Deadline>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Deadline {
    pub at: Instant,
    /// The whole time that the caller allowed.
    pub timeout: Duration,
}

/// What can be seen of a job before it runs.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Shape {
    pub kind: u32,
    /// Among jobs of one kind, time is expected to grow in step with this.
    pub work: u64,
}

/// A call's jobs that are ready to start.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Offer {
    pub jobs: usize,
    /// That of the first.
    pub shape: Shape,
    /// How long the first computed on an earlier start, if it had one.
    pub at_least: Duration,
}

/// How long a job has computed.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cost {
    pub shape: Shape,
    pub time: Duration,
    pub is_finished: bool,
}

/// Why a job must stop without a result.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Interrupt {
    /// Nobody waits for it.
    Cancelled,
    /// It is longer than expected, and must start over when jobs of its length have their turn.
    StartOver,
}
