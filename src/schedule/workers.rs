//! The threads that jobs run on, and the passing of workers between them.
//!
//! Threads sleep by `thread::park`. A sleeper on one of parking_lot's condition variables is listed
//! in a table of the whole process, which a forked child would inherit without that thread.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use parking_lot::{Mutex, MutexGuard};

use super::fairness::{Ended, Next, Queues, Started};
use super::group::QueueId;
use super::source::Source;

/// How long an extra thread stays idle before it ends.
const IDLE_TIMEOUT: Duration = Duration::from_secs(1);

/// Runs a job on the calling thread. Also returns the time that it has not been charged for.
type TakeTurn<S> = fn(&Arc<Workers<S>>, Started<S>) -> (Ended<S>, Duration);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Load {
    /// Jobs that compute.
    pub running: usize,
    /// Jobs that have not started, or sleep.
    pub queued: usize,
    /// Jobs that have a thread and scratch space: those that compute or sleep.
    pub started: usize,
}

/// There is a thread for each worker, and one more for each job that sleeps.
pub(super) struct Workers<S: Source> {
    count: usize,
    take_turn: TakeTurn<S>,
    pub state: Mutex<State<S>>,
}

pub(super) struct State<S> {
    pub queues: Queues<S, Arc<Sleeper>>,
    pub free_workers: usize,
    threads: usize,
    /// The last to become idle is called first, so that the others can end.
    idle_threads: Vec<Thread>,
    /// A thread is on its way to look for a job, and will call the next if there are more.
    thread_called: bool,
    closed: bool,
}

/// A job that waits to get a worker back.
pub(super) struct Sleeper {
    has_worker: AtomicBool,
    thread: Thread,
}

impl<S: Source> Workers<S> {
    pub fn new(count: usize, take_turn: TakeTurn<S>) -> Arc<Self> {
        let state = State {
            queues: Queues::new(count),
            free_workers: count,
            threads: 0,
            idle_threads: Vec::new(),
            thread_called: false,
            closed: false,
        };
        Arc::new(Self { count, take_turn, state: Mutex::new(state) })
    }

    pub fn start_threads(self: &Arc<Self>) -> io::Result<()> {
        let mut state = self.state.lock();
        (0..self.count).try_for_each(|_| self.spawn(&mut state))
    }

    pub fn close(&self) {
        let mut state = self.state.lock();
        state.closed = true;
        state.idle_threads.drain(..).for_each(|thread| thread.unpark());
    }

    pub fn load(&self) -> Load {
        let state = self.state.lock();
        let running = self.count - state.free_workers;
        Load { running, queued: state.queues.jobs() - running, started: state.queues.active() }
    }

    /// Puts free workers to use. A new job goes to whichever thread looks first.
    pub fn assign(self: &Arc<Self>, state: &mut State<S>) {
        while state.resume_until_a_start().is_some() && !self.call_thread(state) {
            match state.queues.next_sleeping() {
                Some(id) => state.resume(id),
                None => return,
            }
        }
    }

    /// Sleeps until the queue `id` gets a worker for this thread's job, which has none.
    pub fn await_worker(self: &Arc<Self>, state: &mut MutexGuard<State<S>>, id: QueueId) {
        let sleeper = Arc::new(Sleeper { has_worker: false.into(), thread: thread::current() });
        state.queues.suspend(id, sleeper.clone());
        self.assign(state);
        while !sleeper.has_worker.load(Ordering::Relaxed) {
            MutexGuard::unlocked(state, thread::park);
        }
    }

    fn call_thread(self: &Arc<Self>, state: &mut State<S>) -> bool {
        if state.thread_called {
            return true;
        }
        state.thread_called = if let Some(thread) = state.idle_threads.pop() {
            thread.unpark();
            true
        } else {
            self.spawn(state).is_ok()
        };
        state.thread_called
    }

    fn spawn(self: &Arc<Self>, state: &mut State<S>) -> io::Result<()> {
        let workers = self.clone();
        thread::Builder::new().name("gridpath-worker".into()).spawn(move || workers.work())?;
        state.threads += 1;
        Ok(())
    }

    fn work(self: &Arc<Self>) {
        let mut state = self.state.lock();
        let mut lingered = false;
        loop {
            state.thread_called = false;
            while let Some(started) = state.start_next() {
                let id = started.queue;
                self.assign(&mut state);
                let (ended, uncharged) =
                    MutexGuard::unlocked(&mut state, || (self.take_turn)(self, started));
                state.free_workers += 1;
                if let Some(source) = state.queues.end(id, ended, uncharged) {
                    self.assign(&mut state);
                    MutexGuard::unlocked(&mut state, || drop(source));
                }
                lingered = false;
            }
            if state.closed || (lingered && state.threads > self.count) {
                state.threads -= 1;
                return;
            }
            let (this, idle_since) = (thread::current(), Instant::now());
            state.idle_threads.push(this.clone());
            MutexGuard::unlocked(&mut state, || thread::park_timeout(IDLE_TIMEOUT));
            state.idle_threads.retain(|idle| idle.id() != this.id());
            lingered = idle_since.elapsed() >= IDLE_TIMEOUT;
        }
    }
}

impl<S: Source> State<S> {
    fn start_next(&mut self) -> Option<Started<S>> {
        loop {
            let id = self.resume_until_a_start()?;
            // A thread that runs this queue's small jobs back to back may have taken the job since.
            if let Some(started) = self.queues.start(id) {
                self.free_workers -= 1;
                return Some(started);
            }
        }
    }

    /// Gives free workers to sleeping jobs, for as long as no new job is more due.
    fn resume_until_a_start(&mut self) -> Option<QueueId> {
        while self.free_workers > 0 {
            match self.queues.next()? {
                (id, Next::Start) => return Some(id),
                (id, Next::Resume) => self.resume(id),
            }
        }
        None
    }

    fn resume(&mut self, id: QueueId) {
        if let Some(sleeper) = self.queues.resume(id) {
            self.free_workers -= 1;
            sleeper.has_worker.store(true, Ordering::Relaxed);
            sleeper.thread.unpark();
        }
    }
}
