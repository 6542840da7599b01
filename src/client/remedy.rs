//! What to do when a call does not end well.

use std::error::Error as _;
use std::time::Duration;

use tonic::{Code, Status};

use crate::stream::{Error, ErrorKind};
use crate::tls_advice::root_cause;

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
        // Behind a proxy, a replica that dies may show as any of these. The client never sees
        // a call that it cancelled itself, and its own deadline ends the whole stream.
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

pub(super) fn refusal(status: &Status) -> Error {
    Error::new(ErrorKind::Refused, format!("the server refused the call: {}", explain(status)))
}

/// What the server said or, where the transport failed, the cause at the bottom.
pub(super) fn explain(status: &Status) -> String {
    match status.source() {
        Some(source) => root_cause(source),
        None => format!("{} ({:?})", status.message(), status.code()),
    }
}
