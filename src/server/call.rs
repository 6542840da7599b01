//! What every call goes through: its token, its deadline, its status and its record.

use std::sync::Arc;
use std::time::Duration;

use http::request::Parts;
use http::{Request, Response};
use tokio::time::{sleep_until, timeout};
use tonic::Code;
use tonic::body::Body;

use super::headers;
use super::method::Method;
use super::peer::Peer;
use super::record::Record;
use super::reply::Reply;
use super::request::Incoming;
use super::rpc::Rpc;
use super::shared::Shared;
use crate::schedule::Deadline;
use crate::wire::CallError;

/// A tonic server has a timer of its own, which ends a call as CANCELLED and may have begun before
/// ours. Under one, ours fires this much early, or a tenth of the timeout if that is less.
const AHEAD_OF_TONIC: Duration = Duration::from_millis(5);
/// How long what is left of a request is discarded after its status.
const LONGEST_DISCARD: Duration = Duration::from_secs(10);

/// Runs a call until its response has headers. If it has more to do then, it gets a task.
pub(super) fn respond(
    method: Method,
    request: Request<Body>,
    shared: Arc<Shared>,
) -> impl Future<Output = Response<Body>> + Send + 'static {
    let (mut head, body) = request.into_parts();
    let own_peer = head.extensions.remove::<Arc<Peer>>();
    let is_mounted = own_peer.is_none();
    let peer = own_peer.unwrap_or_else(|| Peer::noted_by_tonic(&head.extensions, &shared));
    let record = Record::new(method, peer, &head.headers);
    let (reply, response) = Reply::new(shared.config.timeouts);
    let mut call = Box::pin(serve(head, Incoming::new(body), reply, record, is_mounted, shared));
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

async fn serve(
    head: Parts,
    mut incoming: Incoming,
    mut reply: Reply,
    mut record: Record,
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
    record: &mut Record,
    is_mounted: bool,
    shared: &Shared,
) -> Result<tonic::Status, CallError> {
    let method = record.method;
    if method != Method::Health {
        let tenant = shared.authenticate(&head.headers, &record.tenant);
        record.tenant = tenant.ok_or(CallError::Unauthenticated)?;
    }
    let deadline = headers::timeout(&head.headers)?.map(|timeout| {
        let early = if is_mounted { AHEAD_OF_TONIC.min(timeout / 10) } else { Duration::ZERO };
        Deadline { at: record.began + timeout - early, timeout }
    });
    let hung_up = reply.hung_up();
    let work = async {
        let rpc = Rpc { headers: &head.headers, deadline, incoming, reply, record, shared };
        match method {
            Method::Solve => rpc.solve().await?,
            Method::SolveBatch => Box::pin(rpc.solve_batch()).await?,
            Method::SolveStream => Box::pin(rpc.solve_stream()).await?,
            Method::GetServerInfo => rpc.get_server_info().await?,
            Method::Health | Method::Reflection => {
                let (draining, timeouts) = (&shared.draining, shared.config.timeouts);
                let request = Request::from_parts(head, incoming.take_body());
                return Box::pin(shared.standard.answer(request, reply, draining, timeouts)).await;
            }
            Method::Unknown => return Err(CallError::UnknownMethod),
        }
        Ok(tonic::Status::ok(""))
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
