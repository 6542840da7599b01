//! Encodes a result with long paths in pieces, since the generated encoder has no checkpoints.

use std::mem::take;

use prost::Message;
use prost::encoding::{encode_varint, encoded_len_varint};

use super::{Framing, PREFIX_LEN};
use crate::checkpoint::{Meter, STRIDE};
use crate::proto::JobResult;
use crate::proto::job_result::Outcome;
use crate::{Error, Stopped};

/// A message or a packed path, with its encoded length.
#[derive(Default)]
pub(crate) struct LongResult {
    /// A message's short fields, as the generated encoder writes them.
    short_fields: Vec<u8>,
    /// Its long fields, by their numbers in the proto file.
    long_fields: Vec<(u8, LongResult)>,
    path: Vec<u32>,
    len: usize,
}

impl LongResult {
    pub fn new(mut result: JobResult, meter: &mut Meter) -> Result<Self, Stopped> {
        let mut long_fields = Vec::new();
        let outcome = match result.outcome.take() {
            Some(Outcome::Booster(mut booster)) => {
                long_fields.push((2, Self::path(&mut booster.rows, meter)?));
                long_fields.push((3, Self::path(&mut booster.cols, meter)?));
                (3, Self::message(&booster, long_fields))
            }
            Some(Outcome::Descent(mut descent)) => {
                for (number, best) in [(1, descent.max.take()), (2, descent.min.take())] {
                    let Some(mut best) = best else { continue };
                    let cols = Self::path(&mut best.cols, meter)?;
                    long_fields.push((number, Self::message(&best, vec![(3, cols)])));
                }
                (4, Self::message(&descent, long_fields))
            }
            Some(Outcome::Harvest(mut harvest)) => {
                for mut robot in take(&mut harvest.paths) {
                    let cols = Self::path(&mut robot.cols, meter)?;
                    long_fields.push((3, Self::message(&robot, vec![(1, cols)])));
                }
                (5, Self::message(&harvest, long_fields))
            }
            outcome => return Ok(Self::message(&JobResult { outcome, ..result }, long_fields)),
        };
        Ok(Self::message(&result, vec![outcome]))
    }

    pub fn encoded_len(&self) -> usize {
        self.len
    }

    /// A whole gRPC message that holds only this result.
    pub fn into_message(self, framing: Framing, meter: &mut Meter) -> Result<Vec<u8>, Error> {
        let mut message = meter.with_capacity(PREFIX_LEN + framing.message_len(self.len))?;
        framing.append_with(&mut message, self.len, |message| self.write(message, meter))?;
        Ok(message)
    }

    fn message(short: &impl Message, long_fields: Vec<(u8, Self)>) -> Self {
        let short_fields = short.encode_to_vec();
        let long_lens = long_fields
            .iter()
            .map(|(_, field)| 1 + encoded_len_varint(field.len as u64) + field.len);
        Self {
            len: short_fields.len() + long_lens.sum::<usize>(),
            short_fields,
            long_fields,
            ..Self::default()
        }
    }

    fn path(path: &mut Vec<u32>, meter: &mut Meter) -> Result<Self, Stopped> {
        let mut len = 0;
        for piece in path.chunks(STRIDE) {
            len += piece.iter().map(|&step| encoded_len_varint(step.into())).sum::<usize>();
            meter.tick(piece.len())?;
        }
        Ok(Self { path: take(path), len, ..Self::default() })
    }

    fn write(&self, output: &mut Vec<u8>, meter: &mut Meter) -> Result<(), Stopped> {
        const WITH_LENGTH: u8 = 2;
        output.extend(&self.short_fields);
        for (number, field) in &self.long_fields {
            output.push(number << 3 | WITH_LENGTH);
            encode_varint(field.len as u64, output);
            field.write(output, meter)?;
        }
        for piece in self.path.chunks(STRIDE) {
            piece.iter().for_each(|&step| encode_varint(step.into(), output));
            meter.tick(5 * piece.len())?;
        }
        Ok(())
    }
}
