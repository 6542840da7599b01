//! What the scheduler asks of a queue's jobs, and what a running job may ask of the scheduler.

use std::pin::Pin;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// The jobs of one queue, in the order that they must start.
///
/// All but `run`, `flush` and `panicked` are called under the scheduler's lock, so they must be
/// quick and must not call back.
pub(crate) trait Source: Send + Sync + 'static {
    type Job;

    /// The next job, if one is ready to start.
    fn peek(&self) -> Option<Head>;

    /// Takes the next job, if it is ready and `is_wanted`.
    fn take(&self, is_wanted: impl FnOnce(Head) -> bool) -> Option<(Self::Job, Head)>;

    /// Runs a job. Returns it if it has to run again, as it must after [`Interrupt::NoPermit`].
    fn run(&self, job: Self::Job, turn: &mut dyn Turn) -> Option<Self::Job>;

    /// Takes back what `run` returned, ahead of the jobs that came after it.
    fn put_back(&self, job: Self::Job);

    /// The jobs that have not started.
    fn waiting(&self) -> usize;

    /// Announces the results of the jobs run so far. It is called after several quick jobs in a
    /// row, and as soon as one turns out to be slow.
    fn flush(&self);

    /// The next job would miss the deadline, so no more will start. It is called once the jobs
    /// that did start have ended.
    fn shed(&self);

    /// `run` panicked.
    fn panicked(&self);
}

/// What is known of a queue's next job before it runs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Head {
    pub size: Size,
    /// Jobs of one shape are expected to cost the same. `None` is for those that are always quick.
    pub shape: Option<u64>,
    /// How many jobs of this size the queue's waiting ones amount to, at most.
    pub alike: u32,
    /// It has outrun a trial before.
    pub is_long: bool,
    /// It is quick, and later jobs depend on it, so it goes ahead of the queue's sleeping ones.
    pub is_urgent: bool,
}

/// Small jobs run back to back, and may overtake a long job of their own queue.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Size {
    Small,
    Large,
}

/// Whose jobs a queue holds.
#[derive(Clone, Debug)]
pub(crate) struct Caller {
    pub tenant: Arc<str>,
    /// The tenant's share of the workers, against that of others.
    pub weight: u32,
    /// It gives way to the tenant's other queues.
    pub is_bulk: bool,
    pub deadline: Option<Deadline>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Deadline {
    pub at: Instant,
    /// The whole time that the caller allowed.
    pub timeout: Duration,
}

/// A running job's hold on its worker.
pub(crate) trait Turn {
    /// Starts the trial anew, for the next of several jobs that were taken together.
    fn begin_job(&mut self, now: Instant);

    /// The time that the current job has had a worker.
    fn computed(&self, now: Instant) -> Duration;

    /// Sleeps while another job is more due.
    fn checkpoint(&mut self, now: Instant) -> Result<(), Interrupt>;

    /// Awaits `future` while another job has the worker. It is polled every few milliseconds.
    fn wait_for(&mut self, future: Pin<&mut dyn Future<Output = ()>>) -> Result<(), Interrupt>;
}

/// Why a job must stop.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Interrupt {
    /// Nobody waits for its result.
    Cancelled,
    /// It is long, and must start over once a permit is free.
    NoPermit,
}
