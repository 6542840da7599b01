//! Finds the options and the jobs of a `Batch`, and leaves the jobs undecoded.

use std::ops::Range;

use prost::Message;

use super::failure::{CallError, Malformed};
use super::fields::{FieldValue, Fields};
use super::numbers::batch::JOBS;
use crate::checkpoint::Meter;
use crate::proto;

/// Finding the next job must be quick, because the scheduler waits for it.
const MOST_FIELDS_BETWEEN_JOBS: usize = 1000;

#[derive(Debug, Default)]
pub(crate) struct BatchScan {
    pub jobs: usize,
    /// The batch without its jobs.
    pub options: proto::Batch,
}

impl BatchScan {
    pub fn of(message: &[u8], most_jobs: usize, meter: &mut Meter) -> Result<Self, CallError> {
        let mut scan = Self::default();
        let mut fields = Fields::new(message);
        let mut after_job = message;
        let mut fields_since_job = 0;
        loop {
            meter.tick(10)?;
            let others = &after_job[..after_job.len() - fields.rest.len()];
            match fields.next()? {
                None => {
                    return Ok(scan
                        .options
                        .merge(others)
                        .map(|()| scan)
                        .map_err(Malformed::Decode)?);
                }
                Some((JOBS, FieldValue::Bytes(_))) if scan.jobs == most_jobs => {
                    return Err(CallError::TooManyJobs { limit: most_jobs });
                }
                Some((JOBS, FieldValue::Bytes(_))) => {
                    scan.options.merge(others).map_err(Malformed::Decode)?;
                    scan.jobs += 1;
                    after_job = fields.rest;
                    fields_since_job = 0;
                }
                Some(_) if fields_since_job < MOST_FIELDS_BETWEEN_JOBS => fields_since_job += 1,
                Some(_) => Err(Malformed::Protobuf("over 1000 fields in a row are not jobs"))?,
            }
        }
    }
}

/// Where the first job from `offset` on lies, in a message that has been scanned.
pub(crate) fn next_job(message: &[u8], offset: usize) -> Option<Range<usize>> {
    let mut fields = Fields::new(&message[offset..]);
    loop {
        if let (JOBS, FieldValue::Bytes(job)) = fields.next().ok()?? {
            let end = message.len() - fields.rest.len();
            return Some(end - job.len()..end);
        }
    }
}
