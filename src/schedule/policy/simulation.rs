//! Drives the real policy on a simulated clock, and checks every invariant after every event.

use std::collections::{BTreeMap, VecDeque};
use std::time::{Duration, Instant};

use super::{CallState, Decision, MOST_TASKS_PER_WORKER, Policy};
use crate::schedule::shares::{CLASSES, LineId, MOST_FULL_LINES};
use crate::schedule::terms::*;

/// How often a running job reports.
const QUANTUM: Duration = Duration::from_micros(500);

#[derive(Clone, Copy)]
pub struct Job {
    pub time: Duration,
    pub shape: Shape,
    at_least: Duration,
}

impl Job {
    /// One whose shape tells its time, once one like it has run.
    pub fn of(time: Duration) -> Self {
        Self::shaped(time, Shape { kind: 0, work: time.as_nanos() as u64 })
    }

    pub fn shaped(time: Duration, shape: Shape) -> Self {
        Self { time, shape, at_least: Duration::ZERO }
    }
}

pub struct Call {
    pub caller: Caller,
    pub arrived: Instant,
    pub sent: usize,
    queue: VecDeque<Job>,
    limit: usize,
    /// When each result came.
    pub answers: Vec<Instant>,
    /// Jobs that ended without a result, since the call was closed.
    abandoned: usize,
    pub was_shed: bool,
    pub is_open: bool,
    /// The time of its jobs that were answered.
    pub useful: Duration,
    pub served: Duration,
}

struct Task {
    call: CallId,
    job: Job,
    done: Duration,
    /// Since when it has computed without reporting. `None` while it is paused.
    running_since: Option<Instant>,
}

impl Task {
    fn next_event(&self) -> Option<Instant> {
        Some(self.running_since? + QUANTUM.min(self.job.time - self.done))
    }
}

pub struct Simulation {
    policy: Policy,
    pub now: Instant,
    pub calls: BTreeMap<CallId, Call>,
    open: Vec<CallId>,
    tasks: BTreeMap<TaskId, Task>,
    pub most_started: usize,
    pub restarts: usize,
    pub pauses: usize,
}

impl Simulation {
    pub fn new(workers: usize) -> Self {
        Self {
            policy: Policy::new(workers),
            now: Instant::now(),
            calls: BTreeMap::new(),
            open: Vec::new(),
            tasks: BTreeMap::new(),
            most_started: 0,
            restarts: 0,
            pauses: 0,
        }
    }

    pub fn caller(&self, tenant: u64, weight: u32, timeout: Option<Duration>) -> Caller {
        let deadline = timeout.map(|timeout| Deadline { at: self.now + timeout, timeout });
        Caller { owner: Owner { tenant, is_bulk: false }, weight, deadline }
    }

    pub fn call(&mut self, caller: Caller, jobs: Vec<Job>, limit: usize) -> CallId {
        let id = self.policy.open(caller);
        self.policy.limit(id, limit);
        let call = Call {
            caller,
            arrived: self.now,
            sent: 0,
            queue: VecDeque::new(),
            limit,
            answers: Vec::new(),
            abandoned: 0,
            was_shed: false,
            is_open: true,
            useful: Duration::ZERO,
            served: Duration::ZERO,
        };
        self.calls.insert(id, call);
        self.open.push(id);
        self.send(id, jobs);
        id
    }

    pub fn send(&mut self, id: CallId, jobs: Vec<Job>) {
        let call = self.calls.get_mut(&id).unwrap();
        call.sent += jobs.len();
        call.queue.extend(jobs);
        self.event(|this| this.offer(id));
    }

    pub fn close(&mut self, id: CallId) {
        if !std::mem::take(&mut self.calls.get_mut(&id).unwrap().is_open) {
            return;
        }
        self.open.retain(|&open| open != id);
        self.event(|this| {
            this.policy.close(id);
            let is_paused =
                |_: &_, task: &mut Task| task.call == id && task.running_since.is_none();
            for (task, _) in this.tasks.extract_if(.., is_paused) {
                this.policy.end(this.now, task, None);
                this.calls.get_mut(&id).unwrap().abandoned += 1;
            }
        });
    }

    pub fn is_idle(&self) -> bool {
        self.tasks.is_empty()
    }

    pub fn run_for(&mut self, time: Duration) {
        let end = self.now + time;
        while self.step(end) {}
        self.now = end;
    }

    /// Plays the next event, unless there is none by `end`.
    pub fn step(&mut self, end: Instant) -> bool {
        let events = self.tasks.iter().filter_map(|(&id, task)| Some((task.next_event()?, id)));
        let Some((at, id)) = events.min().filter(|&(at, _)| at <= end) else { return false };
        self.now = at;
        let is_over = |id: &CallId| {
            let call = &self.calls[id];
            call.was_shed || call.caller.deadline.is_some_and(|deadline| deadline.at <= at)
        };
        match self.open.iter().copied().find(is_over) {
            Some(over) => self.close(over),
            None => self.event(|this| this.advance(id)),
        }
        true
    }

