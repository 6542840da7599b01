//! Decodes a `Job`, and solves it.

use std::time::Duration;

use super::decode::merge_except;
use super::failure::{JobError, Malformed};
use super::fields::{Fields, Value};
use super::grid::{GridFields, read_decoded};
use super::numbers::job::{GRID, ID, TIMEOUT};
use super::problems;
use crate::checkpoint::Meter;
use crate::proto::job::Problem;
use crate::proto::job_result::Outcome;
use crate::{Grid, proto};

const LONGEST_ID: usize = 1024;
/// The receive limit of gRPC clients, unless they raise it.
const DEFAULT_MAX_RESULT_BYTES: usize = 4 << 20;

/// A job whose grid is not read until its limits are known.
#[derive(Debug, Default)]
pub(crate) struct Job<'a> {
    pub id: String,
    pub timeout: Option<Duration>,
    pub max_result_bytes: usize,
    problem: Option<Problem>,
    with_path: bool,
    /// A grid of this process, which stands in for the message's.
    pub held_grid: Option<Grid<'a>>,
    /// The grid of a job that came decoded. Otherwise it lies in `encoded`.
    grid: Option<proto::Grid>,
    encoded: &'a [u8],
}

impl<'a> Job<'a> {
    /// Reads `encoded` into an empty job, which keeps what came before an error.
    pub fn decode(&mut self, encoded: &'a [u8], meter: &mut Meter) -> Result<(), JobError> {
        self.encoded = encoded;
        let mut message = proto::Job::default();
        let decoded = merge_except(&mut message, encoded, meter, |number, value, _| {
            Ok(matches!((number, value), (GRID, Value::Bytes(_))))
        });
        decoded.and(self.accept(message))
    }

    /// Takes a decoded message into an empty job, which keeps it even after an error.
    pub fn accept(&mut self, message: proto::Job) -> Result<(), JobError> {
        let proto::Job { id, grid, problem, with_path, timeout, max_result_bytes } = message;
        (self.id, self.grid, self.problem, self.with_path) = (id, grid, problem, with_path);
        self.max_result_bytes = match max_result_bytes {
            0 => DEFAULT_MAX_RESULT_BYTES,
            bytes => bytes as usize,
        };
        if self.id.len() > LONGEST_ID {
            // Its start is still echoed, to tell the caller which job it was.
            let len = self.id.len();
            self.id = self.id[..self.id.floor_char_boundary(LONGEST_ID)].to_owned();
            return Err(Malformed::LongId(len).into());
        }
        self.timeout = match timeout.unwrap_or_default() {
            proto::Duration { seconds: 0, nanos: 0 } => None,
            proto::Duration { seconds: seconds @ 0.., nanos: nanos @ 0..1_000_000_000 } => {
                Some(Duration::new(seconds as u64, nanos as u32))
            }
            proto::Duration { seconds, nanos } => {
                return Err(Malformed::Timeout { seconds, nanos }.into());
            }
        };
        Ok(())
    }

    /// The place of its problem in [`PROBLEM_NAMES`](super::PROBLEM_NAMES).
    pub fn problem_index(&self) -> usize {
        problems::index(self.problem.as_ref())
    }

    /// The error of this job when it `needs` more memory than the `limit` for one job.
    pub fn never_fits(&self, needs: usize, limit: usize) -> JobError {
        let smaller_job = self.problem.as_ref().map_or("shorter options", problems::smaller_job);
        JobError::NeverFits { needs, limit, smaller_job }
    }

    pub fn solve(&self, meter: &mut Meter) -> Result<Outcome, JobError> {
        let problem = self.problem.as_ref().ok_or(Malformed::NoProblem)?;
        problems::solve(problem, &self.grid(meter)?, self.with_path, meter)
    }

    fn grid(&self, meter: &mut Meter) -> Result<Grid<'_>, JobError> {
        if let Some(grid) = &self.held_grid {
            return Ok(grid.borrowed());
        }
        if let Some(message) = &self.grid {
            return read_decoded(message, meter);
        }
        let (mut fields, mut grid) = (Fields::new(self.encoded), GridFields::default());
        while let Some(field) = fields.next()? {
            meter.tick(20)?;
            if let (GRID, Value::Bytes(part)) = field {
                grid.merge(part, meter)?;
            }
        }
        grid.into_grid(meter)
    }
}

/// A number that jobs share if they have the same problem, and options and grids of about the same
/// size. Such jobs tend to cost about the same.
///
/// It reads only the first few fields, since the scheduler waits for it.
pub(crate) fn job_shape(encoded: &[u8], held_grid_bytes: usize) -> u64 {
    let (mut fields, mut grid_bytes, mut problem) = (Fields::new(encoded), held_grid_bytes, 0);
    for field in std::iter::from_fn(|| fields.next().ok().flatten()).take(8) {
        match field {
            (ID | TIMEOUT, _) => {}
            (GRID, Value::Bytes(grid)) => grid_bytes = grid.len(),
            (number, Value::Bytes(options)) => {
                problem = u64::from(number) << 8 | u64::from((options.len() + 1).ilog2());
            }
            _ => {}
        }
    }
    // Four steps for each doubling.
    problem << 8 | (4.0 * (grid_bytes as f32).log2()) as u64
}
