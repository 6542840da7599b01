//! A job's hold on its worker: its trial, its checkpoints, and its waits.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Wake, Waker};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use super::costs::TRIAL;
use super::fairness::{Ended, Started};
use super::group::QueueId;
use super::source::{Interrupt, Size, Source, Turn};
use super::workers::Workers;

/// How long small jobs run back to back. A hand-off costs more than a tiny job does.
const BACK_TO_BACK: Duration = Duration::from_micros(250);
/// How often a long job asks whether to give way.
const QUANTUM: Duration = Duration::from_micros(400);
/// The most that the time between two checkpoints counts towards a trial. A longer gap is mostly
/// the system running something else, which must not make a quick job wait among the long ones.
const LONGEST_COUNTED_GAP: Duration = Duration::from_micros(500);
/// How often a job that waits without a worker looks for a cancel, and polls what it awaits.
const CANCEL_POLL: Duration = Duration::from_millis(2);

/// Runs a job, and the small ones behind it for a moment. Also returns the time not yet charged.
pub(super) fn take<S: Source>(
    workers: &Arc<Workers<S>>,
    started: Started<S>,
) -> (Ended<S>, Duration) {
    let Started { queue, source, cancelled, mut job, head, has_permit } = started;
    let began = Instant::now();
    let mut turn = WorkerTurn {
        workers,
        queue,
        source: &*source,
        cancelled: &cancelled,
        has_permit,
        shape: head.shape,
        held_since: began,
        charged_until: began,
        job_began: began,
        last_checkpoint: began,
        tried: Duration::ZERO,
        has_unflushed_results: false,
        was_interrupted: false,
    };
    let (unfinished, now) = loop {
        let unfinished = catch_unwind(AssertUnwindSafe(|| source.run(job, &mut turn)));
        let unfinished = unfinished.inspect_err(|_| source.panicked()).ok().flatten();
        turn.has_unflushed_results = true;
        let now = Instant::now();
        let goes_on = unfinished.is_none()
            && now - began < BACK_TO_BACK
            && !cancelled.load(Ordering::Relaxed);
        let Some((next, head)) =
            source.take(|head| goes_on && head.size == Size::Small && !head.is_long)
        else {
            break (unfinished, now);
        };
        (job, turn.shape) = (next, head.shape);
        turn.begin_job(now);
    };
    turn.flush();
    turn.count_towards_trial(now);
    let cost = if turn.tried < TRIAL { turn.tried } else { turn.computed(now) };
    let WorkerTurn { was_interrupted, has_permit, shape, .. } = turn;
    let ended = Ended { unfinished, was_interrupted, has_permit, shape, cost };
    (ended, turn.charged_until.elapsed())
}

struct WorkerTurn<'a, S: Source> {
    workers: &'a Arc<Workers<S>>,
    queue: QueueId,
    source: &'a S,
    cancelled: &'a AtomicBool,
    has_permit: bool,
    shape: Option<u64>,
    /// When the worker was last won.
    held_since: Instant,
    charged_until: Instant,
    /// It is moved on by the time that the job has no worker.
    job_began: Instant,
    last_checkpoint: Instant,
    /// How much of its trial the job has used.
    tried: Duration,
    has_unflushed_results: bool,
    was_interrupted: bool,
}

impl<S: Source> Turn for WorkerTurn<'_, S> {
    fn begin_job(&mut self, now: Instant) {
        (self.job_began, self.last_checkpoint, self.tried) = (now, now, Duration::ZERO);
    }

    fn computed(&self, now: Instant) -> Duration {
        now - self.job_began
    }

    fn checkpoint(&mut self, now: Instant) -> Result<(), Interrupt> {
        self.flush();
        self.count_towards_trial(now);
        if self.tried >= TRIAL {
            self.require_permit()?;
        }
        if now - self.charged_until >= QUANTUM {
            let mut state = self.workers.state.lock();
            state.queues.charge(self.queue, now - self.charged_until);
            self.charged_until = now;
            // A job on trial keeps its worker, so only those with a permit need a thread to sleep on.
            if state.free_workers > 0 {
                self.workers.assign(&mut state);
            } else if self.has_permit
                && state.queues.should_yield(self.queue, now - self.held_since)
            {
                state.free_workers += 1;
                self.workers.await_worker(&mut state, self.queue);
                self.resumed(now);
            }
        }
        self.check_cancel()
    }

    fn wait_for(&mut self, mut future: Pin<&mut dyn Future<Output = ()>>) -> Result<(), Interrupt> {
        self.flush();
        self.require_permit()?;
        let left = Instant::now();
        let mut state = self.workers.state.lock();
        state.queues.charge(self.queue, left - self.charged_until);
        state.free_workers += 1;
        state.queues.set_blocked(true);
        self.workers.assign(&mut state);
        drop(state);

        let waker = Waker::from(Arc::new(Unpark(thread::current())));
        while self.check_cancel().is_ok()
            && future.as_mut().poll(&mut Context::from_waker(&waker)).is_pending()
        {
            thread::park_timeout(CANCEL_POLL);
        }
        let mut state = self.workers.state.lock();
        state.queues.set_blocked(false);
        self.workers.await_worker(&mut state, self.queue);
        drop(state);
        self.resumed(left);
        self.check_cancel()
    }
}

impl<S: Source> WorkerTurn<'_, S> {
    fn count_towards_trial(&mut self, now: Instant) {
        self.tried += (now - self.last_checkpoint).min(LONGEST_COUNTED_GAP);
        self.last_checkpoint = now;
    }

    fn require_permit(&mut self) -> Result<(), Interrupt> {
        self.has_permit = self.has_permit
            || self.workers.state.lock().queues.request_permit(self.queue, self.shape);
        self.was_interrupted |= !self.has_permit;
        if self.has_permit { Ok(()) } else { Err(Interrupt::NoPermit) }
    }

    fn check_cancel(&mut self) -> Result<(), Interrupt> {
        self.was_interrupted = self.cancelled.load(Ordering::Relaxed);
        if self.was_interrupted { Err(Interrupt::Cancelled) } else { Ok(()) }
    }

    fn resumed(&mut self, left: Instant) {
        let now = Instant::now();
        self.job_began += now - left;
        (self.held_since, self.charged_until, self.last_checkpoint) = (now, now, now);
    }

    fn flush(&mut self) {
        if std::mem::take(&mut self.has_unflushed_results) {
            self.source.flush();
        }
    }
}

struct Unpark(Thread);

impl Wake for Unpark {
    fn wake(self: Arc<Self>) {
        self.0.unpark();
    }
}
