//! The options of a run.

use std::time::Duration;

/// How [`Client::solve`](super::Client::solve) runs its jobs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The most jobs that run at once, over all calls and replicas. The default, 0, sets no limit.
    ///
    /// The client keeps up to 32 calls open, or two for each worker that it knows of. A larger
    /// value here raises that, up to 512, which is how to keep many replicas busy.
    pub max_concurrency: u32,
    /// After the first result that is an error, cancel the rest and end with
    /// [`ErrorKind::Stopped`](super::ErrorKind::Stopped).
    pub stop_on_error: bool,
    /// How long to go on resubmitting after a call broke, while no result arrives. The default is
    /// one minute. A call that stays open counts as broken only after a silence of this plus twice
    /// the server's `max_job_time`, so a long job is not cut off.
    pub patience: Duration,
    /// Give way to the other calls of the same tenant, by sending `gridpath-priority: bulk`.
    pub bulk: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            max_concurrency: 0,
            stop_on_error: false,
            patience: Duration::from_secs(60),
            bulk: false,
        }
    }
}
