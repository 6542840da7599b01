//! A result with long paths, on its way to a message of its own.

use super::framing::{Framing, PREFIX_LEN};
use super::long_field::LongField;
use super::numbers::results::RESULTS;
use super::problems;
use crate::checkpoint::Meter;
use crate::proto::JobResult;
use crate::{Error, Stopped};

pub(crate) struct LongResult(LongField);

impl LongResult {
    pub fn new(mut result: JobResult, meter: &mut Meter) -> Result<Self, Stopped> {
        let solution = match &mut result.outcome {
            Some(outcome) => problems::take_solution(outcome, meter)?,
            None => None,
        };
        result.outcome.take_if(|_| solution.is_some());
        Ok(Self(LongField::message(RESULTS, &result, solution.into_iter().collect())))
    }

    pub fn encoded_len(&self) -> usize {
        self.0.len
    }

    /// A whole gRPC message that holds only this result.
    pub fn into_message(self, framing: Framing, meter: &mut Meter) -> Result<Vec<u8>, Error> {
        let mut message = meter.with_capacity(PREFIX_LEN + framing.message_len(self.0.len))?;
        framing.append_with(&mut message, self.0.len, |message| self.0.write(message, meter))?;
        Ok(message)
    }
}
