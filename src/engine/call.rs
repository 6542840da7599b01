//! One caller's handle on the engine: it submits messages, and takes results.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::oneshot;
use tokio::time::timeout;

use super::gzip::{self, Expansion};
use super::inbox::{LARGEST_TINY_JOB, Message};
use super::memory::{Memory, SMALLEST_OUTBOX};
use super::outbox::{Chunk, Mode};
use super::pipeline::{Pipeline, Preparation};
use super::runner;
use crate::proto;
use crate::schedule::{Queue, Reservation, Size};
use crate::wire::{BatchScan, CallError, Oversized};

/// How far a stream is read ahead of its jobs.
const READ_AHEAD: usize = 1 << 20;
/// A batch up to this size is scanned on the spot. That is quicker than handing it to a worker.
const LARGEST_SCANNED_HERE: usize = 16 << 10;
/// Expanding more than this is worth sparing a call that overload will refuse.
const LARGEST_QUICK_EXPANSION: usize = 256 << 10;
/// Enough for any result that has no reservation of its own.
const BYTES_PER_SMALL_RESULT: usize = 4 << 10;

/// Submitting and taking may go on side by side. Dropping the call cancels its jobs.
pub(crate) struct Call {
    queue: Queue<Pipeline>,
    pipeline: Arc<Pipeline>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    has_options: bool,
    /// The memory for small results. A call that has none to come holds none.
    for_results: Option<Reservation>,
    /// It has had a batch since it last caught up.
    owes_flush: bool,
    /// How the input ended, once it has.
    input_end: Option<Result<(), CallError>>,
}

pub(crate) enum Output {
    /// Results, which count as unsent until [`Call::sent`].
    Chunk(Chunk),
    /// Jobs are under way, and none has finished within the interval.
    Heartbeat,
    /// Every job so far has had its result sent. [`Call::release_memory`] must follow.
    CaughtUp,
    /// The input has ended well, and every job has had its result sent.
    End,
}

impl Call {
    pub(super) fn new(queue: Queue<Pipeline>, pipeline: Arc<Pipeline>) -> Self {
        Self { queue, pipeline, state: Mutex::default() }
    }

    pub fn memory(&self) -> &Memory {
        &self.pipeline.memory
    }

    /// Takes the call's one `Job`. It waits up to `limit` for any memory that it needs on top of
    /// the message's.
    pub async fn submit_job(&self, message: Message, limit: Duration) -> Result<(), CallError> {
        let message = self.expand(message, limit).await?;
        if message.bytes.len() <= LARGEST_TINY_JOB
            && runner::try_without_worker(&message, &self.pipeline)
        {
            self.pipeline.input.lock().inbox.count_answered();
        } else {
            self.push_job(message);
            self.start_jobs();
        }
        Ok(())
    }

    /// Takes a `Job` that is not compressed. [`start_jobs`](Self::start_jobs) must follow.
    pub fn push_job(&self, message: Message) {
        self.pipeline.input.lock().inbox.push_job(message);
    }

    pub fn start_jobs(&self) {
        self.queue.wake();
    }

    /// Caps the jobs that run at once. 0 sets no cap.
    pub fn limit_concurrency(&self, jobs: u32) {
        if jobs > 0 {
            self.queue.limit(jobs as usize);
        }
    }

    /// Takes a `Batch`, in the same way. The first one sets the call's options.
    pub async fn submit_batch(&self, message: Message, limit: Duration) -> Result<(), CallError> {
        let (message, scan) = self.scan(self.expand(message, limit).await?).await?;
        let proto::Batch { jobs: _, max_concurrency, stop_on_error } = scan.options;
        if !std::mem::replace(&mut self.state.lock().has_options, true) {
            self.pipeline.outbox.lock().stops_on_error = stop_on_error;
            self.limit_concurrency(max_concurrency);
        }
        self.reserve_for_results(scan.jobs);
        self.pipeline.input.lock().inbox.push_batch(message, scan.jobs);
        self.queue.wake();
        // A stream that was idle starts its heartbeat.
        self.pipeline.output_ready.notify_one();
        Ok(())
    }

