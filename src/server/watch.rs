//! The checkpoint of a job: its time, its memory, and whether anybody still waits for it.

use std::time::{Duration, Instant};

use super::pipeline::Pipeline;
use crate::schedule::{Purpose, Reservation, Turn};
use crate::wire::JobError;
use crate::{Checkpoint, Stopped};

/// What a job may use without asking the budget, which would cost a tiny job more than solving it.
const ALLOWANCE: usize = 32 << 10;

/// Why the watch stopped a job.
pub(super) enum Halt {
    /// Nobody waits for the result.
    Abandoned,
    Failed(JobError),
    /// The budget cannot spare this much just now.
    NoRoom(usize),
}

pub(super) struct Watch<'a, 't> {
    turn: &'a mut Turn<'t, Pipeline>,
    pub pipeline: &'a Pipeline,
    /// By the turn's clock.
    began: Instant,
    pub timeout: Option<Duration>,
    pub room: Option<Reservation>,
    pub halt: Option<Halt>,
}

impl<'a, 't> Watch<'a, 't> {
    pub fn new(turn: &'a mut Turn<'t, Pipeline>, pipeline: &'a Pipeline, now: Instant) -> Self {
        Self { began: turn.clock(now), turn, pipeline, timeout: None, room: None, halt: None }
    }

    pub fn computed(&self, now: Instant) -> Duration {
        self.turn.clock(now) - self.began
    }

    /// The job has freed all that it had, and will start over. Since no job waits for memory while
    /// holding some, no two can wait for each other.
    pub fn wait_for_room(&mut self, needed: usize) -> Result<(), Stopped> {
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
