//! Jobs in, outcomes out, on this machine's workers or through a client.

use std::future::poll_fn;
use std::num::NonZeroUsize;
use std::pin::pin;
use std::sync::{Mutex, MutexGuard};
use std::task::{Context, Poll, Waker};
use std::time::{Duration, Instant};

use futures_util::{FutureExt, StreamExt};
use gridpath::client::{self, JobSender, Options, Results};
use gridpath::{local, proto};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;

use crate::errors::client_error;
use crate::fork::ProcessBound;
use crate::grid::{Grid, SharedGrid};
use crate::problem::{Problem, to_python};
use crate::signals;
use crate::wakeups::Wakeups;

/// The most outcomes that are turned into Python's objects at once.
const MOST_TAKEN: usize = 1024;
/// How long a cancel waits for other threads to let go of their arrays.
const RELEASE_WAIT: Duration = Duration::from_millis(30);
/// How long `take` waits before it lets Python look around.
const LONGEST_WAIT: Duration = Duration::from_millis(200);
/// Releasing the GIL costs more than copying fewer bytes than this.
const LEAST_COPIED_WITHOUT_GIL: usize = 1 << 20;

/// A job's index, its outcome or exception, and its seconds in the queue and on a worker.
type Finished<'py> = (u64, Bound<'py, PyAny>, f64, f64);

/// Dropping it cancels the jobs under way.
#[pyclass(frozen, module = "pygridpath._core")]
pub struct Batch(Mutex<ProcessBound<Run>>);

struct Run {
    /// `None` after the last job.
    jobs: Option<JobSender>,
    /// `None` once it is cancelled.
    results: Option<Results>,
    /// It ended the results, and is raised once those before it are taken.
    failure: Option<client::Error>,
    /// An array can be freed only with the GIL, so the last hold on it should be this one.
    grids: Vec<SharedGrid>,
    /// It keeps the connection open.
    client: Option<Py<PyAny>>,
}

#[pymethods]
impl Batch {
    /// A batch on `workers` threads of this process, with no limit on a job's time or memory.
    #[new]
    fn local(workers: usize, read_ahead: usize) -> PyResult<Self> {
        let workers = local::Workers::unlimited(workers)
            .map_err(|error| PyRuntimeError::new_err(error.to_string()))?;
        let mut options = Options::default();
        options.read_ahead = NonZeroUsize::new(read_ahead);
        Ok(Self::new(workers.open(options), None))
    }

    /// Adds a job, and returns its index. Unless it `is_copied`, its grid is borrowed.
    fn submit(
        &self,
        py: Python<'_>,
        problem: &Problem,
        grid: Py<Grid>,
        with_path: bool,
        timeout: f64,
        is_copied: bool,
    ) -> PyResult<u64> {
        let message = proto::Job {
            problem: Some(problem.message_for(grid.get())?.into_owned()),
            with_path,
            timeout: Duration::try_from_secs_f64(timeout).ok().map(Into::into),
            max_result_bytes: u32::MAX,
            ..Default::default()
        };
        let copy = |message| {
            proto::Job { grid: Some(grid.get().cells().clone().into()), ..message }.into()
        };
        let job = match is_copied {
            true if grid.get().bytes() < LEAST_COPIED_WITHOUT_GIL => copy(message),
            true => py.detach(|| copy(message)),
            false => {
                let grid = SharedGrid::new(grid);
                self.with_run(|run| run.grids.push(grid.clone()))?;
                local::Job::with_grid(message, grid)
            }
        };
        self.send(job)
    }

    /// Adds a job that could not be made, and returns its index.
    fn submit_failed(&self, message: String, code: i32) -> PyResult<u64> {
        self.send(local::Job::failed(String::new(), proto::JobError { code, message }))
    }

    /// Says that no more jobs will come, so that none waits for company.
    fn finish(&self) -> PyResult<()> {
        self.with_run(|run| run.jobs = None)
    }

    /// Whether to draw another job. If not, `wakeups` gets `key` once that may have changed.
    #[pyo3(signature = (wakeups=None, key=0))]
    fn has_room(&self, wakeups: Option<&Wakeups>, key: u64) -> PyResult<bool> {
        let waker = wakeups.map(|wakeups| wakeups.waker(key));
        let context = &mut Context::from_waker(waker.as_ref().unwrap_or(Waker::noop()));
        self.with_run(|run| run.poll_room(context))
    }

