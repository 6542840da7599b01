//! A job's hold on its worker.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll, Wake, Waker};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use super::fairness::{QueueId, Started};
use super::workers::Workers;
use super::{Source, Weight};
use crate::Stopped;

/// How long light jobs run back to back. A hand-off costs more than a tiny job does.
const RUN: Duration = Duration::from_micros(250);
/// How often a long job asks whether to give way.
const QUANTUM: Duration = Duration::from_micros(400);
/// How often a job that waits without a worker looks for a cancel, and polls what it awaits.
const CANCEL_POLL: Duration = Duration::from_millis(2);

pub(crate) struct Turn<'a, S: Source> {
    workers: &'a Arc<Workers<S>>,
    queue: QueueId,
    source: &'a S,
    cancelled: &'a AtomicBool,
    /// When the worker was last won.
    held_since: Instant,
    charged_until: Instant,
    paused: Duration,
    unflushed: bool,
}

impl<S: Source> Turn<'_, S> {
    /// Runs a job, and the light ones behind it for a moment. Returns the time not yet charged.
    pub(super) fn take(workers: &Arc<Workers<S>>, queue: QueueId, started: Started<S>) -> Duration {
        let Started { source, cancelled, job } = started;
        let began = Instant::now();
        let mut turn = Turn {
            workers,
            queue,
            source: &*source,
            cancelled: &cancelled,
            held_since: began,
            charged_until: began,
            paused: Duration::ZERO,
            unflushed: false,
        };
        let mut next = Some(job);
        while let Some(job) = next.take() {
            if catch_unwind(AssertUnwindSafe(|| source.run(job, &mut turn))).is_err() {
                source.panicked();
            }
            turn.unflushed = true;
            if began.elapsed() < RUN && !cancelled.load(Ordering::Relaxed) {
                next = source.take(Weight::Light);
            }
        }
        turn.flush();
        turn.charged_until.elapsed()
    }

    /// A clock that stands still while the job has no worker.
    pub fn clock(&self, now: Instant) -> Instant {
        now - self.paused
    }

    /// Gives way if another job deserves the worker more. Fails if the queue was cancelled.
    pub fn checkpoint(&mut self, now: Instant) -> Result<(), Stopped> {
        self.flush();
        if now - self.charged_until >= QUANTUM {
            let mut state = self.workers.state.lock();
            state.queues.charge(self.queue, now - self.charged_until);
            self.charged_until = now;
            if state.free_workers == 0
                && state.queues.should_yield(self.queue, now - self.held_since)
            {
                state.free_workers += 1;
                self.workers.await_worker(&mut state, self.queue);
                self.resumed(now);
            }
        }
        if self.cancelled.load(Ordering::Relaxed) { Err(Stopped) } else { Ok(()) }
    }

    /// Awaits `future` while another job has the worker. Fails if the queue is cancelled first.
    pub fn wait_for<T>(&mut self, future: impl Future<Output = T>) -> Result<T, Stopped> {
        self.flush();
        let left = Instant::now();
        let mut state = self.workers.state.lock();
        state.queues.charge(self.queue, left - self.charged_until);
        state.free_workers += 1;
        self.workers.assign(&mut state);
        drop(state);

        let output = block_on(future, self.cancelled);
        self.workers.await_worker(&mut self.workers.state.lock(), self.queue);
        self.resumed(left);
        output
    }

    fn resumed(&mut self, left: Instant) {
        let now = Instant::now();
        self.paused += now - left;
        (self.held_since, self.charged_until) = (now, now);
    }

    fn flush(&mut self) {
        if std::mem::take(&mut self.unflushed) {
            self.source.flush();
        }
    }
}

fn block_on<T>(future: impl Future<Output = T>, cancelled: &AtomicBool) -> Result<T, Stopped> {
    struct Unpark(Thread);
    impl Wake for Unpark {
        fn wake(self: Arc<Self>) {
            self.0.unpark();
        }
    }
    let waker = Waker::from(Arc::new(Unpark(thread::current())));
    let mut future = pin!(future);
    while !cancelled.load(Ordering::Relaxed) {
        if let Poll::Ready(output) = future.as_mut().poll(&mut Context::from_waker(&waker)) {
            return Ok(output);
        }
        thread::park_timeout(CANCEL_POLL);
    }
    Err(Stopped)
}