    /// Fails if the call was shed as soon as it had a job, which can still be said before anything else.
    pub fn check_admitted(&self) -> Result<(), CallError> {
        match &*self.pipeline.outbox.lock() {
            outbox if outbox.answered == 0 && outbox.ending == Some(CallError::Shed) => {
                Err(CallError::Shed)
            }
            _ => Ok(()),
        }
    }

    /// Completes when the jobs could run out, and the caller is taking their results.
    pub async fn wants_input(&self) -> Result<(), CallError> {
        let pipeline = &*self.pipeline;
        let is_short_of_jobs = || {
            let inbox = &pipeline.input.lock().inbox;
            inbox.bytes() < READ_AHEAD || inbox.jobs() < pipeline.memory.limits().workers
        };
        let wait = async {
            while pipeline.is_paused.load(Relaxed) || !is_short_of_jobs() {
                pipeline.input_wanted.notified().await;
            }
        };
        pipeline.memory.wait_unread(wait).await
    }

    /// An error here ends the call too, but only after the jobs before it have had their results.
    pub fn end_input(&self, outcome: Result<(), CallError>) {
        self.state.lock().input_end = Some(outcome);
        self.pipeline.output_ready.notify_one();
    }

    /// Waits for the next thing to send. [`Output::End`] comes from here alone, so success cannot
    /// hide a missing result.
    pub async fn next(&self, heartbeat: Option<Duration>) -> Result<Output, CallError> {
        loop {
            let received = self.pipeline.input.lock().inbox.received();
            let is_caught_up = {
                let mut outbox = self.pipeline.outbox.lock();
                if let Some(chunk) = outbox.pop() {
                    return Ok(Output::Chunk(chunk));
                }
                outbox.ending.clone().map_or(Ok(outbox.answered == received), Err)?
            };
            if is_caught_up {
                let state = self.state.lock();
                if state.owes_flush {
                    return Ok(Output::CaughtUp);
                }
                if let Some(outcome) = state.input_end.clone() {
                    return outcome.map(|()| Output::End);
                }
            }
            let ready = self.pipeline.output_ready.notified();
            let Some(interval) = heartbeat.filter(|_| !is_caught_up) else {
                ready.await;
                continue;
            };
            if timeout(interval, ready).await.is_err() {
                return Ok(Output::Heartbeat);
            }
        }
    }

    pub fn sent(&self, bytes: usize) {
        let mut outbox = self.pipeline.outbox.lock();
        outbox.unsent_bytes -= bytes;
        if outbox.unsent_bytes < outbox.limit && self.pipeline.is_paused.swap(false, Relaxed) {
            drop(outbox);
            self.queue.wake();
            self.pipeline.input_wanted.notify_one();
        }
    }

    /// Returns the memory for results, unless more jobs have come.
    pub fn release_memory(&self) {
        if self.unanswered() == 0 && self.pipeline.outbox.lock().unsent_bytes == 0 {
            let mut state = self.state.lock();
            (state.for_results, state.owes_flush) = (None, false);
        }
    }

    /// The jobs that it was given, and those whose result is an error.
    pub fn jobs_and_failures(&self) -> (u64, u64) {
        let jobs = self.pipeline.input.lock().inbox.received();
        (jobs, self.pipeline.outbox.lock().failures)
    }

    fn unanswered(&self) -> usize {
        let received = self.pipeline.input.lock().inbox.received();
        (received - self.pipeline.outbox.lock().answered) as usize
    }

    /// Waiting here, with a message in hand, could keep the workers idle. So a call that finds no
    /// memory for its results makes do with a small outbox.
    fn reserve_for_results(&self, new_jobs: usize) {
        let results = self.unanswered().saturating_add(new_jobs);
        let bytes =
            results.saturating_mul(BYTES_PER_SMALL_RESULT).min(self.memory().outbox_bytes());
        let mut state = self.state.lock();
        state.owes_flush = true;
        let held = |state: &State| state.for_results.as_ref().map_or(0, Reservation::bytes);
        if held(&state) < bytes
            && let Some(larger) = self.memory().try_reserve(bytes)
        {
            state.for_results = Some(larger);
        }
        let limit = if held(&state) < bytes {
            held(&state).max(SMALLEST_OUTBOX)
        } else {
            self.memory().outbox_bytes()
        };
        self.pipeline.outbox.lock().limit = limit;
    }

