//! The reader's end of a run.

use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use tokio::sync::mpsc;
use tokio_stream::Stream;
use tokio_util::task::AbortOnDropHandle;

use super::error::Error;
use super::results_channel::Arrival;
use crate::proto::JobResult;

/// The results of [`Client::solve`](super::Client::solve), in order of finishing.
///
/// Either every job gets exactly one result, or the last item is an [`Error`] that names the jobs
/// left without one. Dropping the stream cancels the open calls.
#[must_use = "dropping the results cancels the jobs"]
pub struct Results {
    current: Option<Arrival>,
    arrivals: mpsc::Receiver<Arrival>,
    /// `None` once its outcome was yielded.
    run: Option<AbortOnDropHandle<Result<(), Error>>>,
}

impl Results {
    pub(super) fn new(
        arrivals: mpsc::Receiver<Arrival>,
        run: AbortOnDropHandle<Result<(), Error>>,
    ) -> Self {
        Self { current: None, arrivals, run: Some(run) }
    }
}

impl Stream for Results {
    type Item = Result<JobResult, Error>;

    fn poll_next(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        loop {
            if let Some(result) = self.current.as_mut().and_then(|arrival| arrival.results.next()) {
                return Poll::Ready(Some(Ok(result)));
            }
            // Its permits must be free while we wait.
            self.current = None;
            self.current = ready!(self.arrivals.poll_recv(cx));
            if self.current.is_none() {
                break;
            }
        }
        let Some(run) = &mut self.run else { return Poll::Ready(None) };
        let outcome = ready!(Pin::new(run).poll(cx));
        self.run = None;
        Poll::Ready(match outcome.map_err(|error| error.try_into_panic()) {
            Ok(outcome) => outcome.err().map(Err),
            // A source of jobs that panics must not look like one that ended.
            Err(Ok(panic)) => std::panic::resume_unwind(panic),
            Err(Err(_)) => Some(Err(Error::runtime_gone())),
        })
    }
}

impl fmt::Debug for Results {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Results").finish_non_exhaustive()
    }
}
