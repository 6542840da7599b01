//! The one rule for shedding: a call goes if its wait and its next job would outlast its deadline.

use std::time::{Duration, Instant};

use super::shares::Line;
use super::terms::Deadline;

/// A job that ends too late is wasted whole, so it starts only with this much time for its estimate.
const JOB_MARGIN: f64 = 1.5;
/// What a wait counts as in a burst. Jobs look slower while one arrives, and a call too many costs
/// no work, since it is shed when its turn comes.
const WAIT_IN_BURST: f64 = 0.5;
/// What it counts as once the line has stood for a whole timeout. A short line then costs no
/// answer, and makes each one quicker.
const WAIT_IN_LASTING_OVERLOAD: f64 = 4.0;
/// A tenth of the caller's timeout is left for the result's way back, up to this much.
const LONGEST_RETURN: Duration = Duration::from_millis(250);

/// What a call in a line is up against.
pub(super) struct Forecast<'a> {
    pub line: &'a Line,
    /// The line's share of the workers.
    pub workers: f64,
    /// The time of the call's next job. The others in the line are taken to be like it.
    pub job_time: Duration,
    /// The jobs of other calls that start before the call's last one does.
    pub jobs_ahead: usize,
}

impl Forecast<'_> {
    pub fn misses(&self, now: Instant, deadline: Deadline) -> bool {
        let is_lasting = self.line.since.is_some_and(|since| now - since > deadline.timeout);
        let caution = if is_lasting { WAIT_IN_LASTING_OVERLOAD } else { WAIT_IN_BURST };
        let job = self.job_time.as_secs_f64();
        let wait = self.jobs_ahead as f64 * job / self.workers;
        let slowdown = (1.0 / self.workers).max(1.0);
        let way_back = (deadline.timeout / 10).min(LONGEST_RETURN);
        let left = deadline.at.saturating_duration_since(now + way_back);
        caution * wait + JOB_MARGIN * slowdown * job >= left.as_secs_f64()
    }
}
