//! The receiving half of a call: cuts its bytes into messages, and reads each only as it has memory.

use std::pin::pin;
use std::time::Duration;

use bytes::{Buf, Bytes};
use futures_util::FutureExt;
use http_body::Body as _;
use http_body_util::BodyExt;
use prometheus_client::metrics::counter::Counter;
use tokio::time::{Instant, timeout};
use tonic::body::Body;

use super::framing::PREFIX_LEN;
use super::gzip;
use crate::budget::{Allowance, Pool, Reservation};
use crate::hints::prefer_huge_pages;
use crate::server::config::Config;
use crate::wire::{CallError, Oversized};

/// What a caller must send within the upload timeout.
const LEAST_PROGRESS: usize = 64 << 10;
/// A message begins with all of its memory, so that quick ones never wait halfway. After this
/// long it keeps only what it has filled, and gets the rest in steps as that arrives.
const QUICK_UPLOAD: Duration = Duration::from_millis(250);
const GROWTH_STEP: usize = 1 << 20;
/// What a call costs the server besides its message, which a tiny message is rounded up to.
const LEAST_CHARGE: usize = 8 << 10;
/// What the transport may hold of a call that is not being read.
const UNREAD_BYTES: usize = 1 << 20;
/// The most that is discarded of a request that has been refused.
const MOST_DISCARDED: usize = 256 << 20;

/// A request's bytes.
pub(super) struct Incoming {
    body: Body,
    /// Received, and not yet part of a message.
    unread: Bytes,
    received_bytes: Counter,
}

impl Incoming {
    pub fn new(body: Body, received_bytes: Counter) -> Self {
        Self { body, unread: Bytes::new(), received_bytes }
    }

    /// Waits for more of the request. False at its end, which a reset never looks like.
    pub async fn has_more(&mut self) -> Result<bool, CallError> {
        while self.unread.is_empty() {
            let frame = self.body.frame().await;
            let Some(Ok(frame)) = frame else {
                self.body = Body::empty();
                return frame.map_or(Ok(false), |_| Err(CallError::HungUp));
            };
            self.unread = frame.into_data().unwrap_or_default();
            self.received_bytes.inc_by(self.unread.len() as u64);
        }
        Ok(true)
    }

    pub fn has_ended(&self) -> bool {
        self.body.is_end_stream()
    }

    pub fn take_body(&mut self) -> Body {
        std::mem::take(&mut self.body)
    }

    /// Drops the rest as it arrives, up to a limit.
    pub async fn discard(&mut self) {
        let mut discarded = 0;
        while discarded < MOST_DISCARDED && self.has_more().await == Ok(true) {
            discarded += std::mem::take(&mut self.unread).len();
            tokio::task::consume_budget().await;
        }
        self.body = Body::empty();
    }
}

/// A whole message, and its memory in the budget.
pub(super) struct Message {
    pub bytes: Vec<u8>,
    pub is_compressed: bool,
    pub reservation: Reservation,
}

/// A request's messages.
pub(super) struct Messages<'a> {
    pub incoming: &'a mut Incoming,
    pub allowance: &'a Allowance,
    pub config: &'a Config,
    pub may_be_compressed: bool,
    pub is_one_job: bool,
    /// How long a message may wait for its memory.
    pub patience: Duration,
}

