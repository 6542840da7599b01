//! One call's inbox and outbox: where its task and the workers meet.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use parking_lot::Mutex;
use tokio::sync::Notify;

use super::inbox::Inbox;
use super::memory::Memory;
use super::observer::Observer;
use super::outbox::{Finished, Mode, Outbox};
use crate::schedule::Size;
use crate::wire::{CallError, JobError};

/// Work on a message that is too slow for the I/O threads.
pub(super) struct Preparation {
    pub size: Size,
    /// Does a short step of it. The last one returns the handover.
    pub step: Box<dyn FnMut() -> Option<Handover> + Send>,
}

/// Gives what was prepared to the call's task.
pub(super) type Handover = Box<dyn FnOnce() + Send>;

pub(super) struct Pipeline {
    pub memory: Memory,
    pub observer: Arc<dyn Observer>,
    pub mode: Mode,
    pub gzip: bool,
    pub input: Mutex<Input>,
    pub outbox: Mutex<Outbox>,
    /// The outbox is full.
    pub is_paused: AtomicBool,
    /// The outbox has its ending.
    is_stopped: AtomicBool,
    pub output_ready: Notify,
    pub input_wanted: Notify,
}

#[derive(Default)]
pub(super) struct Input {
    pub inbox: Inbox,
    /// It goes ahead of the jobs.
    pub preparation: Option<Preparation>,
}

impl Pipeline {
    pub fn new(memory: Memory, observer: Arc<dyn Observer>, mode: Mode, gzip: bool) -> Self {
        Self {
            memory,
            observer,
            mode,
            gzip,
            input: Mutex::default(),
            outbox: Mutex::new(Outbox::new(mode.framing())),
            is_paused: AtomicBool::new(false),
            is_stopped: AtomicBool::new(false),
            output_ready: Notify::new(),
            input_wanted: Notify::new(),
        }
    }

    /// Takes results. If the last is an error, `error` is its job's index and its cause.
    pub fn deliver(&self, finished: Finished, error: Option<(u64, JobError)>) {
        let mut outbox = self.outbox.lock();
        if outbox.ending.is_some() {
            return;
        }
        outbox.failures += u64::from(error.is_some());
        match error {
            Some((_, error)) if self.mode == Mode::Unary => {
                self.stop(&mut outbox, CallError::Job(error))
            }
            Some((index, error)) if outbox.stops_on_error => {
                outbox.push(finished);
                self.stop(&mut outbox, CallError::StoppedOnError { index, error });
            }
            _ => {
                outbox.push(finished);
                if outbox.unsent_bytes >= outbox.limit {
                    self.is_paused.store(true, Relaxed);
                }
            }
        }
    }

    /// Wakes the call's task for what was delivered.
    pub fn announce(&self) {
        self.output_ready.notify_one();
        self.input_wanted.notify_one();
    }

    /// Ends the call after the results that it has so far.
    pub fn end_with(&self, ending: CallError) {
        self.stop(&mut self.outbox.lock(), ending);
        self.announce();
    }

    pub fn is_stopped(&self) -> bool {
        self.is_stopped.load(Relaxed)
    }

    fn stop(&self, outbox: &mut Outbox, ending: CallError) {
        outbox.ending.get_or_insert(ending);
        self.is_stopped.store(true, Relaxed);
    }
}
