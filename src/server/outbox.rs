//! A call's results that the transport has not taken, as chunks of whole messages.

use std::collections::VecDeque;

use bytes::Bytes;

use crate::schedule::Reservation;
use crate::wire::{CallError, Framing};

/// Small results are gathered into chunks of about this size.
const CHUNK: usize = 64 << 10;
/// A Rust client that pauses is cut off by its HTTP/2 library once it has buffered some thousand
/// frames shorter than this. Slow jobs finish one at a time, so their results are padded to it.
const SHORTEST_FRAME: usize = 256;
/// The short frames that a call may send as they are.
const UNPADDED_FRAMES: usize = 32;

/// Results that are ready to be sent.
pub(super) enum Parcel {
    /// Whole messages, which hold this many results.
    Small(Vec<u8>, u64),
    Large(LargeMessage),
}

/// Keeps its room in the budget until the transport drops its last byte.
pub(super) struct LargeMessage {
    pub bytes: Vec<u8>,
    pub _room: Option<Reservation>,
}

impl AsRef<[u8]> for LargeMessage {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

pub(super) struct Outbox {
    framing: Framing,
    chunks: VecDeque<Bytes>,
    gathering: Vec<u8>,
    short_frames: usize,
    /// Including the chunk that is being sent.
    pub unsent_bytes: usize,
    pub answered: u64,
    pub failures: u64,
    /// Ends the call once the chunks before it are sent. Later results are dropped.
    pub ending: Option<CallError>,
}

impl Outbox {
    pub fn new(framing: Framing) -> Self {
        Self {
            framing,
            chunks: VecDeque::new(),
            gathering: Vec::new(),
            short_frames: 0,
            unsent_bytes: 0,
            answered: 0,
            failures: 0,
            ending: None,
        }
    }

    pub fn push(&mut self, parcel: Parcel) {
        match parcel {
            Parcel::Small(chunk, results) => {
                self.answered += results;
                if self.gathering.len() + chunk.len() > CHUNK {
                    self.seal();
                }
                let before = self.gathering.len();
                self.framing.join(&mut self.gathering, chunk);
                self.unsent_bytes += self.gathering.len() - before;
            }
            Parcel::Large(message) => {
                self.answered += 1;
                self.seal();
                self.unsent_bytes += message.bytes.len();
                self.chunks.push_back(Bytes::from_owner(message));
            }
        }
    }

    pub fn pop(&mut self) -> Option<Bytes> {
        if self.chunks.is_empty() {
            self.seal();
        }
        self.chunks.pop_front()
    }

    fn seal(&mut self) {
        let mut chunk = std::mem::take(&mut self.gathering);
        let len = chunk.len();
        if len == 0 {
            return;
        }
        self.short_frames += usize::from(len < SHORTEST_FRAME);
        if len < SHORTEST_FRAME && self.short_frames > UNPADDED_FRAMES {
            chunk = self.framing.pad(&chunk, SHORTEST_FRAME);
            self.unsent_bytes += chunk.len() - len;
        }
        self.chunks.push_back(chunk.into());
    }
}
