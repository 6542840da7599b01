//! A call's jobs that have not started, in the order that they must start.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::batch::Batch;
use crate::schedule::Offer;

/// Handing a worker over costs more than a tiny job, so a task takes up to this many quick jobs.
const MOST_JOBS_IN_TASK: usize = 256;
const MOST_BYTES_IN_TASK: usize = 64 << 10;
/// It takes at most this part of those that wait, so that a few jobs still start in order.
const LARGEST_PART_IN_TASK: usize = 32;

/// Consecutive jobs of one batch, which they keep alive.
pub(super) struct Jobs<B> {
    pub batch: Arc<B>,
    pub arrived: Instant,
    /// That of the first.
    pub cursor: usize,
    pub indexes: Range<u64>,
    /// How long the first computed on an earlier start.
    pub at_least: Duration,
}

impl<B: Batch> Jobs<B> {
    pub fn len(&self) -> usize {
        (self.indexes.end - self.indexes.start) as usize
    }

    /// Returns the size of the job that it drops.
    pub fn drop_first(&mut self) -> usize {
        let extent = self.batch.extent(self.cursor);
        self.cursor = extent.next_cursor;
        self.indexes.start += 1;
        self.at_least = Duration::ZERO;
        extent.bytes
    }

    pub fn duplicate(&self) -> Self {
        Self { batch: self.batch.clone(), indexes: self.indexes.clone(), ..*self }
    }
}

pub(super) struct Inbox<B> {
    /// By index. None is empty.
    waiting: VecDeque<Jobs<B>>,
    pub jobs: usize,
    /// Those of the batches that have jobs here. A batch counts for each of its parts.
    pub bytes: usize,
}

impl<B: Batch> Inbox<B> {
    pub fn new() -> Self {
        Self { waiting: VecDeque::new(), jobs: 0, bytes: 0 }
    }

    /// Takes new jobs, and takes back those that did not finish.
    pub fn insert(&mut self, jobs: Jobs<B>) {
        if jobs.len() == 0 {
            return;
        }
        self.jobs += jobs.len();
        self.bytes += jobs.batch.bytes();
        let place = self.waiting.partition_point(|other| other.indexes.start < jobs.indexes.start);
        self.waiting.insert(place, jobs);
    }

    pub fn offer(&self) -> Option<Offer> {
        let Jobs { batch, cursor, at_least, .. } = self.waiting.front()?;
        Some(Offer { jobs: self.jobs, shape: batch.shape(*cursor), at_least: *at_least })
    }

    /// The next job and, where that `is_quick`, some that follow it.
    pub fn take(&mut self, is_quick: bool) -> Option<Jobs<B>> {
        let most =
            if is_quick { MOST_JOBS_IN_TASK.min(self.jobs / LARGEST_PART_IN_TASK) } else { 1 };
        let rest = self.waiting.front_mut()?;
        let mut taken = rest.duplicate();
        let mut bytes = rest.drop_first();
        while rest.len() > 0 && taken.len() - rest.len() < most && bytes < MOST_BYTES_IN_TASK {
            bytes += rest.drop_first();
        }
        taken.indexes.end = rest.indexes.start;
        self.jobs -= taken.len();
        if rest.len() == 0 {
            self.bytes -= taken.batch.bytes();
            self.waiting.pop_front();
        }
        Some(taken)
    }
}
