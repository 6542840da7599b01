//! Runs jobs on their worker, from their bytes to their results.

use std::mem::take;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use prost::Message;

use super::gzip;
use super::inbox::Run;
use super::metrics::JobSample;
use super::outbox::{LargeMessage, Parcel};
use super::pipeline::Pipeline;
use super::watch::{Halt, Watch};
use crate::checkpoint::Meter;
use crate::proto::JobResult;
use crate::proto::job_result::Outcome;
use crate::schedule::{Source, Turn};
use crate::wire::{Job, JobError, LongResult, path_steps};
use crate::{Error, Stopped};

/// A result with longer paths gets a message and a reservation of its own.
const MOST_STEPS_IN_SMALL_RESULT: usize = 256;
/// Tiny jobs never reach a checkpoint of their own, so a run of them makes one this often.
const RUN_CHECK_INTERVAL: Duration = Duration::from_micros(300);

pub(super) fn run(run: &Run, pipeline: &Pipeline, turn: &mut Turn<Pipeline>) {
    let now = Instant::now();
    let mut runner = Runner {
        pipeline,
        arrived: run.message.arrived,
        now,
        chunk: Vec::new(),
        samples: Vec::new(),
    };
    let mut checked = now;
    for (index, encoded) in run.jobs() {
        if runner.now - checked >= RUN_CHECK_INTERVAL {
            runner.deliver(None);
            pipeline.flush();
            if turn.checkpoint(runner.now).is_err() {
                return;
            }
            runner.now = Instant::now();
            checked = runner.now;
        }
        if pipeline.is_stopped() || runner.answer(index, encoded, turn).is_err() {
            return;
        }
    }
    runner.deliver(None);
}

/// Gathers small results, to touch what workers share only once for all of them.
struct Runner<'a> {
    pipeline: &'a Pipeline,
    arrived: Instant,
    /// When the last job ended and the next begins.
    now: Instant,
    chunk: Vec<u8>,
    /// One for each result in the chunk.
    samples: Vec<JobSample>,
}

/// What every result has, whatever its outcome.
struct Label {
    index: u64,
    queued: Duration,
    computed: Duration,
}

impl Label {
    fn result(&self, job: &Job, outcome: Outcome) -> JobResult {
        JobResult {
            id: job.id.to_owned(),
            index: Some(self.index),
            outcome: Some(outcome),
            queue_time: Some(self.queued.into()),
            compute_time: Some(self.computed.into()),
        }
    }

    fn sample(&self, job: &Job, outcome: Result<bool, crate::proto::ErrorCode>) -> JobSample {
        JobSample { problem: job.kind(), outcome, queued: self.queued, computed: self.computed }
    }
}

impl Runner<'_> {
    /// Gives the job its one result, unless nobody waits for it.
    fn answer(
        &mut self,
        index: u64,
        encoded: &[u8],
        turn: &mut Turn<Pipeline>,
    ) -> Result<(), Stopped> {
        let mut label = Label {
            index,
            queued: self.now.saturating_duration_since(self.arrived),
            computed: Duration::ZERO,
        };
        let mut watch = Watch::new(turn, self.pipeline, self.now);
        let (job, error) = loop {
            let mut job = Job::default();
            let attempt = catch_unwind(AssertUnwindSafe(|| {
                self.attempt(&mut job, encoded, &mut label, &mut watch)
            }));
            match (attempt.unwrap_or(Err(JobError::Panic)), watch.halt.take()) {
                (Ok(()), _) => return Ok(()),
                (Err(JobError::Solver(Error::Stopped)), Some(halt)) => match halt {
                    Halt::Abandoned => return Err(Stopped),
                    Halt::Failed(error) => break (job, error),
                    Halt::NoRoom(bytes) => watch.wait_for_room(bytes)?,
                },
                (Err(error), _) => break (job, error),
            }
        };
        if error == JobError::Panic {
            tracing::error!(id = ?job.id, index, "a job panicked");
        }
        self.now = Instant::now();
        label.computed = watch.computed(self.now);
        let result = label.result(&job, Outcome::Error(error.to_proto()));
        self.gather(&result, result.encoded_len(), label.sample(&job, Err(error.code())));
        self.deliver(Some((index, error)));
        Ok(())
    }

    fn attempt<'j>(
        &mut self,
        job: &mut Job<'j>,
        encoded: &'j [u8],
        label: &mut Label,
        watch: &mut Watch,
    ) -> Result<(), JobError> {
        let pipeline = self.pipeline;
        job.decode(encoded, &mut Meter::new(watch))?;
        watch.timeout = job.timeout();
        #[cfg(test)]
        if let Some(gate) = &pipeline.resources.config.gate {
            gate.pass(job.id, watch)?;
        }
        let outcome = job.solve(&mut Meter::new(watch))?;
        self.now = Instant::now();
        label.computed = watch.computed(self.now);

        let (steps, sample) =
            (path_steps(&outcome), label.sample(job, Ok(!matches!(outcome, Outcome::NoPath(_)))));
        let check_size = |len| match (pipeline.framing.message_len(len), job.max_result_bytes()) {
            (bytes, limit) if bytes > limit => Err(JobError::ResultTooLarge { bytes, limit }),
            _ => Ok(len),
        };
        let result = label.result(job, outcome);
        if steps <= MOST_STEPS_IN_SMALL_RESULT {
            self.gather(&result, check_size(result.encoded_len())?, sample);
            return Ok(());
        }

        let mut meter = Meter::new(watch);
        meter.hold(steps * size_of::<u32>())?;
        let result = LongResult::new(result, &mut meter)?;
        check_size(result.encoded_len())?;
        let mut bytes = result.into_message(pipeline.framing, &mut meter)?;
        if pipeline.gzip {
            bytes = gzip::compress(bytes, &mut meter)?;
        }
        let mut room = watch.room.take();
        if let Some(room) = &mut room {
            room.shrink_to(bytes.capacity());
        }
        self.deliver(None);
        pipeline.resources.metrics.count_job(&sample);
        pipeline.deliver(Parcel::Large(LargeMessage { bytes, _room: room }), None);
        self.now = Instant::now();
        Ok(())
    }

    fn gather(&mut self, result: &JobResult, len: usize, sample: JobSample) {
        self.chunk.reserve(len + 16);
        self.pipeline.framing.append(&mut self.chunk, result, len);
        self.samples.push(sample);
    }

    fn deliver(&mut self, error: Option<(u64, JobError)>) {
        if self.samples.is_empty() {
            return;
        }
        let parcel = Parcel::Small(take(&mut self.chunk), self.samples.len() as u64);
        for sample in self.samples.drain(..) {
            self.pipeline.resources.metrics.count_job(&sample);
        }
        self.pipeline.deliver(parcel, error);
    }
}
