//! Carries jobs from the threads that read them to the one that waits for their results.

use std::collections::HashMap;
use std::fmt::Display;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::runtime::Handle;
use tokio::sync::{OwnedSemaphorePermit, mpsc};

use super::args::SolveArgs;
use super::console::Console;
use super::counts::Counts;
use super::endpoint::Capacity;
use super::output::Kept;
use super::ticket::{Ticket, message_bytes};
use crate::client::Options;
use crate::formats::file::Limits;
use crate::{Grid, local, proto};

const QUEUED_JOBS: usize = 256;
/// After this much the queue must run empty, so it is bounded in bytes too.
const QUEUED_BYTES: usize = 4 << 20;
const BACKED_UP_POLL: Duration = Duration::from_millis(5);

/// What a job that `stopOnError` has passed over has for an error.
pub(super) const STOPPED: &str = "not solved, since another job of its batch failed";

/// The tickets of a series' jobs that have no result yet, by their place in it.
pub(super) type Tickets = Arc<Mutex<HashMap<u64, Ticket>>>;

/// Jobs that share their options. One series ends before the next begins.
pub(super) struct JobSeries {
    pub options: Options,
    pub jobs: mpsc::Receiver<local::Job>,
    pub tickets: Tickets,
}

/// A place in the input that will get no result.
pub(super) struct Unsolved {
    pub index: u64,
    pub id: String,
    pub cause: String,
}

/// What the threads of a solving command share.
pub(super) struct Context {
    pub args: SolveArgs,
    pub console: Console,
    pub counts: Counts,
}

/// The reading threads' end. Its methods block while the queue is full.
pub(super) struct Feed {
    context: Arc<Context>,
    capacity: Capacity,
    kept: Arc<Kept>,
    runtime: Handle,
    series: mpsc::Sender<JobSeries>,
    unsolved: mpsc::Sender<Unsolved>,
    options: Options,
    /// `None` until the current series has a job.
    open: Option<OpenSeries>,
    /// Whether `stop_on_error` has ended the current series.
    stopped: bool,
}

struct OpenSeries {
    jobs: mpsc::Sender<local::Job>,
    tickets: Tickets,
    sent: u64,
    queued_bytes: usize,
}

impl Feed {
    /// It must be called within a runtime.
    pub fn new(
        context: Arc<Context>,
        capacity: Capacity,
        kept: Arc<Kept>,
    ) -> (Self, mpsc::Receiver<JobSeries>, mpsc::Receiver<Unsolved>) {
        let ((series, all_series), (unsolved, all_unsolved)) =
            (mpsc::channel(1), mpsc::channel(QUEUED_JOBS));
        let (runtime, options) = (Handle::current(), Options::default());
        let feed = Self {
            context,
            capacity,
            kept,
            runtime,
            series,
            unsolved,
            options,
            open: None,
            stopped: false,
        };
        (feed, all_series, all_unsolved)
    }

    pub fn console(&self) -> &Console {
        &self.context.console
    }

    pub fn capacity(&self) -> Capacity {
        self.capacity
    }

    pub fn limits(&self) -> Limits {
        super::input::limits(&self.context.args, self.capacity)
    }

    pub fn kept(&self) -> Arc<Kept> {
        self.kept.clone()
    }

    pub fn transposes(&self) -> bool {
        self.context.args.transpose
    }

    /// Gives the jobs that `submit` submits a series of their own, if their options call for one.
    pub fn with_options<T>(&mut self, options: Options, submit: impl FnOnce(&mut Self) -> T) -> T {
        if options.max_concurrency == 0 && !options.stop_on_error {
            return submit(self);
        }
        (self.options, self.open) = (options, None);
        let output = submit(self);
        (self.options, self.open, self.stopped) = (Options::default(), None, false);
        output
    }

    /// Passes over a job whose answer is kept.
    pub fn skip(&mut self, id: &str) {
        self.next_index(id);
    }

