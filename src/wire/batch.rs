//! Finds the options and the jobs of a `Batch`, and leaves the jobs undecoded.

use std::ops::Range;

use prost::Message;

use super::failure::{CallError, Malformed};
use super::fields::{Fields, Value};
use super::numbers::batch::JOBS;
use crate::proto;

/// Finding the next job must be quick, because the scheduler waits for it.
const MOST_FIELDS_BETWEEN_JOBS: usize = 1000;
/// The fields that one step reads, in a few tenths of a millisecond.
const FIELDS_PER_STEP: usize = 30_000;

/// What has been found in a batch so far. It goes in steps, so that a worker can set it aside.
#[derive(Debug, Default)]
pub(crate) struct BatchScan {
    pub jobs: usize,
    /// The batch without its jobs.
    pub options: proto::Batch,
    offset: usize,
}

impl BatchScan {
    /// Reads on in `message`, and returns whether it has come to the end.
    pub fn step(&mut self, message: &[u8], most_jobs: usize) -> Result<bool, CallError> {
        let (mut fields, mut since_job) = (Fields::new(&message[self.offset..]), 0);
        for read in 0.. {
            let others = &message[self.offset..message.len() - fields.rest.len()];
            match fields.next()? {
                None => return self.merge_options(others).map(|()| true),
                Some((JOBS, Value::Bytes(_))) => self.merge_options(others)?,
                Some(_) if since_job == MOST_FIELDS_BETWEEN_JOBS => {
                    return Err(
                        Malformed::Protobuf("over 1000 fields in a row are not jobs").into()
                    );
                }
                Some(_) => {
                    since_job += 1;
                    continue;
                }
            }
            (self.jobs, self.offset, since_job) =
                (self.jobs + 1, message.len() - fields.rest.len(), 0);
            if self.jobs > most_jobs {
                return Err(CallError::TooManyJobs { limit: most_jobs });
            }
            if read >= FIELDS_PER_STEP {
                break;
            }
        }
        Ok(false)
    }

    #[inline]
    fn merge_options(&mut self, fields: &[u8]) -> Result<(), CallError> {
        Ok(self.options.merge(fields).map_err(Malformed::Decode)?)
    }
}

/// Where the first job from `offset` on lies, in a message that has been scanned.
pub(crate) fn next_job(message: &[u8], offset: usize) -> Option<Range<usize>> {
    let mut fields = Fields::new(&message[offset..]);
    loop {
        if let (JOBS, Value::Bytes(job)) = fields.next().ok()?? {
            let end = message.len() - fields.rest.len();
            return Some(end - job.len()..end);
        }
    }
}
