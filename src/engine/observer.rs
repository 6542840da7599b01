//! How the engine reports its work, for metrics.

use std::time::Duration;

use crate::proto::ErrorCode;

/// It is called on the workers, so it must be quick.
pub(crate) trait Observer: Send + Sync {
    /// These jobs got their results.
    fn count_jobs(&self, jobs: &[JobSample]);

    /// A job computed for this long, and then was cancelled or had to start over.
    fn count_waste(&self, computed: Duration);
}

pub(crate) struct JobSample {
    /// A place in [`PROBLEM_NAMES`](crate::wire::PROBLEM_NAMES).
    pub problem: usize,
    /// Whether the job has a path, or else its error.
    pub outcome: Result<bool, ErrorCode>,
    pub queued: Duration,
    pub computed: Duration,
}
