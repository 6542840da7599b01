//! Finds the options and the jobs of a `Batch`, and leaves the jobs undecoded.

use std::ops::Range;

use super::fields::{Fields, Value};
use super::{CallError, Malformed};
use crate::checkpoint::Meter;

/// Finding the next job must be quick, because the scheduler waits for it.
const MOST_FIELDS_BETWEEN_JOBS: usize = 1000;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Batch {
    pub jobs: usize,
    pub max_concurrency: u32,
    pub stop_on_error: bool,
}

impl Batch {
    pub fn scan(message: &[u8], most_jobs: usize, meter: &mut Meter) -> Result<Self, CallError> {
        let (mut batch, mut fields, mut since_job) = (Self::default(), Fields(message), 0);
        while let Some((number, value)) = fields.next()? {
            since_job += 1;
            match number {
                1 => (batch.jobs, since_job) = value.bytes().map(|_| (batch.jobs + 1, 0))?,
                2 => batch.max_concurrency = value.uint32()?,
                3 => batch.stop_on_error = value.bool()?,
                _ => {}
            }
            if batch.jobs > most_jobs {
                return Err(CallError::TooManyJobs { limit: most_jobs });
            }
            if since_job > MOST_FIELDS_BETWEEN_JOBS {
                return Err(Malformed::Protobuf("over 1000 fields in a row are not jobs").into());
            }
            meter.tick(20)?;
        }
        Ok(batch)
    }
}

/// Where the first job from `offset` on lies, in a message that has been scanned.
pub(crate) fn next_job(message: &[u8], offset: usize) -> Option<Range<usize>> {
    let mut fields = Fields(&message[offset..]);
    loop {
        if let (1, Value::Bytes(job)) = fields.next().ok()?? {
            let end = message.len() - fields.0.len();
            return Some(end - job.len()..end);
        }
    }
}
