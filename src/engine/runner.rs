//! Runs jobs on their worker, from their bytes to their results.

use std::mem::take;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::time::{Duration, Instant};

use prost::Message as _;

use super::gzip;
use super::inbox::{Jobs, Message};
use super::job_checkpoint::{JobCheckpoint, StopReason};
use super::observer::JobSample;
use super::outbox::{Chunk, Finished};
use super::pipeline::Pipeline;
use crate::Error;
use crate::checkpoint::Meter;
use crate::proto::JobResult;
use crate::proto::job_result::Outcome;
use crate::schedule::{Interrupt, Turn};
use crate::wire::{Job, JobError, LongResult, path_steps};

/// A result with longer paths gets a message and a reservation of its own.
const MOST_STEPS_IN_SMALL_RESULT: usize = 256;
/// How long the results of tiny jobs may wait for each other.
const LONGEST_GATHERING: Duration = Duration::from_micros(300);
/// About what it costs to wake a worker, and to be woken by it.
const HAND_OFF_NANOS: usize = 10_000;

/// Returns the jobs that are left, if one of them has to wait for a permit.
pub(super) fn run(mut jobs: Jobs, pipeline: &Pipeline, turn: &mut dyn Turn) -> Option<Jobs> {
    let message = jobs.message.clone();
    let mut runner = Runner::new(pipeline, &message);
    let mut announced = runner.now;
    while let Some((index, encoded)) = jobs.first().filter(|_| !pipeline.is_stopped()) {
        turn.begin_job(runner.now);
        if let Err(interrupt) = runner.answer(index, encoded, turn) {
            runner.deliver(None);
            pipeline.observer.count_waste(turn.computed(Instant::now()));
            return (interrupt == Interrupt::NoPermit).then(|| jobs.known_long());
        }
        jobs.drop_first();
        if runner.now - announced >= LONGEST_GATHERING && !jobs.indexes.is_empty() {
            runner.deliver(None);
            pipeline.announce();
            announced = runner.now;
        }
    }
    runner.deliver(None);
    None
}

/// Answers a message that is one tiny job on the calling thread, unless that would take longer than
/// handing it to a worker and back. Returns whether it did.
pub(super) fn try_without_worker(message: &Message, pipeline: &Pipeline) -> bool {
    let mut runner =
        Runner { first_check_nanos: Some(HAND_OFF_NANOS), ..Runner::new(pipeline, message) };
    let is_answered = runner.answer(0, &message.bytes, &mut NoWorker(runner.now)).is_ok();
    runner.deliver(None);
    is_answered
}

/// The turn of a job that has no worker, and so must stop at its first checkpoint.
struct NoWorker(Instant);

impl Turn for NoWorker {
    fn begin_job(&mut self, now: Instant) {
        self.0 = now;
    }

    fn computed(&self, now: Instant) -> Duration {
        now - self.0
    }

    fn checkpoint(&mut self, _: Instant) -> Result<(), Interrupt> {
        Err(Interrupt::NoPermit)
    }

    fn wait_for(&mut self, _: Pin<&mut dyn Future<Output = ()>>) -> Result<(), Interrupt> {
        Err(Interrupt::NoPermit)
    }
}

/// Gathers small results, to touch what workers share only once for all of them.
struct Runner<'a> {
    pipeline: &'a Pipeline,
    message: &'a Message,
    /// When the last job ended and the next begins.
    now: Instant,
    chunk: Vec<u8>,
    /// One for each result in the chunk.
    samples: Vec<JobSample>,
    /// How much work a job may do before its first checkpoint, if less than usual.
    first_check_nanos: Option<usize>,
}

/// What a job's result says besides its outcome.
#[derive(Clone, Copy)]
struct Position {
    index: u64,
    queued: Duration,
}

impl<'a> Runner<'a> {
    fn new(pipeline: &'a Pipeline, message: &'a Message) -> Self {
        let (now, chunk, samples) = (Instant::now(), Vec::new(), Vec::new());
        Self { pipeline, message, now, chunk, samples, first_check_nanos: None }
    }

