//! The way from a run's calls to its reader, and the one place where a run is ended early.

use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, mpsc};
use tokio_util::sync::CancellationToken;

use super::error::Error;
use crate::proto::{JobResult, job_result::Outcome};

/// A lot's share of the client's memory, freed when the reader has taken its last result.
///
/// This is how a slow reader pauses the run. Open calls are always read to their end: a server
/// cuts off a reader that stalls, and h2 ends a connection that buffers many small frames.
pub(super) struct InFlight {
    pub(super) _call: OwnedSemaphorePermit,
    pub(super) _bytes: OwnedSemaphorePermit,
}

/// Results that arrived together.
pub(super) struct Arrival {
    pub(super) results: std::vec::IntoIter<JobResult>,
    _permits: Arc<InFlight>,
}

pub(super) struct ResultSender {
    /// Has a place for every job under way, so it is never full.
    reader: mpsc::Sender<Arrival>,
    stop_on_error: bool,
    ending: Mutex<Option<Error>>,
    ended: CancellationToken,
}

impl ResultSender {
    pub(super) fn new(reader: mpsc::Sender<Arrival>, stop_on_error: bool) -> Self {
        Self { reader, stop_on_error, ending: Mutex::new(None), ended: CancellationToken::new() }
    }

    /// Hands results to the reader. Returns how many, from the front, went before the run ended.
    pub(super) fn post(&self, mut results: Vec<JobResult>, permits: &Arc<InFlight>) -> usize {
        // Held throughout, so that no other call's result follows the one that stops the run.
        let mut ending = self.ending.lock();
        if ending.is_some() || results.is_empty() {
            return 0;
        }
        let failed = |result: &JobResult| matches!(result.outcome, Some(Outcome::Error(_)));
        if self.stop_on_error
            && let Some(position) = results.iter().position(failed)
        {
            results.truncate(position + 1);
            *ending = Some(Error::stopped_by(&results[position]));
            self.ended.cancel();
        }
        let posted = results.len();
        // It fails only when the reader has gone, and that aborts the run.
        _ = self
            .reader
            .try_send(Arrival { results: results.into_iter(), _permits: Arc::clone(permits) });
        posted
    }

    /// Ends the run, unless it has ended already.
    pub(super) fn end(&self, error: Error) {
        self.ending.lock().get_or_insert(error);
        self.ended.cancel();
    }

    /// Runs `work`, but only for as long as the run goes on.
    pub(super) async fn until_ended<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        self.ended.run_until_cancelled(work).await
    }

    pub(super) fn ending(&self) -> Option<Error> {
        self.ending.lock().clone()
    }
}
