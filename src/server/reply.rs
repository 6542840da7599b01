//! The sending half of a call.

use std::future::poll_fn;
use std::time::Duration;

use bytes::Bytes;
use h2::SendStream;
use h2::server::SendResponse;
use http::{HeaderMap, HeaderValue, Response, StatusCode};
use tokio::time::timeout;

use crate::wire::{CallError, PREFIX_LEN};

/// An unsent rest of up to this size is left to the transport when a call fails.
const LARGEST_ABANDONED: usize = 128 << 10;
/// How long a reader has to take a larger rest, to get the call's status and not a reset.
const LAST_CHANCE: Duration = Duration::from_millis(500);

pub(super) struct Reply {
    respond: SendResponse<Bytes>,
    /// Present once the headers are sent.
    stream: Option<SendStream<Bytes>>,
    /// The rest of a chunk. A status may follow only whole messages.
    unsent: Bytes,
    patience: Duration,
    /// Whether large messages are compressed.
    pub gzip: bool,
}

impl Reply {
    pub fn new(respond: SendResponse<Bytes>, patience: Duration) -> Self {
        Self { respond, stream: None, unsent: Bytes::new(), patience, gzip: false }
    }

    /// Sends the headers, if they have not gone yet. A call that fails later cannot be retried by
    /// a client's standard policy.
    pub fn open(&mut self) -> Result<&mut SendStream<Bytes>, CallError> {
        match self.stream.take() {
            Some(stream) => Ok(self.stream.insert(stream)),
            None => {
                let stream = self.respond.send_response(self.response(HeaderMap::new()), false);
                Ok(self.stream.insert(stream.map_err(|_| CallError::HungUp)?))
            }
        }
    }

    /// Sends whole messages, as fast as the reader takes them.
    pub async fn send(&mut self, chunk: Bytes) -> Result<(), CallError> {
        self.unsent = chunk;
        self.send_rest(self.patience).await
    }

    async fn send_rest(&mut self, patience: Duration) -> Result<(), CallError> {
        while !self.unsent.is_empty() {
            let wanted = self.unsent.len();
            let stream = self.open()?;
            stream.reserve_capacity(wanted);
            while stream.capacity() == 0 {
                let more =
                    timeout(patience, poll_fn(|context| stream.poll_capacity(context))).await;
                more.map_err(|_| CallError::SlowReader(patience))?
                    .and_then(Result::ok)
                    .ok_or(CallError::HungUp)?;
            }
            let len = stream.capacity().min(wanted);
            let piece = self.unsent.split_to(len);
            self.open()?.send_data(piece, false).map_err(|_| CallError::HungUp)?;
        }
        // Even an empty view would keep the chunk's memory reserved.
        self.unsent = Bytes::new();
        Ok(())
    }

    /// Sends a message with no fields, unless earlier ones are still on their way.
    pub fn send_empty_message(&mut self) -> Result<(), CallError> {
        let stream = self.open()?;
        stream.reserve_capacity(PREFIX_LEN);
        if stream.capacity() < PREFIX_LEN {
            return Ok(());
        }
        stream.send_data(Bytes::from_static(&[0; PREFIX_LEN]), false).map_err(|_| CallError::HungUp)
    }

    /// Completes when the caller cancels or disconnects.
    pub async fn hung_up(&mut self) -> CallError {
        let _ = poll_fn(|context| match &mut self.stream {
            Some(stream) => stream.poll_reset(context),
            None => self.respond.poll_reset(context),
        })
        .await;
        CallError::HungUp
    }

    /// Does `work`, unless the caller hangs up first.
    pub async fn unless_hung_up<T>(
        &mut self,
        work: impl Future<Output = Result<T, CallError>>,
    ) -> Result<T, CallError> {
        tokio::select! {
            biased;
            done = work => done,
            error = self.hung_up() => Err(error),
        }
    }

    pub fn succeed(&mut self) -> Result<(), CallError> {
        let mut trailers = HeaderMap::new();
        trailers.insert("grpc-status", HeaderValue::from_static("0"));
        self.end(trailers)
    }

    pub async fn fail(&mut self, error: &CallError) {
        if self.unsent.len() > LARGEST_ABANDONED {
            let _ = timeout(LAST_CHANCE, self.send_rest(LAST_CHANCE)).await;
        }
        if let Some(stream) = self.stream.as_mut().filter(|_| !self.unsent.is_empty()) {
            if self.unsent.len() > LARGEST_ABANDONED {
                return stream.send_reset(h2::Reason::CANCEL);
            }
            let _ = stream.send_data(Bytes::copy_from_slice(&self.unsent), false);
        }
        let mut trailers = HeaderMap::new();
        if error.to_status().add_header(&mut trailers).is_ok() {
            let _ = self.end(trailers);
        }
    }

    /// Sends the status, with the headers if nothing else was sent.
    pub fn end(&mut self, trailers: HeaderMap) -> Result<(), CallError> {
        match &mut self.stream {
            Some(stream) => stream.send_trailers(trailers),
            None => self.respond.send_response(self.response(trailers), true).map(drop),
        }
        .map_err(|_| CallError::HungUp)
    }

    /// Answers a request that is not gRPC, so that nothing takes the answer for success.
    pub fn refuse_plain_http(&mut self) {
        let mut response = Response::new(());
        *response.status_mut() = StatusCode::UNSUPPORTED_MEDIA_TYPE;
        let _ = self.respond.send_response(response, true);
    }

    fn response(&self, mut headers: HeaderMap) -> Response<()> {
        headers.insert(http::header::CONTENT_TYPE, HeaderValue::from_static("application/grpc"));
        headers.insert("grpc-accept-encoding", HeaderValue::from_static("gzip,identity"));
        if self.gzip {
            headers.insert("grpc-encoding", HeaderValue::from_static("gzip"));
        }
        let mut response = Response::new(());
        *response.headers_mut() = headers;
        response
    }
}
