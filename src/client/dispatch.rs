//! Starts a delivery for each lot of jobs, in order, as permits become free.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc};
use tokio::task::{JoinError, JoinSet};
use tokio_stream::Stream;
use tokio_util::task::AbortOnDropHandle;

use super::cutter::Cutter;
use super::delivery::{Delivery, RunState};
use super::encoded::EncodedJob;
use super::error::Error;
use super::limits::Limits;
use super::options::Options;
use super::progress::Progress;
use super::replicas::Replicas;
use super::results::Results;
use super::results_channel::{InFlight, ResultSender};
use crate::proto::Job;

pub(super) fn start(
    replicas: Replicas,
    limits: Limits,
    jobs: impl Stream<Item = Job> + Send + 'static,
    options: Options,
) -> Results {
    let calls = limits.calls(options.max_concurrency);
    let most_jobs = calls * limits.call_jobs();
    let (sender, arrivals) = mpsc::channel(most_jobs);
    let slots = (options.max_concurrency as usize).min(most_jobs);
    let dispatcher = Dispatcher {
        cutter: Cutter::new(jobs, limits),
        calls: Arc::new(Semaphore::new(calls)),
        bytes: Arc::new(Semaphore::new(limits.held_bytes())),
        slots: (slots > 0).then(|| Arc::new(Semaphore::new(slots))),
        deliveries: JoinSet::new(),
        unanswered: Vec::new(),
        run: Arc::new(RunState {
            replicas,
            limits,
            is_bulk: options.bulk,
            progress: Progress::new(options.patience),
            sender: ResultSender::new(sender, options.stop_on_error),
        }),
    };
    Results::new(arrivals, AbortOnDropHandle::new(tokio::spawn(dispatcher.run())))
}

struct Dispatcher<S> {
    run: Arc<RunState>,
    cutter: Cutter<S>,
    calls: Arc<Semaphore>,
    bytes: Arc<Semaphore>,
    /// `max_concurrency`, shared out among the calls.
    slots: Option<Arc<Semaphore>>,
    deliveries: JoinSet<Vec<EncodedJob>>,
    unanswered: Vec<EncodedJob>,
}

impl<S: Stream<Item = Job>> Dispatcher<S> {
    async fn run(mut self) -> Result<(), Error> {
        while self.dispatch_next().await.is_some() {
            while let Some(finished) = self.deliveries.try_join_next() {
                self.collect(finished);
            }
        }
        while let Some(finished) = self.deliveries.join_next().await {
            self.collect(finished);
        }
        let Some(error) = self.run.sender.ending() else { return Ok(()) };
        self.unanswered.extend(self.cutter.into_leftovers());
        Err(error.leaving(self.unanswered.iter().map(EncodedJob::unanswered).collect()))
    }

    /// Returns `None` when the jobs or the run have ended.
    async fn dispatch_next(&mut self) -> Option<()> {
        let sender = &self.run.sender;
        // Permits come first, so that jobs pile up in their source and then travel together.
        let call = acquire(sender, &self.calls, 1).await?;
        let mut slots = match &self.slots {
            Some(slots) => Some(acquire(sender, slots, 1).await?),
            None => None,
        };
        let lot = sender.until_ended(self.cutter.next()).await??;

        // However large jobs are, two may be under way, and small ones beside them.
        let charge = lot.bytes.min(self.run.limits.held_bytes() * 2 / 5);
        let Some(bytes) = acquire(sender, &self.bytes, charge).await else {
            self.unanswered.extend(lot.jobs);
            return None;
        };
        if let Some(slots) = &mut slots {
            let free = Arc::clone(slots.semaphore());
            let more = free.available_permits().min(lot.jobs.len() - 1);
            if let Ok(more) = free.try_acquire_many_owned(more as u32) {
                slots.merge(more);
            }
        }
        let permits = InFlight { _call: call, _bytes: bytes };
        self.deliveries.spawn(Delivery::new(Arc::clone(&self.run), lot.jobs, permits, slots).run());
        Some(())
    }

    fn collect(&mut self, finished: Result<Vec<EncodedJob>, JoinError>) {
        match finished.map_err(JoinError::try_into_panic) {
            Ok(unanswered) => self.unanswered.extend(unanswered),
            Err(Ok(panic)) => std::panic::resume_unwind(panic),
            Err(Err(_)) => self.run.sender.end(Error::runtime_gone()),
        }
    }
}

async fn acquire(
    sender: &ResultSender,
    semaphore: &Arc<Semaphore>,
    permits: usize,
) -> Option<OwnedSemaphorePermit> {
    sender.until_ended(Arc::clone(semaphore).acquire_many_owned(permits as u32)).await?.ok()
}
