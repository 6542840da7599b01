//! Carries out the policy's decisions. There is a thread for each worker and each paused task.
//!
//! Threads sleep by `thread::park`. A sleeper on one of parking_lot's condition variables is listed
//! in a table of the whole process, which a forked child would inherit without that thread.

use std::collections::VecDeque;
use std::io;
use std::sync::Arc;
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use fnv::FnvHashMap;
use parking_lot::{Mutex, MutexGuard};

use super::policy::{Decision, Policy};
use super::terms::{CallId, Caller, Cost, Interrupt, Offer, TaskId};

/// How long a thread that is not needed stays before it ends.
const IDLE_TIMEOUT: Duration = Duration::from_secs(1);

/// One call's jobs. Its methods run under the scheduler's lock, so they must be quick.
pub(crate) trait Source: Send + Sync {
    fn offer(&self) -> Option<Offer>;

    /// The next job, if it is still ready. Where that `is_quick`, the task may hold several.
    fn take(&self, is_quick: bool) -> Option<Task>;

    /// The jobs that have not started.
    fn waiting(&self) -> usize;

    /// No more will start, since they would miss the deadline. Those that did have ended.
    fn shed(&self);
}

/// Runs jobs, and returns the cost of the last. It must not panic.
pub(crate) type Task = Box<dyn FnOnce(&Turn) -> Option<Cost> + Send>;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Load {
    /// Jobs that compute.
    pub running: usize,
    /// Jobs that have not started, or are paused.
    pub queued: usize,
    /// Jobs that have a thread and scratch space: those that compute or are paused.
    pub started: usize,
}

/// Its threads end when it is dropped.
pub(crate) struct Scheduler(Arc<Threads>);

struct Threads {
    workers: usize,
    state: Mutex<State>,
}

struct State {
    policy: Policy,
    sources: FnvHashMap<CallId, Arc<dyn Source>>,
    /// Tasks that have a worker, and wait for a thread to pick them up.
    ready: VecDeque<(CallId, TaskId, Task)>,
    paused: FnvHashMap<TaskId, (CallId, Thread)>,
    /// The last to become idle is woken first, so that the others can end.
    idle: Vec<Thread>,
    threads: usize,
    is_closed: bool,
}

impl Scheduler {
    pub fn new(workers: usize) -> io::Result<Self> {
        let state = Mutex::new(State {
            policy: Policy::new(workers),
            sources: FnvHashMap::default(),
            ready: VecDeque::new(),
            paused: FnvHashMap::default(),
            idle: Vec::new(),
            threads: 0,
            is_closed: false,
        });
        let scheduler = Self(Arc::new(Threads { workers, state }));
        for _ in 0..workers {
            scheduler.0.spawn(&mut scheduler.0.state.lock())?;
        }
        Ok(scheduler)
    }

    pub fn open(&self, source: Arc<dyn Source>, caller: Caller) -> Queue {
        let mut state = self.0.state.lock();
        let call = state.policy.open(caller);
        state.sources.insert(call, source);
        Queue { call, threads: self.0.clone() }
    }

    pub fn load(&self) -> Load {
        let state = self.0.state.lock();
        let running = state.policy.running();
        let waiting: usize = state.sources.values().map(|source| source.waiting()).sum();
        Load {
            running,
            queued: waiting + state.paused.len(),
            started: running + state.paused.len(),
        }
    }
}

impl Drop for Scheduler {
    fn drop(&mut self) {
        let mut state = self.0.state.lock();
        state.is_closed = true;
        state.idle.drain(..).for_each(|thread| thread.unpark());
    }
}

/// A call's place in the scheduler. Dropping it cancels the call's jobs.
pub(crate) struct Queue {
    call: CallId,
    threads: Arc<Threads>,
}

impl Queue {
    /// Caps the jobs that have started and not ended.
    pub fn limit(&self, jobs: usize) {
        self.threads.state.lock().policy.limit(self.call, jobs);
    }

