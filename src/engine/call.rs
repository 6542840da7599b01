//! One caller's handle on the engine: it submits batches, and takes results.

use std::future::poll_fn;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::batch::Batch;
use super::exchange::{Charge, Ending, Exchange, Scratch};
use super::inbox::Jobs;
use super::task::Dispatcher;
use crate::budget::Allowance;
use crate::schedule::{Caller, Queue, Scheduler};

/// The bytes of waiting jobs below which a call wants more.
const READ_AHEAD: usize = 1 << 20;
/// Small deliveries are taken together, up to about this size.
const TAKEN_AT_ONCE: usize = 64 << 10;

/// One task may submit and take side by side. Dropping the call cancels its jobs.
pub(crate) struct Call<B: Batch> {
    queue: Queue,
    exchange: Arc<Exchange<B>>,
    /// The results that were taken last.
    being_sent: Mutex<Vec<Charge>>,
    workers: usize,
}

impl<B: Batch> Call<B> {
    pub(super) fn new(
        scheduler: &Scheduler,
        caller: Caller,
        allowance: Allowance,
        workers: usize,
    ) -> Self {
        let exchange = Arc::new(Exchange::new(allowance));
        let queue = scheduler.open(Arc::new(Dispatcher(exchange.clone())), caller);
        Self { queue, exchange, being_sent: Mutex::default(), workers }
    }

    /// Caps the jobs that run at once. 0 sets no cap.
    pub fn limit_concurrency(&self, jobs: u32) {
        if jobs > 0 {
            self.queue.limit(jobs as usize);
        }
    }

    /// `batch` holds `jobs` jobs, whose indexes count on from those before.
    pub fn submit(&self, batch: B, jobs: usize) {
        let mut state = self.exchange.state.lock();
        let indexes = state.submitted..state.submitted + jobs as u64;
        state.submitted = indexes.end;
        let batch = Arc::new(batch);
        let arrived = Instant::now();
        state.inbox.insert(Jobs { batch, arrived, cursor: 0, indexes, at_least: Duration::ZERO });
        drop(state);
        self.queue.update();
    }

    pub fn end_input(&self) {
        let mut state = self.exchange.state.lock();
        state.has_all_jobs = true;
        state.wake();
    }

    /// Whether it was shed before it had any result, which can be said ahead of everything else.
    pub fn is_refused(&self) -> bool {
        let state = self.exchange.state.lock();
        state.answered == 0 && state.ending == Some(Ending::Shed)
    }

    pub fn has_jobs(&self) -> bool {
        let state = self.exchange.state.lock();
        state.answered < state.submitted
    }

    /// Completes when its jobs could run out, and its reader keeps up.
    pub async fn wants_input(&self) {
        poll_fn(|context| {
            let mut state = self.exchange.state.lock();
            let is_short = state.inbox.bytes < READ_AHEAD || state.inbox.jobs < self.workers;
            if is_short && !state.is_paused() {
                return Poll::Ready(());
            }
            state.waker = Some(context.waker().clone());
            Poll::Pending
        })
        .await;
    }

    /// The next results. They count as unsent until this is called again.
    ///
    /// `None` means that the input has ended and every job has had its result. It comes from here
    /// alone, so success cannot hide a missing result.
    pub async fn next(&self) -> Result<Option<Vec<B::Results>>, Ending> {
        poll_fn(|context| self.poll_next(context)).await
    }

    pub fn poll_next(
        &self,
        context: &mut Context,
    ) -> Poll<Result<Option<Vec<B::Results>>, Ending>> {
        let mut being_sent = self.being_sent.lock();
        let mut state = self.exchange.state.lock();
        let was_held_up = !state.may_start();
        being_sent.drain(..).for_each(|charge| state.discharge(charge));
        if let Scratch::Awaited(reservation, _) = &mut state.scratch
            && reservation.poll_granted(context).is_ready()
            && let Scratch::Awaited(reservation, _) = std::mem::take(&mut state.scratch)
        {
            state.scratch = Scratch::Granted(reservation);
        }
        let may_go_on = was_held_up && state.may_start();

        let mut taken = Vec::new();
        let mut bytes = 0;
        while bytes < TAKEN_AT_ONCE
            && let Some((results, charge)) = state.outbox.pop_front()
        {
            bytes += charge.bytes;
            taken.push(results);
            being_sent.push(charge);
        }
        let output = if !taken.is_empty() {
            Poll::Ready(Ok(Some(taken)))
        } else if let Some(ending) = state.ending {
            Poll::Ready(Err(ending))
        } else if state.has_all_jobs && state.answered == state.submitted {
            Poll::Ready(Ok(None))
        } else {
            state.waker = Some(context.waker().clone());
            Poll::Pending
        };
        drop(state);
        if may_go_on {
            self.queue.update();
            // There may be room for more input too.
            context.waker().wake_by_ref();
        }
        output
    }
}