    /// The jobs that have finished. If there are none, `wakeups` gets `key` once there may be.
    #[pyo3(signature = (wakeups=None, key=0))]
    fn take<'py>(
        &self,
        py: Python<'py>,
        wakeups: Option<&Wakeups>,
        key: u64,
    ) -> PyResult<Vec<Finished<'py>>> {
        let waker = wakeups.map(|wakeups| wakeups.waker(key));
        let context = &mut Context::from_waker(waker.as_ref().unwrap_or(Waker::noop()));
        let taken = self.with_run(|run| run.take(context))?;
        self.finished(py, taken)
    }

    /// As `take`, but it waits a moment for a job to finish, or for room for another.
    fn wait<'py>(&self, py: Python<'py>) -> PyResult<Vec<Finished<'py>>> {
        let began = Instant::now();
        let taken = self.with_run(|run| {
            let waiting = poll_fn(|context| {
                let taken = run.take(context);
                let is_over = !taken.is_empty()
                    || run.failure.is_some()
                    || run.poll_room(context)
                    || began.elapsed() >= LONGEST_WAIT;
                if is_over { Poll::Ready(taken) } else { Poll::Pending }
            });
            signals::wait(py, waiting)
        })??;
        self.finished(py, taken)
    }

    /// Cancels the jobs under way, and lets go of their arrays.
    fn cancel(&self, py: Python<'_>, may_wait: bool) -> PyResult<()> {
        let mut run = self.lock()?;
        // In a forked child there is nothing to cancel.
        let Ok(run) = run.get() else { return Ok(()) };
        run.jobs = None;
        run.results = None;
        let end = Instant::now() + RELEASE_WAIT;
        while may_wait && run.grids.iter().any(SharedGrid::is_in_use) && Instant::now() < end {
            py.detach(|| std::thread::sleep(Duration::from_micros(50)));
        }
        run.grids.clear();
        run.client = None;
        Ok(())
    }
}

impl Batch {
    pub fn new((jobs, results): (JobSender, Results), client: Option<Py<PyAny>>) -> Self {
        let jobs = Some(jobs);
        let run = Run { jobs, results: Some(results), failure: None, grids: Vec::new(), client };
        Self(Mutex::new(ProcessBound::new(run)))
    }

    fn send(&self, job: local::Job) -> PyResult<u64> {
        let index = self.with_run(|run| Some(run.jobs.as_ref()?.send(job)))?;
        index.ok_or_else(|| PyRuntimeError::new_err("the batch has had its last job"))
    }

    fn finished<'py>(
        &self,
        py: Python<'py>,
        results: Vec<proto::JobResult>,
    ) -> PyResult<Vec<Finished<'py>>> {
        if results.is_empty() {
            let failure = self.with_run(|run| run.failure.clone())?;
            return failure.map_or(Ok(Vec::new()), |error| Err(client_error(error)));
        }
        self.with_run(|run| run.grids.retain(SharedGrid::is_in_use))?;
        let finished = |result: proto::JobResult| {
            let index = result.index();
            let outcome = to_python(py, result.outcome);
            let outcome =
                outcome.unwrap_or_else(|error| error.into_value(py).into_bound(py).into_any());
            (index, outcome, seconds(result.queue_time), seconds(result.compute_time))
        };
        Ok(results.into_iter().map(finished).collect())
    }

    fn with_run<T>(&self, work: impl FnOnce(&mut Run) -> T) -> PyResult<T> {
        Ok(work(self.lock()?.get()?))
    }

    /// Only a generator's wait holds the lock without the GIL, and Python runs that on one thread.
    fn lock(&self) -> PyResult<MutexGuard<'_, ProcessBound<Run>>> {
        self.0.try_lock().map_err(|_| PyRuntimeError::new_err("the batch is in use"))
    }
}

impl Run {
    fn poll_room(&self, context: &mut Context) -> bool {
        let poll = |jobs: &JobSender| pin!(jobs.has_room()).poll_unpin(context);
        self.jobs.as_ref().map(poll) == Some(Poll::Ready(true))
    }

    fn take(&mut self, context: &mut Context) -> Vec<proto::JobResult> {
        let mut taken = Vec::new();
        while taken.len() < MOST_TAKEN
            && let Some(results) = &mut self.results
            && let Poll::Ready(Some(next)) = results.poll_next_unpin(context)
        {
            match next {
                Ok(result) => taken.push(result),
                Err(error) => self.failure = Some(error),
            }
        }
        taken
    }
}

pub fn seconds(time: Option<proto::Duration>) -> f64 {
    time.map_or(0.0, |time| time.seconds as f64 + 1e-9 * f64::from(time.nanos))
}

/// The cores that this process may use, which a container may limit.
#[pyfunction]
pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, std::num::NonZero::get)
}
