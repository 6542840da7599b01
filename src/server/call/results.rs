//! Passes a call's results to its reply, and ends the call where a job's error does that.

use std::time::Duration;

use bytes::Bytes;
use tokio::time::timeout;

use super::framing::{Framing, PREFIX_LEN};
use super::jobs::{Chunk, EncodedJobs, Replies};
use super::record::Failures;
use super::reply::Reply;
use crate::budget::Allowance;
use crate::engine::Call;
use crate::wire::CallError;

/// A Rust client that pauses is cut off by its HTTP/2 library once it has buffered some thousand
/// frames shorter than this. Slow jobs finish one at a time, so their results are padded to it.
const SHORTEST_FRAME: usize = 256;
/// The short frames that a call may send as they are.
const UNPADDED_FRAMES: usize = 32;

pub(super) struct Sender<'a> {
    pub reply: &'a mut Reply,
    allowance: &'a Allowance,
    failures: &'a mut Failures,
    framing: Framing,
    short_frames: usize,
}

impl<'a> Sender<'a> {
    pub fn new(
        reply: &'a mut Reply,
        allowance: &'a Allowance,
        failures: &'a mut Failures,
        framing: Framing,
    ) -> Self {
        Self { reply, allowance, failures, framing, short_frames: 0 }
    }

    /// Sends the result of a call's one job, or fails with its error.
    pub async fn send_only(&mut self, replies: Replies) -> Result<(), CallError> {
        self.failures.add(&replies);
        match replies.first_failure {
            Some((_, error)) => Err(CallError::Job(error)),
            None => self.send(replies.chunks).await,
        }
    }

    /// Sends results until the call has had all. Jobs can all take long, so with a `heartbeat`, an
    /// empty message at that interval tells the caller, and any proxy, that the call is alive.
    pub async fn send_all(
        &mut self,
        call: &Call<EncodedJobs>,
        stops_on_error: bool,
        heartbeat: Option<Duration>,
    ) -> Result<(), CallError> {
        self.reply.open();
        loop {
            let next = match heartbeat {
                Some(interval) => timeout(interval, call.next()).await,
                None => Ok(call.next().await),
            };
            let Ok(next) = next else {
                if call.has_jobs() {
                    self.reply.offer(Bytes::from_static(&[0; PREFIX_LEN]));
                }
                continue;
            };
            let Some(deliveries) = next? else { return Ok(()) };
            let mut chunks = Vec::new();
            for replies in deliveries {
                self.failures.add(&replies);
                chunks.extend(replies.chunks);
                if stops_on_error && let Some((index, error)) = replies.first_failure {
                    self.send(chunks).await?;
                    return Err(CallError::StoppedOnError { index, error });
                }
            }
            self.send(chunks).await?;
        }
    }

    async fn send(&mut self, chunks: Vec<Chunk>) -> Result<(), CallError> {
        let mut chunks = chunks.into_iter().peekable();
        while let Some(mut chunk) = chunks.next() {
            while let Some(more) = chunks.next_if(|more| chunk.is_small() && more.is_small()) {
                self.framing.join(&mut chunk.bytes, &more.bytes);
            }
            if chunk.bytes.len() < SHORTEST_FRAME && chunk.is_small() {
                self.short_frames += 1;
                if self.short_frames > UNPADDED_FRAMES {
                    chunk.bytes = self.framing.pad(&chunk.bytes, SHORTEST_FRAME);
                }
            }
            self.reply.send(chunk.bytes.into(), Some(self.allowance)).await?;
        }
        Ok(())
    }
}
