//! The checkpoint of a job: its time, its memory, and whether anybody still waits for it.

use std::pin::pin;
use std::time::{Duration, Instant};

use super::pipeline::Pipeline;
use crate::checkpoint::Meter;
use crate::schedule::{Interrupt, Purpose, Reservation, Turn};
use crate::wire::{Job, JobError};
use crate::{Checkpoint, Stopped};

/// What a job may use without asking the budget, which would cost a tiny job more than solving it.
const UNCHARGED_BYTES: usize = 32 << 10;

/// Why the checkpoint stopped its job.
pub(super) enum StopReason {
    Interrupted(Interrupt),
    Failed(JobError),
    NeverFits {
        needs: usize,
        limit: usize,
    },
    /// The budget cannot spare this many bytes just now.
    NoMemory(usize),
}

pub(super) struct JobCheckpoint<'a> {
    pub turn: &'a mut dyn Turn,
    pipeline: &'a Pipeline,
    timeout: Option<Duration>,
    /// What the job's decoded options take, which counts on while it is solved.
    options_bytes: usize,
    last_total: usize,
    pub reservation: Option<Reservation>,
    pub stop_reason: Option<StopReason>,
}

impl<'a> JobCheckpoint<'a> {
    pub fn new(turn: &'a mut dyn Turn, pipeline: &'a Pipeline) -> Self {
        Self {
            turn,
            pipeline,
            timeout: None,
            options_bytes: 0,
            last_total: 0,
            reservation: None,
            stop_reason: None,
        }
    }

    /// Decodes the job, and takes on its limits.
    pub fn decode<'j>(&mut self, job: &mut Job<'j>, encoded: &'j [u8]) -> Result<(), JobError> {
        (self.options_bytes, self.last_total) = (0, 0);
        job.decode(encoded, &mut Meter::new(self))?;
        (self.timeout, self.options_bytes) = (job.timeout, self.last_total);
        Ok(())
    }

    /// The job has freed all that it had, and will start over. Since no job waits for memory while
    /// holding some, no two can wait for each other.
    pub fn wait_for_memory(&mut self, needed: usize) -> Result<(), Interrupt> {
        self.reservation = None;
        let memory = &self.pipeline.memory;
        // Asking for a quarter more makes another restart unlikely.
        let ample = needed + needed / 4;
        let fits_easily = ample <= memory.budget().capacity(Purpose::Work) / 2;
        let (bytes, reservation) =
            (if fits_easily { ample } else { needed }, &mut self.reservation);
        self.turn.wait_for(pin!(async {
            *reservation =
                Some(memory.budget().reserve(&memory.account, Purpose::Work, bytes, 0).await);
        }))
    }

    fn stop(&mut self, reason: StopReason) -> Result<(), Stopped> {
        self.stop_reason = Some(reason);
        Err(Stopped)
    }
}

impl Checkpoint for JobCheckpoint<'_> {
    fn check(&mut self) -> Result<(), Stopped> {
        let now = Instant::now();
        let (computed, most) =
            (self.turn.computed(now), self.pipeline.memory.limits().max_job_time);
        match self.timeout.filter(|&timeout| timeout <= most) {
            Some(timeout) if computed > timeout => {
                self.stop(StopReason::Failed(JobError::Timeout(timeout)))
            }
            _ if computed > most => self.stop(StopReason::Failed(JobError::MaxJobTime(most))),
            _ if self.pipeline.is_stopped() => {
                self.stop(StopReason::Interrupted(Interrupt::Cancelled))
            }
            _ => {
                self.turn.checkpoint(now).or_else(|cause| self.stop(StopReason::Interrupted(cause)))
            }
        }
    }

    fn reserve(&mut self, total_bytes: usize) -> Result<(), Stopped> {
        let total_bytes = total_bytes.saturating_add(self.options_bytes);
        self.last_total = total_bytes;
        if total_bytes <= UNCHARGED_BYTES {
            return Ok(());
        }
        let memory = &self.pipeline.memory;
        let limit = memory.budget().capacity(Purpose::Work);
        if total_bytes > limit {
            self.stop(StopReason::NeverFits { needs: total_bytes, limit })
        } else if memory.budget().try_grow_work(&memory.account, &mut self.reservation, total_bytes)
        {
            Ok(())
        } else {
            self.stop(StopReason::NoMemory(total_bytes))
        }
    }
}
