//! Turns solutions into results, and results into the bytes of a response.

use prost::Message;
use prost::encoding::{encode_varint, encoded_len_varint};

use super::fields::Fields;
use crate::checkpoint::{Meter, STRIDE};
use crate::proto::job_result::Outcome;
use crate::{BoosterSolution, DescentSolution, Error, HarvestSolution, ScoredPath, proto};

/// A gRPC message begins with a flag for compression, and its length in four bytes.
pub(crate) const PREFIX_LEN: usize = 5;
/// The key of field 1 with a length: `Results.results`, and also `JobResult.id`.
const FIRST_FIELD: u8 = 0x0a;

pub(super) fn booster(solution: BoosterSolution, meter: &mut Meter) -> Result<Outcome, Error> {
    let stops = solution.path.len();
    let (mut rows, mut cols) = (meter.with_capacity(stops)?, meter.with_capacity(stops)?);
    for piece in solution.path.chunks(STRIDE) {
        rows.extend(piece.iter().map(|stop| stop.0));
        cols.extend(piece.iter().map(|stop| stop.1));
        meter.tick(4 * piece.len())?;
    }
    Ok(Outcome::Booster(proto::BoosterSolution { jumps: Some(solution.jumps), rows, cols }))
}

pub(super) fn descent(solution: DescentSolution) -> Outcome {
    let path = |ScoredPath { total, cols }| proto::ScoredPath {
        total: Some(total.to_f64()),
        exact_total: total.exact(),
        cols,
    };
    Outcome::Descent(proto::DescentSolution {
        max: solution.max.map(path),
        min: solution.min.map(path),
    })
}

pub(super) fn harvest(HarvestSolution { total, paths }: HarvestSolution) -> Outcome {
    let paths = paths.into_iter().map(|cols| proto::RobotPath { cols }).collect();
    Outcome::Harvest(proto::HarvestSolution {
        total: Some(total.to_f64()),
        exact_total: total.exact(),
        paths,
    })
}

/// The numbers in the paths of an outcome. Encoded, each takes at least a byte.
pub(crate) fn path_steps(outcome: &Outcome) -> usize {
    match outcome {
        Outcome::Booster(booster) => booster.rows.len() + booster.cols.len(),
        Outcome::Descent(descent) => {
            descent.max.iter().chain(&descent.min).map(|path| path.cols.len()).sum()
        }
        Outcome::Harvest(harvest) => harvest.paths.iter().map(|path| path.cols.len()).sum(),
        Outcome::NoPath(_) | Outcome::Error(_) => 0,
    }
}

/// How results travel in a response.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Framing {
    /// Each is a message.
    Single,
    /// Those that are ready together share a `Results` message.
    Grouped,
}

impl Framing {
    /// The size of a message that holds only a result of `result_len` bytes.
    pub fn message_len(self, result_len: usize) -> usize {
        match self {
            Self::Single => result_len,
            Self::Grouped => 1 + encoded_len_varint(result_len as u64) + result_len,
        }
    }

    /// Adds a result of `len` bytes to a chunk of whole messages.
    pub fn append(self, chunk: &mut Vec<u8>, result: &proto::JobResult, len: usize) {
        self.append_with(chunk, len, |chunk| result.encode_raw(chunk));
    }

    pub(super) fn append_with<T>(
        self,
        chunk: &mut Vec<u8>,
        len: usize,
        write: impl FnOnce(&mut Vec<u8>) -> T,
    ) -> T {
        let start = if self == Self::Grouped { 0 } else { chunk.len() };
        if start == chunk.len() {
            chunk.extend([0; PREFIX_LEN]);
        }
        if self == Self::Grouped {
            chunk.push(FIRST_FIELD);
            encode_varint(len as u64, chunk);
        }
        let written = write(chunk);
        Self::set_prefix(&mut chunk[start..], false);
        written
    }

    /// Adds the results of one chunk to another.
    pub fn join(self, chunk: &mut Vec<u8>, more: Vec<u8>) {
        match self {
            _ if chunk.is_empty() => *chunk = more,
            Self::Single => chunk.extend(more),
            Self::Grouped => {
                chunk.extend(&more[PREFIX_LEN..]);
                Self::set_prefix(chunk, false);
            }
        }
    }

    /// Fills in the prefix that `message` begins with.
    pub fn set_prefix(message: &mut [u8], compressed: bool) {
        let len = (message.len() - PREFIX_LEN) as u32;
        message[0] = compressed.into();
        message[1..PREFIX_LEN].copy_from_slice(&len.to_be_bytes());
    }

    /// Lengthens a chunk to at least `len` bytes without changing what it decodes to.
    ///
    /// Its first result gets a filler for an id, then an empty id, and then its own fields. Of a
    /// field that comes several times, protobuf keeps the last.
    pub fn pad(self, chunk: &[u8], len: usize) -> Vec<u8> {
        let (prefix, rest) = chunk.split_at(PREFIX_LEN);
        let (first, rest) = match self {
            Self::Single => {
                rest.split_at(u32::from_be_bytes(prefix[1..].as_chunks().0[0]) as usize)
            }
            Self::Grouped => {
                let mut fields = Fields(rest);
                let first = fields.next().ok().flatten().and_then(|(_, value)| value.bytes().ok());
                (first.expect("a chunk begins with a result"), fields.0)
            }
        };
        let filler = len.saturating_sub(chunk.len());
        let mut padded = Vec::with_capacity(len + 8);
        let result_len = 1 + encoded_len_varint(filler as u64) + filler + 2 + first.len();
        self.append_with(&mut padded, result_len, |padded| {
            padded.push(FIRST_FIELD);
            encode_varint(filler as u64, padded);
            padded.resize(padded.len() + filler, b' ');
            padded.extend([FIRST_FIELD, 0]);
            padded.extend(first);
        });
        padded.extend(rest);
        if self == Self::Grouped {
            Self::set_prefix(&mut padded, false);
        }
        padded
    }
}
