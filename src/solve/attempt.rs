//! Tries a job in narrow number types first, and in wider ones if it outgrows them.

use crate::Error;
use crate::checkpoint::Meter;

/// Why an attempt in one type of lane ended early.
pub(super) enum AttemptError {
    /// The cells or the sums do not fit these lanes.
    Outgrown,
    Failed(Error),
}

impl<E: Into<Error>> From<E> for AttemptError {
    fn from(error: E) -> Self {
        Self::Failed(error.into())
    }
}

/// Makes the attempts in order, until one is wide enough for the job.
///
/// Narrow lanes are tried without looking first, since scanning the grid would cost as much as
/// solving it. Most grids that outgrow them do so in their first rows.
pub(super) fn in_narrowest_lanes<Input, Output>(
    job: &Input,
    attempts: impl IntoIterator<Item: Fn(&Input, &mut Meter) -> Result<Output, AttemptError>>,
    out_of_range: impl FnOnce(&mut Meter) -> Error,
    meter: &mut Meter,
) -> Result<Output, Error> {
    for attempt in attempts {
        match meter.scope(|meter| attempt(job, meter)) {
            Ok(output) => return Ok(output),
            Err(AttemptError::Failed(error)) => return Err(error),
            Err(AttemptError::Outgrown) => {}
        }
    }
    Err(out_of_range(meter))
}
