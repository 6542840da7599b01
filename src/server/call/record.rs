//! A call's line in the log, and its count in the metrics.

use std::sync::Arc;
use std::time::Instant;

use http::HeaderMap;
use tonic::Code;

use super::headers;
use super::jobs::Replies;
use super::method::Method;
use crate::proto::JobError;
use crate::server::auth::{Peer, Tenant};
use crate::server::metrics::{Open, code_name};
use crate::server::printable::printable;

/// It is written when it is dropped, so a call that is cancelled at any point has one too.
pub(super) struct CallLog {
    pub method: Method,
    pub began: Instant,
    pub peer: Arc<Peer>,
    pub tenant: Arc<Tenant>,
    pub jobs: u64,
    pub failures: Failures,
    pub code: Code,
    trace_id: Option<String>,
    request_id: Option<String>,
    is_bulk: bool,
    _open: Open,
}

/// The jobs whose result was an error.
#[derive(Default)]
pub(super) struct Failures {
    count: u64,
    first: Option<JobError>,
}

impl Failures {
    pub fn add(&mut self, replies: &Replies) {
        self.count += replies.failures;
        if self.first.is_none() {
            self.first = replies.first_failure.clone().map(|(_, error)| error);
        }
    }
}

impl CallLog {
    pub fn new(method: Method, peer: Arc<Peer>, headers: &HeaderMap, open: Open) -> Self {
        Self {
            method,
            began: Instant::now(),
            tenant: peer.tenant.clone(),
            peer,
            jobs: 0,
            failures: Failures::default(),
            code: Code::Cancelled,
            trace_id: headers::trace_id(headers),
            request_id: headers::request_id(headers),
            is_bulk: headers::is_bulk(headers) == Ok(true),
            _open: open,
        }
    }
}

impl Drop for CallLog {
    fn drop(&mut self) {
        let duration = self.began.elapsed();
        self.tenant.metrics.count_call(self.method.name(), self.code, duration);
        let failure = self.failures.first.as_ref();
        macro_rules! log {
            ($level:ident) => {
                tracing::$level!(
                    method = %self.method.name(),
                    peer = %self.peer.address,
                    jobs = self.jobs,
                    failures = self.failures.count,
                    ?duration,
                    status = %code_name(self.code),
                    tenant = self.tenant.name,
                    duration_seconds = duration.as_secs_f64(),
                    trace_id = self.trace_id.as_deref(),
                    request_id = self.request_id.as_deref(),
                    priority = self.is_bulk.then_some("bulk"),
                    failure_code = failure.map(|error| code_name(error.code.into())),
                    failure = failure.map(|error| printable(error.message.as_bytes())),
                    "call",
                )
            };
        }
        // Probes come every few seconds.
        if self.method == Method::Health { log!(debug) } else { log!(info) }
    }
}
