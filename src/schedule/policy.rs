//! Decides who computes. Events come in with the time, and decisions come out: it has no lock,
//! thread or clock, so the simulations in its tests drive this very code.
//!
//! A call waits in the line for its next job's class, and goes to the back after each start. A line
//! starts at most one task for each worker, so that long jobs end one after another, not all late.

#[cfg(test)]
mod simulation;
#[cfg(test)]
mod tests;

use std::time::{Duration, Instant};

use fnv::FnvHashMap;

use super::costs::Costs;
use super::shares::{LineId, Shares, class_of};
use super::shedding::Forecast;
use super::terms::{CallId, Caller, Cost, Interrupt, Offer, TaskId};

/// A task that outgrows its class keeps its work if its new line has fewer than this for each worker.
pub(super) const MOST_TASKS_PER_WORKER: usize = 2;

pub(super) struct Policy {
    workers: usize,
    running: usize,
    calls: FnvHashMap<CallId, CallRecord>,
    waiting_calls: usize,
    tasks: FnvHashMap<TaskId, TaskRecord>,
    shares: Shares,
    costs: Costs,
    /// Calls that were shed and have no task left, until [`Policy::next`] reports them.
    shed: Vec<CallId>,
    /// The last id or ticket. They rise, so the least is the oldest.
    serial: u64,
}

struct CallRecord {
    caller: Caller,
    tasks: usize,
    most_tasks: usize,
    state: CallState,
}

#[derive(Clone, Copy, PartialEq)]
enum CallState {
    /// It has no job ready, or as many under way as it may.
    Idle,
    Waiting(Place),
    /// It starts no more jobs.
    Shed,
}

#[derive(Clone, Copy, PartialEq)]
struct Place {
    line: LineId,
    ticket: u64,
    offer: Offer,
}

struct TaskRecord {
    call: CallId,
    line: LineId,
    /// Up to when its time has been charged. `None` while it is paused.
    running_since: Option<Instant>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Decision {
    /// The call's next job gets a worker. The call must then [`offer`](Policy::offer) what is left.
    Start {
        call: CallId,
        task: TaskId,
        is_quick: bool,
    },
    Resume(TaskId),
    /// The call would miss its deadline. The jobs that it had started have ended.
    Shed(CallId),
}

impl Policy {
    pub fn new(workers: usize) -> Self {
        Self {
            workers,
            running: 0,
            calls: FnvHashMap::default(),
            waiting_calls: 0,
            tasks: FnvHashMap::default(),
            shares: Shares::new(workers),
            costs: Costs::default(),
            shed: Vec::new(),
            serial: 0,
        }
    }

    pub fn running(&self) -> usize {
        self.running
    }

    pub fn open(&mut self, caller: Caller) -> CallId {
        let id = self.next_serial();
        let call = CallRecord { caller, tasks: 0, most_tasks: usize::MAX, state: CallState::Idle };
        self.calls.insert(id, call);
        id
    }

    pub fn limit(&mut self, id: CallId, most_tasks: usize) {
        self.call(id).most_tasks = most_tasks;
    }

    /// Its tasks are told at their next report.
    pub fn close(&mut self, id: CallId) {
        self.leave_line(id);
        self.calls.remove(&id);
        self.shed.retain(|&shed| shed != id);
    }

    /// What the call has ready. It must be said whenever that changes, and after each of its tasks.
    pub fn offer(&mut self, now: Instant, id: CallId, offer: Option<Offer>) {
        let call = &self.calls[&id];
        let offer = offer.filter(|_| call.tasks < call.most_tasks);
        match (call.state, offer) {
            (CallState::Shed, _) => {}
            (CallState::Waiting(place), Some(offer)) if place.offer == offer => {}
            (_, None) => self.leave_line(id),
            (_, Some(offer)) => {
                let place = self.join_line(now, id, offer);
                self.shed_if_late(now, id, place, offer.jobs);
            }
        }
    }

    /// The next thing to do. After each event, it must be asked until there is none.
    pub fn next(&mut self, now: Instant) -> Option<Decision> {
        loop {
            if let Some(id) = self.shed.pop() {
                return Some(Decision::Shed(id));
            }
            if self.running == self.workers {
                return None;
            }
            let line = self.shares.most_due()?;
            if let Some(id) = self.shares[line].paused.pop_first() {
                self.task(id).running_since = Some(now);
                self.running += 1;
                return Some(Decision::Resume(id));
            }
            if let Some(start) = self.start_first_in(now, line) {
                return Some(start);
            }
        }
    }

    /// A running task says how far its job has got. Returns whether it should [`pause`](Self::pause).
    pub fn report(&mut self, now: Instant, id: TaskId, cost: Cost) -> Result<bool, Interrupt> {
        self.charge(now, id);
        let TaskRecord { call, line, .. } = self.tasks[&id];
        if !self.calls.contains_key(&call) {
            return Err(Interrupt::Cancelled);
        }
        let outgrown_to = LineId { class: class_of(cost.time), ..line };
        if outgrown_to.class > line.class {
            // A few may be outliers. After more, the waiting jobs of their shape need not try.
            if !self.shares.has_room(outgrown_to, 1) {
                self.costs.record(now, line.owner.tenant, cost);
            }
            if !self.shares.has_room(outgrown_to, MOST_TASKS_PER_WORKER) {
                return Err(Interrupt::StartOver);
            }
            self.shares.add_task(outgrown_to);
            self.shares.remove_task(line);
            self.task(id).line = outgrown_to;
        }
        Ok(self.running == self.workers && self.shares.is_ahead(self.tasks[&id].line))
    }