    /// Gives the job its one result, unless it is interrupted.
    fn answer(&mut self, index: u64, encoded: &[u8], turn: &mut dyn Turn) -> Result<(), Interrupt> {
        let position =
            Position { index, queued: self.now.saturating_duration_since(self.message.arrived) };
        let mut checkpoint = JobCheckpoint::new(turn, self.pipeline);
        let (job, error) = loop {
            let mut job = Job::default();
            job.held_grid = self.message.grid.as_ref().map(|grid| grid.as_grid());
            let attempt = catch_unwind(AssertUnwindSafe(|| {
                self.attempt(&mut job, encoded, position, &mut checkpoint)
            }));
            match (attempt.unwrap_or(Err(JobError::Panic)), checkpoint.stop_reason.take()) {
                (Ok(()), _) => return Ok(()),
                (Err(JobError::Solver(Error::Stopped)), Some(reason)) => match reason {
                    StopReason::Interrupted(interrupt) => return Err(interrupt),
                    StopReason::Failed(error) => break (job, error),
                    StopReason::NeverFits { needs, limit } => {
                        let error = job.never_fits(needs, limit);
                        break (job, error);
                    }
                    StopReason::NoMemory(bytes) => {
                        drop(job);
                        checkpoint.wait_for_memory(bytes)?;
                    }
                },
                (Err(error), _) => break (job, error),
            }
        };
        if error == JobError::Panic {
            tracing::error!(id = ?job.id, index, "a job panicked");
        }
        let (result, sample) =
            self.finish(&job, Outcome::Error(error.to_proto()), position, &checkpoint);
        self.gather(&result, result.encoded_len(), sample);
        self.deliver(Some((index, error)));
        Ok(())
    }

    fn attempt<'j>(
        &mut self,
        job: &mut Job<'j>,
        encoded: &'j [u8],
        position: Position,
        checkpoint: &mut JobCheckpoint,
    ) -> Result<(), JobError> {
        let (pipeline, framing) = (self.pipeline, self.pipeline.mode.framing());
        checkpoint.decode(job, encoded)?;
        #[cfg(test)]
        if let Some(gate) = &pipeline.memory.limits().gate {
            gate.pass(&job.id, checkpoint)?;
        }
        let mut meter = Meter::new(checkpoint);
        self.first_check_nanos.into_iter().for_each(|nanos| meter.check_after(nanos));
        let outcome = job.solve(&mut meter)?;
        let steps = path_steps(&outcome);
        let (result, sample) = self.finish(job, outcome, position, checkpoint);
        let check_size = |len| match (framing.message_len(len), job.max_result_bytes) {
            (bytes, limit) if bytes > limit => Err(JobError::ResultTooLarge { bytes, limit }),
            _ => Ok(len),
        };
        if steps <= MOST_STEPS_IN_SMALL_RESULT {
            self.gather(&result, check_size(result.encoded_len())?, sample);
            return Ok(());
        }

        let mut meter = Meter::new(checkpoint);
        meter.hold(steps * size_of::<u32>())?;
        let result = LongResult::new(result, &mut meter)?;
        check_size(result.encoded_len())?;
        let mut bytes = result.into_message(framing, &mut meter)?;
        if pipeline.gzip {
            bytes = gzip::compress(bytes, &mut meter)?;
        }
        let mut reservation = checkpoint.reservation.take();
        if let Some(reservation) = &mut reservation {
            reservation.shrink_to(bytes.capacity());
        }
        self.deliver(None);
        pipeline.observer.count_jobs(&[sample]);
        pipeline.deliver(Finished::Large(Chunk { bytes, _reservation: reservation }), None);
        self.now = Instant::now();
        Ok(())
    }

    fn finish(
        &mut self,
        job: &Job,
        outcome: Outcome,
        Position { index, queued }: Position,
        checkpoint: &JobCheckpoint,
    ) -> (JobResult, JobSample) {
        self.now = Instant::now();
        let computed = checkpoint.turn.computed(self.now);
        let has_path = match &outcome {
            Outcome::Error(error) => Err(error.code()),
            answer => Ok(!matches!(answer, Outcome::NoPath(_))),
        };
        let result = JobResult {
            id: job.id.clone(),
            index: Some(index),
            outcome: Some(outcome),
            queue_time: Some(queued.into()),
            compute_time: Some(computed.into()),
        };
        (result, JobSample { problem: job.problem_index(), outcome: has_path, queued, computed })
    }

    fn gather(&mut self, result: &JobResult, len: usize, sample: JobSample) {
        self.chunk.reserve(len + 16);
        self.pipeline.mode.framing().append(&mut self.chunk, result, len);
        self.samples.push(sample);
    }

    fn deliver(&mut self, error: Option<(u64, JobError)>) {
        if self.samples.is_empty() {
            return;
        }
        let finished = Finished::Small(take(&mut self.chunk), self.samples.len() as u64);
        self.pipeline.observer.count_jobs(&self.samples);
        self.samples.clear();
        self.pipeline.deliver(finished, error);
    }
}
