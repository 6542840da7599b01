//! A call's line in the log, and its count in the metrics.

use std::sync::Arc;
use std::time::Instant;

use http::HeaderMap;
use tonic::Code;

use super::headers;
use super::method::Method;
use super::metrics::code_name;
use super::peer::Peer;
use super::tenants::Tenant;
use crate::engine;

/// It is written when it is dropped, so a call that is cancelled at any point has one too.
pub(super) struct Record {
    pub method: Method,
    pub began: Instant,
    peer: Arc<Peer>,
    trace_id: Option<String>,
    request_id: Option<String>,
    is_bulk: bool,
    pub tenant: Arc<Tenant>,
    pub jobs: Option<engine::Call>,
    pub code: Code,
}

impl Record {
    pub fn new(method: Method, peer: Arc<Peer>, headers: &HeaderMap) -> Self {
        Self {
            method,
            began: Instant::now(),
            trace_id: headers::trace_id(headers),
            request_id: headers::request_id(headers),
            is_bulk: headers::is_bulk(headers),
            tenant: peer.tenant.clone(),
            peer,
            jobs: None,
            code: Code::Cancelled,
        }
    }
}

impl Drop for Record {
    fn drop(&mut self) {
        let (jobs, failures) = self.jobs.take().map_or((0, 0), |call| call.jobs_and_failures());
        let duration = self.began.elapsed();
        self.tenant.metrics.count_call(self.method.name(), self.code);
        macro_rules! log {
            ($level:ident) => {
                tracing::$level!(
                    method = %self.method.name(),
                    peer = %self.peer.address,
                    jobs,
                    failures,
                    ?duration,
                    status = %code_name(self.code),
                    tenant = &*self.tenant.in_engine.name,
                    duration_seconds = duration.as_secs_f64(),
                    trace_id = self.trace_id.as_deref(),
                    request_id = self.request_id.as_deref(),
                    priority = self.is_bulk.then_some("bulk"),
                    "call",
                )
            };
        }
        // Probes come every few seconds.
        if self.method == Method::Health { log!(debug) } else { log!(info) }
    }
}
