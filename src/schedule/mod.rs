//! Workers, fairness and the memory budget. It knows nothing of gRPC or grids.
//!
//! A *worker* is the right to compute, not a thread. A job keeps its thread from start to end, but
//! at a checkpoint it may pass its worker to a queue that has had less time, and sleep until its
//! own queue is the most deserving again. So no job waits behind a long one, nothing depends on
//! guessing a job's cost, and never more than the set number of jobs compute at once.

mod budget;
mod fairness;
#[cfg(test)]
mod tests;
mod turn;
mod workers;

use std::io;
use std::sync::Arc;

pub(crate) use budget::{Budget, Purpose, Reservation};
use fairness::QueueId;
pub(crate) use turn::Turn;
use workers::Workers;

/// The jobs of one queue, in the order that they must start.
///
/// `peek`, `take` and `waiting` are called under the scheduler's lock, so they must be quick and
/// must not call back.
pub(crate) trait Source: Send + Sync + Sized + 'static {
    type Job;

    /// The weight of the next job, if one is ready to start.
    fn peek(&self) -> Option<Weight>;

    /// The next job, if it is ready and weighs at most `heaviest`.
    fn take(&self, heaviest: Weight) -> Option<Self::Job>;

    /// The jobs that have not started.
    fn waiting(&self) -> usize;

    fn run(&self, job: Self::Job, turn: &mut Turn<Self>);

    /// Announces the results of the jobs run so far. It is called after a run of quick jobs, and
    /// as soon as one turns out to be slow.
    fn flush(&self);

    /// `run` panicked.
    fn panicked(&self);
}

/// A hint only: light jobs run back to back, and may overtake a long job of their own queue.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Weight {
    Light,
    Heavy,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Load {
    pub running: usize,
    /// Not started, or set aside.
    pub queued: usize,
}

/// Shares a fixed number of workers evenly between queues. Its threads end when it is dropped.
pub(crate) struct Scheduler<S: Source>(Arc<Workers<S>>);

impl<S: Source> Scheduler<S> {
    pub fn new(workers: usize) -> io::Result<Self> {
        let scheduler = Self(Workers::new(workers));
        scheduler.0.start_threads()?;
        Ok(scheduler)
    }

    pub fn open(&self, source: Arc<S>) -> Queue<S> {
        Queue { id: self.0.state.lock().queues.open(source), workers: self.0.clone() }
    }

    pub fn load(&self) -> Load {
        self.0.load()
    }
}

impl<S: Source> Drop for Scheduler<S> {
    fn drop(&mut self) {
        self.0.close();
    }
}

/// One caller's place in the scheduler. Dropping it cancels the caller's jobs.
pub(crate) struct Queue<S: Source> {
    id: QueueId,
    workers: Arc<Workers<S>>,
}

impl<S: Source> Queue<S> {
    /// Caps the jobs that have started and not yet ended.
    pub fn limit(&self, jobs: usize) {
        self.workers.state.lock().queues.limit(self.id, jobs);
    }

    /// Tells the scheduler that the source may have a job ready.
    pub fn wake(&self) {
        let mut state = self.workers.state.lock();
        state.queues.wake(self.id);
        self.workers.assign(&mut state);
    }
}

impl<S: Source> Drop for Queue<S> {
    fn drop(&mut self) {
        let mut state = self.workers.state.lock();
        let source = state.queues.cancel(self.id);
        // Freeing the source may take a while.
        drop(state);
        drop(source);
    }
}
