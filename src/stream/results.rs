//! The end of a stream at which results come out.

use std::fmt;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Fuse, join};
use tokio_stream::Stream;

use super::error::{Error, ErrorKind};
use super::tally::Tally;
use crate::proto::JobResult;

/// The results of a stream of jobs, in order of finishing.
///
/// Either every job gets exactly one result, or the last item is an [`Error`] that names the jobs
/// left without one. Dropping the stream cancels the jobs under way.
#[must_use = "dropping the results cancels the jobs"]
pub struct Results {
    tally: Arc<Tally>,
    /// `None` after the last item.
    backend: Option<Fuse<BoxFuture<'static, ()>>>,
}

impl Results {
    pub(super) fn new(tally: Arc<Tally>, backend: BoxFuture<'static, ()>) -> Self {
        Self { tally, backend: Some(backend.fuse()) }
    }

    /// Polls `work` along with the backend, and drops it with that.
    pub(crate) fn with(mut self, work: impl Future<Output = ()> + Send + 'static) -> Self {
        self.backend =
            self.backend.take().map(|backend| join(work, backend).map(drop).boxed().fuse());
        self
    }

    pub(crate) fn pop(&mut self) -> Option<JobResult> {
        self.tally.pop()
    }
}

impl Stream for Results {
    type Item = Result<JobResult, Error>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<Option<Self::Item>> {
        loop {
            if let Some(result) = self.pop() {
                return Poll::Ready(Some(Ok(result)));
            }
            let Some(backend) = &mut self.backend else { return Poll::Ready(None) };
            let _ = backend.poll_unpin(context);
            let has_results = ready!(self.tally.poll_results(context));
            if !matches!(has_results, Ok(true)) {
                self.backend = None;
                return Poll::Ready(has_results.err().map(Err));
            }
        }
    }
}

impl Drop for Results {
    fn drop(&mut self) {
        self.tally.end(Error::new(ErrorKind::Stopped, "the results were dropped"));
    }
}

impl fmt::Debug for Results {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Results").finish_non_exhaustive()
    }
}
