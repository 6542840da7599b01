//! Decides which long jobs may start.

use std::time::Duration;

use super::costs::TRIAL;
use super::group::Group;
use super::source::Head;

/// The permits that the groups share out between them, for each worker.
const PER_WORKER: usize = 2;
/// A group that arrives gets its share at once, while the others' jobs run to their end. This is
/// the limit with that overlap.
const MOST_PER_WORKER: usize = 4;
/// Jobs that wait for memory get no more than this, so that some are left for a group that arrives.
const MOST_UNSHARED_PER_WORKER: usize = 3;

/// Jobs that are probably long are still tried, in case they are not. Failed trials may waste this
/// much for each worker, and then one part in `TRIAL_SHARE` of the time.
const TRIAL_ALLOWANCE: Duration = Duration::from_millis(8);
pub(super) const TRIAL_SHARE: u32 = 32;

pub(super) struct Permits {
    workers: usize,
    issued: usize,
    /// Those of jobs that wait for memory, and so use no worker.
    pub blocked: usize,
}

impl Permits {
    pub fn new(workers: usize) -> Self {
        Self { workers, issued: 0, blocked: 0 }
    }

    /// Whether a queue that has `held` permits may have another. Its group is due `fraction` of all.
    pub fn is_free_for(&self, group: &Group, fraction: f64, held: usize) -> bool {
        let group_is_due = (group.permits as f64) < fraction * (PER_WORKER * self.workers) as f64;
        let queue_is_due = held == 0 || held < self.workers.div_ceil(group.permit_holders);
        // No worker stays idle for the sake of a share that is not used.
        let would_idle = self.issued - self.blocked < self.workers
            && self.issued < MOST_UNSHARED_PER_WORKER * self.workers;
        self.issued < MOST_PER_WORKER * self.workers
            && (would_idle || (group_is_due && queue_is_due))
    }

    pub fn issue(&mut self, group: &mut Group, held: &mut usize) {
        group.permit_holders += usize::from(*held == 0);
        (self.issued, group.permits, *held) = (self.issued + 1, group.permits + 1, *held + 1);
    }

    pub fn release(&mut self, group: &mut Group, held: &mut usize) {
        (self.issued, group.permits, *held) = (self.issued - 1, group.permits - 1, *held - 1);
        group.permit_holders -= usize::from(*held == 0);
    }

    /// Whether the group can afford the trial of a job that is probably long.
    pub fn may_try(&self, group: &Group) -> bool {
        group.spent_on_trials < TRIAL_ALLOWANCE * self.workers as u32
    }
}

/// Jobs that end near the limit of a trial would fail it every other time, so they count as long.
pub(super) fn is_probably_long(group: &Group, head: Head) -> bool {
    head.is_long || group.costs.estimate(head.shape) > TRIAL / 2
}
