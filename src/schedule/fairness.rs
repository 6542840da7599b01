//! Decides whose turn it is: within the most due group, the queue that has had the least time.
//!
//! A queue is *ready* while it may be able to use a worker. Whether it can is worked out when it
//! comes first, by [`Queues::plan`], which also sends it to the backlog or sheds it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use fnv::FnvHashMap;

use super::costs::TRIAL;
use super::group::{BatchWork, GroupId, Groups, LEAD, MOST_CREDIT, QueueId};
use super::permits::{Permits, TRIAL_SHARE, is_probably_long};
use super::queue_state::QueueState;
use super::shedding::{Forecast, remaining_work};
use super::source::{Caller, Head, Size, Source};

/// How long a job must have run for a small one of its own queue to overtake it.
const OVERTAKEN_AFTER: Duration = Duration::from_millis(10);

/// `Sleeper` stands for a job that has started, and waits to get a worker back.
pub(super) struct Queues<S, Sleeper> {
    workers: usize,
    queues: FnvHashMap<QueueId, QueueState<S, Sleeper>>,
    groups: Groups,
    permits: Permits,
    /// Jobs that have started and not ended, whether they compute or sleep.
    active: usize,
    next_id: QueueId,
}

/// What a queue would do with a worker.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Next {
    Start,
    Resume,
}

/// A job that was just taken from its queue.
pub(super) struct Started<S: Source> {
    pub queue: QueueId,
    pub source: Arc<S>,
    pub cancelled: Arc<AtomicBool>,
    pub job: S::Job,
    pub head: Head,
    pub has_permit: bool,
}

/// How a job, or the last of several in a row, left its worker.
pub(super) struct Ended<S: Source> {
    pub unfinished: Option<S::Job>,
    pub was_interrupted: bool,
    pub has_permit: bool,
    pub shape: Option<u64>,
    pub cost: Duration,
}

impl<S: Source, Sleeper> Queues<S, Sleeper> {
    pub fn new(workers: usize) -> Self {
        Self {
            workers,
            queues: FnvHashMap::default(),
            groups: Groups::default(),
            permits: Permits::new(workers),
            active: 0,
            next_id: 0,
        }
    }

    pub fn open(&mut self, source: Arc<S>, caller: &Caller) -> QueueId {
        self.next_id += 1;
        let queue = QueueState::new(source, self.groups.open(caller), caller.deadline);
        self.queues.insert(self.next_id, queue);
        self.next_id
    }

    pub fn limit(&mut self, id: QueueId, jobs: usize) {
        self.queue(id).limit = jobs;
    }

    pub fn wake(&mut self, id: QueueId) {
        self.make_ready(id, Duration::ZERO);
        if self.queues[&id].deadline.is_some() {
            self.plan(id);
        }
    }

    /// Returns the source if this was the last use of it.
    pub fn cancel(&mut self, id: QueueId) -> Option<Arc<S>> {
        self.queue(id).cancelled.store(true, Relaxed);
        self.stop_waiting(id);
        // Its sleeping jobs go first, since all they will do is free their memory.
        self.set_virtual_time(id, Duration::ZERO);
        self.remove_if_over(id)
    }

    /// The most due queue that can use a worker.
    pub fn next(&mut self) -> Option<(QueueId, Next)> {
        loop {
            let group = self.groups.first(|groups, id| !groups[id].ready.is_empty())?;
            if let Some(next) = self.next_in(group) {
                return Some(next);
            }
        }
    }

    fn next_in(&mut self, group: GroupId) -> Option<(QueueId, Next)> {
        loop {
            let first @ (_, id) = *self.groups[group].ready.first()?;
            match self.plan(id) {
                Some(next) => return Some((id, next)),
                None => self.groups[group].ready.remove(&first),
            };
        }
    }

    /// Any queue that can use a worker without another thread.
    pub fn next_sleeping(&self) -> Option<QueueId> {
        self.queues.iter().find(|(_, queue)| !queue.sleepers.is_empty()).map(|(&id, _)| id)
    }