    /// Reports a job that could not be read.
    pub fn reject(&mut self, id: &str, cause: impl Display) {
        let Some(index) = self.next_index(id) else { return };
        if !self.stopped {
            self.context.counts.unreadable.fetch_add(1, Relaxed);
            self.console().error(format_args!("{id}: {cause}"));
            self.stopped = self.options.stop_on_error;
        }
        self.leave_unsolved(index, id.into(), cause);
    }

    /// `grid`, if there is one, stands in for the job's own. Its permit lasts while it is in this
    /// process's workers.
    pub fn submit(
        &mut self,
        mut job: proto::Job,
        grid: Option<(Grid<'static>, OwnedSemaphorePermit)>,
    ) {
        let (grid, mut permit) = grid.unzip();
        let Some(index) = self.next_index(&job.id) else { return };
        if self.stopped {
            return self.leave_unsolved(index, job.id, STOPPED);
        }
        let args = &self.context.args;
        if args.plot.is_some() && index == 1 {
            self.console().note("--plot draws only the first job");
        }
        job.grid.iter_mut().for_each(|grid| grid.transpose |= args.transpose);
        let grid = grid.map(|grid| Arc::new(if args.transpose { grid.transposed() } else { grid }));
        if job.max_result_bytes == 0 {
            job.max_result_bytes = u32::MAX;
        }
        let mut ticket = Ticket::new(index, &mut job, grid.as_ref(), args);
        ticket.permit = permit.take_if(|_| self.capacity.is_local);
        let bytes = job.id.len()
            + grid.as_ref().map_or_else(|| message_bytes(&job), |grid| grid.bytes())
            + job.problem.as_ref().map_or(0, |problem| problem.encoded_len());
        let job = match grid {
            Some(grid) if self.capacity.is_local => local::Job::with_grid(job, grid),
            Some(grid) => {
                proto::Job { grid: Some(Arc::unwrap_or_clone(grid).into()), ..job }.into()
            }
            None => job.into(),
        };
        self.send(job, ticket, bytes);
    }

    fn send(&mut self, job: local::Job, ticket: Ticket, bytes: usize) {
        let open = self.open.get_or_insert_with(|| {
            let ((sender, jobs), tickets) = (mpsc::channel(QUEUED_JOBS), Tickets::default());
            let series =
                JobSeries { options: self.options.clone(), jobs, tickets: tickets.clone() };
            // If the series is refused, so is the job below.
            let _ = self.series.blocking_send(series);
            OpenSeries { jobs: sender, tickets, sent: 0, queued_bytes: 0 }
        });
        open.tickets.lock().insert(open.sent, ticket);
        self.stopped = open.jobs.blocking_send(job).is_err();
        // The other end takes the tickets that are left when it stops, and may have missed this one.
        let missed = self.stopped.then(|| open.tickets.lock().remove(&open.sent)).flatten();
        (open.sent, open.queued_bytes) = (open.sent + 1, open.queued_bytes + bytes);
        if open.queued_bytes >= QUEUED_BYTES {
            open.queued_bytes = 0;
            self.stopped |= self.runtime.block_on(open.jobs.reserve_many(QUEUED_JOBS)).is_err();
        }
        if let Some(Ticket { index, id, .. }) = missed {
            self.leave_unsolved(index, id, STOPPED);
        }
    }

    /// The next job's place in the input, unless its answer is kept.
    fn next_index(&self, id: &str) -> Option<u64> {
        let counts = &self.context.counts;
        while counts.is_backed_up.load(Relaxed) {
            std::thread::sleep(BACKED_UP_POLL);
        }
        let index = counts.jobs.fetch_add(1, Relaxed);
        if self.kept.is_of_another(index, id) {
            counts.misplaced.get_or_init(|| id.into());
        }
        let is_kept = self.kept.contains(index) || counts.misplaced.get().is_some();
        counts.kept.fetch_add(is_kept.into(), Relaxed);
        (!is_kept).then_some(index)
    }

    fn leave_unsolved(&self, index: u64, id: String, cause: impl Display) {
        if self.context.args.format().is_in_order() {
            // It fails only once the command is ending.
            let _ = self.unsolved.blocking_send(Unsolved { index, id, cause: cause.to_string() });
        }
    }
}
