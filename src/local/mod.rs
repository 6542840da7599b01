//! Solves jobs in this process, with no socket and no copy of their grids.
//!
//! It takes the jobs of a [`Client`](crate::client::Client), and gives the same results, from the
//! same workers and memory budget that a server has. It needs no tokio runtime.
//!
//! ```
//! use gridpath::client::Options;
//! use gridpath::local::{Job, Workers};
//! use gridpath::proto::{self, job::Problem, job_result::Outcome};
//! use tokio_stream::StreamExt;
//!
//! # #[tokio::main]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let problem = Some(Problem::Booster(proto::Booster {}));
//! let grid = gridpath::Grid::from_vec(vec![1u8; 9], 3)?;
//! let job = Job::with_grid(proto::Job { problem, ..Default::default() }, grid);
//!
//! let workers = Workers::new(&gridpath::server::Config::default())?;
//! let mut results = std::pin::pin!(workers.solve(tokio_stream::iter([job]), Options::default()));
//! let outcome = results.next().await.expect("a result for each job")?.outcome;
//! assert!(matches!(outcome, Some(Outcome::Booster(solution)) if solution.jumps() == 4));
//! # Ok(())
//! # }
//! ```

mod backend;

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::sync::Arc;
use std::task::Poll;

use futures_util::FutureExt;
use tokio_stream::Stream;

use crate::checkpoint::Meter;
use crate::engine::Engine;
pub use crate::grid::AsGrid;
use crate::proto::JobResult;
use crate::proto::job::Problem;
use crate::proto::job_result::Outcome;
use crate::server::{Config, ConfigError};
pub use crate::stream::Job;
use crate::stream::{self, Error, JobSender, Options, ReadAhead, Results};
use crate::wire::JobError;
use crate::{Checkpoint, Grid};

/// Solves one problem on the calling thread, as a server would.
///
/// If `checkpoint` stops it, the outcome is an error with the code `INTERNAL`.
pub fn solve(
    problem: &Problem,
    grid: &Grid,
    with_path: bool,
    checkpoint: &mut dyn Checkpoint,
) -> Outcome {
    let solve = || Ok(problem.definition().solve(grid, with_path, &mut Meter::new(checkpoint))?);
    let solved = catch_unwind(AssertUnwindSafe(solve)).unwrap_or(Err(JobError::Panic));
    solved.unwrap_or_else(|error| Outcome::Error(error.to_proto()))
}

/// Threads that solve jobs. They end when this, its clones and its streams are dropped.
#[derive(Clone)]
pub struct Workers {
    engine: Arc<Engine>,
    largest_job: usize,
}

impl Workers {
    /// Starts workers with the limits of `config`. Its TLS and tokens have no meaning here.
    pub fn new(config: &Config) -> Result<Self, ConfigError> {
        Ok(Self { engine: config.start_engine()?.into(), largest_job: config.max_request_bytes })
    }

    /// Starts `count` workers, with no limit on a job's size, memory or time.
    pub fn unlimited(count: usize) -> Result<Self, ConfigError> {
        let workers = Self::new(&Config { workers: count, ..Config::unlimited() })?;
        Ok(Self { largest_job: usize::MAX, ..workers })
    }

    /// Solves `jobs` as [`Client::solve`](crate::client::Client::solve) does.
    ///
    /// Jobs are read only while the stream is polled. Dropping it cancels those under way.
    pub fn solve<S: Stream<Item = Job> + Send>(
        &self,
        jobs: S,
        options: Options,
    ) -> impl Stream<Item = Result<JobResult, Error>> + Send + use<S> {
        let (sender, mut results) = self.open(options);
        let mut reading = Box::pin(async move { sender.send_all(jobs).await }).fuse();
        futures_util::stream::poll_fn(move |context| {
            // Reading only when the results run out lets jobs travel to the workers together.
            if let Some(result) = results.pop() {
                return Poll::Ready(Some(Ok(result)));
            }
            let _ = reading.poll_unpin(context);
            Pin::new(&mut results).poll_next(context)
        })
    }

    /// As [`solve`](Self::solve), for jobs that are handed over one at a time. They start only
    /// while the results are polled.
    pub fn open(&self, options: Options) -> (JobSender, Results) {
        let workers = self.engine.limits.workers;
        let read_ahead = ReadAhead {
            most_jobs: 4096.max(2 * workers),
            most_bytes: workers << 22,
            least_jobs: 2 * workers,
            largest_job: self.largest_job,
        };
        stream::open(read_ahead, &options, |tally| {
            backend::run(self.engine.clone(), tally, options.clone())
        })
    }
}

impl fmt::Debug for Workers {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Workers").finish_non_exhaustive()
    }
}