    fn advance(&mut self, id: TaskId) {
        let task = self.tasks.get_mut(&id).unwrap();
        let call = self.calls.get_mut(&task.call).unwrap();
        let time = self.now - task.running_since.replace(self.now).unwrap();
        task.done += time;
        call.served += time;
        let is_finished = task.done == task.job.time;
        let cost = Cost { shape: task.job.shape, time: task.done, is_finished };
        let verdict = if is_finished { Ok(false) } else { self.policy.report(self.now, id, cost) };
        match verdict {
            Ok(true) => {
                task.running_since = None;
                self.pauses += 1;
                return self.policy.pause(id);
            }
            Ok(false) if !is_finished => return,
            Ok(false) if call.is_open => {
                call.answers.push(self.now);
                call.useful += task.done;
            }
            Ok(false) | Err(Interrupt::Cancelled) => {
                assert!(!call.is_open, "a job was cancelled that somebody waits for");
                call.abandoned += 1;
            }
            Err(Interrupt::StartOver) => {
                self.restarts += 1;
                call.queue.push_front(Job { at_least: task.done, ..task.job });
            }
        }
        let call = self.tasks.remove(&id).unwrap().call;
        self.policy.end(self.now, id, Some(cost));
        self.offer(call);
    }

    fn offer(&mut self, id: CallId) {
        let Call { queue, is_open, .. } = &self.calls[&id];
        let offer =
            |job: &Job| Offer { jobs: queue.len(), shape: job.shape, at_least: job.at_least };
        if *is_open {
            self.policy.offer(self.now, id, queue.front().map(offer));
        }
    }

    /// Does what `threads.rs` does around an event.
    fn event(&mut self, event: impl FnOnce(&mut Self)) {
        let shed_before = self.shed_calls();
        event(self);
        while let Some(decision) = self.policy.next(self.now) {
            match decision {
                Decision::Start { call, task, .. } => {
                    let job = self.calls.get_mut(&call).unwrap().queue.pop_front().unwrap();
                    let running_since = Some(self.now);
                    let started = Task { call, job, done: Duration::ZERO, running_since };
                    assert!(self.tasks.insert(task, started).is_none());
                    self.offer(call);
                }
                Decision::Resume(task) => {
                    let task = self.tasks.get_mut(&task).unwrap();
                    assert!(task.running_since.replace(self.now).is_none(), "it was running");
                }
                Decision::Shed(id) => {
                    let call = self.calls.get_mut(&id).unwrap();
                    assert!(call.caller.deadline.is_some(), "a call with no deadline was shed");
                    assert!(!std::mem::replace(&mut call.was_shed, true), "it was shed twice");
                    assert!(
                        self.tasks.values().all(|task| task.call != id),
                        "it has jobs under way"
                    );
                }
            }
        }
        self.check(self.shed_calls() > shed_before);
    }

    fn shed_calls(&self) -> usize {
        self.policy.calls.values().filter(|call| call.state == CallState::Shed).count()
    }

    fn check(&mut self, has_shed: bool) {
        let Policy { workers, shares, .. } = &self.policy;
        let running = self.tasks.values().filter(|task| task.running_since.is_some()).count();
        assert!(running <= *workers && running == self.policy.running(), "too many jobs compute");
        let has_idle_worker = running < *workers;
        assert!(!(has_idle_worker && has_shed), "a call was shed while a worker is idle");
        assert!(!has_idle_worker || running == self.tasks.len(), "a job is paused for nothing");

        for id in &self.open {
            let call = &self.calls[id];
            let started = self.tasks.values().filter(|task| task.call == *id).count();
            let accounted = call.queue.len() + started + call.answers.len() + call.abandoned;
            assert_eq!(accounted, call.sent, "a job was lost or doubled");
            assert!(started <= call.limit, "a call is past its own limit");
            let could_start = !call.queue.is_empty()
                && started < call.limit
                && self.policy.calls[id].state != CallState::Shed;
            assert!(!(has_idle_worker && could_start), "a worker is idle beside a job");
        }

        // Threads and scratch space are those of the started jobs.
        let mut by_class = [0; CLASSES];
        for line in self.policy.tasks.values().map(|task| task.line) {
            by_class[line.class] += 1;
            let is_in_line = |other: &LineId| *other == line;
            let started =
                self.policy.tasks.values().map(|task| task.line).filter(is_in_line).count();
            assert!(started <= MOST_TASKS_PER_WORKER * workers, "a line has too many tasks");
            assert!(shares[line].paused.len() <= started);
        }
        assert!(by_class.iter().all(|&n| n <= MOST_FULL_LINES * MOST_TASKS_PER_WORKER * workers));
        self.most_started = self.most_started.max(self.tasks.len());
    }
}
