//! The queues of one tenant at one priority, and how workers are shared between such groups.
//!
//! A group's *virtual time* is its time on the workers divided by its weight. The group with the
//! least goes next. One that was idle starts just behind the busy ones, so it saves nothing up.

use std::collections::{BTreeSet, HashMap};
use std::ops::{Index, IndexMut};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::costs::Costs;
use super::source::Caller;

/// How far a queue or a group may get ahead of another before it must give way.
pub(super) const LEAD: Duration = Duration::from_millis(2);
/// How far behind it may fall. A newcomer starts there, ahead of all that are busy.
pub(super) const MOST_CREDIT: Duration = LEAD.saturating_mul(2);
/// The part of a tenant's share that its bulk queues keep beside its others.
const BULK_SHARE: f64 = 0.1;
/// Past this many tenants, a new one replaces one that has no queue.
const MOST_REMEMBERED: usize = 1024;

pub(super) type QueueId = u64;
/// A tenant's ordinary group has an even number, and its bulk group the next one.
pub(super) type GroupId = usize;
/// Orders the queues that wait for a permit: by the permits they have, then by the time they had.
pub(super) type BacklogKey = (usize, Duration, QueueId);

/// The expected cost of what is left of a batch.
#[derive(Clone, Copy, Default)]
pub(super) struct BatchWork {
    pub whole: Duration,
    /// Without the job that it started last.
    pub unstarted: Duration,
}

impl BatchWork {
    pub fn is_zero(self) -> bool {
        self.whole.is_zero()
    }
}

#[derive(Default)]
pub(super) struct Group {
    tenant_weight: f64,
    /// In seconds.
    virtual_time: f64,
    is_busy: bool,
    pub open_queues: usize,
    /// The queues that may be able to use a worker, by their own virtual time.
    pub ready: BTreeSet<(Duration, QueueId)>,
    /// The virtual time of a queue that has always been ready, and has had its share.
    pub ready_clock: Duration,
    /// The queues whose next job waits for a permit.
    pub backlog: BTreeSet<BacklogKey>,
    /// The time that each queue in the backlog would have had, if all had shared the workers.
    pub backlog_clock: Duration,
    /// When the backlog was last empty.
    pub backlog_since: Option<Instant>,
    /// Jobs that have started and not ended.
    pub active: usize,
    pub permits: usize,
    /// The queues that have a permit.
    pub permit_holders: usize,
    /// The queues that have begun a batch, and the expected cost of what is left of those.
    pub batches: usize,
    pub batch_work: BatchWork,
    /// The time lost to failed trials. It is paid off as the group computes.
    pub spent_on_trials: Duration,
    pub costs: Costs,
}

impl Group {
    fn wants_permits(&self) -> bool {
        self.permits > 0 || !self.backlog.is_empty()
    }
}

#[derive(Default)]
pub(super) struct Groups {
    all: Vec<Group>,
    by_tenant: HashMap<Arc<str>, GroupId>,
    /// The groups that have jobs.
    busy: Vec<GroupId>,
    /// The least virtual time among the groups that want a worker. It never runs backwards.
    clock: f64,
}

impl Groups {
    /// The group of a new queue.
    pub fn open(&mut self, caller: &Caller) -> GroupId {
        let known = self.by_tenant.get(&caller.tenant).copied();
        let id = known.unwrap_or_else(|| self.add(&caller.tenant)) + usize::from(caller.is_bulk);
        self[id].tenant_weight = caller.weight.into();
        self[id].open_queues += 1;
        id
    }

    fn add(&mut self, tenant: &Arc<str>) -> GroupId {
        let is_unused =
            |id: GroupId| self.all[id..=id + 1].iter().all(|group| group.open_queues == 0);
        let unused = (self.by_tenant.len() >= MOST_REMEMBERED)
            .then(|| self.by_tenant.extract_if(|_, &mut id| is_unused(id)).next())
            .flatten();
        let id = unused.map_or(self.all.len(), |(_, id)| id);
        self.busy.retain(|&busy| busy & !1 != id);
        self.all.resize_with(self.all.len().max(id + 2), Group::default);
        self.all[id..=id + 1].fill_with(|| Group { ready_clock: MOST_CREDIT, ..Group::default() });
        self.by_tenant.insert(tenant.clone(), id);
        id
    }

    /// Counts the group among those that have jobs.
    pub fn wake(&mut self, id: GroupId) {
        if !std::mem::replace(&mut self[id].is_busy, true) {
            self.busy.push(id);
            self.limit_credit(id);
        }
    }

    /// The most due of the groups that `qualify`.
    pub fn first(&mut self, qualifies: impl Fn(&Self, GroupId) -> bool) -> Option<GroupId> {
        let all = &mut self.all;
        self.busy.retain(|&id| {
            let group = &mut all[id];
            group.is_busy = group.active > 0 || !group.ready.is_empty() || group.wants_permits();
            group.is_busy
        });
        let candidates = self.busy.iter().copied().filter(|&id| qualifies(self, id));
        candidates.min_by(|&a, &b| self[a].virtual_time.total_cmp(&self[b].virtual_time))
    }

    /// `next` is the most due group that could use a worker.
    pub fn charge(&mut self, id: GroupId, time: Duration, next: Option<GroupId>) {
        self.limit_credit(id);
        self[id].virtual_time += time.as_secs_f64() / self.weight(id);
        // With more groups than permits, a group also falls behind by waiting for one. The clock
        // then stays with the last of them, so that `limit_credit` does not forget what it is owed.
        let with_long_jobs = || self.busy.iter().filter(|&&id| self[id].wants_permits());
        let is_crowded = with_long_jobs().any(|&id| self[id].permits == 0);
        let contenders = with_long_jobs().filter(|_| is_crowded).chain(&next).chain([&id]);
        let least = contenders.map(|&id| self[id].virtual_time).fold(f64::INFINITY, f64::min);
        self.clock = self.clock.max(least);
    }

    /// Whether the group `id` is so far ahead of `other` that it should pass a worker on.
    pub fn leads(&self, id: GroupId, other: GroupId) -> bool {
        let lead = LEAD.as_secs_f64() / self.weight(id).max(self.weight(other));
        self[other].virtual_time + lead <= self[id].virtual_time
    }

    /// The weight of all groups that have long jobs.
    pub fn contending_weight(&self) -> f64 {
        self.busy.iter().filter(|&&id| self[id].wants_permits()).map(|&id| self.weight(id)).sum()
    }

    /// The fraction of the workers that the group's long jobs are due.
    pub fn fraction(&self, id: GroupId, contending_weight: f64) -> f64 {
        let uncounted = if self[id].wants_permits() { 0.0 } else { self.weight(id) };
        self.weight(id) / (contending_weight + uncounted)
    }

    fn weight(&self, id: GroupId) -> f64 {
        let part = match (self[id ^ 1].is_busy, id % 2 == 1) {
            (false, _) => 1.0,
            (true, true) => BULK_SHARE,
            (true, false) => 1.0 - BULK_SHARE,
        };
        part * self[id].tenant_weight
    }

    fn limit_credit(&mut self, id: GroupId) {
        let least = self.clock - MOST_CREDIT.as_secs_f64() / self.weight(id);
        self[id].virtual_time = self[id].virtual_time.max(least);
    }
}

impl Index<GroupId> for Groups {
    type Output = Group;

    fn index(&self, id: GroupId) -> &Group {
        &self.all[id]
    }
}

impl IndexMut<GroupId> for Groups {
    fn index_mut(&mut self, id: GroupId) -> &mut Group {
        &mut self.all[id]
    }
}
