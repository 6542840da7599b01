//! Decides which long jobs may start, and which have no chance to meet their deadline.

use std::time::{Duration, Instant};

use super::costs::TRIAL;
use super::group::{Group, GroupId, Groups};
use super::source::{Deadline, Head};

/// The permits that the groups share out between them, for each worker.
const PER_WORKER: usize = 2;
/// A group that arrives gets its share at once, while the others' jobs run to their end. This is
/// the limit with that overlap.
const MOST_PER_WORKER: usize = 4;

/// Jobs that are probably long are still tried, in case they are not. Failed trials may waste this
/// much for each worker, and then one part in `TRIAL_SHARE` of the time.
const TRIAL_ALLOWANCE: Duration = Duration::from_millis(8);
pub(super) const TRIAL_SHARE: u32 = 32;

/// A job is started only with time to take this many times its estimate.
const SAFETY_FACTOR: f64 = 1.5;
/// A tenth of the caller's timeout is left for the result's way back, up to this much.
const LONGEST_RETURN: Duration = Duration::from_millis(250);
/// Under lasting overload, a call is accepted only if it waits for at most this part of its time.
const STANDING_WAIT: f64 = 0.25;

pub(super) struct Permits {
    workers: usize,
    issued: usize,
}

impl Permits {
    pub fn new(workers: usize) -> Self {
        Self { workers, issued: 0 }
    }

    /// Whether a queue that has `held` permits may have another. Its group is due `share` of all.
    pub fn is_free_for(&self, group: &Group, share: f64, held: usize) -> bool {
        let group_has_room = (group.permits as f64) < share * (PER_WORKER * self.workers) as f64;
        let queue_has_room = held == 0 || held < self.workers.div_ceil(group.permit_holders);
        // No worker stays idle for the sake of a share that is not used.
        self.issued < self.workers
            || (self.issued < MOST_PER_WORKER * self.workers && group_has_room && queue_has_room)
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

    /// The seconds that `head` can wait and still meet its deadline. Negative if it is too late.
    pub fn time_to_spare(
        &self,
        groups: &Groups,
        id: GroupId,
        head: Head,
        deadline: Deadline,
    ) -> f64 {
        let (group, workers) = (&groups[id], self.workers_due(groups, id));
        let slowdown = (group.permits.max(self.workers + 1) as f64 / workers).max(1.0);
        let computing = group.costs.estimate(head.shape).as_secs_f64() * slowdown * SAFETY_FACTOR;
        let left = deadline.at.saturating_duration_since(Instant::now());
        left.as_secs_f64() - computing - (deadline.timeout / 10).min(LONGEST_RETURN).as_secs_f64()
    }

    /// Whether a new call should wait at the end of the backlog, rather than be refused at once.
    ///
    /// A burst is given all the time that its callers allow. A backlog that has stood for longer
    /// than that is no burst, and keeping it short costs no answer and makes every one quicker.
    pub fn is_worth_waiting(
        &self,
        groups: &Groups,
        id: GroupId,
        head: Head,
        deadline: Deadline,
    ) -> bool {
        let group = &groups[id];
        let Some(since) = group.backlog_since else { return true };
        let work_ahead = group.backlog.len() as f64 * group.costs.of_long_jobs.as_secs_f64();
        let part = if since.elapsed() > deadline.timeout { STANDING_WAIT } else { 1.0 };
        work_ahead / self.workers_due(groups, id)
            <= part * self.time_to_spare(groups, id, head, deadline)
    }

    fn workers_due(&self, groups: &Groups, id: GroupId) -> f64 {
        self.workers as f64 * groups.share(id, groups.contending_weight())
    }
}

/// Jobs that end near the limit of a trial would fail it every other time, so they count as long.
pub(super) fn is_probably_long(group: &Group, head: Head) -> bool {
    head.is_long || group.costs.estimate(head.shape) > TRIAL / 2
}
