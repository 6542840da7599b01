//! Runs one job on its worker, from its bytes to its result, within its time and its memory.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use prost::Message;

use super::gzip;
use super::inbox::EncodedJob;
use super::outbox::{LargeMessage, Parcel};
use super::pipeline::Pipeline;
use crate::checkpoint::Meter;
use crate::proto::JobResult;
use crate::proto::job_result::Outcome;
use crate::schedule::{Purpose, Reservation, Turn};
use crate::wire::{Job, JobError, LongResult, path_steps};
use crate::{Checkpoint, Error, Stopped};

/// What a job may use without asking the budget, which would cost a tiny job more than solving it.
const ALLOWANCE: usize = 32 << 10;
/// A result with longer paths gets a message and a reservation of its own.
const MOST_STEPS_IN_SMALL_RESULT: usize = 256;

pub(super) fn run(encoded: &EncodedJob, pipeline: &Pipeline, turn: &mut Turn<Pipeline>) {
    let now = Instant::now();
    let queue_time = now.saturating_duration_since(encoded.message.arrived);
    let mut watch =
        Watch { began: turn.clock(now), turn, pipeline, timeout: None, room: None, halt: None };
    let mut job;
    let answer = loop {
        job = Job::default();
        let attempt =
            catch_unwind(AssertUnwindSafe(|| attempt(&mut job, encoded, queue_time, &mut watch)));
        match (attempt.unwrap_or(Err(JobError::Panic)), watch.halt.take()) {
            (Err(JobError::Solver(Error::Stopped)), Some(halt)) => match halt {
                Halt::Abandoned => return,
                Halt::Failed(error) => break Err(error),
                Halt::NoRoom(bytes) if watch.wait_for_room(bytes).is_err() => return,
                Halt::NoRoom(_) => {}
            },
            (answer, _) => break answer,
        }
    };

    let metrics = &pipeline.resources.metrics;
    match answer {
        Ok(Answer { parcel, has_path, compute_time }) => {
            metrics.count_job(job.kind(), Ok(has_path), queue_time, compute_time);
            pipeline.deliver(encoded.index, parcel, None);
        }
        Err(error) => {
            if error == JobError::Panic {
                tracing::error!(id = ?job.id, index = encoded.index, "a job panicked");
            }
            let compute_time = watch.computed(Instant::now());
            metrics.count_job(job.kind(), Err(error.code()), queue_time, compute_time);
            let result =
                result(&job, encoded, Outcome::Error(error.to_proto()), queue_time, compute_time);
            let len = result.encoded_len();
            pipeline.deliver(encoded.index, Parcel::Small(result, len), Some(error));
        }
    }
}

struct Answer {
    parcel: Parcel,
    has_path: bool,
    compute_time: Duration,
}

fn attempt<'a>(
    job: &mut Job<'a>,
    encoded: &'a EncodedJob,
    queue_time: Duration,
    watch: &mut Watch,
) -> Result<Answer, JobError> {
    let pipeline = watch.pipeline;
    job.decode(&encoded.message.bytes[encoded.range.clone()], &mut Meter::new(watch))?;
    watch.timeout = job.timeout();
    #[cfg(test)]
    if let Some(gate) = &pipeline.resources.config.gate {
        gate.pass(job.id, watch)?;
    }
    let outcome = job.solve(&mut Meter::new(watch))?;

    let (steps, has_path) = (path_steps(&outcome), !matches!(outcome, Outcome::NoPath(_)));
    let check_size = |len| match (pipeline.framing.message_len(len), job.max_result_bytes()) {
        (bytes, limit) if bytes > limit => Err(JobError::ResultTooLarge { bytes, limit }),
        _ => Ok(len),
    };
    let compute_time = watch.computed(Instant::now());
    let result = result(job, encoded, outcome, queue_time, compute_time);
    if steps <= MOST_STEPS_IN_SMALL_RESULT {
        let len = check_size(result.encoded_len())?;
        return Ok(Answer { parcel: Parcel::Small(result, len), has_path, compute_time });
    }

    let mut meter = Meter::new(watch);
    meter.hold(steps * size_of::<u32>())?;
    let result = LongResult::new(result, &mut meter)?;
    check_size(result.encoded_len())?;
    let mut message = result.into_message(pipeline.framing, &mut meter)?;
    if pipeline.gzip {
        message = gzip::compress(message, &mut meter)?;
    }
    let mut room = watch.room.take();
    if let Some(room) = &mut room {
        room.shrink_to(message.capacity());
    }
    Ok(Answer {
        parcel: Parcel::Large(LargeMessage { bytes: message, _room: room }),
        has_path,
        compute_time,
    })
}

