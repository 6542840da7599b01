//! One stream of jobs, wherever it is solved: their numbering, how far they are read ahead, and
//! `stop_on_error`.
//!
//! Jobs go in at a [`JobSender`]. A *backend*, which is `local/` or `client/`, takes them from the
//! [`Tally`] and posts their results to it. The results come out of [`Results`].

mod error;
mod job;
mod options;
mod results;
mod sender;
mod tally;

use std::sync::Arc;

pub use error::{Error, ErrorKind, Unanswered};
pub use job::Job;
pub use options::Options;
pub use results::Results;
pub use sender::JobSender;
pub(crate) use tally::{Numbered, ReadAhead, Tally};

/// `backend` returns the work of the backend, which is polled whenever the results run out.
pub(crate) fn open<Work: Future<Output = ()> + Send + 'static>(
    read_ahead: ReadAhead,
    options: &Options,
    backend: impl FnOnce(Arc<Tally>) -> Work,
) -> (JobSender, Results) {
    let most_jobs = options.read_ahead.map_or(read_ahead.most_jobs, std::num::NonZero::get);
    let tally = Arc::new(Tally::new(ReadAhead { most_jobs, ..read_ahead }, options.stop_on_error));
    let backend = Box::pin(backend(tally.clone()));
    (JobSender(tally.clone()), Results::new(tally, backend))
}
