//! The checkpoint of one job: its time, its memory, and whether anybody still waits for it.

use std::time::{Duration, Instant};

use crate::budget::{Allowance, Pool, Reservation};
use crate::checkpoint::Meter;
use crate::schedule::Interrupt;
use crate::{Checkpoint, Stopped};

/// What a job may use without asking the budget, which would cost a tiny job more than solving it.
const UNCHARGED_BYTES: usize = 32 << 10;
/// How often a long job reports to the scheduler.
const QUANTUM: Duration = Duration::from_micros(400);
/// Checkpoints come at least this often. A longer gap is the system running something else, which
/// must not make a quick job look long.
const LONGEST_GAP: Duration = Duration::from_millis(1);
/// About what it costs to wake a worker, and to be woken by it.
const HAND_OFF_NANOS: usize = 10_000;

/// Hears how long the job has worked, and may pause it. Returns whether it may go on.
pub(super) type OnProgress<'a> = &'a mut dyn FnMut(Duration) -> Result<(), Interrupt>;

/// Why the checkpoint stopped its job.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Stop {
    Interrupted(Interrupt),
    /// The budget cannot spare this many bytes just now.
    NoMemory(usize),
    /// The job has failed, and its answer must say so.
    Exceeded(Exceeded),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Exceeded {
    Time,
    Memory { needs: usize, limit: usize },
}

pub(crate) struct JobRun<'a> {
    /// From the job's arrival until it began.
    pub queued: Duration,
    pub time_limit: Duration,
    pub stop: Option<Stop>,
    pub(super) reservation: Option<Reservation>,
    /// The memory that the job holds apart from its current meter's, and the most with that.
    kept_bytes: usize,
    peak_bytes: usize,
    allowance: &'a Allowance,
    /// `None` for a job that has no worker, and so must stop at its first checkpoint.
    report: Option<OnProgress<'a>>,
    /// It is moved on by the time that the job is paused.
    began: Instant,
    last_check: Instant,
    /// Its time without the gaps, as of the last check and of the last report.
    worked: Duration,
    reported: Duration,
}

impl<'a> JobRun<'a> {
    /// For trying a job on the calling thread, for as long as handing it to a worker would take.
    pub fn without_worker(allowance: &'a Allowance) -> Self {
        Self::new(allowance, Instant::now(), None)
    }

    pub(super) fn new(
        allowance: &'a Allowance,
        now: Instant,
        report: Option<OnProgress<'a>>,
    ) -> Self {
        Self {
            queued: Duration::ZERO,
            time_limit: Duration::MAX,
            kept_bytes: 0,
            peak_bytes: 0,
            stop: None,
            reservation: None,
            allowance,
            report,
            began: now,
            last_check: now,
            worked: Duration::ZERO,
            reported: Duration::ZERO,
        }
    }

    pub fn meter(&mut self) -> Meter<'_> {
        let has_worker = self.report.is_some();
        let mut meter = Meter::new(self);
        if !has_worker {
            meter.check_after(HAND_OFF_NANOS);
        }
        meter
    }

    /// What its last meter counted stays in use while the next one counts.
    pub fn keep_memory(&mut self) {
        self.kept_bytes = self.peak_bytes;
    }

    /// Reads the clock, and returns how long the job has had a worker.
    pub fn computed(&mut self) -> Duration {
        let now = Instant::now();
        self.worked += (now - self.last_check).min(LONGEST_GAP);
        self.last_check = now;
        now - self.began
    }

    /// When the clock was last read, and how long the job had worked by then.
    pub(super) fn progress(&self) -> (Instant, Duration) {
        (self.last_check, self.worked)
    }

    fn stop(&mut self, reason: Stop) -> Result<(), Stopped> {
        self.stop = Some(reason);
        Err(Stopped)
    }
}

impl Checkpoint for JobRun<'_> {
    fn check(&mut self) -> Result<(), Stopped> {
        if self.computed() > self.time_limit {
            return self.stop(Stop::Exceeded(Exceeded::Time));
        }
        let Some(report) = &mut self.report else {
            return self.stop(Stop::Interrupted(Interrupt::StartOver));
        };
        if self.worked - self.reported < QUANTUM {
            return Ok(());
        }
        self.reported = self.worked;
        let verdict = report(self.worked);
        let now = Instant::now();
        self.began += now - self.last_check;
        self.last_check = now;
        verdict.or_else(|interrupt| self.stop(Stop::Interrupted(interrupt)))
    }

    fn reserve(&mut self, total_bytes: usize) -> Result<(), Stopped> {
        let needs = total_bytes.saturating_add(self.kept_bytes);
        self.peak_bytes = needs;
        if needs <= UNCHARGED_BYTES.max(self.reservation.as_ref().map_or(0, Reservation::bytes)) {
            return Ok(());
        }
        let limit = self.allowance.budget.capacity(Pool::Work);
        if needs > limit {
            return self.stop(Stop::Exceeded(Exceeded::Memory { needs, limit }));
        }
        if self.reservation.get_or_insert_with(|| self.allowance.open(Pool::Work)).try_resize(needs)
        {
            return Ok(());
        }
        // Asking for a quarter more makes another restart unlikely.
        self.stop(Stop::NoMemory((needs + needs / 4).min(limit / 2).max(needs)))
    }
}