    /// The source has a new offer. If that is too late already, it is shed before this returns.
    pub fn update(&self) {
        self.threads.state.lock().update(self.call, 0);
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        let mut state = self.threads.state.lock();
        state.policy.close(self.call);
        // Its paused tasks need no worker to free their memory.
        let paused = state.paused.extract_if(|_, (call, _)| *call == self.call);
        paused.for_each(|(_, (_, thread))| thread.unpark());
        let source = state.sources.remove(&self.call);
        // Freeing the source may take a while.
        drop(state);
        drop(source);
    }
}

/// A task's hold on its worker.
pub(crate) struct Turn<'a> {
    threads: &'a Arc<Threads>,
    call: CallId,
    task: TaskId,
}

impl Turn<'_> {
    /// As [`Queue::update`].
    pub fn update(&self) {
        self.threads.state.lock().update(self.call, 0);
    }

    /// Says how far the job has got, and sleeps while others are more due.
    pub fn report(&self, cost: Cost) -> Result<(), Interrupt> {
        let mut state = self.threads.state.lock();
        let should_pause = state.policy.report(Instant::now(), self.task, cost)?;
        // Its worker needs another thread. Where the system has none, the task goes on.
        if should_pause
            && (state.threads > self.threads.needed(&state)
                || self.threads.spawn(&mut state).is_ok())
        {
            state.policy.pause(self.task);
            state.paused.insert(self.task, (self.call, thread::current()));
        }
        state.obey(Instant::now(), 0);
        while state.paused.contains_key(&self.task) {
            MutexGuard::unlocked(&mut state, thread::park);
        }
        if state.sources.contains_key(&self.call) { Ok(()) } else { Err(Interrupt::Cancelled) }
    }
}

impl Threads {
    fn needed(&self, state: &State) -> usize {
        self.workers + state.paused.len()
    }

    fn spawn(self: &Arc<Self>, state: &mut State) -> io::Result<()> {
        let threads = self.clone();
        thread::Builder::new().name("gridpath-worker".into()).spawn(move || threads.work())?;
        state.threads += 1;
        Ok(())
    }

    fn work(self: &Arc<Self>) {
        let this = thread::current();
        let mut state = self.state.lock();
        let mut idle_since = Instant::now();
        loop {
            while let Some((call, task, run)) = state.ready.pop_front() {
                let turn = Turn { threads: self, call, task };
                let cost = MutexGuard::unlocked(&mut state, || run(&turn));
                idle_since = Instant::now();
                state.policy.end(idle_since, task, cost);
                state.update(call, 1);
            }
            let is_spare = state.threads > self.needed(&state);
            if state.is_closed || (is_spare && idle_since.elapsed() >= IDLE_TIMEOUT) {
                state.threads -= 1;
                return;
            }
            state.idle.push(this.clone());
            MutexGuard::unlocked(&mut state, || thread::park_timeout(IDLE_TIMEOUT));
            state.idle.retain(|idle| idle.id() != this.id());
        }
    }
}

impl State {
    fn update(&mut self, call: CallId, free_threads: usize) {
        let now = Instant::now();
        self.offer(now, call);
        self.obey(now, free_threads);
    }

    fn offer(&mut self, now: Instant, call: CallId) {
        if let Some(source) = self.sources.get(&call) {
            self.policy.offer(now, call, source.offer());
        }
    }

    /// `free_threads` is 1 if the calling thread will pick up a task itself.
    fn obey(&mut self, now: Instant, free_threads: usize) {
        let mut new_tasks = 0;
        while let Some(decision) = self.policy.next(now) {
            match decision {
                Decision::Start { call, task, is_quick } => {
                    if let Some(run) = self.sources[&call].take(is_quick) {
                        self.ready.push_back((call, task, run));
                        new_tasks += 1;
                    } else {
                        self.policy.end(now, task, None);
                    }
                    self.offer(now, call);
                }
                Decision::Resume(task) => {
                    if let Some((_, thread)) = self.paused.remove(&task) {
                        thread.unpark();
                    }
                }
                Decision::Shed(call) => self.sources[&call].shed(),
            }
        }
        for _ in free_threads..new_tasks {
            if let Some(thread) = self.idle.pop() {
                thread.unpark();
            }
        }
    }
}