    /// What the queue can do with a worker now.
    fn plan(&mut self, id: QueueId) -> Option<Next> {
        let queue = &self.queues[&id];
        let (head, group) = (queue.startable(self.workers), &self.groups[queue.group]);
        let may_overtake = || {
            head.is_some_and(|head| head.is_urgent) || (queue.overtaking && self.can_overtake(id))
        };
        if !queue.sleepers.is_empty() && !may_overtake() {
            return Some(Next::Resume);
        }
        let Some(head) = head else {
            self.stop_waiting(id);
            let queue = self.queues.get_mut(&id).expect("a queue outlives its jobs");
            if queue.active == 0 && queue.source.waiting() == 0 {
                queue.is_admitted = false;
                queue.set_batch_work(&mut self.groups[queue.group], BatchWork::default());
            }
            return None;
        };
        let needs_permit =
            !queue.has_unused_permit && !queue.overtaking && is_probably_long(group, head);
        let deserves_trial = needs_permit
            && !head.is_long
            && !queue.is_admitted
            && self.permits.may_try(group)
            && !self.can_skip_backlog(id);
        if self.is_hopeless(id, head, needs_permit && !deserves_trial) {
            return self.shed(id);
        }
        if !needs_permit || deserves_trial {
            return Some(Next::Start);
        }
        if queue.in_backlog.is_none() {
            self.join_backlog(id);
        }
        self.queues[&id].has_unused_permit.then_some(Next::Start)
    }

    /// A small job that is probably long may overtake too, if it could go on after its trial.
    fn can_overtake(&self, id: QueueId) -> bool {
        let queue = &self.queues[&id];
        queue.startable(self.workers).is_some_and(|head| {
            let is_quick = !is_probably_long(&self.groups[queue.group], head);
            head.size == Size::Small
                && (is_quick || (!head.is_long && self.has_permit_to_overtake(id)))
        })
    }

    /// One permit more than the queue's long jobs have, if nobody else waits for it.
    fn has_permit_to_overtake(&self, id: QueueId) -> bool {
        let queue = &self.queues[&id];
        let group = &self.groups[queue.group];
        let fraction = self.groups.fraction(queue.group, self.groups.contending_weight());
        queue.permits == self.workers
            && group.backlog.len() == usize::from(queue.in_backlog.is_some())
            && self.permits.is_free_for(group, fraction, 0)
    }

    /// An estimate can be wrong, so a call is given up only if others can use the time.
    fn is_hopeless(&self, id: QueueId, head: Head, must_wait: bool) -> bool {
        let queue = &self.queues[&id];
        let group = &self.groups[queue.group];
        let own_places = usize::from(group.ready.contains(&(queue.virtual_time, id)))
            + usize::from(queue.in_backlog.is_some());
        let others_waiting =
            (group.ready.len() + group.backlog.len() - own_places).min(group.open_queues - 1);
        let is_contended = (self.active >= self.workers && self.active > queue.active)
            || others_waiting >= self.workers;
        let Some(deadline) = queue.deadline.filter(|_| is_contended) else { return false };
        let fraction = self.groups.fraction(queue.group, self.groups.contending_weight());
        let (workers, has_permit) = (self.workers as f64 * fraction, queue.has_unused_permit);
        let forecast = Forecast { group, workers, head, has_permit, deadline };
        // What is large and has no shape is a message to expand, whose jobs are likely to wait.
        let must_wait = must_wait || (head.size == Size::Large && head.shape.is_none());
        forecast.is_late()
            || (must_wait && !queue.is_admitted && forecast.is_backlog_too_long())
            || (head.alike > 1
                && queue.batch_work.is_zero()
                && forecast.is_batch_too_long(self.workers))
    }

    fn shed(&mut self, id: QueueId) -> Option<Next> {
        self.stop_waiting(id);
        let queue = self.queue(id);
        queue.is_shed = true;
        if queue.active == 0 {
            queue.source.shed();
        }
        (!queue.sleepers.is_empty()).then_some(Next::Resume)
    }

    pub fn start(&mut self, id: QueueId) -> Option<Started<S>> {
        self.leave_backlog(id);
        let queue = self.queues.get_mut(&id).expect("a queue outlives its jobs");
        queue.overtaking = false;
        let (job, head) = queue.source.take(|_| true)?;
        queue.active += 1;
        let started = Started {
            queue: id,
            source: queue.source.clone(),
            cancelled: queue.cancelled.clone(),
            job,
            head,
            has_permit: std::mem::take(&mut queue.has_unused_permit),
        };
        let group = &mut self.groups[queue.group];
        if head.shape.is_some() {
            queue.set_batch_work(group, remaining_work(group, head));
        }
        group.active += 1;
        self.active += 1;
        Some(started)
    }