fn result(
    job: &Job,
    encoded: &EncodedJob,
    outcome: Outcome,
    queue_time: Duration,
    compute_time: Duration,
) -> JobResult {
    JobResult {
        id: job.id.to_owned(),
        index: Some(encoded.index),
        outcome: Some(outcome),
        queue_time: Some(queue_time.into()),
        compute_time: Some(compute_time.into()),
    }
}

/// Why the watch stopped a job.
enum Halt {
    /// Nobody waits for the result.
    Abandoned,
    Failed(JobError),
    /// The budget cannot spare this much just now.
    NoRoom(usize),
}

/// The checkpoint of a job.
struct Watch<'a, 't> {
    turn: &'a mut Turn<'t, Pipeline>,
    pipeline: &'a Pipeline,
    /// By the turn's clock.
    began: Instant,
    timeout: Option<Duration>,
    room: Option<Reservation>,
    halt: Option<Halt>,
}

impl Watch<'_, '_> {
    fn computed(&self, now: Instant) -> Duration {
        self.turn.clock(now) - self.began
    }

    /// The job has freed all that it had, and will start over. Since no job waits for memory while
    /// holding some, no two can wait for each other.
    fn wait_for_room(&mut self, needed: usize) -> Result<(), Stopped> {
        self.room = None;
        let budget = &self.pipeline.resources.admission.budget;
        // Some more than it got to makes another restart unlikely.
        let ample = needed + needed / 4;
        let bytes = if ample <= budget.capacity(Purpose::Work) / 2 { ample } else { needed };
        self.room = Some(self.turn.wait_for(budget.reserve_work(bytes))?);
        Ok(())
    }

    fn stop(&mut self, halt: Halt) -> Result<(), Stopped> {
        self.halt = Some(halt);
        Err(Stopped)
    }
}

impl Checkpoint for Watch<'_, '_> {
    fn check(&mut self) -> Result<(), Stopped> {
        let now = Instant::now();
        let (computed, most) = (self.computed(now), self.pipeline.resources.config.max_job_time);
        match self.timeout.filter(|&timeout| timeout <= most) {
            Some(timeout) if computed > timeout => {
                self.stop(Halt::Failed(JobError::Timeout(timeout)))
            }
            _ if computed > most => self.stop(Halt::Failed(JobError::MaxJobTime(most))),
            _ if self.turn.checkpoint(now).is_err() || self.pipeline.is_stopped() => {
                self.stop(Halt::Abandoned)
            }
            _ => Ok(()),
        }
    }

    fn reserve(&mut self, total_bytes: usize) -> Result<(), Stopped> {
        if total_bytes <= ALLOWANCE {
            return Ok(());
        }
        let budget = &self.pipeline.resources.admission.budget;
        let limit = budget.capacity(Purpose::Work);
        if total_bytes > limit {
            self.stop(Halt::Failed(JobError::NeverFits { needs: total_bytes, limit }))
        } else if budget.try_grow(Purpose::Work, &mut self.room, total_bytes) {
            Ok(())
        } else {
            self.stop(Halt::NoRoom(total_bytes))
        }
    }
}
