//! The jobs of a request, as the engine runs them: each decodes itself, and encodes its result.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use super::framing::Framing;
use super::gzip;
use super::request::Message;
use crate::checkpoint::Meter;
use crate::engine::{Batch, Extent, JobRun};
use crate::proto::job_result::Outcome;
use crate::proto::{self, Job, JobResult};
use crate::schedule::Shape;
use crate::server::metrics::{JobSample, TenantMetrics};
use crate::wire::{self, Attempt, Cells, JobError};

/// A longer result gets a message of its own, which is charged to the budget and may be compressed.
const LONGEST_SMALL_RESULT: usize = 2 << 10;
/// Small results are gathered into chunks of about this size.
const CHUNK: usize = 64 << 10;

/// What solves a decoded job: [`wire::solve`], or a test's stand-in.
pub(in crate::server) type Solve =
    Arc<dyn Fn(&Job, Cells, &mut Meter) -> Result<Outcome, JobError> + Send + Sync>;

/// What the messages of one call have in common.
#[derive(Clone)]
pub(super) struct Terms {
    pub solve: Solve,
    pub metrics: Arc<TenantMetrics>,
    pub max_job_time: Duration,
    pub framing: Framing,
    pub gzip: bool,
    pub stops_on_error: bool,
    /// The message is a `Job`, and not a `Batch`.
    pub is_one_job: bool,
}

/// A message that is not compressed and, if it is a batch, has been scanned.
pub(super) struct EncodedJobs {
    pub message: Message,
    pub terms: Terms,
}

pub(super) struct FinishedJob {
    result: JobResult,
    len: usize,
    /// A long result, as a whole message.
    encoded: Option<Vec<u8>>,
    sample: JobSample,
}

/// Results on their way to the caller.
#[derive(Default)]
pub(super) struct Replies {
    /// Each holds whole messages.
    pub chunks: Vec<Chunk>,
    pub failures: u64,
    /// The first of those, with its job's index.
    pub first_failure: Option<(u64, proto::JobError)>,
    samples: Vec<JobSample>,
}

pub(super) struct Chunk {
    pub bytes: Vec<u8>,
    /// It holds small results, which others may join.
    is_open: bool,
}

impl Chunk {
    pub fn is_small(&self) -> bool {
        self.is_open && self.bytes.len() < CHUNK
    }
}

impl EncodedJobs {
    fn range(&self, cursor: usize) -> Range<usize> {
        match self.terms.is_one_job {
            true => 0..self.message.bytes.len(),
            false => wire::next_job(&self.message.bytes, cursor).expect("the batch was scanned"),
        }
    }

    fn encode(
        &self,
        result: &JobResult,
        len: usize,
        meter: &mut Meter,
    ) -> Result<Vec<u8>, JobError> {
        // Each step of a path takes four bytes until it is encoded, and at least one after that.
        meter.hold(4 * len)?;
        let mut bytes = meter.with_capacity(len + 16)?;
        self.terms.framing.append(&mut bytes, result, len);
        Ok(if self.terms.gzip { gzip::compress(bytes, meter)? } else { bytes })
    }
}

impl Batch for EncodedJobs {
    type Answer = FinishedJob;
    type Results = Replies;

    fn bytes(&self) -> usize {
        self.message.reservation.bytes()
    }

    fn extent(&self, cursor: usize) -> Extent {
        let range = self.range(cursor);
        Extent { bytes: range.len(), next_cursor: range.end }
    }

    fn shape(&self, cursor: usize) -> Shape {
        wire::encoded_shape(&self.message.bytes[self.range(cursor)])
    }

    fn run(&self, cursor: usize, index: u64, run: &mut JobRun) -> Option<FinishedJob> {
        let bytes = &self.message.bytes[self.range(cursor)];
        let mut attempt = Attempt { run, index, max_job_time: self.terms.max_job_time };
        let mut job = Job::default();
        let decoded =
            attempt.step(&Job::default(), |meter| wire::decode_job(&mut job, bytes, meter))?;
        attempt.run.keep_memory();
        let outcome = match decoded {
            Ok(()) => attempt
                .step(&job, |meter| (self.terms.solve)(&job, Cells::Encoded(bytes), meter))?,
            Err(error) => Err(error),
        };
        let (mut result, mut len) = attempt.finish(&job, outcome);
        let mut encoded = None;
        if len > LONGEST_SMALL_RESULT {
            match attempt.step(&job, |meter| self.encode(&result, len, meter))? {
                Ok(message) => encoded = Some(message),
                Err(error) => (result, len) = attempt.finish(&job, Err(error)),
            }
        }
        let sample = JobSample::of(job.problem.as_ref(), &result);
        Some(FinishedJob { result, len, encoded, sample })
    }

    fn gather(&self, answer: FinishedJob, replies: &mut Replies) -> usize {
        let FinishedJob { result, len, encoded, sample } = answer;
        if self.terms.stops_on_error && replies.failures > 0 {
            return 0;
        }
        replies.samples.push(sample);
        if let Some(Outcome::Error(error)) = &result.outcome {
            replies.failures += 1;
            replies.first_failure.get_or_insert_with(|| (result.index(), error.clone()));
        }
        if let Some(bytes) = encoded {
            let size = bytes.capacity();
            replies.chunks.push(Chunk { bytes, is_open: false });
            return size;
        }
        if !replies.chunks.last().is_some_and(Chunk::is_small) {
            replies.chunks.push(Chunk { bytes: Vec::with_capacity(len + 16), is_open: true });
        }
        let chunk = replies.chunks.last_mut().expect("there is one now");
        self.terms.framing.append(&mut chunk.bytes, &result, len);
        len
    }

    fn on_delivery(&self, replies: &mut Replies) {
        self.terms.metrics.count_jobs(&std::mem::take(&mut replies.samples));
    }

    fn on_waste(&self, computed: Duration) {
        self.terms.metrics.count_waste(computed);
    }
}