    /// A job has outrun its trial. Returns whether it may go on.
    pub fn request_permit(&mut self, id: QueueId, shape: Option<u64>) -> bool {
        let is_granted = self.can_skip_backlog(id) || self.has_permit_to_overtake(id);
        let queue = self.queues.get_mut(&id).expect("a queue outlives its jobs");
        let group = &mut self.groups[queue.group];
        shape.into_iter().for_each(|shape| group.costs.record_at_least(shape, 2 * TRIAL));
        if std::mem::take(&mut queue.has_unused_permit) {
            return true;
        }
        if is_granted {
            queue.is_admitted = true;
            self.permits.issue(group, &mut queue.permits);
            self.leave_backlog(id);
        } else {
            group.spent_on_trials += TRIAL;
        }
        is_granted
    }

    /// Returns the source if this was the last use of it.
    pub fn end(&mut self, id: QueueId, ended: Ended<S>, uncharged: Duration) -> Option<Arc<S>> {
        let queue = self.queues.get_mut(&id).expect("a queue outlives its jobs");
        let group = &mut self.groups[queue.group];
        (self.active, group.active, queue.active) =
            (self.active - 1, group.active - 1, queue.active - 1);
        match ended.shape {
            Some(shape) if ended.was_interrupted => {
                group.costs.record_at_least(shape, ended.cost);
            }
            Some(shape) => group.costs.record(shape, ended.cost),
            None => {}
        }
        if let Some(job) = ended.unfinished {
            queue.source.put_back(job);
        }
        if queue.is_shed && queue.active == 0 {
            queue.source.shed();
        }
        if ended.has_permit {
            self.permits.release(group, &mut queue.permits);
            // Its place in the backlog depends on its permits.
            self.leave_backlog(id);
        }
        self.charge(id, uncharged);
        if ended.has_permit {
            // Its next job competes for the permit that this one has given back.
            self.plan(id);
            self.issue_permits();
        }
        self.remove_if_over(id)
    }

    /// A job with a permit begins or ends a wait for memory.
    pub fn set_blocked(&mut self, is_blocked: bool) {
        self.permits.blocked =
            if is_blocked { self.permits.blocked + 1 } else { self.permits.blocked - 1 };
        self.issue_permits();
    }

    pub fn suspend(&mut self, id: QueueId, sleeper: Sleeper) {
        self.queue(id).sleepers.push_back(sleeper);
        self.make_ready(id, Duration::ZERO);
    }

    pub fn resume(&mut self, id: QueueId) -> Option<Sleeper> {
        self.queue(id).sleepers.pop_front()
    }

    pub fn charge(&mut self, id: QueueId, time: Duration) {
        let queue = self.queue(id);
        let (group_id, is_newcomer) = (queue.group, queue.lifetime < MOST_CREDIT);
        queue.lifetime += time;
        queue.backlog_time += time;
        self.make_ready(id, time);

        let own_time = self.queues[&id].virtual_time;
        let first = self.next_in(group_id);
        let least = first.map_or(own_time, |(id, _)| self.queues[&id].virtual_time.min(own_time));
        let group = &mut self.groups[group_id];
        // Newcomers start behind the clock. If it stood still while they ran, an endless supply of
        // them would always go first.
        let others = (group.open_queues as u32 - 1).max(1);
        let drift = if is_newcomer { time / others } else { Duration::ZERO };
        group.ready_clock = least.max(group.ready_clock + drift);
        group.backlog_clock += time / (group.backlog.len() + group.permit_holders).max(1) as u32;
        group.spent_on_trials = group.spent_on_trials.saturating_sub(time / TRIAL_SHARE);

        let next_group = self.next().map(|(id, _)| self.queues[&id].group);
        self.groups.charge(group_id, time, next_group);
    }

    /// Whether a job of `id`, which has had its worker for `held`, should now pass it on.
    pub fn should_yield(&mut self, id: QueueId, held: Duration) -> bool {
        let (group, own_time) = (self.queues[&id].group, self.queues[&id].virtual_time);
        let first_group = self.next().map(|(first, _)| self.queues[&first].group);
        if first_group.is_some_and(|first| self.groups.leads(group, first)) {
            return true;
        }
        let first = self.next_in(group);
        if first.is_some_and(|(first, _)| self.queues[&first].virtual_time + LEAD <= own_time) {
            return true;
        }
        let overtaking = held >= OVERTAKEN_AFTER && self.can_overtake(id);
        self.queue(id).overtaking = overtaking;
        overtaking
    }

    /// The jobs that have not ended, the running ones included.
    pub fn jobs(&self) -> usize {
        self.active + self.queues.values().map(|queue| queue.source.waiting()).sum::<usize>()
    }

    pub fn active(&self) -> usize {
        self.active
    }

