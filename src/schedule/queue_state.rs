//! What the scheduler knows of one queue.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use super::group::{BacklogKey, BatchWork, Group, GroupId};
use super::source::{Deadline, Head, Size, Source};

pub(super) struct QueueState<S, Sleeper> {
    pub source: Arc<S>,
    pub group: GroupId,
    pub deadline: Option<Deadline>,
    pub cancelled: Arc<AtomicBool>,
    pub is_shed: bool,
    /// Its time on workers, moved up whenever it falls too far behind its group's clock.
    pub virtual_time: Duration,
    /// The same, on the clock of the backlog.
    pub backlog_time: Duration,
    /// Its real time on workers.
    pub lifetime: Duration,
    pub active: usize,
    pub limit: usize,
    pub sleepers: VecDeque<Sleeper>,
    /// A long job has given way to the small one behind it.
    pub overtaking: bool,
    /// Its permits, and whether one of them is for its next job.
    pub permits: usize,
    pub has_unused_permit: bool,
    pub in_backlog: Option<BacklogKey>,
    /// It has had a permit or waited for one, since it last had no jobs.
    pub is_admitted: bool,
    /// Its part of its group's `batch_work`.
    pub batch_work: BatchWork,
}

impl<S: Source, Sleeper> QueueState<S, Sleeper> {
    pub fn new(source: Arc<S>, group: GroupId, deadline: Option<Deadline>) -> Self {
        Self {
            source,
            group,
            deadline,
            cancelled: Arc::default(),
            is_shed: false,
            virtual_time: Duration::ZERO,
            backlog_time: Duration::ZERO,
            lifetime: Duration::ZERO,
            active: 0,
            limit: usize::MAX,
            sleepers: VecDeque::new(),
            overtaking: false,
            permits: 0,
            has_unused_permit: false,
            in_backlog: None,
            is_admitted: false,
            batch_work: BatchWork::default(),
        }
    }

    pub fn set_batch_work(&mut self, group: &mut Group, work: BatchWork) {
        let before = std::mem::replace(&mut self.batch_work, work);
        let sum = &mut group.batch_work;
        sum.whole = sum.whole + work.whole - before.whole;
        sum.unstarted = sum.unstarted + work.unstarted - before.unstarted;
        group.batches =
            group.batches + usize::from(!work.is_zero()) - usize::from(!before.is_zero());
    }

    /// Its next job, unless it has as many under way as it may.
    pub fn startable(&self, workers: usize) -> Option<Head> {
        if self.active >= self.limit || self.is_shed || self.cancelled.load(Relaxed) {
            return None;
        }
        // One small job more than there are workers lets it overtake.
        self.source
            .peek()
            .filter(|head| self.active < workers + usize::from(head.size == Size::Small))
    }
}
