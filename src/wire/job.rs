//! A `Job` from its message to its `JobResult`, whether it came encoded or typed.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use prost::Message;

use super::decode::merge_except;
use super::failure::{JobError, Malformed};
use super::fields::{FieldValue, Fields, field_len};
use super::grid::{GridFields, read_decoded};
use super::numbers::job::{GRID, ID, TIMEOUT};
use super::numbers::results::RESULTS;
use crate::checkpoint::Meter;
use crate::engine::{Exceeded, JobRun, Stop};
use crate::proto::job::Problem;
use crate::proto::job_result::Outcome;
use crate::proto::{Job, JobResult};
use crate::schedule::Shape;
use crate::{Error, Grid};

const LONGEST_ID: usize = 1024;
/// The receive limit of gRPC clients, unless they raise it.
const DEFAULT_MAX_RESULT_BYTES: usize = 4 << 20;
/// Longer options are not decoded for a job's shape, since the scheduler waits for it.
const LONGEST_PEEKED_OPTIONS: usize = 256;

/// Where a job's cells are.
pub(crate) enum Cells<'a> {
    InMessage,
    /// In the encoded job, where [`decode_job`] has left them.
    Encoded(&'a [u8]),
    Held(Grid<'a>),
}

/// Reads all but the grid into `job`, which keeps what came before an error.
pub(crate) fn decode_job(job: &mut Job, encoded: &[u8], meter: &mut Meter) -> Result<(), JobError> {
    merge_except(job, encoded, meter, |number, value, _| {
        Ok(matches!((number, value), (GRID, FieldValue::Bytes(_))))
    })
}

pub(crate) fn solve(job: &Job, cells: Cells, meter: &mut Meter) -> Result<Outcome, JobError> {
    let Job { id, grid, problem, with_path, timeout: _, max_result_bytes: _ } = job;
    if id.len() > LONGEST_ID {
        return Err(Malformed::LongId(id.len()).into());
    }
    timeout(job)?;
    let problem = problem.as_ref().ok_or(Malformed::NoProblem)?;
    let grid = match cells {
        Cells::InMessage => read_decoded(grid.as_ref().ok_or(Malformed::NoGrid)?, meter)?,
        Cells::Encoded(encoded) => read_encoded(encoded, meter)?,
        Cells::Held(grid) => grid,
    };
    Ok(problem.definition().solve(&grid, *with_path, meter)?)
}

fn read_encoded<'a>(job: &'a [u8], meter: &mut Meter) -> Result<Grid<'a>, JobError> {
    let mut fields = Fields::new(job);
    let mut grid = GridFields::default();
    while let Some(field) = fields.next()? {
        meter.tick(20)?;
        if let (GRID, FieldValue::Bytes(part)) = field {
            grid.merge(part, meter)?;
        }
    }
    grid.into_grid(meter)
}

fn timeout(job: &Job) -> Result<Option<Duration>, Malformed> {
    let crate::proto::Duration { seconds, nanos } = job.timeout.unwrap_or_default();
    match (seconds, nanos) {
        (0, 0) => Ok(None),
        (0.., 0..1_000_000_000) => Ok(Some(Duration::new(seconds as u64, nanos as u32))),
        _ => Err(Malformed::Timeout { seconds, nanos }),
    }
}

/// One start of a job. Its steps turn a panic or a limit into the job's error.
pub(crate) struct Attempt<'a, 'r> {
    pub run: &'a mut JobRun<'r>,
    pub index: u64,
    pub max_job_time: Duration,
}

impl Attempt<'_, '_> {
    /// Does `work` within the limits of `job`. `None` means that the job was interrupted.
    pub fn step<T>(
        &mut self,
        job: &Job,
        work: impl FnOnce(&mut Meter) -> Result<T, JobError>,
    ) -> Option<Result<T, JobError>> {
        let own_limit = timeout(job).ok().flatten().filter(|&limit| limit <= self.max_job_time);
        self.run.time_limit = own_limit.unwrap_or(self.max_job_time);
        let Ok(outcome) = catch_unwind(AssertUnwindSafe(|| work(&mut self.run.meter()))) else {
            tracing::error!(id = ?echoed_id(job), self.index, "a job panicked");
            return Some(Err(JobError::Panic));
        };
        Some(match (outcome, self.run.stop) {
            (Err(JobError::Solver(Error::Stopped)), Some(stop)) => Err(match stop {
                Stop::Interrupted(_) | Stop::NoMemory(_) => return None,
                Stop::Exceeded(Exceeded::Time) => {
                    own_limit.map_or(JobError::MaxJobTime(self.max_job_time), JobError::Timeout)
                }
                Stop::Exceeded(Exceeded::Memory { needs, limit }) => {
                    let problem = job.problem.as_ref().map(Problem::definition);
                    let smaller_job =
                        problem.map_or("shorter options", |p| p.smaller_job(job.with_path));
                    JobError::NeverFits { needs, limit, smaller_job }
                }
            }),
            (outcome, _) => outcome,
        })
    }

    /// The job's result and its encoded length. One that is too large for its caller is an error.
    pub fn finish(&mut self, job: &Job, outcome: Result<Outcome, JobError>) -> (JobResult, usize) {
        let is_error = outcome.is_err();
        let result = JobResult {
            id: echoed_id(job).into(),
            index: Some(self.index),
            outcome: Some(outcome.unwrap_or_else(|error| Outcome::Error(error.to_proto()))),
            queue_time: Some(self.run.queued.into()),
            compute_time: Some(self.run.computed().into()),
        };
        let len = result.encoded_len();
        let bytes = field_len(RESULTS, len);
        let limit = match job.max_result_bytes {
            0 => DEFAULT_MAX_RESULT_BYTES,
            limit => limit as usize,
        };
        if bytes > limit && !is_error {
            return self.finish(job, Err(JobError::ResultTooLarge { bytes, limit }));
        }
        (result, len)
    }
}

/// The start of an id that is too long still tells the caller which job it was.
fn echoed_id(job: &Job) -> &str {
    &job.id[..job.id.floor_char_boundary(LONGEST_ID)]
}

pub(crate) fn shape(problem: Option<&Problem>, grid_bytes: usize) -> Shape {
    problem.map_or(Shape::default(), |problem| Shape {
        kind: problem.kind() as u32,
        work: problem.definition().cost_per_cell().saturating_mul(grid_bytes as u64),
    })
}

/// It reads only the first few fields. Long options are taken to add work in step with their size.
pub(crate) fn encoded_shape(encoded: &[u8]) -> Shape {
    let mut fields = Fields::new(encoded);
    let mut grid_bytes = 0;
    let mut problem = None;
    for _ in 0..8 {
        let rest = fields.rest;
        match fields.next() {
            Ok(Some((GRID, FieldValue::Bytes(grid)))) => grid_bytes = grid.len(),
            Ok(Some((number, FieldValue::Bytes(_)))) if number != ID && number != TIMEOUT => {
                problem = Some((number, &rest[..rest.len() - fields.rest.len()]));
            }
            Ok(Some(_)) => {}
            Ok(None) | Err(_) => break,
        }
    }
    let (number, options) = problem.unwrap_or_default();
    if options.len() > LONGEST_PEEKED_OPTIONS {
        return Shape { kind: number << 8, work: grid_bytes as u64 * options.len() as u64 };
    }
    shape(Job::decode(options).unwrap_or_default().problem.as_ref(), grid_bytes)
}
