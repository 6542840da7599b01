//! One `SolveStream` call, and what to do when it does not end well.

use std::error::Error as _;
use std::time::Duration;

use tonic::{Code, Status, Streaming};

use super::connection::Connection;
use super::encoded::{self, EncodedJob};
use crate::proto::Results;

const DEFAULT_RESULT_BYTES: u32 = 4 << 20;
/// Enough for the `Results` around a result of the largest size.
const ENVELOPE_BYTES: usize = 1024;

/// Sends `jobs` as the only batch of a call.
///
/// `stop_on_error` stays off on the wire, so that a call's status is never one job's error.
pub(super) async fn open(
    connection: &Connection,
    jobs: &[EncodedJob],
    max_concurrency: u32,
    is_bulk: bool,
) -> Result<Streaming<Results>, Status> {
    let largest = jobs.iter().map(|job| job.max_result_bytes).fold(DEFAULT_RESULT_BYTES, u32::max);
    let max_reply_bytes = (largest as usize).saturating_add(ENVELOPE_BYTES);
    let batch = encoded::batch(jobs, max_concurrency);
    connection.call("/gridpath.v1.Solver/SolveStream", batch, max_reply_bytes, is_bulk).await
}

pub(super) enum Remedy {
    /// Send the same jobs again, no sooner than the server's hint.
    Retry {
        hint: Option<Duration>,
    },
    /// Send fewer jobs at a time.
    Split,
    GiveUp,
}

pub(super) fn remedy(status: &Status) -> Remedy {
    // The transport's own failures borrow codes, RESOURCE_EXHAUSTED among them, that no server sent.
    if status.source().is_some() {
        return Remedy::Retry { hint: None };
    }
    match status.code() {
        // Behind a proxy, a replica that dies may show as any of these. The client sets no
        // deadline, and never sees a call that it cancelled itself.
        Code::Unavailable
        | Code::Unknown
        | Code::Internal
        | Code::Cancelled
        | Code::Aborted
        | Code::DeadlineExceeded => match status.metadata().get("grpc-retry-pushback-ms") {
            None => Remedy::Retry { hint: None },
            Some(hint) => match hint.to_str().ok().and_then(|millis| millis.parse().ok()) {
                Some(millis) => Remedy::Retry { hint: Some(Duration::from_millis(millis)) },
                // In gRPC's retry rules, a negative or unreadable hint means "do not retry".
                None => Remedy::GiveUp,
            },
        },
        // The second is tonic's word for an oversized message.
        Code::ResourceExhausted | Code::OutOfRange => Remedy::Split,
        _ => Remedy::GiveUp,
    }
}
