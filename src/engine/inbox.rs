//! A call's jobs that have not started, as undecoded slices of their messages.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;
use std::time::Instant;

use crate::grid::AsGrid;
use crate::schedule::{Head, Reservation, Size};
use crate::wire::{job_shape, next_job};

const LARGEST_SMALL_JOB: usize = 64 << 10;
/// Jobs up to this size are hardly ever slow, so a worker may take several at once.
pub(super) const LARGEST_TINY_JOB: usize = 256;
const MOST_TAKEN_AT_ONCE: usize = 128;

/// A whole message, and its memory in the budget.
pub(crate) struct Message {
    pub bytes: Vec<u8>,
    /// The grid of a message that is one job, if it is held in this process and was not encoded.
    pub grid: Option<Box<dyn AsGrid>>,
    pub is_compressed: bool,
    pub arrived: Instant,
    pub reservation: Reservation,
}

/// Consecutive jobs of one message, which they keep alive.
pub(super) struct Jobs {
    pub message: Arc<Message>,
    /// Where the first of them lies.
    first: Range<usize>,
    pub indexes: Range<u64>,
    /// The first has outrun a trial.
    is_long: bool,
    /// What they add to their inbox's bytes: the whole message, but only once for each message.
    counted_bytes: usize,
}

impl Jobs {
    pub fn known_long(self) -> Self {
        Self { is_long: true, ..self }
    }

    /// The first job's index and bytes.
    pub fn first(&self) -> Option<(u64, &[u8])> {
        let bytes = &self.message.bytes[self.first.clone()];
        (!self.indexes.is_empty()).then_some((self.indexes.start, bytes))
    }

    pub fn drop_first(&mut self) {
        (self.indexes.start, self.is_long) = (self.indexes.start + 1, false);
        if !self.indexes.is_empty() {
            self.first =
                next_job(&self.message.bytes, self.first.end).expect("the batch was scanned");
        }
    }

    fn len(&self) -> usize {
        (self.indexes.end - self.indexes.start) as usize
    }

    fn held_grid_bytes(&self) -> usize {
        self.message.grid.as_ref().map_or(0, |grid| grid.as_grid().bytes())
    }

    fn is_first_tiny(&self) -> bool {
        self.first.len() + self.held_grid_bytes() <= LARGEST_TINY_JOB && !self.is_long
    }
}

#[derive(Default)]
pub(super) struct Inbox {
    /// By index. None is empty.
    waiting: VecDeque<Jobs>,
    received: u64,
    jobs: usize,
    bytes: usize,
}

impl Inbox {
    /// Adds a message that is one job.
    pub fn push_job(&mut self, message: Message) {
        let whole = 0..message.bytes.len();
        self.push(message, whole, 1);
    }

    /// Counts a job that was answered without waiting here.
    pub fn count_answered(&mut self) {
        self.received += 1;
    }

    /// Adds a batch that has been scanned, and found to hold `jobs` jobs.
    pub fn push_batch(&mut self, message: Message, jobs: usize) {
        if let Some(first) = next_job(&message.bytes, 0) {
            self.push(message, first, jobs);
        }
    }

    fn push(&mut self, message: Message, first: Range<usize>, jobs: usize) {
        let indexes = self.received..self.received + jobs as u64;
        self.received = indexes.end;
        let counted_bytes = message.reservation.bytes();
        self.insert(Jobs {
            message: Arc::new(message),
            first,
            indexes,
            is_long: false,
            counted_bytes,
        });
    }

    /// Also takes back jobs that were popped.
    pub fn insert(&mut self, jobs: Jobs) {
        self.jobs += jobs.len();
        self.bytes += jobs.counted_bytes;
        let place = self.waiting.partition_point(|other| other.indexes.start < jobs.indexes.start);
        self.waiting.insert(place, jobs);
    }

    pub fn peek(&self) -> Option<Head> {
        let jobs = self.waiting.front()?;
        let (_, encoded) = jobs.first()?;
        let held = jobs.held_grid_bytes();
        let bytes = encoded.len() + held;
        Some(Head {
            size: if bytes <= LARGEST_SMALL_JOB { Size::Small } else { Size::Large },
            shape: (bytes > LARGEST_TINY_JOB).then(|| job_shape(encoded, held)),
            alike: self.jobs.min(self.bytes / bytes.max(1)).try_into().unwrap_or(u32::MAX),
            is_long: jobs.is_long,
            is_urgent: false,
        })
    }

    /// The next job. Where tiny ones are plenty it takes several, since workers that share a queue
    /// job by job spend more on the sharing than on the jobs.
    pub fn pop(&mut self) -> Option<Jobs> {
        let rest = self.waiting.front_mut()?;
        let (message, first, start) =
            (rest.message.clone(), rest.first.clone(), rest.indexes.start);
        let most = if rest.is_first_tiny() { (self.jobs / 32).min(MOST_TAKEN_AT_ONCE) } else { 1 };
        rest.drop_first();
        while rest.len() > 0 && rest.is_first_tiny() && rest.indexes.start - start < most as u64 {
            rest.drop_first();
        }
        let counted_bytes = if rest.len() == 0 { rest.counted_bytes } else { first.len() };
        let indexes = start..rest.indexes.start;
        let taken = Jobs { message, first, indexes, is_long: false, counted_bytes };
        self.jobs -= taken.len();
        if rest.len() == 0 {
            self.bytes -= taken.counted_bytes;
            self.waiting.pop_front();
        }
        Some(taken)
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
        self.received
    }
}
