//! What the engine asks of its jobs.

use std::time::Duration;

use super::job_run::JobRun;
use crate::schedule::Shape;

/// Jobs that arrived together, and are freed together.
///
/// A *cursor* stands for one job. The first job's is 0, and [`extent`](Self::extent) gives the next.
pub(crate) trait Batch: Send + Sync + 'static {
    type Answer;
    /// The answers that are delivered together.
    type Results: Default + Send;

    /// The memory that it takes.
    fn bytes(&self) -> usize;

    /// This and `shape` must be quick, since the scheduler waits for them.
    fn extent(&self, cursor: usize) -> Extent;

    fn shape(&self, cursor: usize) -> Shape;

    /// Runs a job, whose place in its call is `index`. `None` means that `run` has stopped it.
    fn run(&self, cursor: usize, index: u64, run: &mut JobRun) -> Option<Self::Answer>;

    /// Adds an answer to others, and returns the bytes that it takes there.
    fn gather(&self, answer: Self::Answer, results: &mut Self::Results) -> usize;

    /// Sees results as they are delivered, on their worker.
    fn on_delivery(&self, _results: &mut Self::Results) {}

    /// A job has computed for this long in vain.
    fn on_waste(&self, _computed: Duration) {}
}

pub(crate) struct Extent {
    /// The job's size.
    pub bytes: usize,
    pub next_cursor: usize,
}
