//! Decides which calls have no chance to meet their deadline.

use std::time::{Duration, Instant};

use super::group::{BatchWork, Group};
use super::source::{Deadline, Head};

/// A job is started only with time to take this many times its estimate.
const SAFETY_FACTOR: f64 = 1.5;
/// A tenth of the caller's timeout is left for the result's way back, up to this much.
const LONGEST_RETURN: Duration = Duration::from_millis(250);
/// Under lasting overload, a call is accepted only if it waits for at most this part of its time.
const STANDING_WAIT: f64 = 0.25;
/// In a burst, a call's expected wait may be this many times its time. Jobs look up to twice as slow
/// while the burst's arrival takes the cores from them. A call too many costs no work, since it is
/// shed when its turn comes.
const BURST_WAIT: f64 = 2.0;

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
        let part = if since.elapsed() > self.deadline.timeout { STANDING_WAIT } else { BURST_WAIT };
        work_ahead / self.workers > part * self.time_to_spare()
    }

    /// Whether a batch that has not begun would be late beside those that have. Batches share the
    /// workers evenly, so if all were let in, each would get some results and none would finish.
    pub fn is_batch_too_long(&self, all_workers: usize) -> bool {
        let Group { batches, batch_work, .. } = *self.group;
        let own = remaining_work(self.group, self.head).whole.as_secs_f64();
        // Each of the others takes as much time as this one does, unless it ends first. Under
        // lasting load they are half done, and others come when they end.
        let others = (batches as f64 * own).min(2.0 * batch_work.whole.as_secs_f64());
        batches > all_workers
            && (own + others) / self.workers > self.time_to_spare()
            && !self.fits_burst(own + batch_work.unstarted.as_secs_f64())
    }

    /// Whether `work` can be done before the deadline of a call that came when the backlog began.
    /// Then no batch is late, however they share the workers.
    fn fits_burst(&self, work: f64) -> bool {
        self.group.backlog_since.is_some_and(|since| {
            let later_by =
                self.deadline.at.saturating_duration_since(since + self.deadline.timeout);
            work / self.workers <= self.time_to_spare() - later_by.as_secs_f64()
        })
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
pub(super) fn remaining_work(group: &Group, head: Head) -> BatchWork {
    let cost_of = |jobs: u32| {
        group.costs.estimate(head.shape).saturating_mul(jobs).min(Duration::from_secs(1 << 30))
    };
    match head.alike {
        0 | 1 => BatchWork::default(),
        // Even a batch of unknown cost counts as begun.
        jobs => BatchWork {
            whole: cost_of(jobs).max(Duration::from_nanos(1)),
            unstarted: cost_of(jobs - 1),
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::schedule::Size;

    /// Whether a batch of four jobs of 10 s is refused on one worker, after `begun` others have each
    /// had their first. The backlog began now, and the caller allows 1000 s from `arrival`.
    fn is_refused(begun: u32, arrival: Duration) -> bool {
        let (now, cost, timeout) =
            (Instant::now(), Duration::from_secs(10), Duration::from_secs(1000));
        let batch_work = BatchWork { whole: 4 * begun * cost, unstarted: 3 * begun * cost };
        let mut group = Group::default();
        (group.batches, group.batch_work, group.backlog_since) =
            (begun as usize, batch_work, Some(now));
        group.costs.record(1, cost);
        let head =
            Head { size: Size::Large, shape: Some(1), alike: 4, is_long: false, is_urgent: false };
        let deadline = Deadline { at: now + arrival + timeout, timeout };
        Forecast { group: &group, workers: 1.0, head, has_permit: true, deadline }
            .is_batch_too_long(1)
    }

    #[test]
    fn a_burst_of_batches_may_fill_its_time_but_a_latecomer_may_not_make_them_late() {
        assert!(!is_refused(31, Duration::ZERO));
        assert!(is_refused(32, Duration::ZERO));
        assert!(is_refused(32, Duration::from_secs(200)));
    }
}
