//! What every call goes through: its token, its deadline, its status and its record.

use std::sync::Arc;
use std::time::Duration;

use http::request::Parts;
use http::{Request, Response};
use tokio::time::{sleep_until, timeout};
use tonic::Code;
use tonic::body::Body;
use tonic::transport::server::{TcpConnectInfo, TlsConnectInfo};

use super::headers;
use super::method::Method;
use super::record::CallLog;
use super::reply::Reply;
use super::request::Incoming;
use super::rpc;
use crate::schedule::Deadline;
use crate::server::auth::Peer;
use crate::server::metrics::{Metrics, Open};
use crate::server::shared::Shared;
use crate::wire::CallError;

/// A tonic server has a timer of its own, which ends a call as CANCELLED and may have begun before
/// ours. Under one, ours fires this much early, or a tenth of the timeout if that is less.
const AHEAD_OF_TONIC: Duration = Duration::from_millis(5);
/// How long what is left of a request is discarded after its status.
const LONGEST_DISCARD: Duration = Duration::from_secs(10);

/// Runs a call until its response has headers. If it has more to do then, it gets a task.
pub(in crate::server) fn respond(
    request: Request<Body>,
    shared: Arc<Shared>,
) -> impl Future<Output = Response<Body>> + Send + 'static {
    let (mut head, body) = request.into_parts();
    let own_peer = head.extensions.remove::<Arc<Peer>>();
    let is_mounted = own_peer.is_none();
    let peer = own_peer.unwrap_or_else(|| peer_noted_by_tonic(&head, &shared).into());
    let Metrics { open_calls, sent_bytes, received_bytes, .. } = &*shared.metrics;
    let record =
        CallLog::new(Method::of(head.uri.path()), peer, &head.headers, Open::new(open_calls));
    let (reply, response) = Reply::new(shared.config.timeouts, sent_bytes.clone());
    let incoming = Incoming::new(body, received_bytes.clone());
    let mut call = Box::pin(serve(head, incoming, reply, record, is_mounted, shared));
    async move {
        let mut response = std::pin::pin!(response);
        tokio::select! {
            biased;
            () = &mut call => response.await,
            response = &mut response => {
                tokio::spawn(call);
                response
            }
        }
    }
}

fn peer_noted_by_tonic(head: &Parts, shared: &Shared) -> Peer {
    let tls = head.extensions.get::<TlsConnectInfo<TcpConnectInfo>>();
    let tcp = tls.map(TlsConnectInfo::get_ref).or_else(|| head.extensions.get());
    let address = tcp.and_then(TcpConnectInfo::remote_addr);
    let address = address.map_or("unknown".into(), |address| address.to_string());
    shared
        .access
        .trusted_peer(address, &tls.and_then(TlsConnectInfo::peer_certs).unwrap_or_default())
}

async fn serve(
    head: Parts,
    mut incoming: Incoming,
    mut reply: Reply,
    mut record: CallLog,
    is_mounted: bool,
    shared: Arc<Shared>,
) {
    if !headers::is_grpc(&head) {
        record.code = Code::InvalidArgument;
        return reply.refuse_plain_http();
    }
    let outcome = answer(head, &mut incoming, &mut reply, &mut record, is_mounted, &shared).await;
    let status = outcome.unwrap_or_else(|error| {
        record.tenant.metrics.count_if_shed(&error);
        error.to_status()
    });
    record.code = status.code();
    reply.finish(&status);
    drop(record);
    // Dropping an unfinished request resets its stream, which HAProxy passes on as a cancel, in
    // place of the status.
    if !incoming.has_ended() {
        let discard = shared.out_of_time.run_until_cancelled(incoming.discard());
        let _ = timeout(LONGEST_DISCARD, discard).await;
    }
}

async fn answer(
    head: Parts,
    incoming: &mut Incoming,
    reply: &mut Reply,
    record: &mut CallLog,
    is_mounted: bool,
    shared: &Shared,
) -> Result<tonic::Status, CallError> {
    let method = record.method;
    if method != Method::Health {
        record.tenant = shared.access.admit(&head.headers, &record.peer)?;
    }
    let deadline = headers::timeout(&head.headers)?.map(|timeout| {
        let early = if is_mounted { AHEAD_OF_TONIC.min(timeout / 10) } else { Duration::ZERO };
        Deadline { at: record.began + timeout - early, timeout }
    });
    let hung_up = reply.hung_up();
    let work = async {
        match method {
            Method::Health | Method::Reflection => {
                let request = Request::from_parts(head, incoming.take_body());
                let Shared { standard, draining, config, .. } = shared;
                Box::pin(standard.answer(request, reply, draining, config.timeouts)).await
            }
            Method::Unknown => Err(CallError::UnknownMethod),
            Method::Solve | Method::SolveBatch | Method::SolveStream | Method::GetServerInfo => {
                rpc::answer(&head.headers, deadline, incoming, reply, record, shared).await?;
                Ok(tonic::Status::ok(""))
            }
        }
    };
    let expiry = async {
        match deadline {
            Some(deadline) => sleep_until(deadline.at.into()).await,
            None => std::future::pending().await,
        }
    };
    // The timers are outside the work, so they fire even while its reader has stalled.
    tokio::select! {
        biased;
        ended = work => ended,
        () = hung_up => Err(CallError::HungUp),
        () = expiry => Err(CallError::Deadline),
        () = shared.out_of_time.cancelled() => Err(CallError::ShuttingDown),
    }
}
