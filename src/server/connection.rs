//! One HTTP/2 connection, from its handshake to its close.

use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::sync::OwnedSemaphorePermit;
use tokio::time::{Instant, sleep, timeout};
use tokio_util::task::TaskTracker;

use super::{Shared, call};

/// What a caller may send ahead of the server's reading, per call.
pub(super) const STREAM_WINDOW: u32 = 1 << 20;
const MOST_STREAMS: u32 = 256;
const LARGEST_FRAME: u32 = 256 << 10;
const LARGEST_HEADERS: u32 = 16 << 10;
const SEND_BUFFER: usize = 256 << 10;
/// Calls that were cancelled or refused, and whose frames may still be in flight.
const MOST_RESET_STREAMS: usize = 2048;
/// How long a peer has to see that a connection is closing.
const FAREWELL: Duration = Duration::from_millis(100);
/// The same if it was busy, and its last results may still be on their way.
const BUSY_FAREWELL: Duration = Duration::from_secs(5);
/// What h2 may spend on unread frames under 256 bytes: some 140,000, four windows of tiny batches.
const SHORT_FRAME_BUDGET: usize = 32 << 20;

pub(super) async fn serve(
    socket: TcpStream,
    peer: SocketAddr,
    _place: OwnedSemaphorePermit,
    shared: Arc<Shared>,
) {
    let _ = socket.set_nodelay(true);
    let ended = match &shared.tls {
        None => speak_http2(socket, peer, &shared).await,
        Some(tls) => match handshake(tls.accept(socket), &shared).await {
            Ok(socket) => speak_http2(socket, peer, &shared).await,
            Err(cause) => Err(cause),
        },
    };
    if let Err(cause) = ended {
        tracing::debug!(%peer, cause, "connection lost");
    }
}

async fn handshake<T, E: ToString>(
    steps: impl Future<Output = Result<T, E>>,
    shared: &Shared,
) -> Result<T, String> {
    let steps = timeout(shared.resources.config.patience.handshake, steps);
    match shared.draining.run_until_cancelled(steps).await {
        Some(Ok(done)) => done.map_err(|cause| cause.to_string()),
        _ => Err("the handshake did not finish".into()),
    }
}

async fn speak_http2(
    mut socket: impl AsyncRead + AsyncWrite + Unpin,
    peer: SocketAddr,
    shared: &Arc<Shared>,
) -> Result<(), String> {
    let preface = h2::server::Builder::new()
        .initial_window_size(STREAM_WINDOW)
        // h2 returns the connection's window only in large steps. With room for twice what all
        // calls can hold, paused ones never leave the others without.
        .initial_connection_window_size(2 * STREAM_WINDOW * MOST_STREAMS)
        .max_concurrent_streams(MOST_STREAMS)
        .data_frame_budget(SHORT_FRAME_BUDGET)
        .max_frame_size(LARGEST_FRAME)
        .max_header_list_size(LARGEST_HEADERS)
        .max_send_buffer_size(SEND_BUFFER)
        .max_concurrent_reset_streams(MOST_RESET_STREAMS)
        .max_pending_accept_reset_streams(MOST_RESET_STREAMS)
        .handshake::<_, Bytes>(&mut socket);
    let connection = handshake(preface, shared).await?;
    let farewell = take_calls(connection, peer, shared).await?;

    // Closing with input unread would reset the socket, and could destroy the last results.
    let linger = async {
        socket.shutdown().await?;
        tokio::io::copy(&mut socket, &mut tokio::io::sink()).await
    };
    let _ = timeout(farewell, linger).await;
    Ok(())
}

/// Returns how long the peer should be given to close its side.
async fn take_calls<Socket: AsyncRead + AsyncWrite + Unpin>(
    mut connection: h2::server::Connection<Socket, Bytes>,
    peer: SocketAddr,
    shared: &Arc<Shared>,
) -> Result<Duration, String> {
    let mut farewell = FAREWELL;
    let patience = shared.resources.config.patience;
    let mut silent = pin!(keep_alive(connection.ping_pong(), patience.keepalive));
    let mut draining = pin!(shared.draining.cancelled());
    let mut look = pin!(sleep(patience.idle / 4));
    let (calls, mut last_busy, mut closing) = (TaskTracker::new(), Instant::now(), false);
    loop {
        tokio::select! {
            accepted = connection.accept() => {
                let Some(accepted) = accepted else { return Ok(farewell) };
                let (request, respond) = accepted.map_err(|cause| cause.to_string())?;
                last_busy = Instant::now();
                calls.spawn(Box::pin(call::serve(request, respond, peer, shared.clone())));
                continue;
            }
            () = &mut silent => return Err("no answer to a ping".into()),
            () = &mut draining, if !closing => {}
            () = &mut look => {
                if !calls.is_empty() {
                    last_busy = Instant::now();
                }
                // Streams without a call are unsent results. A polite peer closes once it has them.
                if closing && connection.has_streams() {
                    farewell = BUSY_FAREWELL;
                }
                let idle = last_busy.elapsed() >= patience.idle;
                if closing && (idle || (!connection.has_streams() && last_busy.elapsed() >= farewell)) {
                    return Ok(FAREWELL);
                }
                if !closing && !idle {
                    look.as_mut().reset(Instant::now() + patience.idle / 4);
                    continue;
                }
            }
        }
        if !std::mem::replace(&mut closing, true) {
            connection.graceful_shutdown();
        }
        look.as_mut().reset(Instant::now() + FAREWELL);
    }
}

/// Returns once the peer fails to answer a ping.
async fn keep_alive(pings: Option<h2::PingPong>, interval: Duration) {
    let mut pings = pings.expect("nothing else pings");
    loop {
        sleep(interval).await;
        if !matches!(timeout(interval, pings.ping(h2::Ping::opaque())).await, Ok(Ok(_))) {
            return;
        }
    }
}
