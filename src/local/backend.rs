//! Hands a stream's jobs to the engine as they are, and its results back.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join;

use crate::budget::{Pool, Reservation};
use crate::engine::{Batch, Engine, Extent, JobRun};
use crate::proto::JobResult;
use crate::schedule::{Caller, Owner, Shape};
use crate::stream::{Error, ErrorKind, Numbered, Options, Tally};
use crate::wire::{self, Attempt, CallError, Cells};

/// Jobs that are ready together share a batch of up to this size. It is freed with its last job.
const BATCH_BYTES: usize = 64 << 10;

pub(super) async fn run(engine: Arc<Engine>, tally: Arc<Tally>, options: Options) {
    let owner = Owner { is_bulk: options.bulk, ..Owner::default() };
    let allowance = engine.allowance(owner);
    let call = engine.open(Caller { owner, weight: 1, deadline: None }, allowance.clone());
    call.limit_concurrency(options.max_concurrency);
    let submit = async {
        loop {
            let mut offered = 0;
            let fits = |job: &Numbered| {
                offered += job.bytes;
                offered <= BATCH_BYTES || offered == job.bytes
            };
            let Some(jobs) = tally.take(fits).await else { return };
            let bytes: usize = jobs.iter().map(|job| job.bytes).sum();
            let mut reservation = allowance.open(Pool::Requests);
            // Where jobs have no limit, neither has the budget.
            reservation.resize(bytes.min(engine.limits.max_request_bytes), None).await;
            let count = jobs.len();
            let max_job_time = engine.limits.max_job_time;
            call.submit(TypedJobs { jobs, max_job_time, reservation }, count);
        }
    };
    let collect = async {
        loop {
            match call.next().await {
                Ok(results) => tally.post(results.into_iter().flatten().flatten()),
                Err(ending) => {
                    return tally
                        .end(Error::new(ErrorKind::Refused, CallError::from(ending).to_string()));
                }
            }
        }
    };
    join(submit, collect).await;
}

struct TypedJobs {
    jobs: Vec<Numbered>,
    max_job_time: Duration,
    reservation: Reservation,
}

impl Batch for TypedJobs {
    type Answer = (JobResult, usize);
    type Results = Vec<JobResult>;

    fn bytes(&self) -> usize {
        self.reservation.bytes()
    }

    fn extent(&self, cursor: usize) -> Extent {
        Extent { bytes: self.jobs[cursor].bytes, next_cursor: cursor + 1 }
    }

    fn shape(&self, cursor: usize) -> Shape {
        let Numbered { job, bytes, .. } = &self.jobs[cursor];
        wire::shape(job.message.problem.as_ref(), *bytes)
    }

    fn run(&self, cursor: usize, _: u64, run: &mut JobRun) -> Option<Self::Answer> {
        let Numbered { index, job, .. } = &self.jobs[cursor];
        let cells = job.grid.as_ref().map_or(Cells::InMessage, |grid| Cells::Held(grid.as_grid()));
        let mut attempt = Attempt { run, index: *index, max_job_time: self.max_job_time };
        let outcome =
            attempt.step(&job.message, |meter| wire::solve(&job.message, cells, meter))?;
        Some(attempt.finish(&job.message, outcome))
    }

    fn gather(&self, (result, len): Self::Answer, results: &mut Vec<JobResult>) -> usize {
        results.push(result);
        // Each step of a path takes four bytes here, and at least one of the encoded length.
        4 * len
    }
}
