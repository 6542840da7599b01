//! The receiving half of a call: cuts its bytes into messages, and reads each only as it has memory.

use std::time::Duration;

use bytes::{Buf, Bytes};
use http_body::Body as _;
use http_body_util::BodyExt;
use tokio::time::{Instant, timeout};
use tonic::body::Body;

use super::config::Timeouts;
use crate::engine::{Memory, Message};
use crate::hints::prefer_huge_pages;
use crate::schedule::Reservation;
use crate::wire::{CallError, Oversized, PREFIX_LEN};

/// What a caller must send within the upload timeout.
const LEAST_PROGRESS: usize = 64 << 10;
/// A message begins with all of its memory, so that quick ones never wait halfway. After this
/// long it keeps only what it has filled, and gets the rest in steps as that arrives.
const QUICK_UPLOAD: Duration = Duration::from_millis(250);
const GROWTH_STEP: usize = 1 << 20;
/// What a call costs the server besides its message, which a tiny message is rounded up to.
const CALL_OVERHEAD: usize = 8 << 10;
/// The most that is discarded of a request that has been refused.
const MOST_DISCARDED: usize = 256 << 20;

/// A request's bytes.
pub(super) struct Incoming {
    body: Body,
    /// Received, and not yet part of a message.
    unread: Bytes,
    discarded: usize,
}

impl Incoming {
    pub fn new(body: Body) -> Self {
        Self { body, unread: Bytes::new(), discarded: 0 }
    }

    /// Waits for more of the request. False at its end, which a reset never looks like.
    pub async fn has_more(&mut self) -> Result<bool, CallError> {
        while self.unread.is_empty() {
            match self.body.frame().await {
                Some(Ok(frame)) => self.unread = frame.into_data().unwrap_or_default(),
                end => {
                    self.body = Body::empty();
                    return end.map_or(Ok(false), |_| Err(CallError::HungUp));
                }
            }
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
        while self.discarded < MOST_DISCARDED && self.has_more().await == Ok(true) {
            self.discarded += std::mem::take(&mut self.unread).len();
            tokio::task::consume_budget().await;
        }
        self.body = Body::empty();
    }
}

/// A request's messages.
pub(super) struct Messages<'a> {
    pub incoming: &'a mut Incoming,
    memory: &'a Memory,
    timeouts: Timeouts,
    may_be_compressed: bool,
    is_one_job: bool,
}

/// A message that is arriving.
struct Upload {
    began: Instant,
    reservation: Reservation,
    is_slow: bool,
}

impl Upload {
    fn note_progress(&mut self, filled: usize) {
        if !self.is_slow && self.began.elapsed() >= QUICK_UPLOAD {
            self.is_slow = true;
            self.reservation.defer(filled.max(CALL_OVERHEAD));
        }
    }
}

impl<'a> Messages<'a> {
    pub fn new(
        incoming: &'a mut Incoming,
        memory: &'a Memory,
        timeouts: Timeouts,
        may_be_compressed: bool,
        is_one_job: bool,
    ) -> Self {
        Self { incoming, memory, timeouts, may_be_compressed, is_one_job }
    }

    /// The one message of a call that is not a stream.
    pub async fn only(&mut self) -> Result<Message, CallError> {
        if !self.has_more_since(Instant::now(), || {}).await? {
            return Err(CallError::Framing("it has no message"));
        }
        let message = self.read_message(CALL_OVERHEAD, self.timeouts.admission).await?;
        match self.has_more_since(Instant::now(), || {}).await? {
            true => Err(CallError::Framing(
                "it has more than one message; only SolveStream takes several",
            )),
            false => Ok(message),
        }
    }

    /// Reads the message that has begun to arrive, waiting up to `limit` for its memory.
    pub async fn next(&mut self, limit: Duration) -> Result<Message, CallError> {
        self.read_message(0, limit).await
    }