    fn can_skip_backlog(&self, id: QueueId) -> bool {
        let queue = &self.queues[&id];
        let group = &self.groups[queue.group];
        let fraction = self.groups.fraction(queue.group, self.groups.contending_weight());
        group.backlog.first().is_none_or(|&(held, ..)| held > queue.permits)
            && self.permits.is_free_for(group, fraction, queue.permits)
    }

    fn join_backlog(&mut self, id: QueueId) {
        let queue = self.queues.get_mut(&id).expect("a queue outlives its jobs");
        let group = &mut self.groups[queue.group];
        // With no backlog, its earlier jobs kept nobody waiting, so their time does not count.
        let is_alone = group.backlog_since.is_none();
        queue.backlog_time = match is_alone {
            true => group.backlog_clock,
            false => queue.backlog_time.max(group.backlog_clock),
        };
        queue.is_admitted = true;
        group.backlog.insert(*queue.in_backlog.insert((queue.permits, queue.backlog_time, id)));
        group.backlog_since.get_or_insert_with(Instant::now);
        self.issue_permits();
    }

    fn leave_backlog(&mut self, id: QueueId) {
        let queue = self.queues.get_mut(&id).expect("a queue outlives its jobs");
        let group = &mut self.groups[queue.group];
        if queue.in_backlog.take().is_some_and(|key| group.backlog.remove(&key)) {
            group.backlog_since.take_if(|_| group.backlog.is_empty());
        }
    }

    /// The queue has no job to start, so it needs no permit for one.
    fn stop_waiting(&mut self, id: QueueId) {
        let queue = self.queues.get_mut(&id).expect("a queue outlives its jobs");
        let was_waiting = queue.has_unused_permit || queue.in_backlog.is_some();
        if std::mem::take(&mut queue.has_unused_permit) {
            self.permits.release(&mut self.groups[queue.group], &mut queue.permits);
        }
        if was_waiting {
            self.leave_backlog(id);
            self.issue_permits();
        }
    }

    /// Gives the free permits to the first queues in the backlogs of the most due groups.
    fn issue_permits(&mut self) {
        loop {
            let (weight, permits) = (self.groups.contending_weight(), &self.permits);
            let has_taker = |groups: &Groups, id: GroupId| {
                let first = groups[id].backlog.first();
                first.is_some_and(|&(held, ..)| {
                    permits.is_free_for(&groups[id], groups.fraction(id, weight), held)
                })
            };
            let Some(group) = self.groups.first(has_taker) else { return };
            let group = &mut self.groups[group];
            let &(_, time, id) = group.backlog.first().expect("the group has a taker");
            group.backlog_clock = group.backlog_clock.max(time);
            let queue = self.queues.get_mut(&id).expect("the backlog holds open queues");
            self.permits.issue(group, &mut queue.permits);
            queue.has_unused_permit = true;
            self.leave_backlog(id);
            self.make_ready(id, Duration::ZERO);
        }
    }

    /// Lists the queue as ready, and adds `time` to its virtual time.
    fn make_ready(&mut self, id: QueueId, time: Duration) {
        let queue = &self.queues[&id];
        let least = self.groups[queue.group].ready_clock - MOST_CREDIT;
        let is_cancelled = queue.cancelled.load(Relaxed);
        let later =
            if is_cancelled { Duration::ZERO } else { queue.virtual_time.max(least) + time };
        self.set_virtual_time(id, later);
    }

    fn set_virtual_time(&mut self, id: QueueId, time: Duration) {
        let queue = self.queue(id);
        let (group, before) = (queue.group, std::mem::replace(&mut queue.virtual_time, time));
        self.groups[group].ready.remove(&(before, id));
        self.groups[group].ready.insert((time, id));
        self.groups.wake(group);
    }

    fn remove_if_over(&mut self, id: QueueId) -> Option<Arc<S>> {
        let queue = &self.queues[&id];
        if queue.active > 0 || !queue.cancelled.load(Relaxed) {
            self.make_ready(id, Duration::ZERO);
            return None;
        }
        let mut queue = self.queues.remove(&id)?;
        let group = &mut self.groups[queue.group];
        queue.set_batch_work(group, BatchWork::default());
        group.ready.remove(&(queue.virtual_time, id));
        group.open_queues -= 1;
        Some(queue.source)
    }

    fn queue(&mut self, id: QueueId) -> &mut QueueState<S, Sleeper> {
        self.queues.get_mut(&id).expect("a queue outlives its jobs")
    }
}
