//! A call's jobs that have not started, as undecoded slices of their messages.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use super::request::Message;
use crate::schedule::Weight;
use crate::wire::next_job;

const LARGEST_LIGHT_JOB: usize = 64 << 10;

/// Jobs up to this size cannot be slow, so a worker may take several without holding one back.
const LARGEST_TINY_JOB: usize = 256;
const LONGEST_RUN: usize = 128;

/// Consecutive jobs, which keep their message and that message's room in the budget alive.
pub(super) struct Run {
    pub message: Arc<Message>,
    first: Range<usize>,
    indexes: Range<u64>,
}

impl Run {
    /// Each job's index and bytes.
    pub fn jobs(&self) -> impl Iterator<Item = (u64, &[u8])> {
        let (bytes, mut previous) = (&self.message.bytes, None::<Range<usize>>);
        self.indexes.clone().map(move |index| {
            let range = match &previous {
                None => self.first.clone(),
                Some(previous) => next_job(bytes, previous.end).expect("the batch was scanned"),
            };
            (index, &bytes[previous.insert(range).clone()])
        })
    }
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

    /// The next job. Where tiny ones are plenty it takes several, since workers that share a queue
    /// job by job spend more on the sharing than on the jobs.
    pub fn pop(&mut self) -> Option<Run> {
        let batch = self.batches.front_mut()?;
        let (message, first, start) = (batch.message.clone(), batch.next.clone(), self.next_index);
        let most =
            if first.len() > LARGEST_TINY_JOB { 1 } else { (self.jobs / 32).clamp(1, LONGEST_RUN) };
        for _ in 0..most {
            (batch.jobs, self.jobs, self.next_index) =
                (batch.jobs - 1, self.jobs - 1, self.next_index + 1);
            if batch.jobs == 0 {
                self.bytes -= message.room.bytes();
                self.batches.pop_front();
                break;
            }
            batch.next = next_job(&message.bytes, batch.next.end).expect("the batch was scanned");
            if batch.next.len() > LARGEST_TINY_JOB {
                break;
            }
        }
        Some(Run { message, first, indexes: start..self.next_index })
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