    async fn scan(&self, message: Message) -> Result<(Message, BatchScan), CallError> {
        let (most_jobs, mut scan) = (self.memory().limits().max_batch_jobs, BatchScan::default());
        if message.bytes.len() <= LARGEST_SCANNED_HERE {
            while !scan.step(&message.bytes, most_jobs)? {}
            return Ok((message, scan));
        }
        self.on_worker(Size::Small, (message, scan), move |(message, scan)| {
            scan.step(&message.bytes, most_jobs)
        })
        .await
    }

    async fn expand(&self, mut message: Message, limit: Duration) -> Result<Message, CallError> {
        // .NET sends an empty message as one that is compressed, and has no bytes.
        if !message.is_compressed || message.bytes.is_empty() {
            return Ok(message);
        }
        let size = gzip::stated_size(&message.bytes);
        if size > self.memory().most_expanded(message.bytes.len()) {
            return Err(Box::pin(self.explain_oversize(message)).await);
        }
        let reservation = self.memory().wait_up_to(limit, message.reservation.settle(size)).await?;
        let size_of_work = if size <= LARGEST_QUICK_EXPANSION { Size::Small } else { Size::Large };
        // The reservation travels with the bytes, which a worker may hold for longer than the call lives.
        let state = (message, Expansion::new(size)?, reservation);
        let step = move |(message, expansion, _): &mut (Message, Expansion, _)| {
            let is_done = expansion.step(&message.bytes)?;
            if expansion.len() > size { Err(gzip::BROKEN) } else { Ok(is_done) }
        };
        let (message, mut expansion, reservation) =
            Box::pin(self.on_worker(size_of_work, state, step)).await?;
        Ok(Message {
            bytes: expansion.take_bytes(),
            grid: None,
            is_compressed: false,
            arrived: message.arrived,
            reservation,
        })
    }

    /// A message states too large a size. Only expanding it tells whether it is that or damaged.
    async fn explain_oversize(&self, message: Message) -> CallError {
        let (limit, is_one_job) =
            (self.memory().limits().max_request_bytes, self.pipeline.mode == Mode::Unary);
        let step = move |(message, expansion): &mut (Message, Expansion)| match (
            expansion.step(&message.bytes)?,
            expansion.len(),
        ) {
            (_, bytes) if bytes > limit => Err(CallError::MessageTooLarge(Oversized {
                bytes,
                limit,
                expanded: true,
                is_one_job,
            })),
            (is_done, _) => Ok(is_done),
        };
        let measured =
            async { self.on_worker(Size::Large, (message, Expansion::new(0)?), step).await };
        measured.await.err().unwrap_or(CallError::CannotExpand)
    }

    /// Repeats `step` on a worker until it returns true, ahead of the call's jobs and on its time.
    async fn on_worker<T: Send + 'static>(
        &self,
        size: Size,
        state: T,
        mut step: impl FnMut(&mut T) -> Result<bool, CallError> + Send + 'static,
    ) -> Result<T, CallError> {
        let (sender, receiver) = oneshot::channel();
        let mut unfinished = Some((state, sender));
        self.pipeline.input.lock().preparation = Some(Preparation {
            size,
            step: Box::new(move || {
                let outcome = step(&mut unfinished.as_mut()?.0);
                let (state, sender) = unfinished.take_if(|_| outcome != Ok(false))?;
                Some(Box::new(move || drop(sender.send(outcome.map(|_| state)))))
            }),
        });
        self.queue.wake();
        // The step is dropped unfinished if the call is shed, or if it panics.
        let ending = || self.pipeline.outbox.lock().ending.clone().unwrap_or(CallError::Panic);
        receiver.await.unwrap_or_else(|_| Err(ending()))
    }
}
