//! Carries jobs from the threads that read them to the one that waits for their results.

use std::fmt::Display;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use tokio::runtime::Handle;
use tokio::sync::{OwnedSemaphorePermit, mpsc};

use super::args::SolveArgs;
use super::console::Console;
use super::counts::Counts;
use super::endpoint::Endpoint;
use super::output::Kept;
use super::ticket::Ticket;
use crate::Grid;
use crate::proto::{self, ErrorCode};
use crate::stream::{Job, JobSender, Options, Results};
use crate::transcript::Transcript;

/// It bounds the tickets even after their stream has ended early.
const MOST_TICKETS: usize = 1 << 16;
const BACKED_UP_POLL: Duration = Duration::from_millis(5);

/// Jobs that share their options. One series ends before the next begins.
pub(super) struct Series {
    pub results: Results,
    /// In the order of the jobs, each before its job's result. `None` follows the last.
    pub tickets: mpsc::Receiver<Option<Ticket>>,
}

/// What the threads of a solving command share.
pub(super) struct Invocation {
    pub args: SolveArgs,
    pub console: Console,
    pub counts: Counts,
    pub began: Instant,
}

/// A grid that was read from a file.
pub(super) struct FileGrid {
    pub grid: Grid<'static>,
    /// It lasts while the grid is in this process's workers.
    pub permit: OwnedSemaphorePermit,
    pub transcript: Option<Transcript>,
}

/// The reading threads' end. Its methods block while enough jobs are ahead of their results.
pub(super) struct Feed {
    pub invocation: Arc<Invocation>,
    pub endpoint: Endpoint,
    pub kept: Arc<Kept>,
    runtime: Handle,
    series: mpsc::Sender<Series>,
    options: Options,
    /// `None` until the current series has a job.
    open: Option<(JobSender, mpsc::Sender<Option<Ticket>>)>,
}

impl Feed {
    /// It must be called within a runtime.
    pub fn new(
        invocation: Arc<Invocation>,
        endpoint: Endpoint,
        kept: Arc<Kept>,
    ) -> (Self, mpsc::Receiver<Series>) {
        let (series, all_series) = mpsc::channel(1);
        let runtime = Handle::current();
        let options = Options::default();
        (Self { invocation, endpoint, kept, runtime, series, options, open: None }, all_series)
    }

    /// The jobs that follow have these options. Unless they and the last have none, they start a series.
    pub fn set_options(&mut self, max_concurrency: u32, stop_on_error: bool) {
        let is_plain = |options: &Options| options.max_concurrency == 0 && !options.stop_on_error;
        let next = Options { max_concurrency, stop_on_error, ..Options::default() };
        if is_plain(&std::mem::replace(&mut self.options, next)) && is_plain(&self.options) {
            return;
        }
        let Some((jobs, tickets)) = self.open.take() else { return };
        drop(jobs);
        self.runtime.block_on(async {
            let _ = tickets.send(None).await;
            tickets.closed().await;
        });
    }

    /// Passes over a job whose answer is kept.
    pub fn skip(&mut self, id: &str) {
        self.next_index(id);
    }

    /// Fails a job that could not be read.
    pub fn reject(&mut self, id: &str, cause: impl Display) {
        let Some(index) = self.next_index(id) else { return };
        let error =
            proto::JobError { code: ErrorCode::InvalidArgument.into(), message: cause.to_string() };
        let ticket = Ticket { index, id: id.into(), is_unreadable: true, ..Ticket::default() };
        self.send(Job::failed(id.into(), error), ticket);
    }

    /// `file`, if there is one, stands in for the job's own grid.
    pub fn submit(&mut self, mut job: proto::Job, file: Option<FileGrid>) {
        let Some(index) = self.next_index(&job.id) else { return };
        let Invocation { args, console, .. } = &*self.invocation;
        if args.plot.is_some() && index == 1 {
            console.note("--plot draws only the first job");
        }
        if job.max_result_bytes == 0 {
            job.max_result_bytes = u32::MAX;
        }
        if let Some(limit) = args.job_timeout() {
            let own = job.timeout.map(Duration::try_from);
            let is_shorter = |own: Duration| own.is_zero() || limit < own;
            if own.is_none_or(|own| own.is_ok_and(is_shorter)) {
                job.timeout = Some(limit.into());
            }
        }
        let Some(FileGrid { grid, permit, transcript }) = file else {
            job.grid.iter_mut().for_each(|grid| grid.transpose |= args.transpose);
            let ticket = Ticket::new(index, &mut job, None, args);
            return self.send(job.into(), ticket);
        };
        let grid = Arc::new(grid);
        let permit = self.endpoint.client().is_none().then_some(permit);
        let ticket =
            Ticket { permit, transcript, ..Ticket::new(index, &mut job, Some(&grid), args) };
        self.send(Job::with_grid(job, grid), ticket);
    }

    /// Sending fails only once the command is ending.
    fn send(&mut self, job: Job, ticket: Ticket) {
        let (jobs, tickets) = self.open.get_or_insert_with(|| {
            let Invocation { args, began, .. } = &*self.invocation;
            let timeout =
                args.remote.deadline.map(|deadline| deadline.saturating_sub(began.elapsed()));
            let options = Options { bulk: args.remote.bulk, timeout, ..self.options.clone() };
            let (sender, tickets) = mpsc::channel(MOST_TICKETS);
            let _runtime = self.runtime.enter();
            let (jobs, results) = self.endpoint.open(options);
            let _ = self.series.blocking_send(Series { results, tickets });
            (jobs, sender)
        });
        self.runtime.block_on(async {
            // Such a job fails at once, and must not stop those before it.
            let is_last = self.options.stop_on_error
                && (ticket.is_unreadable || job.bytes() > self.endpoint.limits.job.bytes);
            let has_room = jobs.has_fewer_than(if is_last { 1 } else { usize::MAX }).await;
            if tickets.send(Some(ticket)).await.is_ok() && has_room {
                jobs.send(job);
            }
        });
    }

    /// The next job's place in the input, unless its answer is kept.
    fn next_index(&self, id: &str) -> Option<u64> {
        let counts = &self.invocation.counts;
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
}
