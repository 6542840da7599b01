//! The sending half of a call: its headers, its messages and its status.
//!
//! The transport stops polling a body whose reader has stalled. So the call keeps what is unsent,
//! and hands it over in small pieces. It can then still time out, and free its memory.

use std::convert::Infallible;
use std::time::Duration;

use bytes::Bytes;
use futures_util::{FutureExt, StreamExt, stream};
use http::{HeaderMap, HeaderValue, Response, StatusCode};
use http_body::Frame;
use http_body_util::StreamBody;
use prometheus_client::metrics::counter::Counter;
use tokio::sync::{mpsc, oneshot};
use tokio::time::{Instant, timeout};
use tokio_stream::wrappers::ReceiverStream;
use tonic::Status;
use tonic::body::Body;

use super::headers::{ACCEPT_ENCODING, ENCODING};
use crate::budget::Allowance;
use crate::server::config::Timeouts;
use crate::wire::CallError;

/// A chunk up to this size is handed over whole. It also goes out whole when its call fails.
const LARGEST_WHOLE: usize = 128 << 10;
/// A larger one is copied in pieces of this size, since a view would keep all of it alive.
const PIECE: usize = 16 << 10;
/// How often a call whose reader has stalled checks whether others need its memory.
const POLL_INTERVAL: Duration = Duration::from_millis(250);

pub(super) struct Reply {
    /// Present until the headers are sent.
    unopened: Option<(oneshot::Sender<Response<Body>>, Body)>,
    pieces: mpsc::Sender<Bytes>,
    /// What follows the pieces, however far behind the reader is.
    ending: oneshot::Sender<Vec<Frame<Bytes>>>,
    /// The rest of a chunk.
    unsent: Bytes,
    timeouts: Timeouts,
    sent_bytes: Counter,
    /// Whether large messages are compressed.
    pub gzip: bool,
}

impl Reply {
    /// Also returns the response, which is ready once it has headers.
    pub fn new(
        timeouts: Timeouts,
        sent_bytes: Counter,
    ) -> (Self, impl Future<Output = Response<Body>> + Send + 'static) {
        let (head, response) = oneshot::channel();
        let (pieces, receiver) = mpsc::channel(1);
        let (ending, ended) = oneshot::channel();
        // A call that vanished, as by a panic, must not look like one that succeeded.
        let vanished = |_| vec![Frame::trailers(trailers(&CallError::Panic.to_status()))];
        let last_frames = ended.map(move |frames| stream::iter(frames.unwrap_or_else(vanished)));
        let frames =
            ReceiverStream::new(receiver).map(Frame::data).chain(last_frames.flatten_stream());
        let unopened = Some((head, Body::new(StreamBody::new(frames.map(Ok::<_, Infallible>)))));
        let reply = Self {
            unopened,
            pieces,
            ending,
            unsent: Bytes::new(),
            timeouts,
            sent_bytes,
            gzip: false,
        };
        (reply, async {
            response.await.unwrap_or_else(|_| CallError::Panic.to_status().into_http())
        })
    }

    /// Sends the headers, if they have not gone yet. A call that fails later cannot be retried by
    /// a client's standard policy.
    pub fn open(&mut self) {
        if let Some((head, body)) = self.unopened.take() {
            let _ = head.send(response(HeaderMap::new(), body, self.gzip));
        }
    }

    /// Sends whole messages, as fast as the reader takes them. A reader that stalls is given up
    /// sooner if another call wants its `memory`.
    pub async fn send(
        &mut self,
        chunk: Bytes,
        memory: Option<&Allowance>,
    ) -> Result<(), CallError> {
        self.open();
        let is_whole = chunk.len() <= LARGEST_WHOLE;
        self.sent_bytes.inc_by(chunk.len() as u64);
        self.unsent = chunk;
        while !self.unsent.is_empty() {
            let place = wait_for_reader(&self.pieces, self.timeouts, memory).await?;
            place.send(match is_whole {
                true => std::mem::take(&mut self.unsent),
                false => {
                    Bytes::copy_from_slice(&self.unsent.split_to(PIECE.min(self.unsent.len())))
                }
            });
        }
        // Even an empty view would keep the chunk's memory.
        self.unsent = Bytes::new();
        Ok(())
    }

    /// Sends a message, unless earlier ones are still on their way.
    pub fn offer(&mut self, message: Bytes) {
        let _ = self.pieces.try_send(message);
    }

    /// Completes when the transport drops the response, as it does on a cancel or a disconnect.
    pub fn hung_up(&self) -> impl Future<Output = ()> + use<> {
        let pieces = self.pieces.clone();
        async move { pieces.closed().await }
    }

    /// Sends the status, with the headers if nothing else was sent. It may follow part of a large
    /// message, which some clients report as INTERNAL.
    pub fn finish(self, status: &Status) {
        if let Some((head, _)) = self.unopened {
            let _ = head.send(response(trailers(status), Body::empty(), self.gzip));
            return;
        }
        let is_short = (1..=LARGEST_WHOLE).contains(&self.unsent.len());
        let rest = is_short.then(|| Frame::data(Bytes::copy_from_slice(&self.unsent)));
        let _ =
            self.ending.send(rest.into_iter().chain([Frame::trailers(trailers(status))]).collect());
    }

    /// Answers a request that is not gRPC, so that nothing takes the answer for success.
    pub fn refuse_plain_http(self) {
        let mut response = Response::new(Body::empty());
        *response.status_mut() = StatusCode::UNSUPPORTED_MEDIA_TYPE;
        if let Some((head, _)) = self.unopened {
            let _ = head.send(response);
        }
    }
}

/// Waits until the transport has taken the piece before.
async fn wait_for_reader<'a>(
    pieces: &'a mpsc::Sender<Bytes>,
    timeouts: Timeouts,
    memory: Option<&Allowance>,
) -> Result<mpsc::Permit<'a, Bytes>, CallError> {
    if let Ok(place) = pieces.try_reserve() {
        return Ok(place);
    }
    let began = Instant::now();
    let mut wait = timeouts.contended_reader.min(timeouts.reader);
    loop {
        match timeout(wait, pieces.reserve()).await {
            Ok(place) => return place.map_err(|_| CallError::HungUp),
            Err(_) if began.elapsed() >= timeouts.reader => {
                return Err(CallError::SlowReader(timeouts.reader));
            }
            Err(_) if memory.is_some_and(Allowance::is_wanted) => {
                return Err(CallError::Evicted(timeouts.contended_reader));
            }
            Err(_) => wait = POLL_INTERVAL,
        }
    }
}

fn trailers(status: &Status) -> HeaderMap {
    let mut trailers = HeaderMap::new();
    if status.add_header(&mut trailers).is_err() {
        trailers.insert(Status::GRPC_STATUS, (status.code() as i32).into());
    }
    trailers
}

fn response(mut headers: HeaderMap, body: Body, gzip: bool) -> Response<Body> {
    headers.insert(http::header::CONTENT_TYPE, HeaderValue::from_static("application/grpc"));
    headers.insert(&ACCEPT_ENCODING, HeaderValue::from_static("gzip,identity"));
    if gzip {
        headers.insert(&ENCODING, HeaderValue::from_static("gzip"));
    }
    let mut response = Response::new(body);
    *response.headers_mut() = headers;
    response
}