impl Messages<'_> {
    /// The one message of a call that is not a stream.
    pub async fn only(&mut self) -> Result<Message, CallError> {
        if !self.has_more_since(Instant::now()).await? {
            return Err(CallError::Framing("it has no message"));
        }
        let message = self.next().await?;
        if self.has_more_since(Instant::now()).await? {
            let fault = "it has more than one message; only SolveStream takes several";
            return Err(CallError::Framing(fault));
        }
        Ok(message)
    }

    /// Reads the message that has begun to arrive.
    pub async fn next(&mut self) -> Result<Message, CallError> {
        let (is_compressed, len) = self.read_prefix().await?;
        let whole = len.max(LEAST_CHARGE.min(self.config.max_request_bytes));
        let most = whole + if is_compressed { self.most_expanded(whole) } else { 0 };
        let is_unfinished = is_compressed || self.incoming.unread.len() < len;
        let mut reservation = self.allowance.open(Pool::Requests);
        let admission = reservation.resize(whole, is_unfinished.then_some(most - whole));
        self.wait_for_memory(self.patience, admission).await?;

        let mut bytes = Vec::new();
        bytes.try_reserve_exact(len).map_err(|_| CallError::OutOfBudget)?;
        prefer_huge_pages(&mut bytes);
        let mut slow_from = Some(Instant::now() + QUICK_UPLOAD);
        let mut milestone = (LEAST_PROGRESS, Instant::now());
        while bytes.len() < len {
            let piece = self.piece(len - bytes.len(), milestone.1).await?;
            let filled = bytes.len() + piece.len();
            let has_become_slow = slow_from.take_if(|from| Instant::now() >= *from).is_some();
            if has_become_slow || filled > reservation.bytes() {
                let step = if has_become_slow { 0 } else { GROWTH_STEP };
                let held = (filled + step).max(LEAST_CHARGE).min(whole);
                let growth = reservation.resize(held, Some(most - held));
                let waiting_since = Instant::now();
                self.wait_for_memory(self.config.timeouts.upload, growth).await?;
                // That wait was not the caller's fault.
                milestone.1 += waiting_since.elapsed();
            }
            bytes.extend_from_slice(&piece);
            if filled >= milestone.0 {
                milestone = (filled + LEAST_PROGRESS, Instant::now());
                // Receiving never yields by itself, and a large message must not hog the thread.
                tokio::task::consume_budget().await;
            }
        }
        if is_unfinished && !is_compressed {
            reservation.try_resize(reservation.bytes());
        }
        Ok(Message { bytes, is_compressed, reservation })
    }

    /// The most memory that a compressed message of `bytes` can get for its contents.
    pub fn most_expanded(&self, bytes: usize) -> usize {
        let beside_it = self.allowance.budget.capacity(Pool::Requests).saturating_sub(bytes);
        gzip::most_expanded(bytes).min(self.config.max_request_bytes).min(beside_it)
    }

    /// Awaits `memory`, or gives up as overloaded.
    pub async fn wait_for_memory(
        &mut self,
        limit: Duration,
        memory: impl Future<Output = ()>,
    ) -> Result<(), CallError> {
        let in_time = self.wait_unread(&[Pool::Unread], timeout(limit, memory)).await?;
        in_time.map_err(|_| CallError::OutOfBudget)
    }

    /// Awaits `event` without reading. The first of `pools` that has room pays for what the
    /// transport holds meanwhile.
    pub async fn wait_unread<T>(
        &mut self,
        pools: &[Pool],
        event: impl Future<Output = T>,
    ) -> Result<T, CallError> {
        let mut event = pin!(event);
        if let Some(output) = event.as_mut().now_or_never() {
            return Ok(output);
        }
        let unread = pools.iter().find_map(|&pool| self.allowance.try_reserve(pool, UNREAD_BYTES));
        let _unread = unread.ok_or(CallError::OutOfBudget)?;
        Ok(event.await)
    }

    pub fn too_large(&self, bytes: usize, expanded: bool) -> CallError {
        let limit = self.config.max_request_bytes;
        CallError::MessageTooLarge(Oversized {
            bytes,
            limit,
            expanded,
            is_one_job: self.is_one_job,
        })
    }

    /// Whether the message is compressed, and its length.
    async fn read_prefix(&mut self) -> Result<(bool, usize), CallError> {
        let began = Instant::now();
        let mut prefix = [0; PREFIX_LEN];
        let mut filled = 0;
        while filled < PREFIX_LEN {
            let piece = self.piece(PREFIX_LEN - filled, began).await?;
            prefix[filled..][..piece.len()].copy_from_slice(&piece);
            filled += piece.len();
        }
        if prefix[0] > u8::from(self.may_be_compressed) {
            let fault = "a message is marked as compressed, but not with grpc-encoding gzip";
            return Err(CallError::Framing(fault));
        }
        let len = (&prefix[1..]).get_u32() as usize;
        if len > self.config.max_request_bytes {
            return Err(self.too_large(len, false));
        }
        // .NET sends an empty message as one that is compressed, and has no bytes.
        Ok((prefix[0] == 1 && len > 0, len))
    }

    /// Up to `most` bytes of a message, or none if none come in a moment.
    async fn piece(&mut self, most: usize, since: Instant) -> Result<Bytes, CallError> {
        if self.look_for_more(since).await? == Some(false) {
            return Err(CallError::Framing("it ends in the middle of a message"));
        }
        let unread = &mut self.incoming.unread;
        // Even an empty view would keep the transport's buffer alive.
        Ok(if most < unread.len() { unread.split_to(most) } else { std::mem::take(unread) })
    }

    async fn has_more_since(&mut self, since: Instant) -> Result<bool, CallError> {
        loop {
            if let Some(has_more) = self.look_for_more(since).await? {
                return Ok(has_more);
            }
        }
    }

    /// Waits a moment for more of the request, or its end. It gives up on a caller who has made no
    /// progress `since` for too long, and sooner if others need its memory.
    async fn look_for_more(&mut self, since: Instant) -> Result<Option<bool>, CallError> {
        if !self.incoming.unread.is_empty() {
            return Ok(Some(true));
        }
        let timeouts = self.config.timeouts;
        let more = timeout(QUICK_UPLOAD.min(timeouts.upload), self.incoming.has_more()).await;
        // A caller who sends a byte now and then has stalled too.
        let stalled = since.elapsed();
        if stalled >= timeouts.upload
            || (stalled >= timeouts.contended_upload && self.allowance.is_wanted())
        {
            return Err(CallError::SlowUpload);
        }
        more.ok().transpose()
    }
}
