//! Jobs in, outcomes out, on this machine's workers or through a client.

#![expect(clippy::disallowed_methods, reason = "Python bounds the jobs under way")]

use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

use futures_util::stream::{self, BoxStream};
use futures_util::{FutureExt, Stream, StreamExt};
use gridpath::client::{self, Options};
use gridpath::{local, proto};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use tokio::sync::mpsc;

use crate::errors::client_error;
use crate::fork::ProcessBound;
use crate::grid::{Grid, SharedGrid};
use crate::problem::Problem;
use crate::{outcome, signals};

/// The most outcomes that are turned into Python's objects at once.
const MOST_TAKEN: usize = 1024;
/// How long a cancel waits for other threads to let go of their arrays.
const RELEASE_WAIT: Duration = Duration::from_millis(30);

/// Dropping it cancels the jobs under way.
#[pyclass(frozen, module = "pygridpath._core")]
pub struct Batch(Mutex<ProcessBound<Run>>);

struct Run {
    /// `None` after the last job.
    jobs: Option<mpsc::UnboundedSender<local::Job>>,
    results: BoxStream<'static, Result<proto::JobResult, client::Error>>,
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
    fn local(workers: usize) -> PyResult<Self> {
        let workers = local::Workers::unlimited(workers)
            .map_err(|error| PyRuntimeError::new_err(error.to_string()))?;
        let (sender, mut jobs) = mpsc::unbounded_channel();
        let jobs = stream::poll_fn(move |context| jobs.poll_recv(context));
        Ok(Self::new(sender, workers.solve(jobs, Options::default()), None))
    }

    /// Adds a job, and returns the bytes of its cells. Jobs are numbered in this order, from 0.
    fn submit(&self, problem: &Problem, grid: Py<Grid>, with_path: bool) -> PyResult<usize> {
        let message = proto::Job {
            problem: Some(problem.message_for(grid.get())?.into_owned()),
            with_path,
            max_result_bytes: u32::MAX,
            ..Default::default()
        };
        let (bytes, grid) = (grid.get().bytes(), SharedGrid::new(grid));
        let mut run = self.lock()?;
        let Run { jobs: Some(jobs), grids, .. } = run.get()? else {
            return Err(PyRuntimeError::new_err("the batch has had its last job"));
        };
        // A run that takes no more jobs has failed, and says so among its results.
        let _ = jobs.send(local::Job::with_grid(message, grid.clone()));
        grids.push(grid);
        Ok(bytes)
    }

    /// Says that no more jobs will come, so that none waits for company.
    fn finish(&self) -> PyResult<()> {
        self.lock()?.get()?.jobs = None;
        Ok(())
    }

    /// Cancels the jobs under way, and lets go of their arrays.
    fn cancel(&self, py: Python<'_>) -> PyResult<()> {
        let mut run = self.lock()?;
        // In a forked child there is nothing to cancel.
        let Ok(run) = run.get() else { return Ok(()) };
        (run.jobs, run.results) = (None, stream::empty().boxed());
        let began = Instant::now();
        while run.grids.iter().any(SharedGrid::is_in_use) && began.elapsed() < RELEASE_WAIT {
            py.detach(|| std::thread::sleep(Duration::from_micros(50)));
        }
        (run.grids, run.client) = (Vec::new(), None);
        Ok(())
    }

    /// The numbers and outcomes of finished jobs. An outcome may be an exception.
    fn take<'py>(&self, py: Python<'py>, wait: bool) -> PyResult<Vec<(u64, Bound<'py, PyAny>)>> {
        let mut run = self.lock()?;
        let Run { results, failure, grids, .. } = run.get()?;
        let mut taken = Vec::new();
        while failure.is_none() && taken.len() < MOST_TAKEN {
            let next = match results.next().now_or_never() {
                Some(next) => next,
                None if wait && taken.is_empty() => signals::wait(py, results.next())?,
                None => break,
            };
            match next {
                Some(Ok(result)) => taken.push((
                    result.index(),
                    outcome::to_python(py, result.outcome)
                        .unwrap_or_else(|error| error.into_value(py).into_bound(py).into_any()),
                )),
                Some(Err(error)) => *failure = Some(error),
                None => break,
            }
        }
        if taken.is_empty() {
            return failure.clone().map_or(Ok(taken), |error| Err(client_error(error)));
        }
        grids.retain(SharedGrid::is_in_use);
        Ok(taken)
    }
}

impl Batch {
    /// A batch through `client`, which `owner` keeps open. It must be made within its runtime.
    pub fn remote(client: &client::Client, owner: Py<PyAny>, options: Options) -> Self {
        let (sender, jobs) = mpsc::unbounded_channel();
        let jobs = stream::unfold(jobs, async |mut jobs| {
            let mut lot = vec![jobs.recv().await?];
            if !jobs.is_closed() {
                // Waking this thread for each job would cost Python more than making the job.
                tokio::time::sleep(Duration::from_micros(500)).await;
            }
            lot.extend(std::iter::from_fn(|| jobs.try_recv().ok()));
            Some((stream::iter(lot), jobs))
        });
        // The cells are copied on the client's thread, where that holds up neither the GIL nor Ctrl-C.
        let jobs = jobs.flatten().map(proto::Job::from);
        Self::new(sender, client.solve(jobs, options), Some(owner))
    }

    fn new(
        jobs: mpsc::UnboundedSender<local::Job>,
        results: impl Stream<Item = Result<proto::JobResult, client::Error>> + Send + 'static,
        client: Option<Py<PyAny>>,
    ) -> Self {
        let (jobs, results) = (Some(jobs), results.fuse().boxed());
        let run = Run { jobs, results, failure: None, grids: Vec::new(), client };
        Self(Mutex::new(ProcessBound::new(run)))
    }

    /// A generator owns the batch, and Python runs that on one thread at a time.
    fn lock(&self) -> PyResult<MutexGuard<'_, ProcessBound<Run>>> {
        self.0.try_lock().map_err(|_| PyRuntimeError::new_err("the batch is in use"))
    }
}

/// The cores that this process may use, which a container may limit.
#[pyfunction]
pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, std::num::NonZero::get)
}
