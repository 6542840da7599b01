//! Decodes a `Job`, and solves it.

use std::time::Duration;

use fearless_simd::Level;

use super::fields::{Fields, Value};
use super::grid::GridFields;
use super::{JobError, Malformed, result};
use crate::checkpoint::Meter;
use crate::proto::job_result::Outcome;
use crate::solve::harvest::MAX_ROBOTS;
use crate::{Booster, Descent, Error, Harvest, Objective};

const LONGEST_ID: usize = 1024;
/// The receive limit of gRPC clients, unless they raise it.
const DEFAULT_MAX_RESULT_BYTES: usize = 4 << 20;

/// All of a job but its grid, which waits until the job's limits are known.
#[derive(Debug, Default)]
pub(crate) struct Job<'a> {
    pub id: &'a str,
    encoded: &'a [u8],
    problem: Option<Problem>,
    with_path: bool,
    timeout: (i64, i32),
    max_result_bytes: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum ProblemKind {
    Booster,
    Descent,
    Harvest,
    Unknown,
}

#[derive(Debug)]
enum Problem {
    Booster,
    Descent {
        options: Descent,
        objective: i32,
    },
    /// Columns past the most robots are only counted.
    Harvest {
        start_cols: Vec<u32>,
        robots: usize,
    },
}

impl<'a> Job<'a> {
    /// Reads `encoded` into an empty job, which keeps what came before an error.
    pub fn decode(&mut self, encoded: &'a [u8], meter: &mut Meter) -> Result<(), JobError> {
        self.encoded = encoded;
        let mut id_len = 0;
        each_field(encoded, meter, |number, value, meter| {
            match number {
                1 => (self.id, id_len) = (shortened_id(value.bytes()?)?, value.bytes()?.len()),
                3 => {
                    self.problem = each_field(value.bytes()?, meter, |_, _, _| Ok(()))
                        .map(|()| Some(Problem::Booster))?
                }
                4 => self.problem = Some(descent(self.problem.take(), value.bytes()?, meter)?),
                5 => self.problem = Some(harvest(self.problem.take(), value.bytes()?, meter)?),
                6 => self.with_path = value.bool()?,
                7 => each_field(value.bytes()?, meter, |number, value, _| {
                    match number {
                        1 => self.timeout.0 = value.varint()? as i64,
                        2 => self.timeout.1 = value.uint32()? as i32,
                        _ => {}
                    }
                    Ok(())
                })?,
                8 => self.max_result_bytes = value.uint32()?,
                _ => {}
            }
            Ok(())
        })?;
        match self.timeout {
            _ if id_len > LONGEST_ID => Err(Malformed::LongId(id_len).into()),
            (0.., 0..1_000_000_000) => Ok(()),
            (seconds, nanos) => Err(Malformed::Timeout { seconds, nanos }.into()),
        }
    }

    pub fn kind(&self) -> ProblemKind {
        match self.problem {
            Some(Problem::Booster) => ProblemKind::Booster,
            Some(Problem::Descent { .. }) => ProblemKind::Descent,
            Some(Problem::Harvest { .. }) => ProblemKind::Harvest,
            None => ProblemKind::Unknown,
        }
    }

    pub fn timeout(&self) -> Option<Duration> {
        let (seconds, nanos) = self.timeout;
        Some(Duration::new(seconds as u64, nanos as u32)).filter(|timeout| !timeout.is_zero())
    }

    pub fn max_result_bytes(&self) -> usize {
        match self.max_result_bytes {
            0 => DEFAULT_MAX_RESULT_BYTES,
            bytes => bytes as usize,
        }
    }

