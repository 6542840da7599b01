//! The receiving half of a call: cuts its bytes into messages, and reads each only once it has room.

use std::time::{Duration, Instant};

use bytes::{Buf, Bytes};
use h2::RecvStream;
use http::Request;
use tokio::time::{timeout, timeout_at};

use super::Resources;
use crate::hints::prefer_huge_pages;
use crate::schedule::{Purpose, Reservation};
use crate::wire::{CallError, PREFIX_LEN};

/// What a caller must send within the server's patience, to keep its message's room.
const LEAST_PROGRESS: usize = 64 << 10;

/// A whole message, and its room in the budget.
pub(super) struct Message {
    pub bytes: Vec<u8>,
    pub compressed: bool,
    pub arrived: Instant,
    pub room: Reservation,
}

pub(super) struct Incoming<'a> {
    body: RecvStream,
    /// Received, and not yet part of a message.
    unread: Bytes,
    resources: &'a Resources,
    gzip: bool,
    /// The caller compresses its messages, and accepts compressed ones.
    pub wants_gzip: bool,
}

impl<'a> Incoming<'a> {
    pub fn new(request: Request<RecvStream>, resources: &'a Resources) -> Result<Self, CallError> {
        let gzip = match request.headers().get("grpc-encoding").map(|value| value.as_bytes()) {
            None | Some(b"identity") => false,
            Some(b"gzip") => true,
            Some(_) => return Err(CallError::UnknownEncoding),
        };
        let accepted = request
            .headers()
            .get_all("grpc-accept-encoding")
            .iter()
            .filter_map(|value| value.to_str().ok());
        let wants_gzip =
            gzip && accepted.flat_map(|names| names.split(',')).any(|name| name.trim() == "gzip");
        Ok(Self { body: request.into_body(), unread: Bytes::new(), resources, gzip, wants_gzip })
    }

    /// Waits for more of the request. False at its end, which a reset never looks like.
    pub async fn has_more(&mut self) -> Result<bool, CallError> {
        while self.unread.is_empty() {
            let Some(data) = self.body.data().await else { return Ok(false) };
            self.unread = data.map_err(|_| CallError::HungUp)?;
            let _ = self.body.flow_control().release_capacity(self.unread.len());
        }
        Ok(true)
    }

    /// The one message of a call that is not a stream.
    pub async fn only_message(&mut self) -> Result<Message, CallError> {
        let patience = self.resources.config.patience;
        if !self.has_more_within(patience.upload).await? {
            return Err(CallError::Framing("it has no message"));
        }
        let message = self.message(patience.admission).await?;
        let began = tokio::time::Instant::now();
        match self.has_more_since(began).await? {
            true => Err(CallError::Framing(
                "it has more than one message; only SolveStream takes several",
            )),
            false => Ok(message),
        }
    }

    /// Reads the message that has begun to arrive, waiting up to `patience` for room.
    pub async fn message(&mut self, patience: Duration) -> Result<Message, CallError> {
        let mut prefix = Vec::with_capacity(PREFIX_LEN);
        self.read(&mut prefix, PREFIX_LEN).await?;
        let compressed = match (prefix[0], self.gzip) {
            (0, _) => false,
            (1, true) => true,
            _ => {
                return Err(CallError::Framing(
                    "a message is marked as compressed, but not with grpc-encoding gzip",
                ));
            }
        };
        let (len, limit) =
            ((&prefix[1..]).get_u32() as usize, self.resources.config.max_request_bytes);
        if len > limit {
            return Err(CallError::MessageTooLarge { bytes: len, limit, expanded: false });
        }
        // Large compressed messages could fill the budget and leave each other no room to expand.
        let admission = &self.resources.admission;
        let ample = (len + limit).min(admission.budget.capacity(Purpose::Request));
        let room = admission
            .reserve(if compressed && len > LEAST_PROGRESS { ample } else { len }, patience)
            .await?;
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(len).map_err(|_| CallError::Overloaded)?;
        prefer_huge_pages(&mut bytes);
        self.read(&mut bytes, len).await?;
        Ok(Message { bytes, compressed, arrived: Instant::now(), room })
    }

    async fn read(&mut self, bytes: &mut Vec<u8>, len: usize) -> Result<(), CallError> {
        while bytes.len() < len {
            let (began, milestone) =
                (tokio::time::Instant::now(), len.min(bytes.len() + LEAST_PROGRESS));
            while bytes.len() < milestone {
                if !self.has_more_since(began).await? {
                    return Err(CallError::Framing("it ends in the middle of a message"));
                }
                bytes.extend_from_slice(
                    &self.unread.split_to(self.unread.len().min(len - bytes.len())),
                );
            }
            // h2's receiving never yields by itself, and a large message must not hog the thread.
            tokio::task::consume_budget().await;
        }
        Ok(())
    }

    async fn has_more_within(&mut self, patience: Duration) -> Result<bool, CallError> {
        timeout(patience, self.has_more()).await.unwrap_or(Err(CallError::SlowUpload))
    }

    /// Gives up on a caller who has stalled since `began`, and sooner if others need its room.
    async fn has_more_since(&mut self, began: tokio::time::Instant) -> Result<bool, CallError> {
        let patience = self.resources.config.patience;
        let mut next_look = began + patience.contended_upload.min(patience.upload);
        while self.unread.is_empty() {
            match timeout_at(next_look, self.has_more()).await {
                Ok(more) => return more,
                Err(_)
                    if began.elapsed() >= patience.upload
                        || self.resources.admission.budget.is_contended(Purpose::Request) =>
                {
                    return Err(CallError::SlowUpload);
                }
                Err(_) => next_look += patience.contended_upload / 4,
            }
        }
        Ok(true)
    }
}
