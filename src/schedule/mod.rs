//! Workers, fairness and the memory budget. It knows nothing of gRPC or grids.
//!
//! A *worker* is the right to compute, not a thread. At a checkpoint a long job may pass its worker
//! to a queue that has had less time, and sleep on its thread until its own queue is due again.
//!
//! If every waiting job were started that way, all would finish late together. So a job that runs
//! for longer than a *trial* of 2 ms needs one of a few *permits*. Without one it drops its work,
//! and waits unstarted, with no thread and no scratch space.

mod budget;
mod costs;
mod fairness;
mod group;
mod ledger;
mod permits;
mod queue_state;
mod shedding;
mod source;
#[cfg(test)]
mod tests;
mod turn;
mod workers;

use std::io;
use std::sync::Arc;

pub(crate) use budget::{Budget, Reservation};
use group::QueueId;
pub(crate) use ledger::{Account, Purpose};
pub(crate) use source::{Caller, Deadline, Head, Interrupt, Size, Source, Turn};
pub(crate) use workers::Load;
use workers::Workers;

/// Shares a fixed number of workers between queues. Its threads end when it is dropped.
pub(crate) struct Scheduler<S: Source>(Arc<Workers<S>>);

impl<S: Source> Scheduler<S> {
    pub fn new(workers: usize) -> io::Result<Self> {
        let scheduler = Self(Workers::new(workers, turn::take));
        scheduler.0.start_threads()?;
        Ok(scheduler)
    }

    pub fn open(&self, source: Arc<S>, caller: &Caller) -> Queue<S> {
        Queue { id: self.0.state.lock().queues.open(source, caller), workers: self.0.clone() }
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

/// One call's jobs, as the scheduler knows them. Dropping it cancels them.
pub(crate) struct Queue<S: Source> {
    id: QueueId,
    workers: Arc<Workers<S>>,
}

impl<S: Source> Queue<S> {
    /// Caps the jobs that have started and not yet ended.
    pub fn limit(&self, jobs: usize) {
        self.workers.state.lock().queues.limit(self.id, jobs);
    }

    /// Tells the scheduler that the source may have a job ready. If that job already has no chance
    /// to meet its deadline, [`Source::shed`] is called before this returns.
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
        self.workers.assign(&mut state);
        // Freeing the source may take a while.
        drop(state);
        drop(source);
    }
}
