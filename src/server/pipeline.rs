//! One call's jobs in and results out: the meeting point of its task and the workers.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Instant;

use bytes::Bytes;
use parking_lot::Mutex;
use tokio::sync::{Notify, oneshot};

use super::call::Tally;
use super::inbox::{Inbox, Run};
use super::outbox::{Outbox, Parcel};
use super::{Resources, runner};
use crate::checkpoint::Meter;
use crate::schedule::{Queue, Source, Turn, Weight};
use crate::wire::{CallError, Framing, JobError};

/// How far a stream is read ahead of its jobs.
const READ_AHEAD: usize = 1 << 20;

/// What the first error of a job does to its call.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum OnError {
    Continue,
    /// It is sent, and then ends the call.
    Stop,
    /// It is the call's status, and not a result.
    Fail,
}

/// Work on a message that is too slow for the I/O threads.
type Chore = Box<dyn FnOnce(&mut Meter) + Send>;

pub(super) enum Task {
    Jobs(Run),
    Chore(Chore),
}

pub(super) struct Pipeline {
    pub resources: Arc<Resources>,
    pub framing: Framing,
    pub gzip: bool,
    input: Mutex<Input>,
    outbox: Mutex<Outbox>,
    pub on_error: Mutex<OnError>,
    /// The outbox is full.
    paused: AtomicBool,
    /// The outbox has its ending.
    stopped: AtomicBool,
    output_ready: Notify,
    input_wanted: Notify,
}

#[derive(Default)]
struct Input {
    inbox: Inbox,
    chore: Option<Chore>,
}

impl Pipeline {
    pub fn new(resources: Arc<Resources>, framing: Framing, gzip: bool) -> Self {
        Self {
            resources,
            framing,
            gzip,
            input: Mutex::default(),
            outbox: Mutex::new(Outbox::new(framing)),
            on_error: Mutex::new(OnError::Continue),
            paused: AtomicBool::new(false),
            stopped: AtomicBool::new(false),
            output_ready: Notify::new(),
            input_wanted: Notify::new(),
        }
    }

    pub fn submit(&self, queue: &Queue<Self>, push: impl FnOnce(&mut Inbox)) {
        push(&mut self.input.lock().inbox);
        queue.wake();
        // A stream that was idle starts its heartbeat.
        if self.framing == Framing::Grouped {
            self.output_ready.notify_one();
        }
    }

    /// Runs `chore` on a worker, ahead of the call's jobs and on the call's time.
    pub async fn on_worker<T: Send + 'static>(
        &self,
        queue: &Queue<Self>,
        chore: impl FnOnce(&mut Meter) -> Result<T, CallError> + Send + 'static,
    ) -> Result<T, CallError> {
        let (sender, receiver) = oneshot::channel();
        self.input.lock().chore = Some(Box::new(move |meter| drop(sender.send(chore(meter)))));
        queue.wake();
        receiver.await.unwrap_or(Err(CallError::Panic))
    }

    /// Completes when the jobs could run out, and the caller is taking their results.
    pub async fn wants_input(&self) {
        let is_hungry = |inbox: &Inbox| {
            inbox.bytes() < READ_AHEAD || inbox.jobs() < self.resources.config.workers
        };
        while self.paused.load(Relaxed) || !is_hungry(&self.input.lock().inbox) {
            self.input_wanted.notified().await;
        }
    }

    /// The next chunk to send, if there is one yet.
    pub fn next_chunk(&self) -> Result<Option<Bytes>, CallError> {
        let mut outbox = self.outbox.lock();
        match outbox.pop() {
            None => outbox.ending.clone().map_or(Ok(None), Err),
            chunk => Ok(chunk),
        }
    }

    pub fn sent(&self, queue: &Queue<Self>, bytes: usize) {
        let mut outbox = self.outbox.lock();
        outbox.unsent_bytes -= bytes;
        if outbox.unsent_bytes < self.resources.admission.outbox_bytes
            && self.paused.swap(false, Relaxed)
        {
            drop(outbox);
            queue.wake();
            self.input_wanted.notify_one();
        }
    }

    pub async fn output_ready(&self) {
        self.output_ready.notified().await;
    }

    /// Whether every job so far has had its result sent.
    pub fn is_drained(&self) -> bool {
        let received = self.input.lock().inbox.received();
        let outbox = self.outbox.lock();
        outbox.answered == received && outbox.unsent_bytes == 0 && outbox.ending.is_none()
    }

    pub fn is_stopped(&self) -> bool {
        self.stopped.load(Relaxed)
    }

    pub fn tally(&self) -> Tally {
        let jobs = self.input.lock().inbox.received();
        Tally { jobs, failures: self.outbox.lock().failures }
    }

    /// Takes results. If the last is an error, `error` is its job's index and its cause.
    pub fn deliver(&self, parcel: Parcel, error: Option<(u64, JobError)>) {
        let on_error = if error.is_some() { *self.on_error.lock() } else { OnError::Continue };
        let mut outbox = self.outbox.lock();
        if outbox.ending.is_some() {
            return;
        }
        outbox.failures += u64::from(error.is_some());
        if on_error != OnError::Fail {
            outbox.push(parcel);
        }
        match (error, on_error) {
            (Some((_, error)), OnError::Fail) => self.stop(&mut outbox, CallError::Job(error)),
            (Some((index, error)), OnError::Stop) => {
                self.stop(&mut outbox, CallError::StoppedOnError { index, error })
            }
            _ if outbox.unsent_bytes >= self.resources.admission.outbox_bytes => {
                self.paused.store(true, Relaxed)
            }
            _ => {}
        }
    }

    fn stop(&self, outbox: &mut Outbox, ending: CallError) {
        outbox.ending.get_or_insert(ending);
        self.stopped.store(true, Relaxed);
    }

    fn next_weight(&self, input: &Input) -> Option<Weight> {
        match input.chore {
            Some(_) => Some(Weight::Light),
            None if self.paused.load(Relaxed) || self.is_stopped() => None,
            None => input.inbox.peek(),
        }
    }
}

impl Source for Pipeline {
    type Job = Task;

    fn peek(&self) -> Option<Weight> {
        self.next_weight(&self.input.lock())
    }

    fn take(&self, heaviest: Weight) -> Option<Task> {
        let mut input = self.input.lock();
        self.next_weight(&input).filter(|&weight| weight <= heaviest)?;
        input.chore.take().map(Task::Chore).or_else(|| input.inbox.pop().map(Task::Jobs))
    }

    fn waiting(&self) -> usize {
        self.input.lock().inbox.jobs()
    }

    fn run(&self, task: Task, turn: &mut Turn<Self>) {
        match task {
            Task::Jobs(run) => runner::run(&run, self, turn),
            Task::Chore(chore) => chore(&mut Meter::new(&mut || turn.checkpoint(Instant::now()))),
        }
    }

    fn flush(&self) {
        self.output_ready.notify_one();
        self.input_wanted.notify_one();
    }

    fn panicked(&self) {
        self.stop(&mut self.outbox.lock(), CallError::Panic);
    }
}
