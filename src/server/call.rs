//! What every call goes through: routing, the token, its deadline, its status and its log line.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use bytes::Bytes;
use h2::RecvStream;
use h2::server::SendResponse;
use http::{HeaderMap, Request};
use tonic::Code;

use super::metrics::code_name;
use super::reply::Reply;
use super::standard::Standard;
use super::{Shared, access, solver};
use crate::wire::CallError;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Method {
    Solve,
    SolveBatch,
    SolveStream,
    GetServerInfo,
    Standard(Standard),
    Unknown,
}

impl Method {
    fn at(path: &str) -> Self {
        match path.strip_prefix("/gridpath.v1.Solver/") {
            Some("Solve") => Self::Solve,
            Some("SolveBatch") => Self::SolveBatch,
            Some("SolveStream") => Self::SolveStream,
            Some("GetServerInfo") => Self::GetServerInfo,
            _ => Standard::at(path).map_or(Self::Unknown, Self::Standard),
        }
    }

    /// For logs and labels, which never hold a caller's text.
    fn name(self) -> &'static str {
        match self {
            Self::Solve => "Solve",
            Self::SolveBatch => "SolveBatch",
            Self::SolveStream => "SolveStream",
            Self::GetServerInfo => "GetServerInfo",
            Self::Standard(Standard::Health) => "Health",
            Self::Standard(_) => "Reflection",
            Self::Unknown => "unknown",
        }
    }
}

/// What a call has done, for its log line.
#[derive(Clone, Copy, Default)]
pub(super) struct Tally {
    pub jobs: u64,
    pub failures: u64,
}

pub(super) async fn serve(
    request: Request<RecvStream>,
    respond: SendResponse<Bytes>,
    peer: SocketAddr,
    shared: Arc<Shared>,
) {
    let (began, method) = (Instant::now(), Method::at(request.uri().path()));
    let mut reply = Reply::new(respond, shared.resources.config.patience.reader);
    let mut tally = Tally::default();
    let code = if is_grpc(&request) {
        match answer(method, request, &mut reply, &mut tally, &shared).await {
            Ok(code) => code,
            Err(error) => {
                reply.fail(&error).await;
                error.code()
            }
        }
    } else {
        reply.refuse_plain_http();
        Code::InvalidArgument
    };

    shared.resources.metrics.count_call(method.name(), code);
    let (Tally { jobs, failures }, duration, status) = (tally, began.elapsed(), code_name(code));
    macro_rules! log {
        ($level:ident) => {
            tracing::$level!(method = %method.name(), %peer, jobs, failures, ?duration, %status, "call")
        };
    }
    // Probes come every few seconds.
    if method == Method::Standard(Standard::Health) { log!(debug) } else { log!(info) }
}

/// Returns the status that it has sent, or the error that is yet to be.
async fn answer(
    method: Method,
    request: Request<RecvStream>,
    reply: &mut Reply,
    tally: &mut Tally,
    shared: &Shared,
) -> Result<Code, CallError> {
    if method != Method::Standard(Standard::Health) {
        if shared
            .resources
            .config
            .tokens
            .as_ref()
            .is_some_and(|tokens| !access::has_token(request.headers(), tokens))
        {
            return Err(CallError::Unauthenticated);
        }
        if shared.draining.is_cancelled() {
            return Err(CallError::ShuttingDown);
        }
    }
    let allowed = grpc_timeout(request.headers())?;
    let deadline = async {
        match allowed {
            Some(allowed) => tokio::time::sleep(allowed).await,
            None => std::future::pending().await,
        }
    };
    let work = async {
        match method {
            Method::Unknown => return Err(CallError::UnknownMethod),
            Method::Standard(service) => {
                return Box::pin(shared.standard.answer(service, request, reply, shared)).await;
            }
            Method::GetServerInfo => solver::server_info(request, reply, shared).await?,
            _ => solver::solve(method, request, reply, tally, shared).await?,
        }
        reply.succeed().map(|()| Code::Ok)
    };
    // The timers are outside the work, so they fire even while its reader has stalled.
    tokio::select! {
        biased;
        ended = work => ended,
        () = deadline => Err(CallError::Deadline),
        () = shared.out_of_time.cancelled() => Err(CallError::ShuttingDown),
    }
}

fn is_grpc(request: &Request<RecvStream>) -> bool {
    let content_type =
        request.headers().get(http::header::CONTENT_TYPE).map(|value| value.as_bytes());
    let suffix = content_type.and_then(|value| value.strip_prefix(b"application/grpc"));
    request.method() == http::Method::POST
        && suffix.is_some_and(|suffix| matches!(suffix, b"" | b"+proto" | [b';', ..]))
}

fn grpc_timeout(headers: &HeaderMap) -> Result<Option<Duration>, CallError> {
    let parse = |value: &[u8]| {
        let (unit, digits) = value.split_last()?;
        let count: u32 = str::from_utf8(digits).ok()?.parse().ok()?;
        let unit = match unit {
            b'H' => Duration::from_secs(3600),
            b'M' => Duration::from_secs(60),
            b'S' => Duration::from_secs(1),
            b'm' => Duration::from_millis(1),
            b'u' => Duration::from_micros(1),
            b'n' => Duration::from_nanos(1),
            _ => return None,
        };
        Some((unit * count).min(super::config::LONGEST_TIME))
    };
    let invalid =
        CallError::Framing("grpc-timeout is not a number followed by one of H, M, S, m, u and n");
    headers.get("grpc-timeout").map(|value| parse(value.as_bytes()).ok_or(invalid)).transpose()
}
