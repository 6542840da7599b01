//! The options of a stream of jobs.

use std::num::NonZeroUsize;
use std::time::Duration;

/// How [`Client::solve`](crate::client::Client::solve) and [`Workers`](crate::local::Workers) run their jobs.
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
    /// The deadline of a client's whole stream, retries included, after which it ends with
    /// [`ErrorKind::TimedOut`](super::ErrorKind::TimedOut). Servers are told, so an overloaded one
    /// can refuse in time. One job's limit is the `timeout` in its message.
    pub timeout: Option<Duration>,
    /// The most jobs that are read ahead of the results taken. The default is some thousands.
    pub read_ahead: Option<NonZeroUsize>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            max_concurrency: 0,
            stop_on_error: false,
            patience: Duration::from_secs(60),
            bulk: false,
            timeout: None,
            read_ahead: None,
        }
    }
}