    pub fn solve(&self, meter: &mut Meter) -> Result<Outcome, JobError> {
        let problem = self.problem.as_ref().ok_or(Malformed::NoProblem)?;
        let mut fields = GridFields::default();
        each_field(self.encoded, meter, |number, value, meter| match number {
            2 => fields.merge(value.bytes()?, meter),
            _ => Ok(()),
        })?;
        let (grid, level) = (fields.into_grid(meter)?, Level::new());
        let outcome = match problem {
            Problem::Booster => {
                let solution = Booster::new().with_path(self.with_path).run(&grid, level, meter)?;
                solution.map(|solution| result::booster(solution, meter)).transpose()?
            }
            Problem::Descent { options, objective } => {
                let descent = options
                    .clone()
                    .objective(known_objective(*objective)?)
                    .with_path(self.with_path);
                descent.run(&grid, level, meter)?.map(result::descent)
            }
            &Problem::Harvest { robots, .. } if robots > MAX_ROBOTS => {
                return Err(Error::TooManyRobots { robots, limit: MAX_ROBOTS }.into());
            }
            Problem::Harvest { start_cols, .. } => {
                let harvest = Harvest::new().start_cols(&start_cols[..]).with_path(self.with_path);
                harvest.run(&grid, level, meter)?.map(result::harvest)
            }
        };
        Ok(outcome.unwrap_or(Outcome::NoPath(Default::default())))
    }
}

#[inline]
pub(super) fn each_field<'a>(
    message: &'a [u8],
    meter: &mut Meter,
    mut visit: impl FnMut(u64, Value<'a>, &mut Meter) -> Result<(), JobError>,
) -> Result<(), JobError> {
    let mut fields = Fields(message);
    while let Some((number, value)) = fields.next()? {
        // An id is the dearest field to read.
        meter.tick(100)?;
        visit(number, value, meter)?;
    }
    Ok(())
}

/// Visits the one number of a repeated field, or all that are packed into it.
#[inline]
pub(super) fn each_varint(
    value: Value,
    meter: &mut Meter,
    mut visit: impl FnMut(u32, &mut Meter) -> Result<(), Error>,
) -> Result<(), JobError> {
    let Value::Bytes(packed) = value else { return Ok(visit(value.uint32()?, meter)?) };
    let mut numbers = Fields(packed);
    while !numbers.0.is_empty() {
        visit(numbers.varint()? as u32, meter)?;
        meter.tick(4)?;
    }
    Ok(())
}

/// Even an id that is too long is echoed as far as it may be, to tell the caller which job it was.
fn shortened_id(id: &[u8]) -> Result<&str, Malformed> {
    match id.get(..=LONGEST_ID) {
        Some(long) => Ok(long[..LONGEST_ID].utf8_chunks().next().map_or("", |chunk| chunk.valid())),
        None => str::from_utf8(id).map_err(|_| Malformed::Protobuf("the id is not UTF-8")),
    }
}

fn known_objective(value: i32) -> Result<Objective, Malformed> {
    match value {
        0 => Ok(Objective::Both),
        1 => Ok(Objective::Max),
        2 => Ok(Objective::Min),
        _ => Err(Malformed::UnknownEnum { field: "descent.objective", value, last: 2 }),
    }
}

/// Protobuf merges a message that comes twice, so this builds on an `earlier` descent.
fn descent(
    earlier: Option<Problem>,
    message: &[u8],
    meter: &mut Meter,
) -> Result<Problem, JobError> {
    let (mut options, mut objective) = match earlier {
        Some(Problem::Descent { options, objective }) => (options, objective),
        _ => (Descent::new(), 0),
    };
    each_field(message, meter, |number, value, _| {
        match number {
            1 => objective = value.uint32()? as i32,
            2 => options = options.clone().max_step(value.uint32()?),
            3 => options = options.clone().step_penalty(value.double()?),
            4 => options = options.clone().start_col(value.uint32()?),
            5 => options = options.clone().end_col(value.uint32()?),
            _ => {}
        }
        Ok(())
    })?;
    Ok(Problem::Descent { options, objective })
}

fn harvest(
    earlier: Option<Problem>,
    message: &[u8],
    meter: &mut Meter,
) -> Result<Problem, JobError> {
    let (mut start_cols, mut robots) = match earlier {
        Some(Problem::Harvest { start_cols, robots }) => (start_cols, robots),
        _ => (Vec::new(), 0),
    };
    each_field(message, meter, |number, value, meter| match number {
        1 => each_varint(value, meter, |col, _| {
            robots += 1;
            start_cols.extend((robots <= MAX_ROBOTS).then_some(col));
            Ok(())
        }),
        _ => Ok(()),
    })?;
    Ok(Problem::Harvest { start_cols, robots })
}
