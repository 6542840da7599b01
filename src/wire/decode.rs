//! Runs prost's generated decoders under a job's meter.

use bytes::Buf;
use prost::Message;

use super::failure::{JobError, Malformed};
use super::fields::{FieldValue, Fields};
use crate::Stopped;
use crate::checkpoint::{Meter, STRIDE};

/// Up to this size, fields are charged all at once.
const LARGEST_CHARGED_AT_ONCE: usize = 512;
/// The most memory that one key or number turns into, in a vector that grows by doubling.
const BYTES_PER_NUMBER: usize = 32;

/// Decodes `encoded` into `message`, but for the fields for which `read_by_hand` returns true.
#[inline]
pub(super) fn merge_except<'a>(
    message: &mut impl Message,
    encoded: &'a [u8],
    meter: &mut Meter,
    mut read_by_hand: impl FnMut(u32, FieldValue<'a>, &mut Meter) -> Result<bool, JobError>,
) -> Result<(), JobError> {
    let mut fields = Fields::new(encoded);
    let mut undecoded = encoded;
    loop {
        meter.tick(100)?;
        let passed = &undecoded[..undecoded.len() - fields.rest.len()];
        match fields.next() {
            Ok(Some((number, value))) => {
                if read_by_hand(number, value, meter)? {
                    merge(message, passed, meter)?;
                    undecoded = fields.rest;
                }
            }
            Ok(None) => return merge(message, passed, meter),
            // What came before still counts: a job's id tells the caller which job is malformed.
            Err(error) => {
                let _also_malformed = merge(message, passed, meter);
                return Err(error.into());
            }
        }
    }
}

#[inline]
fn merge(message: &mut impl Message, encoded: &[u8], meter: &mut Meter) -> Result<(), JobError> {
    if encoded.len() <= LARGEST_CHARGED_AT_ONCE {
        meter.hold(encoded.len() * BYTES_PER_NUMBER)?;
        return Ok(message.merge(encoded).map_err(Malformed::Decode)?);
    }
    let mut input = MeteredInput { rest: encoded, meter, outcome: Ok(()) };
    let merged = message.merge(&mut input);
    input.outcome?;
    Ok(merged.map_err(Malformed::Decode)?)
}

/// Charges the meter for each piece that prost takes. prost has no way to be stopped, so when the
/// meter says stop, the input ends there.
struct MeteredInput<'a, 'm> {
    rest: &'a [u8],
    meter: &'a mut Meter<'m>,
    outcome: Result<(), Stopped>,
}

impl Buf for MeteredInput<'_, '_> {
    fn remaining(&self) -> usize {
        self.rest.len()
    }

    fn chunk(&self) -> &[u8] {
        &self.rest[..self.rest.len().min(STRIDE)]
    }

    fn advance(&mut self, len: usize) {
        if self.outcome.is_err() {
            return;
        }
        self.rest.advance(len);
        // A string is copied a chunk at a time. Anything longer is an unknown field, and skipped.
        let bytes = len.clamp(BYTES_PER_NUMBER, STRIDE);
        self.outcome = self.meter.hold(bytes).and_then(|()| self.meter.tick(bytes / 2));
        if self.outcome.is_err() {
            self.rest = &[];
        }
    }
}
