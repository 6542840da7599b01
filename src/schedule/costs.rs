//! Expects a job to cost what its tenant's latest ones of about the same shape did.

use std::time::{Duration, Instant};

use fnv::FnvHashMap;

use super::terms::{Cost, Shape};

/// Real jobs have a few hundred shapes at most, but callers could make up more.
const MOST_SHAPES: usize = 4096;
/// An estimate holds for this long, or for its own length if that is more. Jobs that are shed never
/// correct it, so without a limit one slow job could keep all of its shape out for good.
const TRUSTED_FOR: Duration = Duration::from_secs(5);

#[derive(Default)]
pub(super) struct Costs(FnvHashMap<Key, Rate>);

/// A tenant, a kind of job, and the logarithm of its work.
type Key = (u64, u32, u32);

struct Rate {
    seconds_per_work: f64,
    expires: Instant,
}

impl Costs {
    /// Zero for a shape that is new.
    pub fn estimate(&self, now: Instant, tenant: u64, shape: Shape) -> Duration {
        match self.0.get(&key(tenant, shape)) {
            Some(rate) if now < rate.expires => {
                Duration::from_secs_f64(rate.seconds_per_work * work(shape))
            }
            _ => Duration::ZERO,
        }
    }

    /// An estimate rises at once and falls in steps, since one that is too low can waste a job.
    pub fn record(&mut self, now: Instant, tenant: u64, cost: Cost) {
        let Cost { shape, time, is_finished } = cost;
        let before = self.estimate(now, tenant, shape);
        if !is_finished && time <= before {
            return;
        }
        if self.0.len() >= MOST_SHAPES {
            self.0.clear();
        }
        let estimate = ((before + time) / 2).clamp(time, 4 * time);
        let rate = Rate {
            seconds_per_work: estimate.as_secs_f64() / work(shape),
            expires: now + TRUSTED_FOR.max(estimate),
        };
        self.0.insert(key(tenant, shape), rate);
    }
}

fn key(tenant: u64, shape: Shape) -> Key {
    (tenant, shape.kind, shape.work.max(1).ilog2())
}

fn work(shape: Shape) -> f64 {
    shape.work.max(1) as f64
}