    async fn read_message(
        &mut self,
        least_charge: usize,
        limit: Duration,
    ) -> Result<Message, CallError> {
        let (is_compressed, len) = self.read_prefix().await?;
        let reservation = self.memory.reserve(len.max(least_charge), is_compressed, limit).await?;
        let mut upload = Upload { began: Instant::now(), reservation, is_slow: false };
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(len).map_err(|_| CallError::OutOfBudget)?;
        prefer_huge_pages(&mut bytes);
        while bytes.len() < len {
            let (mut began, milestone) = (Instant::now(), len.min(bytes.len() + LEAST_PROGRESS));
            while bytes.len() < milestone {
                let piece = self
                    .piece(len - bytes.len(), began, || upload.note_progress(bytes.len()))
                    .await?;
                let (held, needed) = (upload.reservation.bytes(), bytes.len() + piece.len());
                if held < needed {
                    let growth = upload.reservation.grow(len.min(needed + GROWTH_STEP) - held);
                    self.memory.wait_up_to(self.timeouts.upload, growth).await?;
                    // That wait was not the caller's fault.
                    began = Instant::now();
                }
                bytes.extend_from_slice(&piece);
            }
            if bytes.len() < len {
                upload.note_progress(bytes.len());
                // Receiving never yields by itself, and a large message must not hog the thread.
                tokio::task::consume_budget().await;
            }
        }
        let (arrived, reservation) = (std::time::Instant::now(), upload.reservation);
        Ok(Message { bytes, grid: None, is_compressed, arrived, reservation })
    }

    /// Whether the message is compressed, and its length.
    async fn read_prefix(&mut self) -> Result<(bool, usize), CallError> {
        let (began, mut prefix, mut filled) = (Instant::now(), [0; PREFIX_LEN], 0);
        while filled < PREFIX_LEN {
            let piece = self.piece(PREFIX_LEN - filled, began, || {}).await?;
            prefix[filled..][..piece.len()].copy_from_slice(&piece);
            filled += piece.len();
        }
        let is_compressed = match prefix[0] {
            0 => false,
            1 if self.may_be_compressed => true,
            _ => {
                return Err(CallError::Framing(
                    "a message is marked as compressed, but not with grpc-encoding gzip",
                ));
            }
        };
        let (bytes, limit) =
            ((&prefix[1..]).get_u32() as usize, self.memory.limits().max_request_bytes);
        if bytes > limit {
            let is_one_job = self.is_one_job;
            return Err(CallError::MessageTooLarge(Oversized {
                bytes,
                limit,
                expanded: false,
                is_one_job,
            }));
        }
        Ok((is_compressed, bytes))
    }

    /// Up to `most` bytes of a message.
    async fn piece(
        &mut self,
        most: usize,
        began: Instant,
        on_wait: impl FnMut(),
    ) -> Result<Bytes, CallError> {
        if !self.has_more_since(began, on_wait).await? {
            return Err(CallError::Framing("it ends in the middle of a message"));
        }
        let unread = &mut self.incoming.unread;
        // Even an empty view would keep the transport's buffer alive.
        Ok(if most < unread.len() { unread.split_to(most) } else { std::mem::take(unread) })
    }

    /// Gives up on a caller who has stalled since `began`, and sooner if others need its memory.
    async fn has_more_since(
        &mut self,
        began: Instant,
        mut on_wait: impl FnMut(),
    ) -> Result<bool, CallError> {
        while self.incoming.unread.is_empty() {
            let interval = QUICK_UPLOAD.min(self.timeouts.upload);
            let more = timeout(interval, self.incoming.has_more()).await;
            on_wait();
            let stalled = began.elapsed();
            // A caller who sends a byte now and then has stalled too.
            if stalled >= self.timeouts.upload
                || (stalled >= self.timeouts.contended_upload && self.memory.is_upload_wanted())
            {
                return Err(CallError::SlowUpload);
            }
            if let Ok(more) = more {
                return more;
            }
        }
        Ok(true)
    }
}
