//! Carries jobs from the thread that reads them to the one that waits for their results.

use std::fmt::Display;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use tokio::runtime::Handle;
use tokio::sync::mpsc;

use super::answer::state_cols;
use super::args::SolveArgs;
use super::console::Console;
use super::human::MAX_DRAWN_BYTES;
use crate::client::Options;
use crate::proto::{self, Job};

const QUEUED_JOBS: usize = 256;
/// Nothing more is read while a job of this size waits, so the queue is bounded in bytes too.
const LARGE_JOB_BYTES: usize = 64 << 10;

/// Jobs that share their options. One run ends before the next begins.
pub(super) struct JobSeries {
    pub options: Options,
    pub jobs: mpsc::Receiver<(Job, Ticket)>,
}

/// What is kept of a job until its result comes.
pub(super) struct Ticket {
    /// The position in the input. Unlike the client's index, it counts unreadable jobs too.
    pub index: u64,
    /// Whether the user asked for the paths, and not only the plot.
    pub wants_path: bool,
    pub plotted: bool,
    /// The grid, if it will be drawn or plotted.
    pub grid: Option<Box<proto::Grid>>,
    /// The columns of a trellis's states, if its path will be shown and they are not the states.
    pub state_cols: Vec<u32>,
}

/// What the reading thread has seen.
#[derive(Default)]
pub(super) struct InputCounts {
    pub jobs: AtomicU64,
    pub unreadable: AtomicU64,
}

/// The reading thread's end. Its methods block while the queue is full.
pub(super) struct Feed {
    args: Arc<SolveArgs>,
    console: Arc<Console>,
    counts: Arc<InputCounts>,
    runtime: Handle,
    runs: mpsc::Sender<JobSeries>,
    options: Options,
    /// `None` until the current run has a job.
    jobs: Option<mpsc::Sender<(Job, Ticket)>>,
    /// Whether `stop_on_error` has ended the current run.
    stopped: bool,
}

impl Feed {
    pub fn new(
        args: Arc<SolveArgs>,
        console: Arc<Console>,
        counts: Arc<InputCounts>,
        runtime: Handle,
    ) -> (Self, mpsc::Receiver<JobSeries>) {
        let (runs, receiver) = mpsc::channel(1);
        let options = Options::default();
        (
            Self { args, console, counts, runtime, runs, options, jobs: None, stopped: false },
            receiver,
        )
    }

    pub fn console(&self) -> &Console {
        &self.console
    }

    pub fn transposes(&self) -> bool {
        self.args.transpose
    }

    /// Gives the jobs that `submit` submits a run of their own, if their options call for one.
    pub fn with_options<T>(&mut self, options: Options, submit: impl FnOnce(&mut Self) -> T) -> T {
        if options.max_concurrency == 0 && !options.stop_on_error {
            return submit(self);
        }
        (self.options, self.jobs) = (options, None);
        let output = submit(self);
        (self.options, self.jobs, self.stopped) = (Options::default(), None, false);
        output
    }

    /// Reports a job that could not be read.
    pub fn reject(&mut self, message: impl Display) {
        self.counts.jobs.fetch_add(1, Relaxed);
        if !self.stopped {
            self.counts.unreadable.fetch_add(1, Relaxed);
            self.console.error(message);
            self.stopped = self.options.stop_on_error;
        }
    }

    pub fn submit(&mut self, mut job: Job) {
        let index = self.counts.jobs.fetch_add(1, Relaxed);
        if self.stopped {
            return;
        }
        let bytes = job.id.len() + job.grid.as_ref().map_or(0, held_bytes);
        let ticket = self.apply_flags(&mut job, index, bytes);
        let bytes = bytes + job.problem.as_ref().map_or(0, |problem| problem.encoded_len());
        let jobs = self.jobs.get_or_insert_with(|| {
            let (sender, jobs) = mpsc::channel(QUEUED_JOBS);
            // If the run is refused, so is the job below.
            let _ = self.runs.blocking_send(JobSeries { options: self.options.clone(), jobs });
            sender
        });
        self.stopped = jobs.blocking_send((job, ticket)).is_err()
            || (bytes >= LARGE_JOB_BYTES
                && self.runtime.block_on(jobs.reserve_many(QUEUED_JOBS)).is_err());
    }

    fn apply_flags(&self, job: &mut Job, index: u64, bytes: usize) -> Ticket {
        let args = &self.args;
        if let Some(grid) = &mut job.grid {
            grid.transpose |= args.transpose;
        }
        if job.max_result_bytes == 0 {
            job.max_result_bytes = u32::MAX;
        }
        let wants_path = job.with_path || args.path;
        let plotted = args.plot.is_some() && index == 0;
        if args.plot.is_some() && index == 1 {
            self.console.note("--plot draws only the first job");
        }
        job.with_path = wants_path || plotted;
        let drawn = wants_path && !args.json && !args.judge && bytes <= MAX_DRAWN_BYTES;
        let grid = job.grid.as_ref().filter(|_| plotted || drawn).cloned().map(Box::new);
        let is_shown = plotted || (wants_path && !args.json && !args.judge);
        let state_cols =
            job.problem.as_ref().filter(|_| is_shown).map_or(&[][..], state_cols).to_vec();
        Ticket { index, wants_path, plotted, grid, state_cols }
    }
}

fn held_bytes(grid: &proto::Grid) -> usize {
    grid.packed.len()
        + grid.text.len()
        + size_of_val(&grid.cells[..])
        + size_of_val(&grid.real_cells[..])
}
