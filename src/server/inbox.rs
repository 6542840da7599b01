//! A call's jobs that have not started, as undecoded slices of their messages.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use super::request::Message;
use crate::schedule::Weight;
use crate::wire::next_job;

const LARGEST_LIGHT_JOB: usize = 64 << 10;

/// A job, which keeps its message and that message's room in the budget alive.
pub(super) struct EncodedJob {
    pub message: Arc<Message>,
    pub range: Range<usize>,
    pub index: u64,
}

#[derive(Default)]
pub(super) struct Inbox {
    batches: VecDeque<Unstarted>,
    next_index: u64,
    jobs: usize,
    bytes: usize,
}

struct Unstarted {
    message: Arc<Message>,
    next: Range<usize>,
    jobs: usize,
}

impl Inbox {
    /// Adds a message that is one job.
    pub fn push_job(&mut self, message: Message) {
        let whole = 0..message.bytes.len();
        self.push(message, whole, 1);
    }

    /// Adds a batch that has been scanned, and found to hold `jobs` jobs.
    pub fn push_batch(&mut self, message: Message, jobs: usize) {
        if let Some(first) = next_job(&message.bytes, 0) {
            self.push(message, first, jobs);
        }
    }

    fn push(&mut self, message: Message, next: Range<usize>, jobs: usize) {
        self.jobs += jobs;
        self.bytes += message.room.bytes();
        self.batches.push_back(Unstarted { message: Arc::new(message), next, jobs });
    }

    pub fn peek(&self) -> Option<Weight> {
        let batch = self.batches.front()?;
        Some(if batch.next.len() <= LARGEST_LIGHT_JOB { Weight::Light } else { Weight::Heavy })
    }

    pub fn pop(&mut self) -> Option<EncodedJob> {
        let batch = self.batches.front_mut()?;
        let job = EncodedJob {
            message: batch.message.clone(),
            range: batch.next.clone(),
            index: self.next_index,
        };
        batch.jobs -= 1;
        match (batch.jobs > 0).then(|| next_job(&batch.message.bytes, batch.next.end)).flatten() {
            Some(next) => batch.next = next,
            None => {
                self.bytes -= job.message.room.bytes();
                self.batches.pop_front();
            }
        }
        self.next_index += 1;
        self.jobs -= 1;
        Some(job)
    }

    pub fn jobs(&self) -> usize {
        self.jobs
    }

    /// The size of the messages that still hold jobs.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// The jobs that were ever added.
    pub fn received(&self) -> u64 {
        self.next_index + self.jobs as u64
    }
}
