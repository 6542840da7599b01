//! Decides which calls have no chance to meet their deadline.

use std::time::{Duration, Instant};

use super::group::Group;
use super::source::{Deadline, Head};

/// A job is started only with time to take this many times its estimate.
const SAFETY_FACTOR: f64 = 1.5;
/// A tenth of the caller's timeout is left for the result's way back, up to this much.
const LONGEST_RETURN: Duration = Duration::from_millis(250);
/// Under lasting overload, a call is accepted only if it waits for at most this part of its time.
const STANDING_WAIT: f64 = 0.25;

/// A queue's next job, and what it is up against. Times are in seconds.
pub(super) struct Forecast<'a> {
    pub group: &'a Group,
    /// The group's share of the workers.
    pub workers: f64,
    pub head: Head,
    pub has_permit: bool,
    pub deadline: Deadline,
}

impl Forecast<'_> {
    /// Whether the job would be late even if it started now.
    pub fn is_late(&self) -> bool {
        self.time_to_spare() < 0.0
    }

    /// Whether a new call would wait too long at the end of the backlog.
    ///
    /// A burst is given all the time that its callers allow. A backlog that has stood for longer
    /// than that is no burst, and keeping it short costs no answer and makes every one quicker.
    pub fn is_backlog_too_long(&self) -> bool {
        let Some(since) = self.group.backlog_since else { return false };
        let work_ahead =
            self.group.backlog.len() as f64 * self.group.costs.of_long_jobs.as_secs_f64();
        let part = if since.elapsed() > self.deadline.timeout { STANDING_WAIT } else { 1.0 };
        work_ahead / self.workers > part * self.time_to_spare()
    }

    /// Whether a batch that has not begun would be late beside those that have. Batches share the
    /// workers evenly, so if all were let in, each would get some results and none would finish.
    pub fn is_batch_too_long(&self, all_workers: usize) -> bool {
        let Group { batches, batch_work, .. } = *self.group;
        let own = remaining_work(self.group, self.head).as_secs_f64();
        // Each of the others takes as much time as this one does, unless it ends first. Under
        // lasting load they are half done, and others come when they end.
        let others = (batches as f64 * own).min(2.0 * batch_work.as_secs_f64());
        batches > all_workers && (own + others) / self.workers > self.time_to_spare()
    }

    fn time_to_spare(&self) -> f64 {
        let Self { group, workers, head, has_permit, deadline } = *self;
        let slowdown = ((group.permits + usize::from(!has_permit)) as f64 / workers).max(1.0);
        let computing = group.costs.recent_estimate(head.shape).as_secs_f64() * slowdown;
        let left = deadline.at.saturating_duration_since(Instant::now());
        let way_back = (deadline.timeout / 10).min(LONGEST_RETURN);
        left.as_secs_f64() - SAFETY_FACTOR * computing - way_back.as_secs_f64()
    }
}

/// The expected cost of a queue's next job and those like it. Zero for a lone job.
pub(super) fn remaining_work(group: &Group, head: Head) -> Duration {
    match head.alike {
        0 | 1 => Duration::ZERO,
        jobs => {
            group.costs.estimate(head.shape).saturating_mul(jobs).min(Duration::from_secs(1 << 30))
        }
    }
}
