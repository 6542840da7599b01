//! One connection, from its handshake to its close.
//!
//! tonic's own accept loop detaches its connections. It can neither say GOAWAY on just the one that
//! is idle, nor close those that are left at the drain timeout. So this loop drives hyper instead.

use std::convert::Infallible;
use std::io;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use bytes::Bytes;
use http::Request;
use http_body::Body as _;
use http_body_util::BodyExt;
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use tokio::io::AsyncWriteExt;
use tokio::time::{Instant, sleep, timeout};
use tokio_util::io::InspectReader;
use tonic::body::Body;
use tonic::codegen::StdError;

use super::listener::{Accepted, Socket};
use crate::server::auth::{Peer, explain_refusal};
use crate::server::call::respond::respond;
use crate::server::metrics::Open;
use crate::server::shared::Shared;

/// What a caller may send ahead of the server's reading, per call.
const STREAM_WINDOW: u32 = 1 << 20;
const MOST_STREAMS: u32 = 256;
const LARGEST_FRAME: u32 = 256 << 10;
const LARGEST_HEADERS: u32 = 16 << 10;
const SEND_BUFFER: usize = 256 << 10;
/// Calls that were cancelled before the server came to them.
const MOST_RESET_STREAMS: usize = 2048;
/// What a client sends first on an HTTP/2 connection.
const PREFACE_LEN: usize = 24;

/// How long a peer with nothing under way has to see that its connection is closing. Calls that it
/// sent before it knew are still served.
const GOAWAY_GRACE: Duration = Duration::from_secs(1);
/// How long a peer has to close its side, while its last results may still be on their way.
const LINGER: Duration = Duration::from_secs(5);
/// How often a closing connection checks whether anything is still under way.
const POLL_INTERVAL: Duration = Duration::from_millis(100);

pub(in crate::server) async fn serve(accepted: Accepted, shared: Arc<Shared>) {
    let Accepted { socket, address, permit: _permit } = accepted;
    let _open = Open::new(&shared.metrics.open_connections);
    let served = async {
        let (mut socket, peer) = secure(socket, address.clone(), &shared).await?;
        let linger = take_calls(&mut socket, peer, &shared).await.map_err(io::Error::other)?;
        // Closing with input unread would reset the socket, and could destroy the last results.
        let close = async {
            let _ = socket.shutdown().await;
            tokio::io::copy(&mut socket, &mut tokio::io::sink()).await
        };
        let _ = timeout(linger, close).await;
        Ok(())
    };
    let Err(error) = served.await else { return };
    match explain_refusal(&error) {
        Some(cause) => tracing::warn!(peer = %address, cause, "refused a client certificate"),
        None => tracing::debug!(peer = %address, cause = %error, "connection lost"),
    }
}

async fn secure(
    socket: Box<dyn Socket>,
    address: String,
    shared: &Shared,
) -> io::Result<(Box<dyn Socket>, Arc<Peer>)> {
    let Some(acceptor) = shared.access.acceptor() else {
        return Ok((socket, shared.access.own_peer(address, &[])?.into()));
    };
    let handshake = timeout(shared.config.timeouts.handshake, acceptor.accept(socket));
    let socket = tokio::select! {
        socket = handshake => socket??,
        () = async { shared.draining.cancelled().await; sleep(GOAWAY_GRACE).await } => {
            return Err(io::ErrorKind::TimedOut.into());
        }
    };
    let chain = socket.get_ref().1.peer_certificates().unwrap_or_default();
    let peer = shared.access.own_peer(address, chain)?.into();
    Ok((Box::new(socket), peer))
}

/// Returns how long the peer should be given to close its side.
async fn take_calls(
    socket: &mut Box<dyn Socket>,
    peer: Arc<Peer>,
    shared: &Arc<Shared>,
) -> Result<Duration, StdError> {
    let timeouts = shared.config.timeouts;
    let received = AtomicUsize::new(0);
    let calls_begun = AtomicUsize::new(0);
    // Each call holds a clone of the peer, and each response and its unsent bytes one of this.
    let unsent = Arc::new(());
    let socket = InspectReader::new(socket, |bytes| _ = received.fetch_add(bytes.len(), Relaxed));
    let service = hyper::service::service_fn(|mut request: Request<hyper::body::Incoming>| {
        calls_begun.fetch_add(1, Relaxed);
        request.extensions_mut().insert(peer.clone());
        let response = respond(request.map(Body::new), shared.clone());
        let unsent = unsent.clone();
        async move {
            let track = move |bytes| Bytes::from_owner(Unsent { bytes, _count: unsent.clone() });
            let track_body = |body: Body| body.map_frame(move |frame| frame.map_data(&track));
            Ok::<_, Infallible>(response.await.map(|body| match body.is_end_stream() {
                true => body,
                false => Body::new(track_body(body)),
            }))
        }
    });
    let mut connection = pin!(
        hyper::server::conn::http2::Builder::new(TokioExecutor::new())
            .timer(TokioTimer::new())
            .auto_date_header(false)
            .initial_stream_window_size(STREAM_WINDOW)
            // h2 returns the connection's window only in large steps. With twice what all calls
            // can hold, paused ones never leave the others without.
            .initial_connection_window_size(2 * STREAM_WINDOW * MOST_STREAMS)
            .max_concurrent_streams(MOST_STREAMS)
            .max_frame_size(LARGEST_FRAME)
            .max_header_list_size(LARGEST_HEADERS)
            .max_send_buf_size(SEND_BUFFER)
            .max_pending_accept_reset_streams(MOST_RESET_STREAMS)
            .keep_alive_interval(timeouts.keepalive)
            // A proxy answers no ping while its reader is paused, which it may be for this long.
            .keep_alive_timeout(timeouts.reader + timeouts.keepalive)
            .serve_connection(TokioIo::new(socket), service)
    );

    let mut no_preface = pin!(async {
        sleep(timeouts.handshake).await;
        if received.load(Relaxed) >= PREFACE_LEN {
            std::future::pending().await
        }
    });
    let mut last_call = Instant::now();
    let mut calls_seen = 0;
    let mut idle_time = || {
        let calls = calls_begun.load(Relaxed);
        if calls != std::mem::replace(&mut calls_seen, calls) || Arc::strong_count(&peer) > 1 {
            last_call = Instant::now();
        }
        last_call.elapsed()
    };
    let until_idle = async {
        while idle_time() < timeouts.idle {
            sleep(timeouts.idle / 4).await;
        }
    };
    tokio::select! {
        ended = &mut connection => return Ok(ended.map(|()| POLL_INTERVAL)?),
        () = &mut no_preface => return Err("the handshake did not finish".into()),
        _ = shared.draining.run_until_cancelled(until_idle) => connection.as_mut().graceful_shutdown(),
    }

    // hyper ends once the peer has seen the GOAWAY and has all its results. One that never answers
    // is left once nothing is under way, and one that never reads once it has been idle for long.
    let mut last_use = Instant::now();
    let mut linger = POLL_INTERVAL;
    while last_use.elapsed() < GOAWAY_GRACE {
        if idle_time() < timeouts.idle && Arc::strong_count(&unsent) > 1 {
            last_use = Instant::now();
            linger = LINGER;
        }
        if let Ok(ended) = timeout(POLL_INTERVAL, &mut connection).await {
            return Ok(ended.map(|()| linger)?);
        }
    }
    Ok(POLL_INTERVAL)
}

/// Bytes that count as unsent until the transport has written them.
struct Unsent {
    bytes: Bytes,
    _count: Arc<()>,
}

impl AsRef<[u8]> for Unsent {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}