    pub fn pause(&mut self, id: TaskId) {
        let task = self.task(id);
        task.running_since = None;
        let line = task.line;
        self.shares[line].paused.insert(id);
        self.running -= 1;
    }

    /// A task has ended, whether it ran or was paused. `cost` is that of its last job.
    pub fn end(&mut self, now: Instant, id: TaskId, cost: Option<Cost>) {
        self.charge(now, id);
        let task = self.tasks.remove(&id).expect("a task ends once");
        self.running -= usize::from(task.running_since.is_some());
        self.shares[task.line].paused.remove(&id);
        self.shares.remove_task(task.line);
        if let Some(cost) = cost {
            self.costs.record(now, task.line.owner.tenant, cost);
        }
        if let Some(call) = self.calls.get_mut(&task.call) {
            call.tasks -= 1;
            if call.tasks == 0 && call.state == CallState::Shed {
                self.shed.push(task.call);
            }
        }
    }

    /// `None` if the line's first call has left it instead.
    fn start_first_in(&mut self, now: Instant, line: LineId) -> Option<Decision> {
        let (_, &id) = self.shares[line].waiting.first_key_value().expect("the line is due");
        let CallState::Waiting(place) = self.calls[&id].state else {
            unreachable!("a call in a line is waiting")
        };
        if class_of(self.job_time(now, id, place.offer)) > line.class {
            let place = self.join_line(now, id, place.offer);
            self.shed_if_late(now, id, place, place.offer.jobs);
            return None;
        }
        if self.shed_if_late(now, id, place, place.offer.jobs - 1) {
            return None;
        }
        self.leave_line(id);
        self.call(id).tasks += 1;
        self.shares.add_task(line);
        self.running += 1;
        let task = self.next_serial();
        self.tasks.insert(task, TaskRecord { call: id, line, running_since: Some(now) });
        Some(Decision::Start { call: id, task, is_quick: line.class == 0 })
    }

    /// A call that waits in the right line already keeps its ticket.
    fn join_line(&mut self, now: Instant, id: CallId, offer: Offer) -> Place {
        let CallRecord { caller, state, .. } = self.calls[&id];
        let line = LineId { owner: caller.owner, class: class_of(self.job_time(now, id, offer)) };
        let ticket = match state {
            CallState::Waiting(place) if place.line == line => place.ticket,
            _ => self.next_serial(),
        };
        self.leave_line(id);
        self.shares.enter(caller.owner, caller.weight);
        let joined = &mut self.shares[line];
        joined.waiting.insert(ticket, id);
        joined.jobs += offer.jobs;
        joined.since.get_or_insert(now);
        self.waiting_calls += 1;
        let place = Place { line, ticket, offer };
        self.call(id).state = CallState::Waiting(place);
        place
    }

    fn leave_line(&mut self, id: CallId) {
        let CallState::Waiting(place) = self.calls[&id].state else { return };
        let left = &mut self.shares[place.line];
        left.waiting.remove(&place.ticket);
        left.jobs -= place.offer.jobs;
        if left.waiting.is_empty() {
            left.since = None;
        }
        self.waiting_calls -= 1;
        self.call(id).state = CallState::Idle;
    }

    /// The call must go through its line `rounds` more times. Returns whether it was shed.
    fn shed_if_late(&mut self, now: Instant, id: CallId, place: Place, rounds: usize) -> bool {
        let call = &self.calls[&id];
        // An estimate can be wrong, so a call is given up only if others can use every worker.
        let others = (self.tasks.len() - call.tasks) + (self.waiting_calls - 1);
        let Some(deadline) = call.caller.deadline.filter(|_| others >= self.workers) else {
            return false;
        };
        let line = &self.shares[place.line];
        let each_round = (line.waiting.len() - 1).saturating_sub(self.workers);
        let forecast = Forecast {
            line,
            workers: self.shares.workers_due(place.line),
            job_time: self.job_time(now, id, place.offer),
            jobs_ahead: rounds.saturating_mul(each_round).min(line.jobs - place.offer.jobs),
        };
        if !forecast.misses(now, deadline) {
            return false;
        }
        if call.tasks == 0 {
            self.shed.push(id);
        }
        self.leave_line(id);
        self.call(id).state = CallState::Shed;
        true
    }

    fn job_time(&self, now: Instant, id: CallId, offer: Offer) -> Duration {
        let tenant = self.calls[&id].caller.owner.tenant;
        self.costs.estimate(now, tenant, offer.shape).max(offer.at_least)
    }

    fn charge(&mut self, now: Instant, id: TaskId) {
        let task = self.task(id);
        if let Some(since) = &mut task.running_since {
            let time = now.saturating_duration_since(std::mem::replace(since, now));
            let line = task.line;
            self.shares.charge(line, time);
        }
    }

    fn next_serial(&mut self) -> u64 {
        self.serial += 1;
        self.serial
    }

    fn call(&mut self, id: CallId) -> &mut CallRecord {
        self.calls.get_mut(&id).expect("the call is open")
    }

    fn task(&mut self, id: TaskId) -> &mut TaskRecord {
        self.tasks.get_mut(&id).expect("the task has not ended")
    }
}
