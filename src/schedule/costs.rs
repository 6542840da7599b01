//! Expects a job to cost what the latest ones of its shape did.

use std::collections::HashMap;
use std::time::Duration;

/// How long a job may compute without a permit.
pub(super) const TRIAL: Duration = Duration::from_millis(2);
/// Real jobs have a few hundred shapes at most, but a caller could make up more.
const MOST_SHAPES: usize = 1024;

#[derive(Default)]
pub(super) struct Costs {
    by_shape: HashMap<u64, Duration>,
    /// A moving average over the jobs that took longer than a trial.
    pub of_long_jobs: Duration,
}

impl Costs {
    /// Zero for a shape that is new.
    pub fn estimate(&self, shape: Option<u64>) -> Duration {
        shape.and_then(|shape| self.by_shape.get(&shape).copied()).unwrap_or_default()
    }

    /// Notes a job that ended. An estimate rises at once and falls by halves, since one that is too
    /// low wastes a whole job.
    pub fn record(&mut self, shape: u64, cost: Duration) {
        let estimate = self.entry(shape);
        *estimate = cost.max((*estimate + cost) / 2);
        if cost >= TRIAL {
            let before = if self.of_long_jobs.is_zero() { cost } else { self.of_long_jobs };
            self.of_long_jobs = (3 * before + cost) / 4;
        }
    }

    /// Notes a job that has not ended after `cost`.
    pub fn record_at_least(&mut self, shape: u64, cost: Duration) {
        let estimate = self.entry(shape);
        *estimate = cost.max(*estimate);
    }

    fn entry(&mut self, shape: u64) -> &mut Duration {
        if self.by_shape.len() >= MOST_SHAPES {
            self.by_shape.clear();
        }
        self.by_shape.entry(shape).or_default()
    }
}
