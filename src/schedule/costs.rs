//! Expects a job to cost what the latest ones of its shape did.

use std::collections::HashMap;
use std::time::{Duration, Instant};

/// How long a job may compute without a permit.
pub(super) const TRIAL: Duration = Duration::from_millis(2);
/// Real jobs have a few hundred shapes at most, but a caller could make up more.
const MOST_SHAPES: usize = 1024;
/// An estimate sheds jobs for this long, or for its own length if that is more. Shed jobs never
/// correct it, so without a limit one slow job could keep all of its shape out for good.
const TRUSTED_FOR: Duration = Duration::from_secs(5);

#[derive(Default)]
pub(super) struct Costs {
    /// Each estimate, and when it was last measured.
    by_shape: HashMap<u64, (Duration, Instant)>,
    /// A moving average over the jobs that took longer than a trial.
    pub of_long_jobs: Duration,
}

impl Costs {
    /// Zero for a shape that is new.
    pub fn estimate(&self, shape: Option<u64>) -> Duration {
        self.get(shape).map_or(Duration::ZERO, |(cost, _)| cost)
    }

    /// The same, but zero also where it is too old to refuse a job by.
    pub fn recent_estimate(&self, shape: Option<u64>) -> Duration {
        let recent = self.get(shape).filter(|&(cost, at)| at.elapsed() < TRUSTED_FOR.max(cost));
        recent.map_or(Duration::ZERO, |(cost, _)| cost)
    }

    /// Notes a job that ended. An estimate rises at once and falls in steps, since one that is too
    /// low wastes a whole job.
    pub fn record(&mut self, shape: u64, cost: Duration) {
        let halfway = (self.estimate(Some(shape)) + cost) / 2;
        self.set(shape, halfway.clamp(cost, 4 * cost));
        if cost >= TRIAL {
            let before = if self.of_long_jobs.is_zero() { cost } else { self.of_long_jobs };
            self.of_long_jobs = (3 * before + cost) / 4;
        }
    }

    /// Notes a job that has not ended after `cost`.
    pub fn record_at_least(&mut self, shape: u64, cost: Duration) {
        if cost > self.recent_estimate(Some(shape)) {
            self.set(shape, cost);
        }
    }

    fn get(&self, shape: Option<u64>) -> Option<(Duration, Instant)> {
        self.by_shape.get(&shape?).copied()
    }

    fn set(&mut self, shape: u64, cost: Duration) {
        if self.by_shape.len() >= MOST_SHAPES {
            self.by_shape.clear();
        }
        self.by_shape.insert(shape, (cost, Instant::now()));
    }
}
